"""Cuts a number, such as an age, into bands that are segments."""

import itertools
import math
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import Array

# Keeping 14 bits of each value's fraction bounds the histogram, and four digits still differ.
_DROPPED_BITS = np.uint64(52 - 14)
# How far a band's edge may move, as a share of one band's rows, to land on a rounder number.
_SLACK = 0.15
_NAME = re.compile(r"under \S+|(-?[0-9][^ ]*) (?:to under \S+|and over)")


@dataclass(frozen=True)
class BandCutter:
    edges: tuple[float, ...]

    def cut(self, numbers: pa.Array) -> pa.Array:
        """Each row's band. A band holds its lower edge; a missing number is in none."""
        values = numbers.to_numpy(False)
        # In the column's own precision, a float32 of 0.7 is not under the edge 0.7.
        codes = np.array(self.edges, values.dtype).searchsorted(values, "right").astype(np.int32)
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=np.isnan(values)), self.names)

    @property
    def names(self) -> list[str]:
        spelt = [f"{edge + 0.0:.15g}" for edge in self.edges]
        between = (f"{low} to under {high}" for low, high in itertools.pairwise(spelt))
        return [f"under {spelt[0]}", *between, f"{spelt[-1]} and over"]


def lower_edges(names: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """What sorts the names of bands in order; None if these are other texts."""
    edges: list[float | None] = []
    for name in (scalar.as_py() for scalar in names):
        found = name and _NAME.fullmatch(name)
        if name is not None and not found:
            return None
        try:
            edges.append(float(found[1] or "-inf") if found else None)
        except ValueError:
            return None
    return pa.chunked_array([edges], pa.float64())


def histogram(numbers: pa.Array) -> pa.Table:
    """The `rows` of each finite `value`. Summed over a table, it is the same in any order."""
    values = numbers.to_numpy(False).astype(float)
    bits = (values[np.isfinite(values)] + 0.0).view(np.uint64)
    half = np.uint64(1) << (_DROPPED_BITS - np.uint64(1))
    rounded, rows = np.unique((bits + half) >> _DROPPED_BITS << _DROPPED_BITS, return_counts=True)
    return pa.table({"value": rounded.view(float), "rows": rows})


def round_edges(whole_histogram: pa.Table, bands: int) -> tuple[float, ...]:
    """Edges for about equal shares of the rows. Large ties leave fewer bands."""
    found = whole_histogram.sort_by("value")
    values, rows = found["value"].to_numpy(), found["rows"].to_numpy()
    if len(values) < 2:
        return (float(f"{values[0]:.4g}") if len(values) else 0.0,)
    share_below_next = np.cumsum(rows)[:-1] / rows.sum()
    edges = set()
    for share in np.arange(1, bands) / bands:
        miss = np.abs(share_below_next - share)
        near = np.flatnonzero(miss <= max(miss.min(), _SLACK / bands))
        edges.add(_roundest(values[near[0]], values[near[-1] + 1], values[miss.argmin() + 1]))
    return _with_rows_between(sorted(edges), values)


def _roundest(above: float, up_to: float, ideal: float) -> float:
    # The histogram has rounded the values, so 0.3 may stand there as a little more or less.
    above, up_to = (value + abs(value) * 2**-15 for value in (above, up_to))
    for power in itertools.count(math.ceil(math.log10(up_to - above)), -1):
        for step in (10.0**power, 5 * 10.0 ** (power - 1)):
            least, most = math.floor(above / step) + 1, math.floor(up_to / step)
            if least <= most:
                return float(f"{min(max(round(ideal / step), least), most) * step:.12g}")
    raise AssertionError


def _with_rows_between(edges: list[float], values: Array) -> tuple[float, ...]:
    _, firsts = np.unique(values.searchsorted(edges), return_index=True)
    return tuple(edges[at] for at in firsts)
