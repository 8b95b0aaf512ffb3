"""A metric that a model can be judged by."""

from dataclasses import dataclass

import numpy as np

from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.grid import Grid

# The difference from the baseline, its error, its interval and its test.
_COMPARED = {
    "auc": "difference se low high p_adjusted",
    "gauc": "gauc_difference gauc_difference_se gauc_difference_low gauc_difference_high "
    "gauc_p_adjusted",
    "folds": "difference difference_se difference_low difference_high p_adjusted",
}


@dataclass(frozen=True)
class Measure:
    """AUC or GAUC: its value, and its difference from the baseline's, each with its interval."""

    name: str
    estimate: Estimate
    low: np.ndarray
    high: np.ndarray
    difference: np.ndarray
    difference_se: np.ndarray
    difference_low: np.ndarray
    difference_high: np.ndarray
    p_adjusted: np.ndarray
    # 1 where a model is significantly better than the baseline, -1 where worse, else 0.
    change: np.ndarray
    # Whether the difference is the mean of those in the folds.
    across_folds: bool

    @property
    def value(self) -> np.ndarray:
        return self.estimate.size

    @property
    def label(self) -> str:
        return self.name.upper()


def measure(
    name: str, estimate: Estimate, metrics: Grid, tests: Grid, across_folds: bool, confidence: float
) -> Measure:
    columns = _COMPARED["folds" if across_folds else name].split()
    difference, se, least, most, p = (tests[column] for column in columns)
    change = np.where(p < 1 - confidence, np.sign(difference), 0)
    low, high = metrics[f"{name}_low"], metrics[f"{name}_high"]
    return Measure(name, estimate, low, high, difference, se, least, most, p, change, across_folds)
