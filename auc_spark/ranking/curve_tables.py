"""Step 8: the tables that are read off the curves. They stay distributed when they are large."""

from collections.abc import Iterable, Iterator

import numpy as np

from auc_spark.metrics import binning, cost_curve, gains, operating_points
from auc_spark.metrics.columns import Array, Columns, concat, sort_by, take
from auc_spark.metrics.keys import to_scores
from auc_spark.ranking.finish import Curves
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Kind, Record
from auc_spark.ranking.summary_tables import as_table

CURVE_TABLES = ("curves", "operating_points", "gains", "cost_curves")
_KEY_COLUMNS = ("threshold", "score_from", "score_to")
_MASS_COLUMNS = ("tp", "fp", "tn", "fn", "rows", "positives")


def curve_table(
    records: Iterable[Record], name: str, overall: tuple[Array, Array], plan: Plan
) -> Iterator[Record]:
    for _, finisher, curves in records:
        curve = curves.curve
        shown = plan.layout.lane_of(curves.series) < len(plan.layout.models)
        if name == "operating_points":
            rows = _operating_points(curves, overall, plan)
        else:
            shown &= (curve.positives > 0) & (curve.negatives > 0)
            rows = {"curves": _binned, "gains": _gains, "cost_curves": _costs}[name](curves, plan)
        rows = rows if shown.all() else take(rows, shown[rows["series"]])
        series = curves.series[rows["series"]]
        for column in rows.keys() & _KEY_COLUMNS:
            rows[column] = to_scores(rows[column], plan.lower_is_positive(series))
        for column in rows.keys() & _MASS_COLUMNS if curve.weighted else ():
            rows[column] = rows[column] / plan.layout.weight_scale
        yield Record(Kind.TABLE, finisher, as_table(name, plan.layout.keys(series) | rows, plan))


def _binned(curves: Curves, plan: Plan) -> Columns:
    curve = curves.curve
    at = np.flatnonzero(binning.binned(curve, curves.distinct_scores, plan.options.bins))
    series = curve.points.among(at).numbers()
    return {"series": series, "threshold": curve.key[at]} | curve.rates(series, at)


def _gains(curves: Curves, plan: Plan) -> Columns:
    return gains.bands(curves.curve, plan.options)


def _costs(curves: Curves, plan: Plan) -> Columns:
    return cost_curve.corners(curves.curve)


def _operating_points(curves: Curves, overall: tuple[Array, Array], plan: Plan) -> Columns:
    curve, lane = curves.curve, plan.layout.lane_of(curves.series)
    overall_keys, overall_targets = overall
    given = plan.given_thresholds(curves.series)
    parts: list[Columns] = []
    rules: list[str] = []
    for pick in operating_points.picks(
        curve, plan.options, (overall_keys[lane], overall_targets[lane]), given
    ):
        applies = np.broadcast_to(pick.applies, pick.at.shape)
        series, at = np.nonzero(applies)[0], pick.at[applies]
        parts.append(
            {
                "series": series,
                "at": at,
                "rule": np.full(len(at), len(rules)),
                "target": np.broadcast_to(pick.targets, applies.shape)[applies],
                "threshold": curve.key[at] if pick.keys is None else pick.keys[applies],
            }
        )
        rules.append(pick.rule)
    rows = sort_by(concat(parts), "series")
    rows["rule"] = np.array(rules, object)[rows["rule"]]
    return rows | operating_points.confusion(curve, rows["series"], rows["at"])
