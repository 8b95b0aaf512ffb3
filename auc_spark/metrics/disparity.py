"""The figures that compare each group with other rows, and their intervals."""

from typing import NamedTuple

import numpy as np

from auc_spark.metrics import inference
from auc_spark.metrics.columns import Array, Columns, only, ratio
from auc_spark.metrics.inference import Rate
from auc_spark.metrics.steps import Steps

RATES = ("tpr", "fpr", "flagged_share")
_CLASSES = ("positive", "negative")


class Pool(NamedTuple):
    """The groups that every group is compared with, itself aside."""

    is_member: Array

    def others(self, values: Array) -> Array:
        """For each group along the first axis, the sum over the other members."""
        own = np.where(self.is_member, values.T, 0).T.astype(float)
        # Summed from both ends, so that where the others have nothing no rounding is left.
        before, after = np.zeros((2, *own.shape))
        before[1:], after[:-1] = own[:-1].cumsum(axis=0), own[:0:-1].cumsum(axis=0)[::-1]
        return before + after

    def mean_size(self, sizes: Array, masses: Array) -> Array:
        """The mass that is worth one row among the others. The groups' variances add."""
        return ratio(self.others(np.nan_to_num(sizes * masses)), self.others(masses))


def in_ranking(
    figures: Columns, pairs: tuple[Array, Array], steps: Steps, pool: Pool, confidence: float
) -> Columns:
    """The AUCs within, across and outside each group. Those across are Borkan's BPSN and BNSP.

    `pairs` are those that each group won and lost against the pool. `steps` give the errors.
    """
    positives, negatives = (figures[f"{name}_mass"].astype(float) for name in _CLASSES)
    other_positives, other_negatives = pool.others(positives), pool.others(negatives)
    within = np.nan_to_num(figures["auc"]) * positives * negatives * pool.is_member
    won, lost = (each - within for each in pairs)
    among_others = pool.others(pairs[0]) - lost * pool.is_member
    aucs = {
        "bpsn_auc": ratio(lost, other_positives * negatives).clip(0, 1),
        "bnsp_auc": ratio(won, positives * other_negatives).clip(0, 1),
        "other_auc": ratio(among_others, other_positives * other_negatives).clip(0, 1),
    }

    sizes = steps.class_row_sizes(figures)
    others = Steps(*map(pool.others, steps))
    other_sizes = [
        pool.mean_size(size, masses[:, None])
        for size, masses in zip(sizes, (positives, negatives), strict=True)
    ]
    for name, across, row_sizes in (
        ("bpsn_auc", Steps(others.positives, steps.negatives), (other_sizes[0], sizes[1])),
        ("bnsp_auc", Steps(steps.positives, others.negatives), (sizes[0], other_sizes[1])),
    ):
        error = np.sqrt(across.variance(across.auc_gradients(), row_sizes))[:, 0]
        aucs |= inference.interval(name, aucs[name], error, confidence)
    return aucs | only(figures, "auc", "auc_se", "auc_low", "auc_high")


def at_thresholds(figures: Columns, flagged: Columns, pool: Pool, confidence: float) -> Columns:
    """`flagged` has each rate's flagged mass and its `_row_size`, by group and threshold."""
    positives, negatives = (figures[f"{name}_mass"].astype(float) for name in _CLASSES)
    scored = positives + negatives + figures["unlabelled_mass"]
    found: Columns = {}
    sides = {}
    for name, mass in zip(RATES, (positives, negatives, scored), strict=True):
        mass, size = mass[:, None], flagged[f"{name}_row_size"]
        if name == "flagged_share":
            # A group with no labels yet shows nothing of its weights but their mean.
            mean_weight = ratio(figures["unlabelled_mass"], figures["unlabelled"])[:, None]
            size = np.where(np.isnan(size), mean_weight, size)
        others = pool.others(mass)
        own = Rate(ratio(flagged[name], mass), mass / size)
        other_size = ratio(others, pool.mean_size(size, mass))
        other = Rate(ratio(pool.others(flagged[name]), others), other_size)
        sides[name] = own, other
        for prefix, rate in (("", own), ("other_", other)):
            found |= {f"{prefix}{name}": rate.value, f"{prefix}{name}_size": rate.size}
    passed = (Rate((1 - rate.value).clip(0, 1), rate.size) for rate in sides["flagged_share"])
    return (
        found
        | inference.rate_difference("tpr_gap", *sides["tpr"], confidence)
        | inference.rate_difference("fpr_gap", *sides["fpr"], confidence)
        | inference.rate_ratio("selection_ratio", *sides["flagged_share"], confidence)
        | inference.rate_ratio("pass_ratio", next(passed), next(passed), confidence)
    )
