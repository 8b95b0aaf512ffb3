"""Step 1: reads the source, once, into compact chunks of bounded size."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import AucSparkError
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.values import plain
from auc_spark.metrics.columns import Columns, length, narrow, take
from auc_spark.metrics.keys import NO_SCORE, to_keys
from auc_spark.options import Options
from auc_spark.ranking import amounts, segments, tallies
from auc_spark.ranking.census import Census, Stamp, check_limits
from auc_spark.ranking.records import Kind, Record
from auc_spark.ranking.tuning import Tuning

_PROBE_ROWS = 4096


@dataclass(frozen=True)
class Reading:
    """How to read the columns of a `ScoreFrame`."""

    options: Options
    models: tuple[str, ...]
    null_is_absent: bool
    tuning: Tuning
    check: Callable[[pa.Table], pa.Table]


@dataclass
class Chunk:
    # `positive`, a `key_N` for each of `models`, a `segment_N` for each carrier, and, where there
    # are any, `count`, `weight` and `unit`.
    rows: Columns = field(default_factory=dict)
    models: tuple[str, ...] = ()
    # For each carrier, the names that the chunk's own codes stand for.
    segment_names: dict[int, pa.Array] = field(default_factory=dict)
    stamp: Stamp = (0, 0, 0)


def ingest(records: Iterator[Record], reading: Reading) -> Iterator[Record]:
    task = next(records).key
    census = Census(reading.options, Labels(reading.options))
    tables = _tables(records, reading.tuning.chunk_rows(len(reading.models)))
    chunks = (chunk for table in tables for chunk in _chunks(table, reading, census))
    try:
        # The empty chunk at the end shows whether a task that ran again had as many chunks.
        for number, chunk in enumerate(itertools.chain(chunks, [Chunk()])):
            chunk.stamp = (task, number, _checksum(chunk))
            census.chunk_rows[chunk.stamp] = length(chunk.rows)
            yield Record(Kind.CHUNK, task, chunk)
    except AucSparkError as problem:
        # Reported and not raised: Spark would retry the task and log its stack trace.
        census.problem = problem
    yield from census.records(task)


def _tables(records: Iterable[Record], size: int) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    rows = 0
    for _, _, batch in records:
        if isinstance(batch, pa.Table):
            yield from (batch.slice(at, size) for at in range(0, len(batch), size))
            continue
        waiting.append(batch)
        rows += batch.num_rows
        while rows >= size:
            table = pa.Table.from_batches(waiting)
            yield table.slice(0, size)
            waiting, rows = table.slice(size).to_batches(), rows - size
    if rows:
        yield pa.Table.from_batches(waiting)


def _chunks(table: pa.Table, reading: Reading, census: Census) -> Iterator[Chunk]:
    table = reading.check(table)
    table = pa.table(list(map(plain, table.columns)), table.column_names)
    if reading.options.count:
        table = amounts.with_whole_counts(table, reading.options)
    if not len(table):
        return
    if reading.models:
        yield _chunk(table, reading.models, reading, census)
        return
    model = table["model"].dictionary_encode().combine_chunks()
    check_limits(reading.options, {}, len(model.dictionary))
    table = table.drop_columns("model").combine_chunks()
    for number, name in enumerate(model.dictionary.to_pylist()):
        yield _chunk(table.filter(pc.equal(model.indices, number)), (name,), reading, census)


def _chunk(table: pa.Table, models: tuple[str, ...], reading: Reading, census: Census) -> Chunk:
    options = reading.options
    encoded = segments.encode(table, options)
    seen = {number: values for number, (_, values) in encoded.items()}
    check_limits(options, {number: len(values) for number, values in seen.items()}, len(models))
    rows = {f"segment_{number}": codes for number, (codes, _) in encoded.items()}
    rows["positive"], unlabelled = census.labels.classify(table["label"])
    if options.count:
        rows["count"] = narrow(table["count"].to_numpy())
    if options.weight:
        rows["weight"] = table["weight"].to_numpy()
    if options.unit:
        rows["unit"] = narrow(table["unit"].fill_null(tallies.NO_UNIT).to_numpy())

    fates = {}
    for i, model in enumerate(models):
        scores = table[f"score_{i}"]
        key = rows[f"key_{i}"] = to_keys(scores.to_numpy(), model in options.lower_is_positive)
        absent = scores.is_null().to_numpy() if reading.null_is_absent else None
        fates[model] = tallies.fate_of(rows, key, unlabelled, absent)
    census.input_rows += int(rows["count"].sum(dtype=np.int64)) if options.count else len(table)
    amounts.check_total(census.input_rows)
    counts = tallies.tally(rows, fates, seen, options)

    used = np.minimum.reduce(list(fates.values())) <= tallies.POSITIVE
    rows = _collapsed(rows if used.all() else take(rows, used))
    census.has_counts |= "count" in rows
    _sample(rows, models, reading.tuning.sample_stride, census)
    census.add_tallies(counts)
    names = {number: values["segment"].combine_chunks() for number, values in seen.items()}
    return Chunk(rows, models, names)


def _collapsed(rows: Columns) -> Columns:
    """Replaces copies of a row by a count, if a probe finds enough of them to repay the work."""
    keys = [name for name in rows if name != "count"]

    def distinct(some: Columns) -> pa.Table:
        total = ("count", "sum") if "count" in some else ([], "count_all")
        return pa.table(some).group_by(keys, use_threads=False).aggregate([total])

    probe = take(rows, slice(None, None, max(1, length(rows) // _PROBE_ROWS)))
    half = length(probe) / 2
    if len(np.unique(probe["key_0"])) >= half or len(distinct(probe)) >= half:
        return rows
    table = distinct(rows)
    (count,) = table.drop_columns(keys).columns
    return {name: table[name].to_numpy() for name in keys} | {"count": narrow(count.to_numpy())}


def _sample(rows: Columns, models: tuple[str, ...], stride: int, census: Census) -> None:
    """One row at random from each `stride` rows. The seed keeps a rerun's buckets the same."""
    random = np.random.default_rng([length(rows), int(rows["key_0"][:64].sum()) % 2**32])
    at = np.arange(0, length(rows), stride)
    at += random.integers(stride, size=len(at))
    sample = take(rows, at[at < length(rows)])
    for i, model in enumerate(models):
        keys = sample[f"key_{i}"]
        census.samples.setdefault(model, []).append(keys[keys != NO_SCORE])
    if "unit" in sample:
        census.samples.setdefault(None, []).append(sample["unit"].astype(np.int64))


def _checksum(chunk: Chunk) -> int:
    checksum = zlib.crc32(repr(chunk.models).encode())
    for values in chunk.rows.values():
        checksum = zlib.crc32(np.ascontiguousarray(values).data, checksum)
    for names in chunk.segment_names.values():
        checksum = zlib.crc32(names.buffers()[2], checksum)
    return checksum
