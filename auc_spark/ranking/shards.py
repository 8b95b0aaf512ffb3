"""Sends a ranking's rows to the shards of their scores, and their counts to the window.

Where a row goes follows from its values alone. So a task that runs again, and meets the same rows
in another order, sends each shard the same rows.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import (
    Array,
    Columns,
    concat,
    fingerprints,
    length,
    narrow,
    take,
    without,
)
from auc_spark.plan.plan import Plan
from auc_spark.ranking.context import Context
from auc_spark.ranking.exchange import forward
from auc_spark.ranking.states import BASELINE_PLACEMENT, States
from auc_spark.ranking.tallies import ShardCounts
from auc_spark.runtime.flow import Record

# A record of rows is named by one of these and the number of its ranking. The unlabelled rows of
# a ranking that follows its baseline are `WAITING_ROWS` in the first round, and are not counted.
ROWS, UNLABELLED_ROWS, WAITING_ROWS = "rows ", "unlabelled ", "waiting "


class Sender:
    def __init__(self, context: Context, states: States) -> None:
        self._job, self._states, self._counts = context, states, ShardCounts(context.plan)
        # Of all the rows that were sent.
        self.checksum = 0

    def send(
        self, name: str, ranking: int, rows: Columns, identity: Array | None = None
    ) -> Iterator[Record]:
        """`identity` is any further value of each row, which helps to spread out a large tie."""
        exchange = self._job.by_score
        rows, shard = _sharded(rows, identity, ranking, self._job.plan)
        self.checksum += self._states.add_checksum(rows, 1)
        yield from exchange.send(f"{name}{ranking}", rows, shard)
        if not exchange.is_relayed and name != WAITING_ROWS:
            self._counts.add(ranking, rows, shard)

    def counts(self, at_least: int = 1) -> Iterator[Record]:
        return self._counts.records(at_least)


def relay(context: Context, records: list[Record]) -> Iterator[Record]:
    """Counted here, a shard has a count from a few relays and not from every sending task."""
    counts = ShardCounts(context.plan)

    def count(name: str, rows: Columns, shard: Array) -> None:
        if name.startswith((ROWS, UNLABELLED_ROWS)):
            counts.add(int(name.split()[1]), rows, shard)

    yield from forward(records, count)
    yield from counts.records()


def _sharded(
    rows: Columns, identity: Array | None, ranking: int, plan: Plan
) -> tuple[Columns, Array]:
    splits, first = plan.score_splits[ranking], plan.shards.starts[ranking]
    if plan.has_copies[ranking]:
        rows = _collapsed(rows)
    bucket = splits.buckets_of(rows["key"])
    shards = narrow(np.arange(first, plan.shards.ends[ranking]))
    if not splits.tied.any():
        return rows, shards.take(bucket) if first else bucket
    is_tied = splits.tied.take(bucket)
    tied, others = take(rows, is_tied), take(rows, ~is_tied)
    if identity is not None:
        tied["identity"] = identity[is_tied]
    # Equal rows share a shard, so within a large tie they must become a count.
    tied = _collapsed(tied)
    shard = np.append(
        splits.shards_of(splits.buckets_of(tied["key"]), _turns(tied)),
        splits.shards.starts.take(bucket[~is_tied]),
    )
    parts = [without(tied, "identity"), {"count": np.ones(length(others), np.uint8)} | others]
    return concat(parts), shards.take(shard)


def _turns(rows: Columns) -> Array:
    """A number for each row that is the same in any run of the task."""
    # Sums of weights are rounded by the order of the rows. `row` is 0 or absent for most rows.
    placements = (name for name in rows if name.startswith(BASELINE_PLACEMENT))
    return fingerprints(without(rows, "count", "row", *placements)) ^ rows.get("row", 0)


def _collapsed(rows: Columns) -> Columns:
    """One row for each kind of row, with its `count`."""
    keys = list(without(rows, "count"))
    total = ("count", "sum") if "count" in rows else ([], "count_all")
    table = pa.table(rows).group_by(keys, use_threads=False).aggregate([total])
    (count,) = table.drop_columns(keys).columns
    counts = narrow(count.to_numpy().astype(np.int64))
    return {name: table[name].to_numpy() for name in keys} | {"count": counts}
