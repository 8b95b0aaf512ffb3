"""GAUC, the mean of the AUCs of the units in a segment, and its difference from the baseline's."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Need, State, Summary, Units, Whole
from auc_spark.analyzers.declaration import Better, Column, Kind, declare
from auc_spark.metrics import inference
from auc_spark.metrics.columns import Array, Columns, ratio

# A variance this much smaller than the terms that it is the difference of is only rounding.
_CANCELLED = 1e-13


class Gauc(Analyzer):
    needs = Need.UNITS
    option = "unit"

    def metrics(self) -> list[Column]:
        return [
            Column("gauc", label="GAUC", better=Better.HIGHER, vs_baseline="gauc_difference"),
            Column("gauc_unweighted", label="Unweighted GAUC", better=Better.HIGHER),
            *declare("units units_skipped missing_unit", Kind.WHOLE),
            *declare("gauc_se gauc_low gauc_high"),
        ]

    def of_units(self, units: Units) -> Columns:
        return _sums(units)

    def finish(self, state: State, whole: Whole) -> Columns:
        mean, error = _mean(state)
        gauc = np.minimum(mean, 1)
        return inference.interval("gauc", gauc, error, self.options.confidence) | {
            "gauc": gauc,
            "gauc_error": error,
            "gauc_unweighted": np.minimum(ratio(state.sum("a"), state.sum("units")), 1),
            "units": state.sum("units"),
            "units_skipped": state.sum("skipped"),
        }


class GaucComparison(Analyzer):
    table = "comparisons"
    option = "unit"

    @property
    def needs(self) -> Need:
        return Need.PAIRS if self.options.pairs_rows else Need.NOTHING

    def columns(self) -> list[Column]:
        return [
            Column(
                "gauc_difference",
                label="GAUC difference",
                better=Better.HIGHER,
                p_value="gauc_p_value",
                p_adjusted="gauc_p_adjusted",
            ),
            *declare("gauc_difference_se gauc_difference_low gauc_difference_high"),
            *declare("gauc_p_value gauc_p_adjusted"),
        ]

    def of_pairs(self, differences: Units) -> Columns:
        return _sums(differences)

    def finish(self, state: State, whole: Whole) -> Columns:
        return {"paired_gauc_error": _mean(state)[1]} if self.needs else {}

    def summary_rows(self, summary: Summary) -> Columns:
        if not summary.rankings.pairs:
            return {}
        ours, theirs = summary.compared()
        error = ours.get("paired_gauc_error", np.hypot(ours["gauc_error"], theirs["gauc_error"]))
        test = inference.test(ours["gauc"] - theirs["gauc"], error, self.options.confidence)
        is_judged = np.minimum(ours["units"], theirs["units"]) >= self.options.min_class_size
        return {
            "gauc_difference": test["difference"],
            "gauc_difference_se": test["se"],
            "gauc_difference_low": test["low"],
            "gauc_difference_high": test["high"],
            "gauc_p_value": test["p_value"],
            "gauc_p_adjusted": summary.adjusted(np.where(is_judged, test["p_value"], np.nan)),
        }


def _sums(units: Units) -> Columns:
    """Sums of products of each usable unit's size w and its share a of won pairs."""
    if units.are_rows:
        return {}
    positives = units.columns["positive_mass"]
    negatives = units.columns["negative_mass"]
    at = np.flatnonzero((positives > 0) & (negatives > 0))
    used = units.groups.among(at)
    positives = positives.take(at)
    negatives = negatives.take(at)
    a = np.nan_to_num(ratio(units.columns["wins"].take(at), positives * negatives))
    w = positives + negatives
    products = {"a": a, "w": w, "wa": w * a, "ww": w * w, "wwa": w * w * a, "wwaa": (w * a) ** 2}
    counts = {"units": used.sizes, "skipped": units.groups.sizes - used.sizes}
    return counts | {name: used.sum(values) for name, values in products.items()}


def _mean(state: State) -> tuple[Array, Array]:
    """The mean by size, and its standard error; NaN with fewer than two units."""
    units = state.sum("units")
    size = state.sum("w")
    squares = state.sum("wwaa")
    mean = ratio(state.sum("wa"), size)
    deviations = squares - 2 * mean * state.sum("wwa") + mean**2 * state.sum("ww")
    is_rounding = deviations <= _CANCELLED * squares + (_CANCELLED * size) ** 2
    variance = np.where(is_rounding, 0, deviations) * ratio(units, np.maximum(units - 1, 0))
    return mean, ratio(np.sqrt(variance), size)
