"""Sums by series and by a small number, the code, kept only where there is something to sum."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from auc_spark.metrics.columns import Array, Columns
from auc_spark.metrics.groups import Groups


def by_code(series: Groups, code: Array, width: int, values: Mapping[str, Array | None]) -> Columns:
    """A state with a row for each series and code below `width`. None counts the rows."""
    cell = series.spread(np.arange(len(series)) * width)
    cell += code
    cells = np.arange(len(series) * width)
    if len(cells) > len(cell):
        cell, cells = pd.factorize(cell)
    sums = {name: np.bincount(cell, column, len(cells)) for name, column in values.items()}
    used = np.flatnonzero(np.any(list(sums.values()), axis=0))
    at, codes = np.divmod(cells[used], width)
    return {"at": at, "code": codes.astype(np.uint8)} | {n: v[used] for n, v in sums.items()}


def code_sums(series: Groups, state: Columns, name: str, width: int) -> Array:
    """From such states: a row for each series, and a column for each code."""
    if name not in state:
        return np.zeros((len(series), width))
    cells = series.numbers() * width + state["code"]
    return np.bincount(cells, state[name], len(series) * width).reshape(-1, width)
