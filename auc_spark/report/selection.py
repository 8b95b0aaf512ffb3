"""What fits in a file that can be mailed: which segments are listed, charted and drawn in full."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auc_spark.diagnosis.run import OVERALL_ROW, Run


@dataclass(frozen=True)
class Budget:
    """Counts, summed over models. Together they keep a page under 25 MB."""

    listed_rows: int = 30_000
    charted_curves: int = 6_600
    points_read: int = 6_000_000
    table_rows: int = 200_000
    full_points: int = 120_000
    thinned_points: int = 220_000
    trend_points: int = 120_000


DEFAULT_BUDGET = Budget()


@dataclass(frozen=True)
class Selection:
    """The listed segments, most important first; each further level is a prefix of them."""

    listed: np.ndarray
    # Each of the run's segments' place among the listed ones, or -1.
    places: np.ndarray
    charted: int
    full: int
    thinned_to: int


def is_repeat(run: Run) -> np.ndarray:
    """The periods and the folds. They have charts of their own, and would crowd the table."""
    return (run.is_period | run.is_fold)[:, 0]


def select(
    run: Run,
    flagged: Sequence[int],
    linked: Sequence[int],
    budget: Budget,
    mentioned: Sequence[int] = (),
) -> Selection:
    """The `flagged` and the `linked` get curves first. The `mentioned` need only be listed."""
    models = len(run.models)
    options = run.options
    wanted = dict.fromkeys([OVERALL_ROW, *flagged])
    # The rest by size, since a coarse segmentation has the large ones.
    by_size = np.lexsort((-run.sizes, is_repeat(run))).tolist()
    order = [*dict.fromkeys([*wanted, *linked, *by_size])]
    most = max(1, budget.listed_rows // models)
    ahead = max(most - most // 4, most - len(mentioned))
    listed = np.array([*dict.fromkeys([*order[:ahead], *mentioned, *order])][:most])
    places = np.full(len(run.segments), -1)
    places[listed] = np.arange(len(listed))

    points = np.minimum(run.sizes[listed] + 1, 4 * options.bins) * models
    thresholds = max(len(options.thresholds_of(model)) for model in run.info.models)
    targets = 2 * len(options.fpr_targets) + len(options.tpr_targets) + len(options.top_shares)
    targets += 2 * len(options.top_counts) + len(options.precision_targets)
    # A reference and `swaps` each add about as many rows again.
    rows = (3 + targets + thresholds) * (1 + ("psi" in run.stability) + options.swaps)
    charted = min(
        _fitting(points, budget.points_read),
        max(1, budget.charted_curves // models),
        max(1, budget.table_rows // (models * rows)),
    )
    # Weighted counts are fractions, which take twice the room of whole numbers.
    room = 0.5 if options.weight else 1
    if points[:charted].sum() <= room * (budget.full_points + budget.thinned_points):
        return Selection(listed, places, charted, charted, 4 * options.bins)
    full = min(charted, len(wanted), _fitting(points, room * budget.full_points))
    if points[0] > room * (budget.full_points + budget.thinned_points):
        full = 0
    thinned_to = int(room * budget.thinned_points / (models * max(1, charted - full)))
    return Selection(listed, places, charted, full, max(2, thinned_to))


def _fitting(costs: np.ndarray, budget: float) -> int:
    """How many of the first items fit; the first, the overall segment, always does."""
    return max(1, int(np.searchsorted(np.cumsum(costs), budget, side="right")))
