"""Step 1: reads the rows, tallies them, and sends each ranking's to the buckets of their scores."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from auc_spark.analyzers.analyzer import Need
from auc_spark.errors import AucSparkError
from auc_spark.inputs.labels import Labels
from auc_spark.metrics.columns import (
    Array,
    Columns,
    boxed,
    fingerprints,
    narrow,
    take,
    without,
)
from auc_spark.plan import segments
from auc_spark.plan.chunks import NO_UNIT, POSITIVE, Chunk
from auc_spark.plan.plan import Plan
from auc_spark.ranking.context import Context, source_changed
from auc_spark.ranking.exchange import passed_on
from auc_spark.ranking.shards import ROWS, UNLABELLED_ROWS, WAITING_ROWS, Sender
from auc_spark.ranking.states import FOLLOWER_KEY, NOTES, TALLIES, States
from auc_spark.ranking.tallies import Totals, tally, tally_unlabelled
from auc_spark.runtime.flow import Record


class Note(NamedTuple):
    """What a reading task tells the driver."""

    rows: int
    labels: dict[str | None, Labels]
    # Reported and not raised: Spark would retry the task and log its stack trace.
    refusal: AucSparkError | None
    ticks: Array
    # Of its chunks, if they will be read again.
    checksum: int = 0


def send(context: Context, hashes: dict[int, Array], chunks: Iterable[Chunk]) -> Iterator[Record]:
    plan, states = context.plan, States()
    sender = Sender(context, states)
    tallies = Totals(("series",), plan.sizes.bucket_rows)
    codes = segment_indexes(hashes)
    note = Note(0, {}, None, np.empty(0, np.int64))
    try:
        for chunk in chunks:
            note = note._replace(labels=chunk.labels, ticks=np.union1d(note.ticks, chunk.ticks))
            if context.rereading:
                note = note._replace(checksum=note.checksum + chunk.checksum())
            # With both classes in sight, a wrong `positive` need not wait for the whole table.
            for labels in chunk.labels.values():
                labels.check(final=len(labels.seen) > 1)
            common = common_columns(chunk, codes, plan)
            if plan.options.pairs_rows and plan.options.unit:
                common |= _pairing_keys(common, chunk)
            size = int(common["count"].sum(dtype=float)) if "count" in common else len(chunk)
            note = note._replace(rows=note.rows + size)
            for name, number, rows in _rows_by_ranking(chunk, common, tallies, context):
                yield from sender.send(name, number, rows)
            yield from sender.counts(at_least=4 * plan.sizes.bucket_rows)
    except AucSparkError as refusal:
        note = note._replace(refusal=refusal)
    yield from sender.counts()
    states.add(NOTES, np.zeros(1, int), {"note": boxed(note)})
    if totals := tallies.take():
        states.add(TALLIES, totals.pop("series"), totals)
    yield from passed_on(states.tables(), context.by_score, sender.checksum % 2**63)


def segment_indexes(hashes: dict[int, Array]) -> dict[int, pd.Index]:
    """For each finest segmentation, what finds a segment's code from the hash of its name."""
    return {number: pd.Index(values) for number, values in hashes.items()}


def common_columns(chunk: Chunk, codes: dict[int, pd.Index], plan: Plan) -> Columns:
    """The chunk's `rows`, with the whole run's segment codes and scale of weights."""
    rows = dict(chunk.rows)
    is_foreseen = {*chunk.keys, *chunk.with_gaps(plan.options)} <= set(plan.rankings.each)
    for number, seen in chunk.segments.items():
        found = codes[number].get_indexer(segments.hashed(seen["segment"]))
        is_foreseen &= found.min() >= 0
        rows[f"segment_{number}"] = narrow(found).take(rows[f"segment_{number}"])
    if not is_foreseen:
        raise source_changed()
    if "weight" in rows:
        rows["weight"] = rows["weight"] * plan.weight_scale
    return rows


def _pairing_keys(common: Columns, chunk: Chunk) -> Columns:
    """Units are paired by their own keys, and the rows that have none by the column `row`.

    Rows with the same values are interchangeable, so a hash of their values can pair them.
    """
    at = np.flatnonzero(common["unit"] == NO_UNIT)
    if not len(at):
        return {}
    keys = {f"key {ranking}": values for ranking, values in chunk.keys.items()}
    outcomes = {f"outcome {ranking}": values for ranking, values in chunk.outcomes.items()}
    row = np.zeros(len(chunk), np.int64)
    row[at] = fingerprints(take(without(common, "count") | keys | outcomes, at))
    return {"row": row}


def _rows_by_ranking(
    chunk: Chunk, common: Columns, tallies: Totals, context: Context
) -> Iterator[tuple[str, int, Columns]]:
    """Each ranking's labelled and unlabelled rows. All rows are tallied on the way."""
    plan, rankings, earlier = context.plan, context.plan.rankings, None

    def add(counts: Columns, number: int) -> None:
        series = rankings.series(counts["segment"], number)
        tallies.add({"series": series} | without(counts, "segment"))

    for number, ranking in enumerate(rankings.each):
        if ranking.own not in chunk.keys:
            continue
        outcome = chunk.outcome_in(ranking)
        # Models nearly always score the same rows, and then one tally serves them all.
        if earlier is None or not np.array_equal(outcome, earlier):
            earlier, counts = outcome, tally(common, outcome, plan)
            if "unscored_positives" in counts:
                counts["missing_score"] = counts["missing_score"] + counts["unscored_positives"]
        add(counts, number)
        rows = common | {"key": chunk.keys[ranking.own]}
        follows = rankings.follows(number)
        if not follows and (is_used := outcome <= POSITIVE).any():
            labelled = rows | {"positive": outcome == POSITIVE}
            for follower in rankings.followers[number]:
                labelled[f"{FOLLOWER_KEY}{follower}"] = chunk.keys[rankings.each[follower].own]
            yield ROWS, number, labelled if is_used.all() else take(labelled, is_used)
        counts_unlabelled = context.needing(Need.SCORED) and number < rankings.shown
        if counts_unlabelled and (marks := chunk.unlabelled_in(ranking)) is not None:
            rows = take(without(rows, "row", "unit", "amount", "class"), marks)
            add(tally_unlabelled(rows, plan), number)
            yield WAITING_ROWS if follows else UNLABELLED_ROWS, number, rows
