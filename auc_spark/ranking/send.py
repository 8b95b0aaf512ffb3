"""Step 1: sends each ranking's rows to the buckets of their scores, and their counts to the window.

Where a row goes follows from its values alone. So a task that runs again, and meets the same rows
in another order, sends each bucket the same rows.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from auc_spark.analyzers.analyzer import Need
from auc_spark.errors import AucSparkError
from auc_spark.inputs.labels import Labels
from auc_spark.metrics.columns import (
    Array,
    Columns,
    boxed,
    concat,
    fingerprints,
    length,
    narrow,
    take,
    without,
)
from auc_spark.plan import segments
from auc_spark.plan.chunks import POSITIVE, Chunk
from auc_spark.plan.plan import Plan
from auc_spark.ranking.exchange import forward, passed_on
from auc_spark.ranking.job import Job, source_changed
from auc_spark.ranking.states import NOTES, TALLIES, States
from auc_spark.ranking.tallies import ShardCounts, Totals, tally, tally_unlabelled
from auc_spark.runtime.flow import Record

# A record of rows is named by one of these and the number of its ranking.
ROWS, UNLABELLED_ROWS = "rows ", "unlabelled "


class Note(NamedTuple):
    """What a reading task tells the driver."""

    rows: int
    labels: dict[str | None, Labels]
    # Reported and not raised: Spark would retry the task and log its stack trace.
    refusal: AucSparkError | None
    ticks: Array
    # Of its chunks, if they will be read again.
    checksum: int = 0


def send(job: Job, hashes: dict[int, Array], chunks: Iterable[Chunk]) -> Iterator[Record]:
    plan, exchange = job.plan, job.by_score
    states, counts = States(), ShardCounts(plan)
    tallies = Totals(("series",), plan.sizes.bucket_rows)
    codes = segment_indexes(hashes)
    note, checksum = Note(0, {}, None, np.empty(0, np.int64)), 0
    try:
        for chunk in chunks:
            note = note._replace(labels=chunk.labels, ticks=np.union1d(note.ticks, chunk.ticks))
            if job.rereading:
                note = note._replace(checksum=note.checksum + chunk.checksum())
            # With both classes in sight, a wrong `positive` need not wait for the whole table.
            for labels in chunk.labels.values():
                labels.check(final=len(labels.seen) > 1)
            common = common_columns(chunk, codes, plan)
            if plan.options.pairs_rows:
                common["row"] = _row_fingerprints(common, chunk)
            size = int(common["count"].sum(dtype=float)) if "count" in common else len(chunk)
            note = note._replace(rows=note.rows + size)
            for name, number, rows in _rows_by_ranking(chunk, common, tallies, job):
                rows, shard = _sharded(rows, number, plan)
                checksum += states.add_checksum(rows, 1)
                yield from exchange.send(f"{name}{number}", rows, shard)
                if not exchange.is_relayed:
                    counts.add(number, rows, shard)
            yield from counts.records(at_least=plan.sizes.bucket_rows // 2)
    except AucSparkError as refusal:
        note = note._replace(refusal=refusal)
    yield from counts.records()
    states.add(NOTES, np.zeros(1, int), {"note": boxed(note)})
    if totals := tallies.take():
        states.add(TALLIES, totals.pop("series"), totals)
    yield from passed_on(states.tables(), exchange, checksum % 2**63)


def relay(job: Job, records: list[Record]) -> Iterator[Record]:
    """Counted here, a shard has a count from a few relays and not from every reading task."""
    counts = ShardCounts(job.plan)

    def count(name: str, rows: Columns, shard: Array) -> None:
        if name.startswith((ROWS, UNLABELLED_ROWS)):
            counts.add(int(name.split()[1]), rows, shard)

    yield from forward(records, count)
    yield from counts.records()


def segment_indexes(hashes: dict[int, Array]) -> dict[int, pd.Index]:
    """For each finest segmentation, what finds a segment's code from the hash of its name."""
    return {number: pd.Index(values) for number, values in hashes.items()}


def common_columns(chunk: Chunk, codes: dict[int, pd.Index], plan: Plan) -> Columns:
    """The chunk's `rows`, with the whole run's segment codes and scale of weights."""
    rows = dict(chunk.rows)
    is_foreseen = {*chunk.keys, *chunk.narrower(plan.options)} <= set(plan.rankings.each)
    for number, seen in chunk.segments.items():
        found = codes[number].get_indexer(segments.hashed(seen["segment"]))
        is_foreseen &= found.min() >= 0
        rows[f"segment_{number}"] = narrow(found).take(rows[f"segment_{number}"])
    if not is_foreseen:
        raise source_changed()
    if "weight" in rows:
        rows["weight"] = rows["weight"] * plan.weight_scale
    return rows


def _row_fingerprints(common: Columns, chunk: Chunk) -> Array:
    """Rows with the same values are interchangeable, so their values can pair them."""
    keys = {f"key {ranking}": values for ranking, values in chunk.keys.items()}
    outcomes = {f"outcome {ranking}": values for ranking, values in chunk.outcomes.items()}
    return fingerprints(without(common, "count") | keys | outcomes)


def _rows_by_ranking(
    chunk: Chunk, common: Columns, tallies: Totals, job: Job
) -> Iterator[tuple[str, int, Columns]]:
    """Each ranking's labelled and unlabelled rows. All rows are tallied on the way."""
    plan, earlier = job.plan, None

    def add(counts: Columns, number: int) -> None:
        series = plan.rankings.series(counts["segment"], number)
        tallies.add({"series": series} | without(counts, "segment"))

    for number, ranking in enumerate(plan.rankings.each):
        if ranking.own not in chunk.keys:
            continue
        outcome = chunk.outcome_in(ranking)
        # Models nearly always score the same rows, and then one tally serves them all.
        if earlier is None or not np.array_equal(outcome, earlier):
            earlier, counts = outcome, tally(common, outcome, plan)
        add(counts, number)
        rows = common | {"key": chunk.keys[ranking.own], "positive": outcome == POSITIVE}
        is_used = outcome <= POSITIVE
        if is_used.all():
            yield ROWS, number, rows
            continue
        if is_used.any():
            yield ROWS, number, take(rows, is_used)
        counts_unlabelled = job.needing(Need.SCORED) and not ranking.shared_with
        if counts_unlabelled and (marks := chunk.unlabelled_in(ranking)) is not None:
            rows = take(without(rows, "positive", "row", "unit", "amount", "class"), marks)
            add(tally_unlabelled(rows, plan), number)
            yield UNLABELLED_ROWS, number, rows


def _sharded(rows: Columns, ranking: int, plan: Plan) -> tuple[Columns, Array]:
    splits, first = plan.score_splits[ranking], plan.shards.starts[ranking]
    if plan.has_copies[ranking]:
        rows = _collapsed(rows)
    bucket = splits.buckets_of(rows["key"])
    shards = narrow(np.arange(first, plan.shards.ends[ranking]))
    if not splits.tied.any():
        return rows, shards.take(bucket) if first else bucket
    # Equal rows share a shard, so within a large tie they must become a count.
    is_tied = splits.tied.take(bucket)
    tied, others = _collapsed(take(rows, is_tied)), take(rows, ~is_tied)
    turns = fingerprints(without(tied, "count"))
    shard = np.append(
        splits.shards_of(splits.buckets_of(tied["key"]), turns),
        splits.shards.starts.take(bucket[~is_tied]),
    )
    return concat([tied, {"count": np.ones(length(others), np.uint8)} | others]), shards.take(shard)


def _collapsed(rows: Columns) -> Columns:
    """One row for each kind of row, with its `count`."""
    keys = list(without(rows, "count"))
    total = ("count", "sum") if "count" in rows else ([], "count_all")
    table = pa.table(rows).group_by(keys, use_threads=False).aggregate([total])
    (count,) = table.drop_columns(keys).columns
    counts = narrow(count.to_numpy().astype(np.int64))
    return {name: table[name].to_numpy() for name in keys} | {"count": counts}
