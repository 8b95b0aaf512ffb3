"""Step 7: adds up each series' partial results, and joins its points into a thinned exact curve."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from auc_spark.metrics import auc, delong, dominance, gauc, hull, operating_points
from auc_spark.metrics.columns import Array, Columns, concat, narrow, sort_by, take
from auc_spark.metrics.curve import Curve, join
from auc_spark.metrics.groups import Groups, total_by
from auc_spark.ranking.exchange import arrivals
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Kind, Record


class Curves(NamedTuple):
    """Whole curves as they are cached, with their counts in few bytes."""

    series: Array
    narrowed: Curve
    hull: Array
    distinct_scores: Array

    def widened(self) -> Curve:
        curve, wide = self.narrowed, self.narrowed.positives.dtype
        return replace(curve, tp=curve.tp.astype(wide), fp=curve.fp.astype(wide))


def finish(records: Iterable[Record], plan: Plan) -> Iterator[Record]:
    for finisher, parts in arrivals(records):
        series = np.unique(parts["sums"]["series"]).astype(np.int64)
        figures = _figures(series, parts, plan)
        if plan.goal.everything:
            curve = join(series, parts.pop("points"))
            narrowed = replace(curve, tp=narrow(curve.tp), fp=narrow(curve.fp))
            curves = Curves(series, narrowed, hull.vertices(curve), figures["distinct_scores"])
            yield Record(Kind.CURVES, finisher, curves)
            if not finisher:
                yield Record(Kind.OVERALL, finisher, _overall_thresholds(series, curve, plan))
            if plan.layout.comparisons:
                yield Record(Kind.FIGURES, finisher, _comparisons(figures, curve, parts, plan))
        yield Record(Kind.FIGURES, finisher, figures)


def _overall_thresholds(series: Array, curve: Curve, plan: Plan) -> tuple[Array, Array]:
    """Each model's threshold key for each FPR target, and that target: NaN if it has one class."""
    overall = curve.only(series < len(plan.layout.models))
    defined = (overall.positives > 0) & (overall.negatives > 0)
    keys = curve.key[operating_points.best_within_fpr(overall, plan.options)]
    return keys, np.where(defined[:, None], plan.options.fpr_targets, np.nan)


def _figures(series: Array, parts: dict[str, Columns], plan: Plan) -> Columns:
    positives, negatives = plan.layout.masses(series)
    groups, sums = _by_series(series, parts["sums"])
    figures = {"series": series, "distinct_scores": groups.sum(sums["distinct_scores"])}
    figures |= auc.finish(groups, sums, positives, negatives)
    for metric in plan.goal.metrics:
        value = groups.reduce(metric.combine, sums[metric.column])
        value = metric.finish(value, plan.options) if metric.finish else value
        figures[metric.column] = np.where(np.isnan(figures["auc"]), np.nan, value)
    if plan.goal.everything:
        figures |= _error(series, parts, "variance", figures["auc"], plan)
    if plan.options.unit:
        whole = [parts["gauc"]] if "gauc" in parts else []
        if "heavy_pairs" in parts:
            heavy = gauc.join_stretches(parts["heavy_pairs"])
            whole.append({"series": series} | gauc.partial(*_by_series(series, heavy)))
        figures |= gauc.finish(*_by_series(series, concat(whole)))
    return figures


def _error(series: Array, parts: dict[str, Columns], name: str, mean: Array, plan: Plan) -> Columns:
    whole = [parts[name]] if name in parts else []
    if f"heavy_{name}" in parts:
        heavy = total_by(parts[f"heavy_{name}"], "series", "unit")
        whole.append({"series": series} | delong.of_units(*_by_series(series, heavy)))
    return delong.finish(*_by_series(series, concat(whole)), mean, take(plan.layout.totals, series))


def _comparisons(figures: Columns, curve: Curve, parts: dict[str, Columns], plan: Plan) -> Columns:
    """Figures for the series that are compared with the baseline, named apart from their own."""
    layout, series = plan.layout, figures["series"]
    baseline_lane = np.full(len(layout.lanes), -1)
    for comparison in layout.comparisons:
        baseline_lane[comparison.lane] = comparison.baseline_lane
    lane = layout.lane_of(series)
    partner = series - lane + baseline_lane[lane]
    compared = np.flatnonzero((baseline_lane[lane] >= 0) & np.isin(partner, series))
    figures = figures | {"heights": dominance.heights(curve)}
    ours, theirs = take(figures, compared), take(figures, series.searchsorted(partner[compared]))

    if plan.options.paired:
        error = _error(ours["series"], parts, "paired_variance", ours["auc"] - theirs["auc"], plan)
        ours, theirs = ours | error, theirs | error
        se = error["se"]
    else:
        se = np.hypot(ours["se"], theirs["se"])
    clusters = [side[f"{name}_clusters"] for side in (ours, theirs) for name in delong.CLASSES]
    return dominance.compare(ours, theirs, plan.options.confidence) | {
        "series": ours["series"],
        "difference_se": se,
        "least_clusters": np.min(clusters, axis=0),
    }


def _by_series(series: Array, part: Columns) -> tuple[Groups, Columns]:
    part = sort_by(part or {"series": series[:0]}, "series")
    return Groups.matching(part["series"], series), part
