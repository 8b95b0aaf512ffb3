"""A metric that a model can be judged by."""

from dataclasses import dataclass

import numpy as np

from auc_spark.report.grid import Grid

_COMPARED = {
    "auc": "difference low high p_adjusted",
    "gauc": "gauc_difference gauc_difference_low gauc_difference_high gauc_p_adjusted",
}


@dataclass(frozen=True)
class Measure:
    """AUC or GAUC: its value, and its difference from the baseline's, each with its interval."""

    name: str
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    difference: np.ndarray
    difference_low: np.ndarray
    difference_high: np.ndarray
    p_adjusted: np.ndarray
    # 1 where a model is significantly better than the baseline, -1 where worse, else 0.
    change: np.ndarray

    @property
    def label(self) -> str:
        return self.name.upper()


def measure(name: str, metrics: Grid, comparisons: Grid, confidence: float) -> Measure:
    value, low, high = (metrics[name + end] for end in ("", "_low", "_high"))
    difference, least, most, p = (comparisons[column] for column in _COMPARED[name].split())
    change = np.where(p < 1 - confidence, np.sign(difference), 0)
    return Measure(name, value, low, high, difference, least, most, p, change)
