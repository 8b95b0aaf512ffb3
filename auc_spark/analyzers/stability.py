"""Each model and segment against a reference period: what changed, and whether mix or ranking."""

from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.analyzer import (
    Analyzer,
    Column,
    Curves,
    Need,
    Setting,
    Stretches,
    Summary,
    declare,
)
from auc_spark.errors import OptionError
from auc_spark.metrics import bands, inference
from auc_spark.metrics.columns import Array, Columns, ratio, take
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.keys import NO_SCORE, to_scores
from auc_spark.plan.reference import positions


class _AgainstReference(Analyzer):
    @property
    def applies(self) -> bool:
        return self.options.has_reference

    def prepare(self, setting: Setting) -> None:
        assert setting.reference is not None
        self.reference, rankings = setting.reference, setting.rankings
        series = np.arange(len(setting.names) * len(rankings))
        keys = rankings.keys_of(series, setting.names)
        found = positions(pa.table(keys), self.reference.metrics)
        # For each series, its row in the reference, or -1.
        self.row = np.where(rankings.is_shown(series), found, -1).astype(np.int32)
        if self.row.max() < 0:
            theirs = ", ".join(map(repr, self.reference.metrics["model"].unique().to_pylist()))
            raise OptionError(
                f"The reference has none of this run's models: it has {theirs}. Models are matched "
                "by name, which `derive` can change."
            )


class Stability(_AgainstReference):
    table = "stability"
    needs = Need.POINTS | Need.REVIEW

    def columns(self) -> list[Column]:
        return [
            *declare("reference_auc auc"),
            *declare("change low high", better=1),
            *declare("p_value p_adjusted mix_effect"),
            *declare("ranking_effect", better=1),
            *declare("psi", better=-1),
        ]

    def points(self, stretches: Stretches) -> list[Array]:
        row = self.row[stretches.series]
        keys = [
            each["keys"][row[row >= 0]] for each in (self.reference.deciles, self.reference.bands)
        ]
        return [stretches.curve.only(row >= 0).last_flagged_by(np.hstack(keys))]

    def review(self, curves: Curves, overall: Columns) -> Columns:
        row = self.row[curves.series]
        curve, is_known = curves.curve.only(row >= 0), row >= 0
        theirs, deciles = (
            take(each, row[is_known]) for each in (self.reference.bands, self.reference.deciles)
        )
        ours = bands.masses(curve, curve.last_flagged_by(theirs["keys"]))
        each = Groups.of_sizes(np.full(len(curve.points), bands.BANDS))
        rates = bands.rates(theirs).ravel()
        now, then = (
            bands.expected_auc(each, _rows(side).ravel(), rates) for side in (ours, theirs)
        )
        in_deciles = bands.masses(curve, curve.last_flagged_by(deciles["keys"]))
        found = {"mix_effect": now - then} | {f"decile_{name}": v for name, v in in_deciles.items()}
        figures = {name: np.full((len(row), *v.shape[1:]), np.nan) for name, v in found.items()}
        for name, values in found.items():
            figures[name][is_known] = values
        return figures

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        reference = self.reference
        figures = summary.figures
        rankings = summary.rankings

        def theirs(name: str) -> Array:
            values = reference.metrics[name].cast(pa.float64()).to_numpy()
            return np.append(values, np.nan)[self.row]

        is_judged = ~figures["small_sample"] & (theirs("small_sample") == 0)
        # A perfect AUC has no variance, and one of too few rows has none that is known.
        their_error = np.where(np.isnan(theirs("auc_se")) & is_judged, 0, theirs("auc_se"))
        change = figures["auc"] - theirs("auc")
        test = inference.test(change, np.hypot(figures["se"], their_error), self.options.confidence)
        mix = np.where(np.isnan(change), np.nan, figures["mix_effect"])
        shares = _shares(_rows(take(reference.deciles, self.row)), theirs("rows"), figures)
        rows = {name: test[name] for name in ("low", "high", "p_value")} | {
            "reference_auc": theirs("auc"),
            "auc": figures["auc"],
            "change": change,
            "p_adjusted": summary.adjusted(np.where(is_judged, test["p_value"], np.nan)),
            "mix_effect": mix,
            "ranking_effect": change - mix,
            "psi": _psi(*shares),
        }
        series = np.flatnonzero(figures["is_seen"] & rankings.is_shown(figures["series"]))
        table = pa.table(rankings.keys_of(series, summary.names) | _nullable(take(rows, series)))
        gone = reference.metrics.take(
            np.setdiff1d(np.arange(len(reference.metrics)), self.row[series])
        )
        keys = [key for key in self.keys if key in table.column_names]
        gone = gone.select([*keys, "auc"]).rename_columns([*keys, "reference_auc"])
        both = pa.concat_tables([table, gone], promote_options="permissive")
        return dict(zip(both.column_names, both.columns, strict=True))


class StabilityBands(_AgainstReference):
    table = "stability_bands"

    def columns(self) -> list[Column]:
        names = "reference_share share reference_positive_rate positive_rate"
        return declare(f"score_from score_to {names}")

    def summary_rows(self, summary: Summary) -> Columns:
        series = np.flatnonzero((self.row >= 0) & summary.figures["is_seen"])
        theirs = take(self.reference.deciles, self.row[series])
        ours = {
            name: summary.figures[f"decile_{name}"][series] for name in ("positives", "negatives")
        }
        lower = summary.rankings.lower_is_positive[summary.rankings.ranking_of(series)]
        edges = to_scores(np.insert(theirs["keys"], 0, NO_SCORE, axis=1), lower[:, None])
        rows = {"score_from": edges[:, :-1], "score_to": edges[:, 1:]}
        for prefix, side in (("reference_", theirs), ("", ours)):
            rows[f"{prefix}share"] = ratio(_rows(side), _rows(side).sum(axis=1, keepdims=True))
            rows[f"{prefix}positive_rate"] = ratio(side["positives"], _rows(side))
        is_band = _rows(theirs) > 0
        return {"series": series[np.nonzero(is_band)[0]]} | {n: v[is_band] for n, v in rows.items()}


def _rows(masses: Columns) -> Array:
    return masses["positives"] + masses["negatives"]


def _nullable(columns: Columns) -> dict[str, pa.Array]:
    return {name: pa.array(values, from_pandas=True) for name, values in columns.items()}


def _shares(theirs: Array, their_rows: Array, figures: Columns) -> tuple[Array, Array]:
    """If a band is empty on one side, every band of both gets half a row."""
    ours = figures["decile_positives"] + figures["decile_negatives"]
    is_band = theirs > 0
    half = 0.5 * is_band * (is_band & (ours == 0)).any(axis=1, keepdims=True)

    def shares(mass: Array, rows: Array) -> Array:
        counts = ratio(mass, mass.sum(axis=1, keepdims=True)) * rows[:, None] + half
        return counts / counts.sum(axis=1, keepdims=True)

    return shares(theirs, their_rows), shares(ours, figures["rows"])


def _psi(expected: Array, actual: Array) -> Array:
    quotient = np.where(expected == 0, 1, ratio(actual, expected))
    return ((actual - expected) * np.log(quotient)).sum(axis=1)
