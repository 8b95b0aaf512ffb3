"""One reported AUC beside the sums that it is worked out from again."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from auc_spark.options import Options

# For each model and segmentation, the smallest segments are counted until their pairs reach this.
PAIR_BUDGET = 50_000_000
# The rank of every row is shown for a table of up to so many.
WORKING_ROWS = 20


class Recomputed(NamedTuple):
    model: str
    # With several classes: the positive one, and the one that it stands against if not the rest.
    name: str | None
    other: str | None
    cross: tuple[str, ...]
    segment: str
    # Fields of an `Audit`.
    sums: dict[str, Any]


@dataclass
class Audit:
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
    # Of other audits' AUCs, in place of ranks of its own.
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


def has_pairs(options: Options) -> bool:
    """Whether each class is also held against each other one."""
    return options.is_multiclass and not options.is_multilabel
