"""Checks a result's AUCs in two ways that share no arithmetic with the engine.

One sums every row's global rank in plain Spark SQL. The other compares every positive with every
negative, in the segments that are small enough.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import pyarrow as pa

from auc_spark.inputs.failures import explained_failures
from auc_spark.options import Options
from auc_spark.results import Result
from auc_spark.verify.rows import rankings
from auc_spark.verify.sums import recomputed

# For each model and segmentation, the smallest segments are counted until their pairs reach this.
PAIR_BUDGET = 50_000_000
_WEIGHTED_TOLERANCE = 1e-9
# A model, a segment and, with more than two classes, a class and the one that it stands against.
Key = tuple[str, str, str | None, str | None]


@dataclass
class Check:
    model: str
    segment: str
    reported: float | None = None
    # Without weights these are exact. A class is its rows, or their weight.
    positives: Fraction = Fraction(0)
    negatives: Fraction = Fraction(0)
    rank_sum: Fraction = Fraction(0)
    concordant: Fraction | None = None
    tied: Fraction | None = None
    # Score, whether positive, mass and rank of each row of a tiny table.
    rows: list[tuple[float, bool, float, float]] = field(default_factory=list)
    tolerance: float = 0
    # Of other checks' AUCs, in place of ranks of its own.
    mean: float | None = None

    @property
    def from_ranks(self) -> float | None:
        if self.mean is not None:
            return self.mean
        return self._share(self.rank_sum - self.positives * (self.positives + 1) / 2)

    @property
    def from_pairs(self) -> float | None:
        if self.concordant is None or self.tied is None:
            return None
        return self._share(self.concordant + self.tied / 2)

    @property
    def agrees(self) -> bool:
        if self.reported is None or self.from_ranks is None:
            return self.reported is self.from_ranks
        found = [auc for auc in (self.from_ranks, self.from_pairs) if auc is not None]
        return all(
            math.isclose(auc, self.reported, rel_tol=0, abs_tol=self.tolerance) for auc in found
        )

    def _share(self, wins: Fraction) -> float | None:
        pairs = self.positives * self.negatives
        return float(wins / pairs) if pairs else None


def verify(table: Any, result: Result) -> list[Check]:
    """A check for every model, class and segment that the result or the table has."""
    options, slices = _with_slices_as_segments(result)
    tolerance = _WEIGHTED_TOLERANCE if options.weight else 0
    reported = {
        (row["model"], row["segment"], row.get("class"), row.get("other_class")): row["auc"]
        for name in (("metrics", "class_pairs") if options.is_multiclass else ("metrics",))
        for row in result.to_arrow(name).to_pylist()
    }
    found: dict[Key, dict[str, Any]] = {}
    with explained_failures(), ExitStack() as caches:
        for model, name, rows in rankings(table, options, result.info.models, caches):
            for cross in options.crosses:
                for segment, other, sums in recomputed(rows, cross, options, PAIR_BUDGET):
                    if cross not in slices:
                        found[model, segment, name, other] = sums
                    elif segment.endswith("=true"):
                        found[model, slices[cross], name, other] = sums
    checks = {
        key: Check(
            key[0], _place(*key[1:]), reported.get(key), **found.get(key, {}), tolerance=tolerance
        )
        for key in reported | found
    }
    means = _means(result.to_arrow("multiclass"), checks) if options.is_multiclass else []
    return [*checks.values(), *means]


def _with_slices_as_segments(result: Result) -> tuple[Options, dict[tuple[str, ...], str]]:
    """Derives a column from each slice's condition, and returns the conditions by their cross."""
    options = result.info.options
    found = result.to_arrow("slices")["condition"].unique().to_pylist() if options.explore else []
    columns = {f"__auc_slice_{number}": condition for number, condition in enumerate(found)}
    slices: dict[tuple[str, ...], str] = {(name,): each for name, each in columns.items()}
    derive = {**options.derive, **columns}
    crosses = (*options.segments, *slices)
    return replace(options, explore=(), derive=derive, segments=crosses), slices


def _place(segment: str, name: str | None, other: str | None) -> str:
    return segment if name is None else f"{segment}: {name} against {other or 'the rest'}"


def _means(multiclass: pa.Table, checks: dict[Key, Check]) -> Iterator[Check]:
    """From the AUCs of the row ranks. A class or a pair that has none is left out."""
    terms: dict[tuple[str, str, str], list[tuple[float, float]]] = defaultdict(list)
    for (model, segment, _, other), check in checks.items():
        sizes = (
            {"hand_till_auc": 1.0}
            if other
            else {"macro_auc": 1.0, "weighted_auc": float(check.positives)}
        )
        for column, size in sizes.items() if check.from_ranks is not None else ():
            terms[model, segment, column].append((check.from_ranks or 0.0, size))
    for row in multiclass.to_pylist():
        for column in ("macro_auc", "weighted_auc", "hand_till_auc"):
            own = terms[row["model"], row["segment"], column]
            mean = (
                sum(auc * size for auc, size in own) / sum(size for _, size in own) if own else None
            )
            yield Check(
                row["model"],
                f"{row['segment']}: {column}",
                row[column],
                mean=mean,
                tolerance=_WEIGHTED_TOLERANCE,
            )
