"""Each protected group against the other rows: in ranking, and at the deployed thresholds."""

from typing import Any

import numpy as np

from auc_spark.analyzers.analyzer import (
    Analyzer,
    Curves,
    Need,
    Setting,
    State,
    Summary,
    Units,
    Whole,
    for_row_sizes,
)
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.analyzers.rules import Rules
from auc_spark.metrics import bands, between_groups, disparity, ragged, rate_error, steps
from auc_spark.metrics.columns import Array, Columns, concat, ratio, take
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.disparity import RATES, Pool
from auc_spark.metrics.keys import NO_SCORE, to_scores
from auc_spark.metrics.steps import STEPS, Steps
from auc_spark.plan.protected import Protected

# What a group sends to the driver for each threshold: the target, each rate's flagged mass, and
# the mass that is worth one row of that rate.
_AT_THRESHOLD = ("target", *RATES, *(f"{rate}_row_size" for rate in RATES))


class Disparities(Analyzer):
    """The groups may be finished in different tasks, so they meet on the driver."""

    table = "disparities"
    option = "protected"
    own_keys = ("rule", "target")
    keeps = ("flagged_share",)

    @property
    def needs(self) -> Need:
        return Need.POINTS | Need.REVIEW | for_row_sizes(self.options)

    def columns(self) -> list[Column]:
        scored, nothing = Basis.SCORED_ROWS, Basis.NOTHING
        figures = (
            "auc",
            "bpsn_auc",
            "bnsp_auc",
            "selection_ratio",
            "pass_ratio",
            "tpr_gap",
            "fpr_gap",
        )
        return [
            Column("auc", label="AUC", better=Better.HIGHER, repeats=True),
            Column("bpsn_auc", label="BPSN AUC", better=Better.HIGHER, repeats=True),
            Column("bnsp_auc", label="BNSP AUC", better=Better.HIGHER, repeats=True),
            Column("rule", Kind.TEXT),
            Column("target"),
            Column("selection_ratio", better=Better.NEAR_ONE, basis=scored),
            Column("tpr_gap", label="TPR gap", better=Better.NEAR_ZERO),
            Column("fpr_gap", label="FPR gap", better=Better.NEAR_ZERO),
            Column("pass_ratio", better=Better.NEAR_ONE, basis=scored),
            *(Column(f"{name}_{end}") for name in figures for end in ("se", "low", "high")),
            Column("compared_with", Kind.TEXT, repeats=True),
            Column("judged", Kind.FLAG, repeats=True),
            Column("other_auc", label="AUC of the others", repeats=True),
            *declare("tpr fpr other_tpr other_fpr"),
            *declare("flagged_share other_flagged_share", basis=scored),
            *(Column(f"{side}{r}_size", basis=nothing) for r in RATES for side in ("", "other_")),
        ]

    def prepare(self, setting: Setting) -> None:
        self._rankings, self._rules = setting.rankings, Rules(self.options, setting.weight_scale)
        self._protected = [
            Protected.of(column, setting.names, self.options) for column in self.options.protected
        ]
        self._is_protected, self._in_pool = np.zeros((2, len(setting.names)), bool)
        for column in self._protected:
            self._is_protected[column.segments] = True
            self._in_pool[column.segments] = column.in_pool

    def _wanted(self, series: Array) -> Array:
        return self._is_protected[self._rankings.segment_of(series)] & self._rankings.is_shown(
            series
        )

    def of_curve(self, curve: Curve, series: Array) -> Columns:
        if not self._wanted(series[:1]).any():
            return {}
        counts = between_groups.in_bucket(curve, self._in_pool[self._rankings.segment_of(series)])
        return counts | {"is_bucket": np.ones(len(series), bool)}

    def of_units(self, units: Units) -> Columns:
        return rate_error.share_sums(units.groups, units.columns, units.curves)

    def finish(self, state: State, whole: Whole) -> Columns:
        """The state has rows of two kinds: a bucket's pairs, and a quantile's products."""
        at = np.flatnonzero(state.columns.get("is_bucket", ()))
        names = ("bucket", *between_groups.COUNTS)
        parts = {name: state.columns.get(name, at)[at] for name in names}
        # A double cannot hold a key, but it can hold the score that has the same order.
        parts["bucket"] = to_scores(parts["bucket"], True)
        sizes = np.empty(0)
        if for_row_sizes(self.options):
            sizes = rate_error.share_sizes(state.groups, state.columns, whole.curve, whole.figures)
        buckets = ragged.by_series(state.groups.among(at).sizes, list(parts.values()))
        return {"group_buckets": buckets, "flagged_share": sizes}

    def of_overall(self, overall: Curves) -> Columns:
        ends = steps.ends(overall.curve, overall.distinct_scores)
        return self._rules.of_overall(overall) | {"steps": overall.curve.key[ends[:, :-1]]}

    def review(self, curves: Curves, overall: Columns) -> Columns:
        """The operating points and the expected AUC have kept the points that are read here."""
        wanted = self._wanted(curves.series)
        ranking = self._rankings.ranking_of(curves.series[wanted])
        curve, scored = curves.curve.only(wanted), curves.scored.pooled.only(wanted)
        shared = self._rules.shared(self._rankings, overall)
        keys = np.hstack([rule.keys for rule in shared])[ranking]
        targets = np.hstack([rule.targets for rule in shared])[ranking]
        at, at_scored = curve.last_flagged_by(keys), scored.last_flagged_by(keys)
        flagged = (curve.tp[at], curve.fp[at], scored.tp[at_scored] + scored.fp[at_scored])
        sizes = [np.ones(keys.shape)] * len(RATES)
        if for_row_sizes(self.options):
            share = ratio(curve.tp[at] + curve.fp[at], (curve.positives + curve.negatives)[:, None])
            series = np.flatnonzero(wanted)[:, None]
            sizes = [
                rate_error.between(curves.kept[r], series, np.nan_to_num(share)) for r in RATES
            ]
        at_thresholds = [np.where(keys == NO_SCORE, np.nan, targets), *flagged, *sizes]
        in_steps = bands.between_edges(curve, overall["steps"][ranking], (curve.tp, curve.fp))
        return {
            "group_thresholds": ragged.by_series(wanted * keys.shape[1], at_thresholds),
            "group_steps": ragged.by_series(wanted * STEPS, in_steps),
        }

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        parts = [
            self._rows(column, self._rankings.series(column.segments, ranking), summary.figures)
            for column in self._protected
            for ranking in range(self._rankings.shown)
        ]
        rows = concat(parts)
        return take(rows, np.argsort(rows["series"], kind="stable"))

    def _rows(self, column: Protected, series: Array, everyone: Columns) -> Columns:
        """One ranking's rows for one protected column."""
        figures, pool = take(everyone, series), Pool(column.in_pool)
        confidence, groups = self.options.confidence, len(series)
        sizes, parts = ragged.stacked(figures["group_buckets"], 1 + len(between_groups.COUNTS))
        buckets = dict(zip(("bucket", *between_groups.COUNTS), parts, strict=True))
        pairs = between_groups.over_buckets(
            buckets, np.arange(groups).repeat(sizes), column.in_pool
        )
        in_steps = Steps(*ragged.stacked(figures["group_steps"], 2)[1].reshape(2, groups, STEPS))
        of_groups = disparity.in_ranking(figures, pairs, in_steps, pool, confidence) | {
            "series": series,
            "compared_with": column.compared_with,
            "judged": column.is_judged,
        }

        _, parts = ragged.stacked(figures["group_thresholds"], len(_AT_THRESHOLD))
        # One more threshold, of NaN, is for a group that has none. It still has its AUCs.
        parts = parts.reshape(len(_AT_THRESHOLD), groups, -1)
        parts = np.pad(parts, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
        flagged = dict(zip(_AT_THRESHOLD, parts, strict=True))
        applies = ~np.isnan(flagged["target"])
        applies[:, -1] = ~applies.any(axis=1)
        has_rows = figures["scored_rows"] > 0
        group, place = np.nonzero(applies & (column.is_group & has_rows)[:, None])
        rates = disparity.at_thresholds(figures, flagged, pool, confidence)
        rates["target"] = flagged["target"]
        rows = take(of_groups, group) | {name: v[group, place] for name, v in rates.items()}
        return rows | {"rule": self._rule_names()[place]}

    def _rule_names(self) -> Array:
        no_keys = dict.fromkeys(("overall_fpr", "overall_top_count"), np.empty(0))
        shared = self._rules.shared(self._rankings, no_keys)
        return np.array([*(rule.rule for rule in shared for _ in rule.targets[0]), None], object)
