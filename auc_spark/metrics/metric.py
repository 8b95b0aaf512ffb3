"""The shape of a metric that is a sum or a maximum over the stretches of a curve."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from auc_spark.metrics.columns import Array
from auc_spark.metrics.curve import Curve
from auc_spark.options import Options


@dataclass(frozen=True)
class Metric:
    column: str
    # One value for each series of a stretch. Where a class is absent it may be anything.
    partial: Callable[[Curve, Options], Array]
    combine: np.ufunc = np.add
    finish: Callable[[Array, Options], Array] | None = None
