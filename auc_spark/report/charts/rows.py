"""The rows behind each segment's charts, thinned to fit. A kept point is never altered."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from auc_spark.diagnosis.fetch import Rows, fetch, in_order, keep
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import concat, take
from auc_spark.options import Options
from auc_spark.report.charts import rules
from auc_spark.report.charts.folds import mean_curves
from auc_spark.report.selection import Selection

INTERVALS = [f"{rate}_{end}" for rate in ("tpr", "fpr", "precision") for end in ("low", "high")]
MOST_PAIRS = 100_000
Read = Callable[..., Rows]


def _curves(read: Read, run: Run) -> Rows:
    rows = read(["threshold", "tp", "fp"])
    return in_order(rows, rows["fp"], rows["tp"])


def _costs(read: Read, run: Run) -> Rows:
    figures = ["probability_cost", "expected_cost"]
    rows = read(figures)
    return _for_drawing(in_order(rows, rows["probability_cost"]), figures)


def _points(read: Read, run: Run) -> Rows:
    figures = ["target", "threshold", "tp", "fp", "amount_caught", "amount_recall", *INTERVALS]
    figures.append("flagged_unlabelled")
    rows = read(figures, ("rule", rules.NAMES))
    if run.options.top_shares == Options().top_shares:
        # Nobody asked for these dozen shares, and they would bury the other rules.
        rows = take(rows, rows["rule"] != rules.NAMES.index("reference_top_share"))
    rows = in_order(rows, rows["rule"], np.nan_to_num(rows["target"]))
    return _for_drawing(rows, INTERVALS)


def _gains(read: Read, run: Run) -> Rows:
    rows = read(["score_from", "score_to", "rows", "positives", "cumulative_tpr", "cumulative_fpr"])
    return in_order(rows, rows.pop("cumulative_fpr"), rows.pop("cumulative_tpr"))


def _calibration(read: Read, run: Run) -> Rows:
    figures = ["rows", "predicted", "observed", "low", "high", "p_value"]
    rows = read(figures)
    return _for_drawing(in_order(rows, rows["predicted"]), figures[1:])


def _bands(read: Read, run: Run) -> Rows:
    figures = ["reference_share", "share", "reference_positive_rate", "positive_rate"]
    rows = read(["score_from", "score_to", *figures])
    lower = np.array([series.lower_is_positive for series in run.series])
    best = np.where(lower[rows["slot"] % len(lower)], -np.inf, np.inf)
    # The outer bands are open.
    for edge, open_end in (("score_from", best), ("score_to", -best)):
        rows[edge] = np.where(np.isnan(rows[edge]), open_end, rows[edge])
    rows = in_order(rows, np.sign(best) * rows["score_to"])
    rows["band"] = 1 + np.arange(len(rows["slot"])) - np.searchsorted(rows["slot"], rows["slot"])
    if ratings := run.options.ratings:
        # A rating's score is its place in the list, and an edge lies between two of them.
        ends = np.sort([rows["score_from"], rows["score_to"]], axis=0).clip(0, len(ratings) - 1)
        rows |= {"first_rating": np.ceil(ends[0]), "last_rating": np.floor(ends[1])}
    return _for_drawing(rows, ["score_from", "score_to", *figures])


def _swaps(read: Read, run: Run) -> Rows:
    counts = ["both", "only_model", "only_baseline", "neither"]
    figures = ["target", "threshold", "baseline_threshold", "difference", "p_value", *counts]
    figures += [f"amount_{name}" for name in counts]
    parts = []
    for is_positive, outcome in enumerate(("negative", "positive")):
        rows = read(figures, ("rule", rules.NAMES), outcome=outcome)
        parts.append(rows | {"is_positive": np.full(len(rows["slot"]), is_positive)})
    rows = concat(parts)
    order = np.lexsort((-rows["is_positive"], rows["target"], rows["rule"], rows["slot"]))
    return take(rows, order)


def _pairs(read: Read, run: Run) -> Rows:
    rows = read(["auc"], ("other_class", run.options.classes))
    return in_order(rows, rows["other_class"])


# The rows that a chart can name: the table that each comes from, and how it is read.
READERS: dict[str, tuple[str, Callable[[Read, Run], Rows]]] = {
    "curves": ("curves", _curves),
    "costs": ("cost_curves", _costs),
    "points": ("operating_points", _points),
    "gains": ("gains", _gains),
    "calibration": ("calibration", _calibration),
    "bands": ("stability_bands", _bands),
    "swaps": ("swaps", _swaps),
    "pairs": ("class_pairs", _pairs),
}


def read_rows(run: Run, name: str, segments: Sequence[int] | np.ndarray) -> Rows:
    if name == "mean_roc":
        return mean_curves(run, segments)
    table, reader = READERS[name]
    if table not in run.tables:
        return {"slot": np.zeros(0)}
    names = [run.segments[segment] for segment in segments]

    def read(numbers: Sequence[str], coded: Any = None, **only: str) -> Rows:
        held = run.table(table)
        for column, value in only.items():
            held = keep(held, column, [value])
        return fetch(held, names, run.models, numbers, coded)

    rows = reader(read, run)
    return rows | _of_pairs(run, rows, np.asarray(segments)) if name == "pairs" else rows


def _of_pairs(run: Run, rows: Rows, segments: np.ndarray) -> Rows:
    models = len(run.info.models)
    place, series = np.divmod(rows["slot"], len(run.models))
    other = rows["other_class"] * models + series % models
    is_judged = run.judged[segments[place], series] & run.judged[segments[place], other]
    return {"class": series // models, "tone": np.where(is_judged, rows["auc"], np.nan).round(2)}


def chart_rows(run: Run, selection: Selection) -> dict[str, Rows]:
    charted = selection.listed[: selection.charted]
    paired = charted[: max(1, MOST_PAIRS // len(run.models) // max(1, len(run.options.classes)))]
    rows = {name: read_rows(run, name, paired if name == "pairs" else charted) for name in READERS}
    if "folds" in run.tables:
        rows["mean_roc"] = mean_curves(run, charted)
    first_thinned = selection.full * len(run.models)
    for name, along in (("curves", along_roc), ("costs", _along_cost)):
        rows[name] = thin(rows[name], along(rows[name]), selection.thinned_to, first_thinned)
    return rows


def thin(rows: Rows, progress: np.ndarray, most: int, first_slot: int) -> Rows:
    """From `first_slot` on, keeps a long curve's ends and one point per step of its progress."""
    slots = rows["slot"]
    if not len(slots):
        return rows
    step = np.floor(progress * (most - 1))
    new_curve = np.diff(slots, prepend=-1, append=-1) != 0
    kept = new_curve[:-1] | new_curve[1:] | (np.diff(step, prepend=0) != 0)
    return take(rows, kept | (slots < first_slot) | (np.bincount(slots) <= most)[slots])


def along_roc(curves: Rows) -> np.ndarray:
    """From 0 to 1 along each curve, with a log-FPR part that keeps the low end detailed."""
    last = np.cumsum(np.bincount(curves["slot"]))[curves["slot"]] - 1
    tpr, fpr = curves["tp"] / curves["tp"][last], curves["fp"] / curves["fp"][last]
    return 0.5 * tpr + 0.25 * fpr + 0.25 * np.log1p(1e4 * fpr) / np.log1p(1e4)


def _along_cost(costs: Rows) -> np.ndarray:
    """A cost curve bends most near its ends."""
    return np.arccos(1 - 2 * np.clip(costs["probability_cost"], 0, 1)) / np.pi


def _for_drawing(rows: Rows, names: Sequence[str]) -> Rows:
    """Seven digits are plenty for a line, and compress to half the size."""
    with np.errstate(over="ignore"):
        return rows | {name: rows[name].astype(np.float32) for name in names if name in rows}
