"""One run's small tables, lined up as arrays with a row per segment and a column per model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.options import Options
from auc_spark.schema import OVERALL

OVERALL_ROW = 0


class RunFacts(Protocol):
    @property
    def options(self) -> Options: ...
    @property
    def models(self) -> Sequence[str]: ...
    @property
    def positive(self) -> str: ...
    @property
    def positive_rate(self) -> float: ...
    @property
    def input_rows(self) -> int: ...
    @property
    def seconds(self) -> Mapping[str, float]: ...


def as_floats(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Null becomes NaN, which fails every comparison: an undefined figure is never judged."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def slots_of(table: pa.Table, segments: Sequence[str], models: Sequence[str]) -> np.ndarray:
    """Each row's place in a segments x models array, or -1 if it has none."""

    def position(key: str, names: Sequence[str]) -> np.ndarray:
        found = pc.index_in(table[key], value_set=pa.array(names, pa.string()))
        return found.fill_null(-1).to_numpy()

    segment, model = position("segment", segments), position("model", models)
    return np.where((segment < 0) | (model < 0), -1, segment * len(models) + model)


class Grid:
    """A table with at most one row per segment and model."""

    def __init__(self, table: pa.Table, segments: Sequence[str], models: Sequence[str]) -> None:
        self.table = table
        slots = slots_of(table, segments, models)
        self._rows = np.full((len(segments), len(models)), -1)
        self._rows.flat[slots[slots >= 0]] = np.flatnonzero(slots >= 0)
        self._numbers: dict[str, np.ndarray] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.table.column_names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._numbers:
            # The appended NaN is what row -1, a missing row, picks.
            self._numbers[name] = np.append(as_floats(self.table[name]), np.nan)[self._rows]
        return self._numbers[name]

    def equals(self, name: str, text: str) -> np.ndarray:
        same = pc.equal(self.table[name], text).fill_null(False).to_numpy(zero_copy_only=False)
        return np.append(same, False)[self._rows]

    def values(self, name: str, segments: Sequence[int] | np.ndarray) -> list:
        """A column of any type for some segments, model after model within each segment."""
        rows = self._rows[segments].ravel()
        return self.table[name].take(pa.array(rows, mask=rows < 0)).to_pylist()

    def of_segment(self, name: str, segments: Sequence[int] | np.ndarray) -> list:
        """A column that is the same for every model."""
        rows = self._rows[np.asarray(segments, int)].max(axis=1)
        return self.table[name].take(rows).to_pylist()


class Run:
    def __init__(
        self, metrics: pa.Table, comparisons: pa.Table, breakdown: pa.Table, info: RunFacts
    ) -> None:
        self.info = info
        self.options = info.options
        self.models = list(info.models)
        names = pc.unique(metrics["segment"]).to_pylist()
        self.segments: list[str] = [OVERALL, *sorted(set(names) - {OVERALL})]
        self.metrics = Grid(metrics, self.segments, self.models)
        self.comparisons = Grid(comparisons, self.segments, self.models)
        self.breakdown = sorted(
            breakdown.to_pylist(), key=lambda row: (row["segmentation"], row["model"])
        )

    @cached_property
    def is_part(self) -> np.ndarray:
        """True for every segment but the overall one, shaped to combine with a grid."""
        return (np.arange(len(self.segments)) != OVERALL_ROW)[:, None]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.nan_to_num(self.metrics["rows"]).max(axis=1)

    @cached_property
    def defined(self) -> np.ndarray:
        return ~np.isnan(self.metrics["auc"])

    @cached_property
    def judged(self) -> np.ndarray:
        """Where there are enough rows to say something about the ranking."""
        return self.defined & (self.metrics["small_sample"] == 0)

    @cached_property
    def change(self) -> np.ndarray:
        """1 where a model is significantly better than the baseline, -1 where worse, else 0."""
        significant = self.comparisons["p_adjusted"] < 1 - self.options.confidence
        return np.where(significant, np.sign(self.comparisons["difference"]), 0)

    @cached_property
    def digits(self) -> int:
        """Decimals of an AUC: a fourth only where it carries information."""
        auc, error = self.metrics["auc"][OVERALL_ROW], self.metrics["auc_se"][OVERALL_ROW]
        return 4 if np.any((auc > 0.99) | (error < 0.0005)) else 3
