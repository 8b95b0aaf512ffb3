"""The rows behind each segment's charts, thinned to fit. A kept point is never altered."""

from collections.abc import Mapping

import numpy as np

from auc_spark.metrics.columns import take
from auc_spark.report.fetch import Rows, Table, distinct, fetch, in_order
from auc_spark.report.run import Run
from auc_spark.report.selection import Budget, Selection

# `top_share` is absent because the gains table shows the same points.
RULES = ("youden", "max_f1", "min_cost", "fpr", "overall_fpr", "tpr", "threshold")


def chart_rows(run: Run, tables: Mapping[str, Table], selection: Selection) -> dict[str, Rows]:
    segments = [run.segments[index] for index in selection.listed[: selection.charted]]
    first_thinned = selection.full * len(run.models)

    def read(name: str, columns: str, rules: bool = False) -> Rows:
        coded = ("rule", RULES) if rules else None
        return fetch(tables[name], segments, run.models, columns.split(), coded)

    curves = read("curves", "threshold tp fp")
    curves = in_order(curves, curves["fp"], curves["tp"])
    costs = read("cost_curves", "probability_cost expected_cost")
    costs = in_order(costs, costs["probability_cost"])
    points = read("operating_points", "target threshold tp fp", rules=True)
    gains = read("gains", "score_from score_to rows positives cumulative_tpr cumulative_fpr")
    gains = in_order(gains, gains.pop("cumulative_fpr"), gains.pop("cumulative_tpr"))
    costs = thin(costs, _along_cost(costs), selection.thinned_to, first_thinned)
    return {
        "curves": thin(curves, along_roc(curves), selection.thinned_to, first_thinned),
        "costs": _for_drawing(costs, "probability_cost", "expected_cost"),
        "points": in_order(points, points["rule"], np.nan_to_num(points["target"], posinf=1e300)),
        "gains": gains,
    }


def thin(rows: Rows, progress: np.ndarray, most: int, first_slot: int) -> Rows:
    """From `first_slot` on, keeps a long curve's ends and one point per step of its progress."""
    slots = rows["slot"]
    if not len(slots):
        return rows
    step = np.floor(progress * (most - 1))
    new_curve = np.diff(slots, prepend=-1, append=-1) != 0
    kept = new_curve[:-1] | new_curve[1:] | (np.diff(step, prepend=0) != 0)
    return take(rows, kept | (slots < first_slot) | (np.bincount(slots) <= most)[slots])


def trend_rows(
    run: Run, history: Table | None, date: str | None, selection: Selection, budget: Budget
) -> tuple[list[str], Rows]:
    """The earlier dates shown, and the rows of as many segments as fit."""
    known = [] if history is None else distinct(history, "date")
    dates = sorted(day for day in known if date is None or day < date)[-budget.trend_dates :]
    if history is None or not dates:
        return [], {"slot": np.zeros(0)}
    chosen = selection.listed[: max(1, budget.trend_points // (len(dates) * len(run.models)))]
    segments = [run.segments[index] for index in chosen]
    figures = ["auc", "auc_low", "auc_high"]
    rows = fetch(history, segments, run.models, figures, ("date", dates))
    return dates, _for_drawing(in_order(rows, rows["date"]), *figures)


def along_roc(curves: Rows) -> np.ndarray:
    """From 0 to 1 along each curve, with a log-FPR part that keeps the low end detailed."""
    last = np.cumsum(np.bincount(curves["slot"]))[curves["slot"]] - 1
    tpr, fpr = curves["tp"] / curves["tp"][last], curves["fp"] / curves["fp"][last]
    return 0.5 * tpr + 0.25 * fpr + 0.25 * np.log1p(1e4 * fpr) / np.log1p(1e4)


def _along_cost(costs: Rows) -> np.ndarray:
    """A cost curve bends most near its ends."""
    return np.arccos(1 - 2 * np.clip(costs["probability_cost"], 0, 1)) / np.pi


def _for_drawing(rows: Rows, *names: str) -> Rows:
    """Seven digits are plenty for a line, and compress to half the size."""
    return rows | {name: rows[name].astype(np.float32) for name in names}
