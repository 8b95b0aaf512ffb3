"""With more than two classes: each pair of them, and the means over all."""

from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.analyzer import Analyzer, Need, State, Summary, Units, Whole
from auc_spark.analyzers.declaration import Better, Column, Kind
from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.levels import by_level, level_sums


class ClassPairs(Analyzer):
    """Where one class is held against the rest, another class's placements add up to the pairs
    that it loses to the first. So K rankings give all K (K - 1) pairs."""

    table = "class_pairs"
    own_keys = ("other_class",)
    option = "classes"
    needs = Need.ROWS

    @property
    def applies(self) -> bool:
        return self.options.is_multiclass

    def columns(self) -> list[Column]:
        return [Column("other_class", Kind.TEXT), Column("auc", label="AUC", better=Better.HIGHER)]

    def of_rows(self, rows: Units) -> Columns:
        placement, mass = rows.columns["placement"], rows.columns.get("mass")
        sums = {"lost": placement if mass is None else placement * mass.astype(float), "mass": mass}
        return by_level(rows.groups, rows.columns["class"], len(self.options.classes), sums)

    def finish(self, state: State, whole: Whole) -> Columns:
        classes, rankings = len(self.options.classes), whole.rankings
        lost, mass = (level_sums(state.groups, state.columns, n, classes) for n in ("lost", "mass"))
        auc = np.clip(ratio(lost, 2 * mass * whole.figures["positive_mass"][:, None]), 0, 1)
        own = np.array([each.positive_class for each in rankings.each])
        auc[np.arange(len(auc)), own[rankings.ranking_of(whole.series)]] = np.nan
        return {"pair_auc": auc}

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        auc = summary.figures["pair_auc"]
        is_shown = summary.rankings.is_shown(summary.figures["series"])
        series, other = np.nonzero(~np.isnan(auc) & is_shown[:, None])
        others = pa.array(self.options.classes).take(other)
        return {"series": series, "other_class": others, "auc": auc[series, other]}


class Multiclass(Analyzer):
    table = "multiclass"
    keys = ("model", "segmentation", "segment")
    option = "classes"
    title = "All classes"

    @property
    def applies(self) -> bool:
        return self.options.is_multiclass

    def columns(self) -> list[Column]:
        return [
            Column("macro_auc", label="Macro AUC", better=Better.HIGHER),
            Column("weighted_auc", label="Weighted AUC", better=Better.HIGHER),
            Column("hand_till_auc", label="Hand-Till AUC", better=Better.HIGHER),
            Column("classes_used", Kind.WHOLE),
        ]

    def summary_rows(self, summary: Summary) -> Columns:
        is_shown = summary.rankings.is_shown(summary.figures["series"])
        classes = len(self.options.classes)
        series, auc, mass, pair_auc = (
            summary.figures[name][is_shown].reshape(is_shown.sum() // classes, -1)
            for name in ("series", "auc", "positive_mass", "pair_auc")
        )
        return {
            "series": series[:, 0],
            "macro_auc": _mean(auc, 1),
            "weighted_auc": _mean(auc, mass),
            "hand_till_auc": _mean(pair_auc, 1),
            "classes_used": (~np.isnan(auc)).sum(axis=1),
        }


def _mean(aucs: Array, weights: Array | int) -> Array:
    """Of those in each row that are defined."""
    return ratio(np.nansum(aucs * weights, axis=1), (~np.isnan(aucs) * weights).sum(axis=1))
