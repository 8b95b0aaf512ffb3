"""With more than two classes, or several labels: each pair of classes, and the means over all."""

from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.analyzer import Analyzer, Need, State, Summary, Units, Whole
from auc_spark.analyzers.declaration import Better, Column, Kind
from auc_spark.metrics.code_sums import by_code, code_sums
from auc_spark.metrics.columns import Array, Columns, only, ratio


class ClassPairs(Analyzer):
    """The AUC of each class against each other one, without ranking any pair on its own.

    In the ranking of class A against the rest, a row's placement counts the rows of A above it.
    Summed over the rows of class B, that is the number of pairs that A wins against B.
    """

    table = "class_pairs"
    own_keys = ("other_class",)
    option = "classes"
    needs = Need.ROWS

    @property
    def applies(self) -> bool:
        return self.options.is_multiclass and not self.options.is_multilabel

    def columns(self) -> list[Column]:
        return [
            Column("other_class", Kind.TEXT),
            Column("auc", label="AUC", better=Better.HIGHER),
            Column("both_ways_auc", label="AUC, both ways", better=Better.HIGHER),
        ]

    def of_units(self, rows: Units) -> Columns:
        placement, mass = rows.columns["placement"], rows.columns.get("mass")
        sums = {"lost": placement if mass is None else placement * mass.astype(float), "mass": mass}
        return by_code(rows.groups, rows.columns["class"], len(self.options.classes), sums)

    def finish(self, state: State, whole: Whole) -> Columns:
        classes, rankings = len(self.options.classes), whole.rankings
        lost, mass = (code_sums(state.groups, state.columns, n, classes) for n in ("lost", "mass"))
        auc = np.clip(ratio(lost, 2 * mass * whole.figures["positive_mass"][:, None]), 0, 1)
        own = np.array([each.positive_class for each in rankings.each])
        auc[np.arange(len(auc)), own[rankings.ranking_of(whole.series)]] = np.nan
        return {"pair_auc": auc}

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        auc = summary.figures["pair_auc"]
        is_shown = summary.rankings.is_shown(summary.figures["series"])
        series, other = np.nonzero(~np.isnan(auc) & is_shown[:, None])
        others = pa.array(self.options.classes).take(other)
        own = summary.rankings.ranking_of(series) % len(self.options.classes)
        return {
            "series": series,
            "other_class": others,
            "auc": auc[series, other],
            # Hand and Till's figure: each class's score may tell the two apart differently.
            "both_ways_auc": (auc[series, other] + auc[series - own + other, own]) / 2,
        }


class Multiclass(Analyzer):
    table = "multiclass"
    keys = ("model", "segmentation", "segment")
    option = "classes"
    title = "All classes"

    @property
    def applies(self) -> bool:
        return self.options.is_multiclass

    def columns(self) -> list[Column]:
        pairs = Column("hand_till_auc", label="Hand-Till AUC", better=Better.HIGHER)
        return [
            Column("macro_auc", label="Macro AUC", better=Better.HIGHER),
            Column("weighted_auc", label="Weighted AUC", better=Better.HIGHER),
            *([] if self.options.is_multilabel else [pairs]),
            Column("classes_used", Kind.WHOLE),
        ]

    def summary_rows(self, summary: Summary) -> Columns:
        is_shown = summary.rankings.is_shown(summary.figures["series"])
        classes = len(self.options.classes)
        by_class = {
            name: values[is_shown].reshape(is_shown.sum() // classes, -1)
            for name, values in only(
                summary.figures, "series", "auc", "positive_mass", "pair_auc"
            ).items()
        }
        auc = by_class["auc"]
        return {
            "series": by_class["series"][:, 0],
            "macro_auc": _mean(auc, 1),
            "weighted_auc": _mean(auc, by_class["positive_mass"]),
            "classes_used": (~np.isnan(auc)).sum(axis=1),
        } | ({"hand_till_auc": _mean(by_class["pair_auc"], 1)} if "pair_auc" in by_class else {})


def _mean(aucs: Array, weights: Array | int) -> Array:
    """Of those in each row that are defined."""
    return ratio(np.nansum(aucs * weights, axis=1), (~np.isnan(aucs) * weights).sum(axis=1))
