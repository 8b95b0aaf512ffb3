"""Which segments need attention, ranked by the shortfall that the data can prove."""

from dataclasses import dataclass
from itertools import combinations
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


def worst_first(evidence: np.ndarray) -> np.ndarray:
    """The segments where some model's evidence is above 0, by the largest."""
    worst = np.nan_to_num(evidence).max(axis=1)
    return np.argsort(-worst, kind="stable")[: np.count_nonzero(worst > 0)]


def causes_first(run: Run, shortfall: np.ndarray) -> tuple[list[int], list[int]]:
    """The segments that fall short in their own right, and those that a wider one accounts for.

    When `country=BR` is weak, so is every `country=BR, device=...`; listing those first would
    bury the next cause. Both lists are worst first.
    """
    segments = worst_first(shortfall * run.is_part).tolist()
    values = [tuple(pairs) for pairs in run.metrics.of_segment("segment_values", segments)]
    by_values = dict(zip(map(frozenset, values), segments, strict=True))
    causes: list[int] = []
    echoes: list[int] = []
    for segment, pairs in zip(segments, values, strict=True):
        # Each value alone, and all values but one.
        wider = [*combinations(pairs, 1), *combinations(pairs, max(1, len(pairs) - 1))]
        parents = {by_values.get(frozenset(part), segment) for part in wider} - {segment}
        known = shortfall[list(parents)].max(axis=0, initial=0)
        is_new = shortfall[segment] > np.where(known > 0, known + MATERIAL_GAP, 0)
        (causes if is_new.any() else echoes).append(segment)
    return causes, echoes


def assess(run: Run) -> Attention:
    z = _critical_values(run)
    best_case = run.metrics["auc"] + z * _standard_errors(run)
    overall = run.metrics["auc"][OVERALL_ROW]
    below_chance = run.judged & (best_case < 0.5)
    # A model that is inverted overall has one fault, not one in every segment.
    in_question = run.is_part & ~below_chance[OVERALL_ROW]
    is_inverted = below_chance & (in_question | ~run.is_part)
    gap = overall - best_case
    is_weak = in_question & run.judged & ~below_chance & (gap > MATERIAL_GAP)
    # A significant drop always counts, even if its interval is missing or touches 0.
    least_drop = np.fmax(-run.comparisons["high"], np.finfo(float).tiny)
    # But a model that is worse overall is worse nearly everywhere: only a larger drop is news.
    difference = run.comparisons["difference"]
    is_news = (run.change[OVERALL_ROW] >= 0) | (
        difference + z * run.comparisons["se"] < difference[OVERALL_ROW] - MATERIAL_GAP
    )
    return Attention(
        inverted=np.where(is_inverted, np.fmax(overall, 0.5) - best_case, 0),
        weak=np.where(is_weak, gap, 0),
        worse=np.where(in_question & (run.change < 0) & is_news, least_drop, 0),
    )


def _critical_values(run: Run) -> np.ndarray:
    """Widened (Bonferroni) in the segments, so that 2,000 looks raise no false alarm."""
    looks = max(1, int(np.count_nonzero(run.judged & run.is_part)))
    tail = (1 - run.options.confidence) / 2
    return -np.where(run.is_part, NormalDist().inv_cdf(tail / looks), NormalDist().inv_cdf(tail))


def _standard_errors(run: Run) -> np.ndarray:
    """A constant or exactly reversed score has no estimated variance: take the largest possible."""
    metrics = run.metrics
    rarer_class = np.fmax(np.minimum(metrics["positives"], metrics["negatives"]), 1)
    return np.where(np.isnan(metrics["auc_se"]), 0.5 / np.sqrt(rarer_class), metrics["auc_se"])
