"""Whether one ROC curve lies above another, beyond sampling noise."""

import numpy as np

from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.inference import critical_value

GRID = np.concatenate(
    [
        [1e-4, 2e-4, 5e-4, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075],
        [0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95],
    ]
)
VERDICTS = np.array(["indistinct", "model", "baseline", "crossing"], object)
# With fewer negatives than this on one side of a grid point, the normal rule does not hold there.
_LEAST_NEGATIVES = 5


def needed(curve: Curve) -> list[Array]:
    left = curve.last_within_fpr(GRID)
    return [left, curve.clamp(left + 1)]


def heights(curve: Curve) -> Array:
    """Each series' TPR at each FPR of the grid, straight across ties."""
    left, right = needed(curve)
    along = ratio(
        np.outer(curve.negatives, GRID) - curve.fp[left], curve.fp[right] - curve.fp[left]
    )
    tp = curve.tp[left] + np.clip(np.nan_to_num(along), 0, 1) * (curve.tp[right] - curve.tp[left])
    return ratio(tp, curve.positives[:, None])


def compare(model: Columns, baseline: Columns, confidence: float) -> Columns:
    """Each side has its `heights` and its effective numbers of positives and negatives."""
    # Bonferroni: the chance that noise passes for a gap anywhere on the grid is 1 - confidence.
    noise = critical_value(1 - (1 - confidence) / len(GRID)) * np.sqrt(
        _variance(model) + _variance(baseline)
    )
    gap = model["heights"] - baseline["heights"]
    ahead, behind = gap > noise, -gap > noise
    verdicts = VERDICTS[ahead.any(axis=1) + 2 * behind.any(axis=1)]
    return {"dominance": verdicts, "ahead": ahead, "behind": behind}


def ranges(ahead: Array) -> tuple[Array, Array]:
    """The [from, to] FPR of every unbroken run of grid points, and how many runs each row has."""
    edges = np.diff(ahead.astype(np.int8), axis=1, prepend=0, append=0)
    bounds = [GRID[np.nonzero(edges == 1)[1]], GRID[np.nonzero(edges == -1)[1] - 1]]
    return np.column_stack(bounds), (edges == 1).sum(axis=1)


def _variance(side: Columns) -> Array:
    tpr = side["heights"]
    positives, negatives = (
        side[f"effective_{name}"][:, None] for name in ("positives", "negatives")
    )
    # Agresti and Coull's pull towards a half keeps the variance above zero at a TPR of 0 or 1.
    pulled = (tpr * positives + 2) / (positives + 4)
    slopes = np.diff(tpr, axis=1, prepend=0, append=1) / np.diff(GRID, prepend=0, append=1)
    slope = np.maximum(slopes[:, :-1], slopes[:, 1:])
    variance = pulled * (1 - pulled) / positives + slope**2 * GRID * (1 - GRID) / negatives
    return np.where(np.minimum(GRID, 1 - GRID) * negatives >= _LEAST_NEGATIVES, variance, np.inf)
