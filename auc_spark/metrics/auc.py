"""AUC by the rank formula, in whole numbers of any size."""

import numpy as np

from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups


def partial(curve: Curve) -> Columns:
    """What a stretch adds to its series' AUC."""
    if curve.weighted:
        return {"wins": wins(curve)}
    rises = curve.rises
    ranked_below = rises.groups.spread(curve.positives + curve.negatives) - rises.tp - rises.fp
    twice_average_rank = 2 * ranked_below + rises.positives + rises.tied_negatives + 1
    return {
        "twice_rank_sum": _sum_products(rises.groups, rises.positives, twice_average_rank),
        "tied_pairs": _sum_products(rises.groups, rises.positives, rises.tied_negatives),
    }


def wins(curve: Curve) -> Array:
    """The weight of the pairs that a stretch's positives win, ties counting half."""
    rises = curve.rises
    beaten = rises.groups.spread(curve.negatives) - (rises.fp + rises.fp_before) / 2
    return rises.groups.sum(rises.positives * beaten)


def finish(groups: Groups, parts: Columns, positives: Array, negatives: Array) -> Columns:
    if "wins" in parts:
        return {"auc": np.clip(ratio(groups.sum(parts["wins"]), positives * negatives), 0, 1)}
    # Python's integers do not overflow, and their quotient is rounded once.
    m, n = positives.astype(object), negatives.astype(object)
    twice_rank_sum = groups.sum(parts["twice_rank_sum"].astype(object))
    tied = groups.sum(parts["tied_pairs"].astype(object))
    twice_wins = twice_rank_sum - m * (m + 1)
    defined = (positives > 0) & (negatives > 0)
    auc = (twice_wins / np.where(defined, 2 * m * n, 1)).astype(float)
    return {
        "auc": np.where(defined, auc, np.nan),
        "twice_rank_sum": twice_rank_sum,
        "twice_concordant_pairs": twice_wins - tied,
        "twice_tied_pairs": 2 * tied,
    }


def _sum_products(groups: Groups, left: Array, right: Array) -> Array:
    if left.sum(dtype=float) * right.max(initial=0) >= 2.0**62:
        left, right = left.astype(object), right.astype(object)
    return groups.sum(left * right)
