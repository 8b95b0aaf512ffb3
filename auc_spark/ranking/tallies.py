"""Counts rows by series: all that were read, and for the window those in each score shard."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from auc_spark.metrics.columns import Array, Columns, concat, length, narrow, sort_by, sum_by, take
from auc_spark.metrics.groups import total_by
from auc_spark.plan.chunks import ABSENT, NEGATIVE, NO_UNIT, OUTCOMES, POSITIVE, mass_of
from auc_spark.plan.plan import Plan
from auc_spark.runtime.flow import COUNTS, Record

TALLY_COLUMNS = (
    *OUTCOMES[:ABSENT],
    *("missing_unit", "negative_mass", "positive_mass", "unlabelled", "unlabelled_mass"),
)


@dataclass
class Totals:
    """Sums rows by their keys, and keeps only the sums once many rows have come."""

    keys: tuple[str, ...]
    most_rows: int
    parts: list[Columns] = field(default_factory=list)

    def add(self, rows: Columns) -> None:
        self.parts.append(rows)
        if sum(map(length, self.parts[1:])) > self.most_rows:
            self.parts = [self.take()]

    def take(self) -> Columns:
        parts, self.parts = self.parts, []
        return total_by(concat(parts), *self.keys) if parts else {}


def tally(rows: Columns, outcome: Array, plan: Plan) -> Columns:
    """For each `segment` that the rows are in, its outcomes, masses and `missing_unit`."""
    parts = []
    # Most tables have only positives and negatives, and then fewer cells need counting.
    kinds = max(POSITIVE, int(outcome.max())) + 1
    for fine in set(plan.segmentations.finest):
        size = int(plan.segmentations.ranges.sizes[fine])
        cells = _cells(rows.get(f"segment_{fine}"), outcome, kinds, size)

        def by_outcome(values: Array | None, cells: Array = cells, size: int = size) -> Array:
            return sum_by(cells, values, size * kinds).reshape(size, -1)

        counts = by_outcome(rows.get("count"))
        masses = by_outcome(mass_of(rows)) if "weight" in rows else counts
        sums = dict(zip(OUTCOMES[:ABSENT], counts.T, strict=False))
        sums |= {"negative_mass": masses[:, NEGATIVE], "positive_mass": masses[:, POSITIVE]}
        if "unit" in rows and (no_unit := rows["unit"] == NO_UNIT).any():
            without_unit = by_outcome(no_unit * rows.get("count", 1))
            sums["missing_unit"] = without_unit[:, : POSITIVE + 1].sum(axis=1)
        codes = np.flatnonzero(counts.any(axis=1))
        filled = take(sums, codes)
        parts += [{"segment": at} | filled for at in plan.segmentations.containing(fine, codes)]
    return concat(parts)


def tally_unlabelled(rows: Columns, plan: Plan) -> Columns:
    """The same for scored rows that have no label."""
    sums = tally(rows, np.full(length(rows), NEGATIVE, np.uint8), plan)
    counts = {"unlabelled": sums["negatives"], "unlabelled_mass": sums["negative_mass"]}
    return {"segment": sums["segment"]} | counts


class ShardCounts:
    """The window's input: each series' positives, negatives and unlabelled rows in each shard."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # By ranking and finest segmentation. The coarser ones are summed from these at the end.
        self._totals: dict[int, dict[int, Totals]] = {}

    def add(self, ranking: int, rows: Columns, shard: Array) -> None:
        """Rows without the column `positive` are unlabelled."""
        names = ("negatives", "positives") if "positive" in rows else ("unlabelled",)
        plan, first = self._plan, int(shard.min())
        shard = shard - shard.dtype.type(first)
        for fine in set(plan.segmentations.finest):
            segments = int(plan.segmentations.ranges.sizes[fine])
            size = (int(shard.max()) + 1) * segments
            cell = _cells(shard, rows[f"segment_{fine}"], segments, size) if fine else shard
            cell, cells = (cell, np.arange(size)) if size <= len(cell) else pd.factorize(cell)
            if "positive" in rows:
                cell = _cells(cell, rows["positive"], 2, len(cells))
            sums = sum_by(cell, mass_of(rows), len(names) * len(cells))
            # A weight can vanish when scaled, and its row still needs an offset.
            counts = sum_by(cell, None, len(sums)) if "weight" in rows else sums
            filled = counts.reshape(len(cells), -1).any(axis=1)
            shards, codes = np.divmod(cells[filled].astype(np.int64), segments)
            part = dict.fromkeys(("positives", "negatives"), np.zeros(len(codes), sums.dtype))
            part |= dict(zip(names, sums.reshape(len(cells), -1)[filled].T, strict=True))
            totals = self._totals.setdefault(ranking, {})
            totals.setdefault(fine, Totals(("shard", "code"), min(size, plan.sizes.bucket_rows)))
            totals[fine].add(part | {"shard": shards + first, "code": codes})

    def records(self, at_least: int = 1) -> Iterator[Record]:
        """Nothing while it holds fewer counts than `at_least`, since later rows add to the same."""
        held = (each for totals in self._totals.values() for each in totals.values())
        if sum(length(part) for each in held for part in each.parts) < at_least:
            return
        while self._totals:
            ranking, totals = self._totals.popitem()
            parts = [p for fine, each in totals.items() for p in self._series(ranking, fine, each)]
            counts = sort_by(concat(parts), "shard")
            yield Record(0, COUNTS, counts | {"bucket": self._plan.buckets[counts["shard"]]})

    def _series(self, ranking: int, fine: int, totals: Totals) -> Iterator[Columns]:
        """The counts of each segmentation that this finest one determines."""
        plan, counts = self._plan, totals.take()
        codes = counts.pop("code")
        for segments in plan.segmentations.containing(fine, codes):
            summed = total_by(counts | {"series": segments}, "shard", "series")
            summed["series"] = plan.rankings.series(summed["series"], ranking)
            yield summed | {"shard": narrow(summed["shard"])}


def _cells(outer: Array | None, inner: Array, inner_size: int, outer_size: int) -> Array:
    """One code for each pair of codes, in few bytes."""
    if outer is None:
        return inner
    kind = np.min_scalar_type(-outer_size * inner_size - 1)
    cells = np.multiply(outer, inner_size, dtype=kind, casting="unsafe")
    return np.add(cells, inner, out=cells, casting="unsafe")
