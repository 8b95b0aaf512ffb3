"""Which segments need attention, ranked by the shortfall that the data can prove."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from auc_spark.report.run import OVERALL_ROW, Run

# On millions of rows any gap is significant; one under this is not worth a reader's time.
MATERIAL_GAP = 0.02


@dataclass(frozen=True)
class Attention:
    """Segments x models arrays of proven shortfalls in AUC, 0 where nothing is proven."""

    inverted: np.ndarray
    weak: np.ndarray
    worse: np.ndarray

    @property
    def shortfall(self) -> np.ndarray:
        return np.maximum.reduce([self.inverted, self.weak, self.worse])

    def ranked(self) -> np.ndarray:
        """The flagged segments, worst first."""
        ranked = worst_first(self.shortfall)
        return ranked[ranked != OVERALL_ROW]


def worst_first(evidence: np.ndarray) -> np.ndarray:
    """The segments where some model's evidence is above 0, by the largest."""
    worst = np.nan_to_num(evidence).max(axis=1)
    return np.argsort(-worst, kind="stable")[: np.count_nonzero(worst > 0)]


def assess(run: Run) -> Attention:
    best_case = _best_case_auc(run)
    overall = run.metrics["auc"][OVERALL_ROW]
    is_inverted = run.judged & (best_case < 0.5)
    gap = overall - best_case
    is_weak = run.judged & run.is_part & ~is_inverted & (gap > MATERIAL_GAP)
    # A significant drop always counts, even if its interval is missing or touches 0.
    least_drop = np.fmax(-run.comparisons["high"], np.finfo(float).tiny)
    return Attention(
        inverted=np.where(is_inverted, np.fmax(overall, 0.5) - best_case, 0),
        weak=np.where(is_weak, gap, 0),
        worse=np.where(run.change < 0, least_drop, 0),
    )


def _best_case_auc(run: Run) -> np.ndarray:
    """The top of an interval widened (Bonferroni) so that 2,000 looks raise no false alarm."""
    metrics = run.metrics
    looks = max(1, int(np.count_nonzero(run.judged & run.is_part)))
    tail = (1 - run.options.confidence) / 2
    z = -np.where(run.is_part, NormalDist().inv_cdf(tail / looks), NormalDist().inv_cdf(tail))
    # A constant or exactly reversed score has no estimated variance: take the largest possible.
    rarer_class = np.fmax(np.minimum(metrics["positives"], metrics["negatives"]), 1)
    error = np.where(np.isnan(metrics["auc_se"]), 0.5 / np.sqrt(rarer_class), metrics["auc_se"])
    return metrics["auc"] + z * error
