"""Records spread over tasks. Few records continue on the driver, through the very same steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, Self

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from auc_spark.arrow import to_arrow
from auc_spark.ranking import worker
from auc_spark.ranking.records import PAGE_SCHEMA, Kind, Record, from_pages, to_pages
from auc_spark.ranking.scratch import put_aside
from auc_spark.ranking.spark_setup import expect_pages
from auc_spark.ranking.tuning import Tuning

Step = Callable[..., Iterable[Record]]
Batches = Iterable[pa.RecordBatch]


class Flow(ABC):
    @abstractmethod
    def map(self, step: Step, *arguments: Any) -> Self:
        """Calls `step(records, *arguments)` once in each task."""

    @abstractmethod
    def only(self, *kinds: Kind) -> Self: ...

    @abstractmethod
    def union(self, other: Self) -> Self: ...

    @abstractmethod
    def shuffle(self, tasks: int) -> Self:
        """Brings the records of one key together, one key after another."""

    @abstractmethod
    def keep(self, until: ExitStack) -> Self:
        """Computes the records once for several readers."""

    @abstractmethod
    def collect(self) -> list[Record]: ...

    @abstractmethod
    def table(self, schema: pa.Schema) -> pa.Table | DataFrame:
        """The rows of records that are Arrow tables."""

    def source_was_read(self) -> None:  # noqa: B027 - only Spark has anything to do
        """From here on, only pages go to Python."""

    def on_driver(self) -> "DriverFlow":
        return DriverFlow([self.collect()])


@dataclass(frozen=True)
class DriverFlow(Flow):
    tasks: list[list[Record]]

    def map(self, step: Step, *arguments: Any) -> Self:
        return type(self)([list(step(iter(records), *arguments)) for records in self.tasks])

    def only(self, *kinds: Kind) -> Self:
        return self.map(lambda records: (record for record in records if record.kind in kinds))

    def union(self, other: Self) -> Self:
        return type(self)(self.tasks + other.tasks)

    def shuffle(self, tasks: int) -> Self:
        return type(self)([sorted(self.collect(), key=lambda record: record.key)])

    def keep(self, until: ExitStack) -> Self:
        return self

    def collect(self) -> list[Record]:
        return [record for records in self.tasks for record in records]

    def table(self, schema: pa.Schema) -> pa.Table:
        return pa.concat_tables([schema.empty_table(), *(r.value for r in self.collect())])


@dataclass(frozen=True)
class SparkFlow(Flow):
    source: DataFrame
    # A folder that every task can reach, if there is one.
    scratch: str | None = None
    read: Callable[[Batches], Iterable[Record]] = from_pages
    # Consecutive steps run in one Python call.
    steps: tuple[tuple[Step, tuple[Any, ...]], ...] = ()

    @classmethod
    def of_rows(cls, frame: DataFrame, tuning: Tuning) -> Self:
        if tuning.most_readers:
            frame = frame.coalesce(tuning.most_readers)
        return cls(frame, tuning.scratch, lambda batches: input_records(batches, _task_number()))

    def map(self, step: Step, *arguments: Any) -> Self:
        return replace(self, steps=(*self.steps, (step, arguments)))

    def only(self, *kinds: Kind) -> Self:
        return self._of(self._pages().where(f"kind IN ({', '.join(map(str, kinds))})"))

    def union(self, other: Self) -> Self:
        return self._of(self._pages().union(other._pages()))

    def shuffle(self, tasks: int) -> Self:
        pages = self._pages()
        # Dealing keys out in turn balances better than hashing them, but needs Spark 4.1.
        dealt = hasattr(type(pages), "repartitionById")
        pages = (pages.repartitionById if dealt else pages.repartition)(tasks, F.col("key"))
        return self._of(pages.sortWithinPartitions("key", "record", "page"))

    def keep(self, until: ExitStack) -> Self:
        # As fast as the heap, thanks to the page cache, and it evicts nothing of the caller's.
        pages = self._pages().persist(StorageLevel.DISK_ONLY)
        until.callback(pages.unpersist)
        return self._of(pages)

    def collect(self) -> list[Record]:
        return list(from_pages(to_arrow(self._pages()).to_batches()))

    def table(self, schema: pa.Schema) -> DataFrame:
        return self._run(_table_batches, from_arrow_schema(schema))

    def source_was_read(self) -> None:
        expect_pages(self.source.sparkSession)

    def _of(self, pages: DataFrame) -> Self:
        return type(self)(pages, self.scratch)

    def _pages(self) -> DataFrame:
        if not self.steps:
            return self.source
        flow = self.map(put_aside, self.scratch) if self.scratch else self
        return flow._run(to_pages, PAGE_SCHEMA)

    def _run(self, write: Callable[[Iterable[Record]], Batches], schema: Any) -> DataFrame:
        read, steps = self.read, self.steps

        def task(batches: Batches) -> Iterator[pa.RecordBatch]:
            worker.prepare()
            records = read(batches)
            for step, arguments in steps:
                records = step(records, *arguments)
            return iter(write(records))

        return self.source.mapInArrow(task, schema)


def input_records(batches: Batches, task: int) -> Iterator[Record]:
    # The first record tells a task its number, even when it has no rows.
    yield Record(Kind.INPUT, task, None)
    for batch in batches:
        yield Record(Kind.INPUT, task, batch)


def _task_number() -> int:
    context = TaskContext.get()
    assert context is not None
    return context.partitionId()


def _table_batches(records: Iterable[Record]) -> Batches:
    return (batch for record in records for batch in record.value.to_batches(2**16))
