"""AUC by the rank formula, in whole numbers of any size."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, State, Whole
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups

_EXACT = ("rank_sum", "concordant_pairs", "tied_pairs")
_REASONS = np.array([None, "no positives", "no negatives", "no rows"])


class Auc(Analyzer):
    def metrics(self) -> list[Column]:
        return [
            *declare(" ".join(_EXACT), Kind.EXACT, basis=Basis.NOTHING),
            Column("auc", label="AUC", better=Better.HIGHER, vs_baseline="difference"),
            *declare("undefined_reason", Kind.TEXT),
        ]

    def of_curve(self, curve: Curve, series: Array) -> Columns:
        if curve.weighted:
            return {"wins": curve.wins()}
        rises = curve.rises
        ranked_below = rises.groups.spread(curve.positives + curve.negatives) - rises.tp - rises.fp
        twice_average_rank = 2 * ranked_below + rises.positives + rises.tied_negatives + 1
        return {
            "twice_rank_sum": _sum_products(rises.groups, rises.positives, twice_average_rank),
            "tied_pairs": _sum_products(rises.groups, rises.positives, rises.tied_negatives),
        }

    def finish(self, state: State, whole: Whole) -> Columns:
        totals = whole.figures
        lacking = (totals["positives"] == 0) + 2 * (totals["negatives"] == 0)
        figures = {"undefined_reason": _REASONS[lacking]}
        if self.options.weight:
            pairs = totals["positive_mass"] * totals["negative_mass"]
            figures["auc"] = np.clip(ratio(state.sum("wins"), pairs), 0, 1)
            return figures | dict.fromkeys(_EXACT, np.full(len(pairs), np.nan))
        # Python's integers do not overflow, and their quotient is rounded once.
        m = totals["positives"].astype(object)
        n = totals["negatives"].astype(object)
        exact = State(state.groups, {name: v.astype(object) for name, v in state.columns.items()})
        twice_rank_sum = exact.sum("twice_rank_sum")
        tied = exact.sum("tied_pairs")
        twice_wins = twice_rank_sum - m * (m + 1)
        auc = (twice_wins / np.where(lacking, 1, 2 * m * n)).astype(float)
        halves = (twice_rank_sum, twice_wins - tied, 2 * tied)
        figures["auc"] = np.where(lacking, np.nan, auc)
        return figures | {name: v.astype(object) for name, v in zip(_EXACT, halves, strict=True)}


def _sum_products(groups: Groups, left: Array, right: Array) -> Array:
    if left.sum(dtype=float) * right.max(initial=0) >= 2.0**62:
        left, right = left.astype(object), right.astype(object)
    return groups.sum(left * right)
