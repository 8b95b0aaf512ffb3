"""Where a column of numbers or dates may be cut: about every percentile, at round values."""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import types

from auc_spark.metrics.columns import Array

_STEPS = 100
# One cut lies between each two of these shares of the rows.
_SHARES = np.array([0.001, 0.003, *np.arange(0.5, _STEPS) / _STEPS, 0.997, 0.999])
_CALENDAR = ("Y", "M", "D", "h", "m", "s", "ms", "us")
_MOST_ROUND = 4


class Cut(NamedTuple):
    # The least value of the sample above it.
    above: Any
    # The tests for the rows on either side.
    as_start: tuple[str, Any]
    as_end: tuple[str, Any]
    # From 0 to `_MOST_ROUND`.
    roundness: int


def cuts_of(distinct: Array, rows: Array, kind: pa.DataType) -> list[Cut]:
    """From a column's finite values, ascending, and how many rows have each."""
    running = np.cumsum(rows)
    is_common = (rows * _STEPS >= running[-1]) | (len(distinct) <= _STEPS)
    common = np.flatnonzero(is_common)
    marks = np.concatenate([running.searchsorted(_SHARES * running[-1]), common - 1, common + 1])
    marks = np.unique(np.clip(np.append(marks, common), 0, len(distinct) - 1))
    cuts = []
    for before, after in pairwise(marks):
        low, high = distinct[before].item(), distinct[after].item()
        names_low, names_high = (
            is_common[at] and is_short(distinct[at].item()) for at in (before, after)
        )
        if names_low or names_high:
            as_start = (">=", high) if names_high else (">", low)
            as_end = ("<=", low) if names_low else ("<", high)
            cuts.append(Cut(high, as_start, as_end, _MOST_ROUND))
        else:
            # Rounder values come first, so the more that fit, the rounder is the first.
            fitting = [value for value in _rounded_down(high, low, kind) if value > low] or [high]
            value = fitting[0]
            roundness = min(len(fitting) - 1, _MOST_ROUND)
            above = distinct[distinct.searchsorted(value)].item()
            cuts.append(Cut(above, (">=", value), ("<", value), roundness))
    return cuts


def is_short(value: float) -> bool:
    """Whether it reads well. A float32's 0.1 does not: as a double it is 0.10000000149011612."""
    return isinstance(value, int) or float(f"{value:.7g}") == value


def _rounded_down(high: Any, low: Any, kind: pa.DataType) -> Iterator[Any]:
    """To ever finer steps, until a step fits between the two."""
    if types.is_temporal(kind):
        own = "D" if types.is_date(kind) else "us"
        for unit in _CALENDAR[: _CALENDAR.index(own) + 1]:
            floor = np.int64(high).astype(f"M8[{own}]").astype(f"M8[{unit}]")
            yield floor.astype(f"M8[{own}]").astype(np.int64).item()
            if (floor - 1).astype(f"M8[{own}]").astype(np.int64) > low:
                return
        return
    exact = Decimal(repr(high))
    width = Decimal(high) - Decimal(low)
    step = Decimal(10) ** (max(abs(exact), abs(Decimal(low))).adjusted() + 2)
    while step >= width / 5:
        yield type(high)(math.floor(exact / step) * step)
        step /= 2 if step.normalize().as_tuple().digits == (1,) else 5
        if isinstance(high, int) and step < 1:
            return
