"""What the steps over rows share: cutting rows by segment, and collecting states by series."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from auc_spark.metrics.columns import (
    Array,
    Columns,
    concat,
    length,
    narrow,
    only,
    take,
    without,
)
from auc_spark.metrics.groups import Groups, arranged
from auc_spark.plan.chunks import mass_of
from auc_spark.plan.plan import Plan
from auc_spark.ranking.context import Context
from auc_spark.runtime.flow import Record

# The engine's own states, beside those that are named after analyzers.
TALLIES, POINTS, SCORED_POINTS, DROPPED = "tallies", "points", "scored points", "dropped points"
HEAVY_UNITS, HEAVY_QUANTILES = "heavy units", "heavy quantiles"
# These two travel as states of the first series.
NOTES, CHECKSUMS = "notes", "checksums"
# Columns of rows, each followed by a number: that of a ranking, and that of a segmentation.
FOLLOWER_KEY, BASELINE_PLACEMENT = "key_of_", "baseline_placement_"


@dataclass(frozen=True)
class Segmented:
    """Rows grouped by segment. Within a segment they keep their order."""

    rows: Columns
    groups: Groups
    series: Array
    order: Array | None

    @classmethod
    def of(
        cls, rows: Columns, wanted: Columns, segmentation: int, ranking: int, plan: Plan
    ) -> Self:
        """`rows` says which segment each row is in, and `wanted` holds the columns to arrange."""
        if not segmentation:
            return cls(wanted, Groups.of_sizes(np.array([length(rows)])), np.array([ranking]), None)
        order, groups, codes = arranged(plan.segmentations.codes(rows, segmentation))
        segments = plan.segmentations.ranges.starts[segmentation] + codes
        return cls(take(wanted, order), groups, plan.rankings.series(segments, ranking), order)

    def in_first_order(self, values: Array) -> Array:
        if self.order is None:
            return values
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored


@dataclass
class States:
    parts: dict[str, list[Columns]] = field(default_factory=dict)

    def add(self, name: str, series: Array, state: Columns, where: Array | None = None) -> None:
        if state:
            series = series.take(state["at"]) if "at" in state else series
            part = {"series": narrow(series)} | without(state, "at")
            self.parts.setdefault(name, []).append(part if where is None else take(part, where))

    def add_checksum(self, rows: Columns, sign: int) -> int:
        """Notes rows as sent (1) or received (-1). Over a whole run, the two must cancel.

        The checksum is a sum, so it is the same in whatever order and chunks a task that runs
        again meets its rows.
        """
        names = [*only(rows, "key", "positive", "unit", "row")]
        names += [name for name in rows if name.startswith(FOLLOWER_KEY)]
        checksum = sum(_total(rows[name], rows.get("count")) for name in names)
        entry = {"balance": sign * checksum, "sent": checksum * (sign > 0)}
        self.add(CHECKSUMS, np.zeros(1, int), {n: np.array([v % 2**63]) for n, v in entry.items()})
        return checksum

    def tables(self) -> dict[str, Columns]:
        return {name: concat(parts) for name, parts in self.parts.items()}

    def to_reducers(self, context: Context) -> Iterator[Record]:
        # Each reducer gets the whole run's checksum, since any may run again on other rows.
        firsts = context.plan.rankings.series(context.plan.reducers.starts, 0)
        if entries := self.parts.pop(CHECKSUMS, None):
            sums = without(concat(entries), "series")
            self.add(CHECKSUMS, firsts, {n: np.full(len(firsts), v.sum()) for n, v in sums.items()})
        for name, state in self.tables().items():
            yield from context.by_segment.send(
                name, state, context.plan.reducer_of(state["series"].astype(int))
            )


def _total(values: Array, count: Array | None) -> int:
    """Modulo 2^64."""
    if count is None and values.dtype == bool:
        return int(np.count_nonzero(values))
    return int((values if count is None else values.astype(np.int64) * count).sum())


def with_mass(rows: Columns, *names: str) -> Columns:
    """Those of the named columns that there are, and `mass` unless every row's is 1."""
    mass = mass_of(rows)
    return only(rows, *names) | ({} if mass is None else {"mass": mass})
