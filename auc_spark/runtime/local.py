"""Runs the steps on this machine's cores, in threads: NumPy and Arrow release the GIL."""

import itertools
import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa

from auc_spark.inputs.table import Piece
from auc_spark.metrics.columns import Columns, concat, narrow, only, sort_by, take, without
from auc_spark.metrics.groups import Groups, total_by
from auc_spark.plan.chunks import Chunk, Reader
from auc_spark.plan.profile import Profile, merged
from auc_spark.runtime.flow import COUNTED, COUNTS, OFFSETS, ChunkStep, Flow, Record, Runtime, Step

HELD_TABLE_BYTES = 2**26
_TASKS_PER_CORE = 4

Task = TypeVar("Task")
Done = TypeVar("Done")


class LocalRuntime(Runtime):
    def __init__(self, pieces: Sequence[Piece], reader: Reader) -> None:
        buckets = 1 + sum(piece.rows for piece in pieces) // reader.sizes.bucket_rows
        # Each task reports on every segment, so there are only enough to keep the cores busy.
        self._tasks = dealt(pieces, min(buckets, _TASKS_PER_CORE * self.cores))
        self.reader = reader
        self._chunks: list[list[Chunk]] = []

    @property
    def cores(self) -> int:
        return pa.cpu_count()

    def profile(self) -> Profile:
        def look(pieces: Sequence[Piece]) -> tuple[list[Chunk], Profile]:
            chunks = list(self.reader.chunks(tables_of(pieces)))
            return chunks, self.reader.profile(chunks)

        def profiles() -> Iterator[Profile]:
            for chunks, profile in _on_all_cores(look, self._tasks):
                self._chunks.append(chunks)
                yield profile

        return merged(profiles(), self.reader.options)

    def read(self, step: ChunkStep, last: bool = True, unused: Set[str] = frozenset()) -> Flow:
        tasks = self._chunks if last else [list(chunks) for chunks in self._chunks]
        return _mapped(lambda chunks: step(_drained(chunks)), tasks)


@dataclass(frozen=True)
class LocalFlow(Flow):
    records: list[Record]

    def grouped(self, destinations: int, step: Step) -> Flow:
        groups: dict[tuple[int, int], list[Record]] = {}
        for record in _drained(self.records):
            groups.setdefault((record.destination, record.salt), []).append(record)
        return _mapped(step, [groups.pop(key) for key in sorted(groups)])

    def with_offsets(self, shards: int, cells: int, step: Step) -> Flow:
        counts = [record.columns for record in self.collect(COUNTS)]
        self.records[:] = (record for record in self.records if record.name != COUNTS)
        self.records.extend(_offsets(concat(counts)) if counts else ())
        return self.grouped(shards, step)

    def collect(self, name: str | None = None) -> list[Record]:
        return [record for record in self.records if name in (None, record.name)]

    def kept(self, destinations: int) -> Flow:
        return self

    def each(self, name: str, step: Step) -> list[Record]:
        return _mapped(step, [[record] for record in self.collect(name)]).collect()

    def table(self, name: str, make: Callable[[Record], pa.Table], schema: pa.Schema) -> pa.Table:
        return _joined(_on_all_cores(make, self.collect(name)), schema)


def dealt(pieces: Sequence[Piece], tasks: int) -> list[Sequence[Piece]]:
    """Consecutive pieces for at most so many tasks, with about as many rows in each."""
    rows = np.array([max(piece.rows, 1) for piece in pieces])
    shares = Groups.of(((np.cumsum(rows) - rows / 2) * tasks / max(rows.sum(), 1)).astype(int))
    return [pieces[start:end] for start, end in zip(shares.starts, shares.ends, strict=True)]


def tables_of(pieces: Iterable[Piece]) -> Iterator[pa.Table]:
    return (table for piece in pieces for table in piece.read())


def _joined(parts: Iterator[pa.Table], schema: pa.Schema) -> pa.Table:
    """One table. Past `HELD_TABLE_BYTES` it is mapped from a scratch file.

    With very many segments, the curve tables are far larger than the input. The system reads a
    mapped file's pages only while they are in use, and deletes it with the last table on it.
    """
    held = [schema.empty_table()]
    for part in parts:
        held.append(part)
        if sum(table.nbytes for table in held) > HELD_TABLE_BYTES:
            break
    else:
        return pa.concat_tables(held)
    with tempfile.TemporaryFile(prefix="auc-spark-") as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for part in itertools.chain(_drained(held), parts):
                writer.write_table(part)
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()


def _offsets(counts: Columns) -> Iterator[Record]:
    """What Spark's window computes."""
    bucket_of = np.zeros(counts["shard"].max() + 1, int)
    bucket_of[counts["shard"]] = counts["bucket"]
    counts = total_by(without(counts, "bucket"), "series", "shard")
    buckets = Groups.of(counts["series"], bucket_of[counts["shard"]])
    series = Groups.of(counts["series"][buckets.starts])
    offsets = only(counts, "shard", "series")
    is_labelled = counts["positives"] + counts["negatives"] > 0
    so_far = buckets.running_sum(is_labelled, np.zeros(len(buckets), int))
    offsets["leads"] = is_labelled & (so_far == 1)
    for name in COUNTED.keys() & counts.keys():
        count, total = COUNTED[name]
        through = series.running_sum(buckets.sum(counts[name]), np.zeros(len(series), int))
        offsets |= {
            f"own_{count}": counts[name],
            f"{count}_above": buckets.spread(series.previous(through, 0)),
            count: buckets.spread(through),
            total: buckets.spread(series.spread(through[series.lasts])),
        }
    offsets = sort_by(offsets | {"shard": narrow(offsets["shard"])}, "shard")
    shards = Groups.of(offsets["shard"])
    for start, end in zip(shards.starts, shards.ends, strict=True):
        yield Record(int(offsets["shard"][start]), OFFSETS, take(offsets, slice(start, end)))


def _mapped(step: Callable[[Task], Iterable[Record]], tasks: list[Task]) -> Flow:
    done = _on_all_cores(lambda task: list(step(task)), tasks)
    return LocalFlow([record for records in done for record in records])


def _drained(items: list[Task]) -> Iterator[Task]:
    """Empties the list as it goes, so that memory is freed as the rows move on."""
    items.reverse()
    while items:
        yield items.pop()


def _on_all_cores(work: Callable[[Task], Done], tasks: list[Task]) -> Iterator[Done]:
    if len(tasks) < 2:
        yield from map(work, _drained(tasks))
        return
    pool = ThreadPoolExecutor(pa.cpu_count(), thread_name_prefix="auc-spark")
    try:
        yield from pool.map(work, _drained(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
