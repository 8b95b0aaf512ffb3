"""Figures with a row for each series, where a series has any number of bands or steps."""

from collections.abc import Sequence

import numpy as np

from auc_spark.metrics.columns import Array


def by_series(sizes: Array, figures: Sequence[Array]) -> Array:
    """One column that holds a matrix of `sizes` x figures for each series, or None if empty."""
    matrix = np.column_stack([values.ravel() for values in figures]).astype(float, copy=False)
    column, ends = np.full(len(sizes), None), sizes.cumsum()
    for series in np.flatnonzero(sizes):
        column[series] = matrix[ends[series] - sizes[series] : ends[series]]
    return column


def stacked(column: Array, figures: int) -> tuple[Array, Array]:
    """Undoes `by_series`: the sizes, and a row for each figure."""
    sizes = np.array([0 if matrix is None else len(matrix) for matrix in column], int)
    return sizes, np.vstack([np.empty((0, figures)), *column[sizes > 0]]).T.copy()
