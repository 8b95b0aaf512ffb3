"""Records as the rows of a DataFrame, and steps as Arrow functions over them.

Nothing is computed until a flow is collected, so that a whole run is one query: each row is read
once, shuffled once by its score, and needs no cache on the way.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from auc_spark.metrics.columns import Array
from auc_spark.metrics.groups import Groups
from auc_spark.runtime import guest, window
from auc_spark.runtime.flow import COUNTED, COUNTS, OFFSET_COLUMNS, OFFSETS, Flow, Record, Step
from auc_spark.runtime.local import LocalFlow
from auc_spark.runtime.pickling import dumps, packed, unpacked
from auc_spark.runtime.tasks import Tasks
from auc_spark.spark.arrow import has_large_types, resized, to_arrow
from auc_spark.spark.copies import cached_on_disk, told_apart
from auc_spark.spark.session import is_on_one_machine

# A record is pickled into `bytes`. Counts are spelled out for the window, in a row for each shard.
ROWS = pa.schema(
    {
        "key": pa.int32(),
        "salt": pa.int32(),
        "name": pa.string(),
        "bytes": pa.binary(),
        "bucket": pa.int32(),
        "series": pa.list_(pa.int64()),
        **dict.fromkeys(COUNTED, pa.list_(pa.float64())),
    }
)
_BATCH_BYTES = 2**22
_RERUNS = 2
# Where Spark refuses to cache, the driver holds the records of up to this many destinations.
_KEPT_ON_THE_DRIVER = 16


@dataclass(frozen=True)
class SparkFlow(Flow):
    # The rows, given the `key` to write for each destination. None leaves destinations as keys.
    frame: Callable[[Array | None], DataFrame]
    tasks: Tasks
    cached: DataFrame | None = None
    destinations: int = 0
    is_above_a_cache: bool = False

    @classmethod
    def of_batches(
        cls, source: DataFrame, step: Callable[[Iterable[pa.Table]], Iterable[Record]], tasks: Tasks
    ) -> "SparkFlow":
        large = has_large_types(source.sparkSession)

        def frame(keys: Array | None) -> DataFrame:
            work = packed((step, keys))

            def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
                step, keys = unpacked(work)
                for batch in _to_rows(step(_tables_of(batches)), keys):
                    yield from resized(pa.Table.from_batches([batch]), large=large).to_batches()

            return source.mapInArrow(task, from_arrow_schema(ROWS))

        return cls(frame, tasks)

    def grouped(self, destinations: int, step: Step) -> Flow:
        groups = self._shuffled(destinations).select("key", "salt", "bytes")
        return self._then(groups.groupBy("key", "salt"), step)

    def with_offsets(self, shards: int, cells: int, step: Step) -> Flow:
        # Spark shuffles once for both readers only if they ask the same of the shuffle. No filter
        # or choice of columns is pushed through this one, which keeps every row.
        anything = " OR ".join(f"{name} IS NULL" for name in ROWS.names)
        rows = self._shuffled(shards).where(f"spark_partition_id() >= 0 OR {anything}")
        offsets = window.offsets(rows.where(f"name = '{COUNTS}'"), self.tasks.for_window(cells))
        offsets = offsets.repartition(self.tasks.count(shards), "key")
        runs = rows.where(f"name != '{COUNTS}'").select("key", "bytes")
        return self._then(runs.groupBy("key").cogroup(offsets.groupBy("key")), step)

    def collect(self, name: str | None = None) -> list[Record]:
        # Spark 4 gives up if a lost task's output changes after some results have arrived. Ours
        # does when the same rows come in another order, as they do from a join.
        for _ in range(_RERUNS):
            try:
                return self._collected(name)
            except Exception as error:
                if "cannot rollback" not in f"{error}{error.__cause__}":
                    raise
        return self._collected(name)

    def _collected(self, name: str | None) -> list[Record]:
        rows = self.frame(None)
        query = (rows.where(f"name = '{name}'") if name else rows).select("bytes")
        with guest.run_as_planned(query) if self.is_above_a_cache else nullcontext():
            return _from_rows(to_arrow(query))

    def kept(self, destinations: int) -> Flow:
        # Cached in this order, the records are grouped for each reader with no further shuffle.
        rows = self._shuffled(destinations).sortWithinPartitions("key")
        with guest.not_adaptive(rows.sparkSession) if self.is_above_a_cache else nullcontext():
            # With a second replica, a lost executor does not cost another run over the source.
            cached = cached_on_disk(rows, 1 if is_on_one_machine(rows.sparkSession) else 2)
        if cached:
            return SparkFlow(lambda _: cached, self.tasks, cached, destinations)
        if destinations <= _KEPT_ON_THE_DRIVER:
            return LocalFlow(self.collect())
        # There is nowhere to keep so much, so each reader computes it again.
        return replace(self, destinations=destinations)

    def each(self, name: str, step: Step) -> list[Record]:
        return self._then(self._kept_groups(name), step).collect()

    def table(self, name: str, make: Callable[[Record], pa.Table], schema: pa.Schema) -> DataFrame:
        return _applied(self._kept_groups(name), partial(_table_rows, make), schema)

    def release(self) -> None:
        if self.cached:
            self.cached.unpersist()

    def _shuffled(self, destinations: int) -> DataFrame:
        rows = self.frame(self.tasks.keys(destinations))
        return rows.repartition(self.tasks.count(destinations), "key")

    def _kept_groups(self, name: str) -> Any:
        """As groups, because Spark 3.5 bounds any other batch for Python by rows and not bytes."""
        rows = self.frame(None).where(f"name = '{name}'").select("key", "bytes")
        if not self.cached:
            rows = rows.repartition(self.tasks.count(self.destinations), "key")
        return rows.groupBy("key")

    def _then(self, groups: Any, step: Step) -> Flow:
        def frame(keys: Array | None) -> DataFrame:
            return _applied(groups, partial(_run, step, keys), ROWS)

        return replace(self, frame=frame, cached=None, destinations=0)


def cheap_to_reread(frame: DataFrame, until: ExitStack) -> DataFrame:
    """The frame if it is a plain scan, or else a copy where the platform allows one."""
    if guest.is_plain_scan(guest.plan_of(frame)):
        return frame
    if copy := cached_on_disk(told_apart(frame)):
        until.callback(copy.unpersist)
    return copy or frame


def _applied(groups: Any, function: Callable[..., pa.Table], schema: pa.Schema) -> DataFrame:
    """`groups` may be the groups of one DataFrame, or those of two side by side."""
    work, has_arrow = packed(function), hasattr(type(groups), "applyInArrow")

    def call(*sides: Any) -> Any:
        if has_arrow:
            # A table may be computed long after it was planned, and under other settings.
            large = sides[0]["bytes"].type == pa.large_binary()
            return resized(unpacked(work)(*sides), large=large)
        # Spark 3.5 hands over groups as pandas only.
        table = unpacked(work)(*map(pa.Table.from_pandas, sides))
        # Spark cannot convert back the text that pandas 3 holds in Arrow, unless it is one chunk.
        texts = [field.name for field in table.schema if field.type == pa.string()]
        return table.to_pandas().astype(dict.fromkeys(texts, object))

    # Spark counts the function's arguments.
    is_two = "Cogrouped" in type(groups).__name__
    task = (lambda left, right: call(left, right)) if is_two else lambda rows: call(rows)
    apply = groups.applyInArrow if has_arrow else groups.applyInPandas
    return apply(task, from_arrow_schema(schema))


def _run(
    step: Step, keys: Array | None, rows: pa.Table, offsets: pa.Table | None = None
) -> pa.Table:
    records = _from_rows(rows)
    if offsets is not None and len(offsets):
        columns = {name: offsets[name].to_numpy() for name in OFFSET_COLUMNS}
        # Without rows the shard's number is unknown, and the step refuses such offsets anyway.
        records.append(Record(records[0].destination if records else 0, OFFSETS, columns))
    return pa.Table.from_batches(_to_rows(step(records), keys), ROWS)


def _tables_of(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    return (resized(pa.Table.from_batches([batch]), large=False) for batch in batches)


def _table_rows(make: Callable[[Record], pa.Table], rows: pa.Table) -> pa.Table:
    return pa.concat_tables(map(make, _from_rows(rows)))


def _from_rows(rows: pa.Table) -> list[Record]:
    return [pickle.loads(value.as_buffer()) for value in rows["bytes"]]


def _to_rows(records: Iterable[Record], keys: Array | None) -> Iterator[pa.RecordBatch]:
    waiting: list[dict[str, Any]] = []
    size = 0
    for record in records:
        if record.name == COUNTS and keys is not None:
            yield _count_rows(record, keys)
            continue
        key = record.destination if keys is None else int(keys[record.destination])
        waiting.append(
            {"key": key, "salt": record.salt, "name": record.name, "bytes": dumps(record)}
        )
        size += len(waiting[-1]["bytes"])
        if size >= _BATCH_BYTES:
            yield pa.RecordBatch.from_pylist(waiting, ROWS)
            waiting, size = [], 0
    if waiting:
        yield pa.RecordBatch.from_pylist(waiting, ROWS)


def _count_rows(record: Record, keys: Array) -> pa.RecordBatch:
    counts = record.columns
    shards = Groups.of(counts["shard"])
    bounds = pa.array(np.append(shards.starts, shards.ends[-1]), pa.int32())
    columns = {
        "key": pa.array(keys[counts["shard"][shards.starts]], pa.int32()),
        "salt": pa.nulls(len(shards), pa.int32()),
        "name": pa.repeat(COUNTS, len(shards)),
        "bytes": pa.nulls(len(shards), pa.binary()),
        "bucket": pa.array(counts["bucket"][shards.starts], pa.int32()),
    }
    for name, kind in ({"series": np.int64} | dict.fromkeys(COUNTED, float)).items():
        values = counts[name].astype(kind) if name in counts else np.zeros(shards.ends[-1])
        columns[name] = pa.ListArray.from_arrays(bounds, values)
    return pa.record_batch(list(columns.values()), schema=ROWS)
