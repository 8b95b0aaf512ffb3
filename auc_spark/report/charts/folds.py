"""The mean ROC curve of the folds, and its spread."""

from collections.abc import Sequence

import numpy as np

from auc_spark.diagnosis.fetch import Rows, fetch, in_order
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import concat
from auc_spark.report.charts.chart import COLOUR, Chart, Layer, hover, named, series
from auc_spark.report.charts.curves import DIAGONAL, roc
from auc_spark.report.charts.formula import column, outline

# The curves are averaged at these FPRs, which lie closer together where a curve is steep.
FPRS = np.linspace(0, 1, 61) ** 2
# Of all the folds and models together.
MOST_CURVES_READ = 2_000


def mean_roc(run: Run) -> Chart | None:
    if "folds" not in run.tables:
        return None
    fpr, tpr = column("fpr"), column("tpr")
    spread = {
        "type": "scatter",
        "mode": "none",
        "x": outline(fpr, fpr),
        "y": outline(column("low"), column("high")),
        "fill": "toself",
        "fillcolor": COLOUR,
        "opacity": 0.2,
        "hoverinfo": "skip",
        "showlegend": False,
    }
    mean = series("mean_roc", fpr, tpr, hovertemplate=hover("FPR %{x}", "Mean TPR %{y}"))
    return Chart(
        "Mean ROC curve of the folds",
        "The band is one standard deviation of the folds' TPRs on either side.",
        [DIAGONAL, Layer("mean_roc", spread | named()), mean],
        roc(run).layout,
        section="folds",
    )


def mean_curves(run: Run, segments: Sequence[int] | np.ndarray) -> Rows:
    """For as many of the segments as there is room for. One fold alone has no mean curve."""
    models = len(run.models)
    folds, place = _folds_of(run, segments)
    counts = np.cumsum(np.bincount(place))
    fits = (place == 0) | (models * counts[place] <= MOST_CURVES_READ)
    names, place = [run.segments[fold] for fold in folds[fits]], place[fits]
    points = fetch(run.table("curves"), names, run.models, ["fpr", "tpr"])
    points = in_order(points, points["fpr"], points["tpr"])
    slots, starts = np.unique(points["slot"], return_index=True)
    curves = zip(*(np.split(points[rate], starts)[1:] for rate in ("fpr", "tpr")), strict=True)
    tprs = np.array([np.interp(FPRS, *curve) for curve in curves])
    whole = place[slots // models] * models + slots % models
    wholes, used = np.unique(whole, return_counts=True)
    means = [_mean_curve(slot, tprs[whole == slot]) for slot in wholes[used > 1]]
    return concat(means) if means else {"slot": np.zeros(0)}


def _folds_of(run: Run, segments: Sequence[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The segments that are one fold of one of these, and which one each is a fold of."""
    places = np.full(len(run.segments), -1)
    places[segments] = np.arange(len(segments))
    wholes = np.full(len(run.segments), -1)
    for nesting in run.nestings:
        if nesting.columns == (run.options.fold, *nesting.wider_columns):
            wholes[nesting.parts] = places[nesting.wholes]
    folds = np.flatnonzero(wholes >= 0)
    return folds, wholes[folds]


def _mean_curve(slot: int, tprs: np.ndarray) -> Rows:
    mean, sd = tprs.mean(axis=0), tprs.std(axis=0, ddof=1)
    rates = {"fpr": FPRS, "tpr": mean, "low": np.fmax(mean - sd, 0), "high": np.fmin(mean + sd, 1)}
    # At an FPR of 0 a curve rises from the origin to the last TPR that has no false positive.
    from_origin = {name: np.append(0, rate).astype(np.float32) for name, rate in rates.items()}
    return from_origin | {"slot": np.full(len(FPRS) + 1, slot)}
