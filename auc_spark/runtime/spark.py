"""Runs the steps in Spark: in local mode, on a cluster and through Connect alike."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from auc_spark.errors import AucSparkError
from auc_spark.inputs.in_memory import slices
from auc_spark.inputs.names import role_of
from auc_spark.inputs.scores import Scores
from auc_spark.inputs.table import Piece
from auc_spark.metrics.columns import boxed
from auc_spark.plan.chunks import Chunk, Reader
from auc_spark.plan.profile import Profile, merged
from auc_spark.runtime import guest
from auc_spark.runtime.flow import ChunkStep, Flow, Record, Runtime
from auc_spark.runtime.gathering import gathered
from auc_spark.runtime.local import LocalRuntime, dealt, tables_of
from auc_spark.runtime.pickling import dumps
from auc_spark.runtime.spark_flow import SparkFlow
from auc_spark.runtime.spark_profile import profile_of, sample_of
from auc_spark.runtime.tasks import Tasks
from auc_spark.spark.copies import cached_on_disk, told_apart
from auc_spark.spark.shipping import ship_package

# No task, nor the driver, merges more profiles than this.
PROFILES_AT_ONCE = 32
_MOST_NAME_BYTES = 2**26


class _LeftToSpark(Exception):
    """Spark can count many long segment values without holding them all."""


class SparkRuntime(Runtime):
    """`until` undoes what the run borrows from the session: a copy of the source, and a setting."""

    def __init__(self, scores: Scores, reader: Reader, until: ExitStack) -> None:
        assert scores.frame is not None
        self._spark = scores.frame.sparkSession
        self._frame = scores.frame
        self._pieces = scores.pieces
        self.reader, self._until = reader, until
        self._is_cached = False
        self._on_the_driver: LocalRuntime | None = None
        ship_package(self._spark)

    @property
    def cores(self) -> int:
        return self._tasks.cores or 1

    @property
    def _tasks(self) -> Tasks:
        """Asked for afresh, since executors may still be arriving."""
        return Tasks(guest.cores_of(self._spark))

    def profile(self) -> Profile:
        if self._pieces and (profile := self._profile_of_pieces()):
            return profile
        self._pieces = ()
        plan = guest.plan_of(self._frame)
        self._until.enter_context(guest.quick_batches(self._spark, plan))
        is_cheap = guest.is_plain_scan(plan)
        self._is_cached = is_cheap and "InMemoryTableScan" in plan
        if not is_cheap and (copy := cached_on_disk(told_apart(self._frame))):
            self._until.callback(copy.unpersist)
            self._frame, self._is_cached, is_cheap = copy, True, True
        sample = sample_of(self._frame, self.reader)
        if rows := gathered(self._frame, sample, self.reader):
            self._on_the_driver = LocalRuntime(slices(rows), self.reader)
            return self._on_the_driver.profile()
        frame, tasks, sizes = self._frame, self._tasks, self.reader.sizes
        buckets = len(sample) * sizes.sample_stride * len(frame.columns) // sizes.bucket_rows
        if is_cheap and tasks.cores:
            # Each Python task takes a tenth of a second to start.
            self._frame = frame.coalesce(max(2 * tasks.cores, tasks.count(buckets)))
        if self.reader.options.every or self.reader.options.bands:
            return self._profile_in_python(tasks.count(buckets))
        return profile_of(frame, sample, self.reader)

    def read(self, step: ChunkStep, last: bool = True, unused: Set[str] = frozenset()) -> Flow:
        if self._on_the_driver:
            return self._on_the_driver.read(step, last)
        tasks = self._tasks
        if self._pieces:
            return self._read_pieces(self._shares(tasks), step, tasks)
        # Handing a column to Python costs more than reading it.
        frame = self._frame.drop(*(name for name in self._frame.columns if role_of(name) in unused))
        reader = replace(self.reader, unused=unused)
        flow = SparkFlow.of_batches(frame, partial(_of_rows, reader, step), tasks)
        return replace(flow, is_above_a_cache=self._is_cached)

    def _read_pieces(self, shares: list[Sequence[Piece]], step: ChunkStep, tasks: Tasks) -> Flow:
        numbers = self._spark.range(0, len(shares), 1, len(shares))
        return SparkFlow.of_batches(numbers, partial(_of_pieces, shares, self.reader, step), tasks)

    def _shares(self, tasks: Tasks) -> list[Sequence[Piece]]:
        rows = sum(piece.rows for piece in self._pieces)
        return dealt(self._pieces, tasks.count(1 + rows // self.reader.sizes.bucket_rows))

    def _profile_of_pieces(self) -> Profile | None:
        """None if the tasks cannot open the files, which Spark's own reader may be allowed to."""
        tasks = self._tasks
        shares = self._shares(tasks)
        flow = self._read_pieces(shares, partial(_profiled, self.reader), tasks)
        return self._merged(flow, len(shares))

    def _profile_in_python(self, tasks: int) -> Profile:
        """Periods and bands are cut in Python, so SQL cannot list their segments."""
        groups = -(-tasks // _at_once(self.reader))
        profile = self._merged(self.read(partial(_profiled_into, groups, self.reader)), tasks)
        return profile or Profile(self.reader.options)

    def _merged(self, flow: Flow, profiles: int) -> Profile | None:
        """About so many tasks' profiles as one, merged a few at a time in a tree of shuffles."""
        at_once = _at_once(self.reader)
        while profiles > at_once:
            profiles = -(-profiles // at_once)
            flow = flow.grouped(profiles, partial(_merged, self.reader))
        if not (records := flow.collect()):
            return None
        (whole,) = _merged(self.reader, records)
        found = whole.columns["found"][0]
        if isinstance(found, AucSparkError):
            raise found
        return found


def _at_once(reader: Reader) -> int:
    return min(PROFILES_AT_ONCE, reader.sizes.fanout)


def _of_rows(reader: Reader, step: ChunkStep, rows: Iterable[pa.Table]) -> Iterable[Record]:
    return step(reader.chunks(rows))


def _of_pieces(
    shares: list[Sequence[Piece]], reader: Reader, step: ChunkStep, numbers: Iterable[pa.Table]
) -> Iterator[Record]:
    for number in (number for table in numbers for number in table["id"].to_pylist()):
        for record in step(reader.chunks(tables_of(shares[number]))):
            is_profile = record.name == "profile"
            yield record._replace(destination=number // _at_once(reader)) if is_profile else record


def _profiled(reader: Reader, chunks: Iterable[Chunk]) -> Iterator[Record]:
    yield _report(0, lambda: reader.profile(map(_with_short_names, chunks)))


def _profiled_into(groups: int, reader: Reader, chunks: Iterable[Chunk]) -> Iterator[Record]:
    """Some platforms do not tell a task its number, so what it found picks its group."""
    report = _report(0, lambda: reader.profile(chunks))
    yield report._replace(destination=zlib.crc32(dumps(report)) % groups)


def _with_short_names(chunk: Chunk) -> Chunk:
    if sum(seen.nbytes for seen in chunk.segments.values()) > _MOST_NAME_BYTES:
        raise _LeftToSpark
    return chunk


def _merged(reader: Reader, records: list[Record]) -> Iterator[Record]:
    found = np.concatenate([record.columns["found"] for record in records])
    failures = [each for each in found if not isinstance(each, Profile)]
    yield _report(
        records[0].destination // _at_once(reader),
        lambda: failures[0] if failures else merged(found, reader.options),
    )


def _report(destination: int, look: Callable[[], object]) -> Record:
    """A refusal is reported and not raised: Spark would retry the task and log its stack trace."""
    try:
        found = look()
    except AucSparkError as refusal:
        found = refusal
    except (OSError, _LeftToSpark):
        found = None
    return Record(destination, "profile", {"found": boxed(found)})
