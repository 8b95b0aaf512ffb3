"""Each model and segment against a reference period: how its scores and its AUC have changed."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.analyzer import Analyzer, Curves, Need, Setting, Stretches, Summary
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.errors import OptionError
from auc_spark.metrics import bands, grades, inference, mix, ragged
from auc_spark.metrics.columns import Array, Columns, only, ratio, take
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.steps import SERIES_AT_ONCE, SIZE_FIGURES, STEPS, Steps
from auc_spark.plan.reference import period_and_rest
from auc_spark.plan.reference_bands import MASSES, SAVED

# With more of today's rows than this outside the reference's scores, its rates do not apply.
_OFF_SCALE = 0.05
_ROWS_PER_GRADE = 10
_SPLIT = ("mix", "ranking_effect_se", "odds_shift", "odds_shift_se")


class AgainstReference(Analyzer):
    option = "reference"

    @property
    def applies(self) -> bool:
        return self.options.has_reference

    def prepare(self, setting: Setting) -> None:
        assert setting.reference is not None
        self.reference = setting.reference
        # For each series, its row in the reference, or -1.
        self.row = self.reference.rows_of(setting.rankings, setting.names)

    def __getstate__(self) -> dict[str, Any]:
        """The reference is large, and only the driver reads it."""
        return {name: value for name, value in vars(self).items() if name != "reference"}

    def masses(self, figures: Columns) -> Array:
        """The mass of the rows whose scores are compared: all scored ones, if both have them."""
        labelled = figures["positive_mass"].astype(float) + figures["negative_mass"]
        return labelled if self.reference.labelled_only else labelled + figures["unlabelled_mass"]

    def rows(self, figures: Columns) -> Array:
        """How many those rows are."""
        return figures["rows" if self.reference.labelled_only else "scored_rows"]


class Stability(AgainstReference):
    table = "stability"
    needs = Need.POINTS | Need.SCORED | Need.REVIEW

    def columns(self) -> list[Column]:
        higher, scored = Better.HIGHER, Basis.SCORED_ROWS
        return [
            Column("reference_auc", label="Reference AUC"),
            Column("auc", label="AUC"),
            Column("change", label="Change in AUC", better=higher, prefix="", se="change_se"),
            *declare("low high p_value p_adjusted mix_effect"),
            Column("ranking_effect", better=higher),
            Column("psi", label="PSI", better=Better.LOWER, basis=scored),
            *declare("share reference_share", basis=Basis.NOTHING),
            *declare("reference_auc_se change_se"),
            *declare("ranking_effect_se ranking_effect_low ranking_effect_high"),
            Column("unexplained_change", better=higher),
            Column("odds_shift", better=Better.NEAR_ZERO),
            Column("odds_shift_se"),
            Column("off_scale_share", better=Better.LOWER, basis=scored),
            Column("regraded_share", better=Better.LOWER, basis=scored),
            Column("bands", Kind.WHOLE),
            *declare("effective_rows reference_effective_rows", basis=Basis.NOTHING),
            Column("labelled_only", Kind.FLAG),
        ]

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        reference = self.reference
        if self.row.max() < 0:
            theirs = ", ".join(map(repr, reference.metrics["model"].unique().to_pylist()))
            raise OptionError(
                f"The reference has none of this run's models: it has {theirs}. Models are matched "
                "by name, which `derive` can change."
            )
        self._edges, self._scale = reference.bands.edges, reference.bands.scale
        self._step_edges, self._labelled_only = reference.step_edges, reference.labelled_only
        # For each row of the reference, and last for the row -1: its row among the steps, or -1.
        among_steps = np.where(reference.has_steps, reference.has_steps.cumsum() - 1, -1)
        self._among_steps = np.append(among_steps, -1).astype(np.int32)

    def points(self, stretches: Stretches) -> list[Array]:
        row = self.row[stretches.series]
        searches = (
            (self._edges, row),
            (self._scale, row),
            (self._step_edges, self._among_steps[row]),
        )
        return [
            stretches.curve.only(at >= 0).last_flagged_by(keys[at[at >= 0]])
            for keys, at in searches
        ]

    def review(self, curves: Curves, overall: Columns) -> Columns:
        """Today's rows in the reference's bands and steps. Those of a new series mean nothing."""
        row = self.row[curves.series]
        curve = curves.curve if self._labelled_only else curves.scored
        counts = (curve.pooled.tp + curve.pooled.fp, curve.tp, curve.fp)
        in_bands = bands.between_edges(curve, self._edges[row], counts)
        (on_scale,) = bands.between_edges(curve, self._scale[row], counts[:1])

        has_steps = (self._among_steps[row] >= 0) & curves.curve.has_both_classes
        labelled = curves.curve.only(has_steps)
        edges = self._step_edges[self._among_steps[row[has_steps]]]
        in_steps = bands.between_edges(labelled, edges, (labelled.tp, labelled.fp))
        return {f"band_{name}": masses for name, masses in zip(MASSES, in_bands, strict=True)} | {
            "off_scale_share": 1 - bands.shares(on_scale)[:, 1],
            "reference_steps": ragged.by_series(has_steps * STEPS, in_steps),
        }

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        figures, rankings = summary.figures, summary.rankings
        rows = self._change(summary)
        rows |= self._split(figures, rows["change"]) | self._scores(figures) | self._shares(summary)
        series = np.flatnonzero(figures["is_seen"] & rankings.is_shown(figures["series"]))
        table = pa.table(rankings.keys_of(series, summary.names) | _nullable(take(rows, series)))
        both = pa.concat_tables([table, self._gone(series)], promote_options="permissive")
        found = dict(zip(both.column_names, both.columns, strict=True))
        return found | {"labelled_only": np.full(len(both), self.reference.labelled_only)}

    def _change(self, summary: Summary) -> Columns:
        figures = summary.figures
        auc, se, is_small = (
            self.reference.figure(name)[self.row] for name in ("auc", "auc_se", "small_sample")
        )
        is_judged = ~figures["small_sample"] & (is_small == 0)
        # A perfect AUC has no variance, and one of too few rows has none that is known.
        error = np.hypot(figures["se"], np.where(np.isnan(se) & is_judged, 0, se))
        test = inference.test(figures["auc"] - auc, error, self.options.confidence)
        return only(test, "low", "high", "p_value") | {
            "reference_auc": auc,
            "reference_auc_se": se,
            "auc": figures["auc"],
            "change": test["difference"],
            "change_se": test["se"],
            "p_adjusted": summary.adjusted(np.where(is_judged, test["p_value"], np.nan)),
        }

    def _split(self, figures: Columns, change: Array) -> Columns:
        """The change as mix and ranking, where both periods have the rows to tell."""
        reference = self.reference
        can_split = (self._among_steps[self.row] >= 0) & ~np.isnan(change)
        can_split &= ~figures["small_sample"] & (figures["off_scale_share"] <= _OFF_SCALE)
        found = {name: np.full(len(change), np.nan) for name in _SPLIT}
        splittable = np.flatnonzero(can_split)
        for start in range(0, len(splittable), SERIES_AT_ONCE):
            series = splittable[start : start + SERIES_AT_ONCE]
            row = self.row[series]
            then = Steps(*(each[self._among_steps[row]] for each in reference.steps))
            _, masses = ragged.stacked(figures["reference_steps"][series], 2)
            now = Steps(*masses.reshape(2, -1, STEPS))
            theirs = {name: reference.figure(name)[row] for name in SIZE_FIGURES}
            ours = take(only(figures, *SIZE_FIGURES), series)
            for name, values in mix.split(then, theirs, now, ours).items():
                found[name][series] = values

        unexplained = change - found.pop("mix")
        # Parts that pull against each other are no split of a change that did not happen.
        ranking = np.clip(unexplained, np.minimum(change, 0), np.maximum(change, 0))
        margin = inference.critical_value(self.options.confidence) * found["ranking_effect_se"]
        return found | {
            "mix_effect": change - ranking,
            "ranking_effect": ranking,
            "ranking_effect_low": np.minimum(unexplained - margin, ranking),
            "ranking_effect_high": np.maximum(unexplained + margin, ranking),
            "unexplained_change": unexplained,
        }

    def _scores(self, figures: Columns) -> Columns:
        """The PSI, and what its noise depends on."""
        reference, rows = self.reference, self.rows(figures)
        their_rows = reference.scored_rows[self.row]
        then = bands.shares(reference.bands.masses["scored"][self.row]) * their_rows[:, None]
        now = bands.shares(figures["band_scored"]) * rows[:, None]
        psi = bands.psi(then, now)
        # What a row is worth shows only in the labelled rows. Where those are not all, or a
        # period has none, the lesser worth of the two periods is the safer.
        worth = ratio(figures["effective_rows"], figures["rows"])
        their_worth = ratio(reference.figure("effective_rows"), reference.figure("rows"))[self.row]
        least = np.nan_to_num(np.fmin(worth, their_worth), nan=1)
        worth = np.where(rows == figures["rows"], worth, least)
        is_known = (their_rows == reference.figure("rows")[self.row]) & ~np.isnan(their_worth)
        details = {
            "psi": psi,
            "off_scale_share": figures["off_scale_share"],
            "regraded_share": self._regraded(figures, their_rows),
            "bands": (then + now > 0).sum(axis=1),
            "effective_rows": rows * worth,
            "reference_effective_rows": their_rows * np.where(is_known, their_worth, least),
        }
        return {name: np.where(np.isnan(psi), np.nan, values) for name, values in details.items()}

    def _regraded(self, figures: Columns, their_rows: Array) -> Array:
        """A grade whose value moves may stay within its band, where no other figure sees it."""
        theirs = self.reference.bands.grades[self.row]
        # A few rows have a few scores, whatever the model.
        theirs[their_rows < _ROWS_PER_GRADE * np.isfinite(theirs).sum(axis=1)] = np.nan
        sizes, (first, last, scored, *_) = ragged.stacked(figures["score_bands"], len(SAVED))
        return grades.share_moved(Groups.of_sizes(sizes), first, last, scored, theirs)

    def _shares(self, summary: Summary) -> Columns:
        """A segment's share of the model's rows. Within a period, it is of that period's."""
        figures, rankings = summary.figures, summary.rankings
        period, _ = period_and_rest(summary.names, self.options)
        whole = pc.index_in(period, summary.names["segment"]).to_numpy()
        series, masses = figures["series"], self.masses(figures)
        whole = rankings.series(whole[rankings.segment_of(series)], rankings.ranking_of(series))
        return {
            "share": ratio(masses, masses[whole]),
            "reference_share": self.reference.shares[self.row],
        }

    def _gone(self, series: Array) -> pa.Table:
        """The reference's rows that none of these series has."""
        reference = self.reference
        gone = np.setdiff1d(np.arange(len(reference.metrics)), self.row[series])
        keys = [key for key in self.keys if key in reference.metrics.column_names]
        rows = {
            "reference_auc": reference.figure("auc")[gone],
            "reference_auc_se": reference.figure("auc_se")[gone],
            "reference_share": reference.shares[gone],
            "share": np.zeros(len(gone)),
        }
        return pa.table({key: reference.metrics[key].take(gone) for key in keys} | _nullable(rows))


def _nullable(columns: Columns) -> dict[str, pa.Array]:
    return {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
