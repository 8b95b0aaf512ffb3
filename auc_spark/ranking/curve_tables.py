"""Step 8: the tables that are read off the curves. They stay distributed when they are large."""

from collections.abc import Iterable, Iterator

import numpy as np

from auc_spark.metrics import binning, cost_curve, gains, operating_points
from auc_spark.metrics.columns import Array, Columns, concat, sort_by, take
from auc_spark.metrics.curve import Curve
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
        curve = curves.widened()
        shown = plan.layout.lane_of(curves.series) < len(plan.layout.models)
        match name:
            case "curves":
                rows = _binned(curve, curves.distinct_scores, plan)
            case "operating_points":
                rows = _operating_points(curve, curves, overall, plan)
            case "gains":
                rows = gains.bands(curve, plan.options)
            case "cost_curves":
                rows = cost_curve.corners(curve, curves.hull)
        if name != "operating_points":
            shown &= (curve.positives > 0) & (curve.negatives > 0)
        rows = rows if shown.all() else take(rows, shown[rows["series"]])
        series = curves.series[rows["series"]]
        for column in rows.keys() & _KEY_COLUMNS:
            rows[column] = to_scores(rows[column], plan.lower_is_positive(series))
        for column in rows.keys() & _MASS_COLUMNS if curve.weighted else ():
            rows[column] = rows[column] / plan.layout.weight_scale
        yield Record(Kind.TABLE, finisher, as_table(name, plan.layout.keys(series) | rows, plan))


def _binned(curve: Curve, distinct_scores: Array, plan: Plan) -> Columns:
    at = np.flatnonzero(binning.binned(curve, distinct_scores, plan.options.bins))
    series = curve.points.among(at).numbers()
    return {"series": series, "threshold": curve.key[at]} | curve.rates(series, at)


def _operating_points(
    curve: Curve, curves: Curves, overall: tuple[Array, Array], plan: Plan
) -> Columns:
    lane = plan.layout.lane_of(curves.series)
    # The lanes past the models' own are not shown, so any thresholds do for them.
    keys, targets = (values.take(lane, axis=0, mode="clip") for values in overall)
    given = plan.given_thresholds(curves.series)
    parts: list[Columns] = []
    rules: list[str] = []
    for pick in operating_points.picks(curve, curves.hull, plan.options, (keys, targets), given):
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
