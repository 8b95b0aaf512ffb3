"""A table's columns as arrays with a row per segment and a column per model."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Names: TypeAlias = "Sequence[str] | pa.Array"


def as_floats(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Null becomes NaN, which fails every comparison: an undefined figure is never judged."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def places_of(column: pa.Array | pa.ChunkedArray, names: Names) -> np.ndarray:
    """Each value's place among the names, or -1."""
    names = names if isinstance(names, pa.Array) else pa.array(names, pa.string())
    return pc.index_in(column, value_set=names).fill_null(-1).to_numpy()


def slots_of(table: pa.Table, segments: Names, models: Sequence[str]) -> np.ndarray:
    """Each row's place in a segments x models array, or -1 if it has none."""
    segment, model = places_of(table["segment"], segments), places_of(table["model"], models)
    return np.where((segment < 0) | (model < 0), -1, segment * len(models) + model)


class Grid:
    """A table with at most one row per segment and model, or one that the run does not have."""

    def __init__(self, table: pa.Table | None, segments: Names, models: Sequence[str]) -> None:
        self.table = pa.table({}) if table is None else table
        # The row of the table for each segment and model, or -1.
        self.rows = np.full((len(segments), len(models)), -1)
        if table is not None:
            slots = slots_of(table, segments, models)
            self.rows.flat[slots[slots >= 0]] = np.flatnonzero(slots >= 0)
        self._numbers: dict[str, np.ndarray] = {}

    def __contains__(self, name: str) -> bool:
        return len(self.table) > 0 and name in self.table.column_names

    def __getitem__(self, name: str) -> np.ndarray:
        """All NaN for a column of an analysis that did not run, or that an older result lacks."""
        if name not in self:
            return np.broadcast_to(np.nan, self.rows.shape)
        if name not in self._numbers:
            # The appended NaN is what row -1, a missing row, picks.
            self._numbers[name] = np.append(as_floats(self.table[name]), np.nan)[self.rows]
        return self._numbers[name]

    def equals(self, name: str, text: str) -> np.ndarray:
        if name not in self:
            return np.zeros(self.rows.shape, bool)
        same = pc.equal(self.table[name], text).fill_null(False).to_numpy(zero_copy_only=False)
        return np.append(same, False)[self.rows]

    def values(self, name: str, segments: Sequence[int] | np.ndarray) -> list:
        """A column of any type for some segments, model after model within each segment."""
        return self._take(name, self.rows[segments].ravel())

    def of_segment(self, name: str, segments: Sequence[int] | np.ndarray) -> list:
        """A column that is the same for every model."""
        return self._take(name, self.rows[np.asarray(segments, int)].max(axis=1))

    def _take(self, name: str, rows: np.ndarray) -> list:
        if name not in self:
            return [None] * len(rows)
        return self.table[name].take(pa.array(rows, mask=rows < 0)).to_pylist()
