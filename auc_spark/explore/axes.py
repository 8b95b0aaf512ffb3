"""Turns a sampled column into bins. Each of its conditions is a run of bins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.explore.conditions import (
    IS_MISSING,
    IS_PRESENT,
    LONGEST_VALUE,
    Condition,
    is_ordered,
    numbers,
)
from auc_spark.explore.cuts import Cut, cuts_of, is_short
from auc_spark.metrics.columns import Array, narrow
from auc_spark.secrets import is_secret_name

# Pairs of columns are screened with cuts near these shares, or with this many values.
_COARSE_SHARES = np.array([0.03, *np.arange(1, 8) / 8, 0.97])
_COARSE_VALUES = 60
# A text is a value to try if so many of the sample's rows, and such a share of them, have it.
_LEAST_ROWS = 5
_LEAST_SHARE = 0.0005
_NAME_OF_ID = re.compile(r"(?i:(^|[\W_])(id|key|uuid))$|[a-z](Id|ID)$")
_MANY_VALUES = 100
# In the units of `Binning.cost`: enough to choose 1 over 0.98 where the rows cannot.
_ROUNDNESS_WORTH = 0.4


class Unsearchable(Exception):
    """Its message is the reason, to follow the column's name."""


@dataclass(frozen=True)
class Binning:
    """Condition i holds in the bins from `starts[i]` up to, but without, `ends[i]`."""

    codes: Array
    bins: int
    starts: Array
    ends: Array
    # The log of the number of conditions that each was chosen among.
    cost: Array
    # That, and a little more for cuts that are not round.
    price: Array

    def holds(self, number: int) -> Array:
        return (self.codes >= self.starts[number]) & (self.codes < self.ends[number])

    def coarsened(self, borders: Array, is_kept: Array) -> tuple["Binning", Array]:
        """With only these borders between bins, and the numbers here of its conditions."""
        kept = np.flatnonzero(is_kept & np.isin(self.starts, borders) & np.isin(self.ends, borders))
        codes = narrow(borders.searchsorted(np.arange(self.bins), "right") - 1).take(self.codes)
        starts, ends = (borders.searchsorted(side[kept]) for side in (self.starts, self.ends))
        return Binning(
            codes, len(borders) - 1, starts, ends, self.cost[kept], self.price[kept]
        ), kept


@dataclass(frozen=True)
class Axis:
    """Bin 0 holds the missing values."""

    column: str
    type: pa.DataType
    has_nan: bool
    fine: Binning
    coarse: Binning
    fine_of_coarse: Array
    # By bin, its only value, if it has one to name.
    values: Sequence[Any]
    # Cut i ends bin i + 1.
    cuts: Sequence[Cut] = ()

    def condition(self, number: int) -> Condition:
        start, end = int(self.fine.starts[number]), int(self.fine.ends[number])
        tests: list[tuple[str, Any]] = []
        if not start:
            tests.append((IS_MISSING, None))
        elif end == start + 1 and self.values[start] is not None:
            tests.append(("=", self.values[start]))
        else:
            if start > 1:
                tests.append(self.cuts[start - 2].as_start)
            if end < self.fine.bins:
                tests.append(self.cuts[end - 2].as_end)
        tests = tests or [(IS_PRESENT, None)]
        return Condition(self.column, self.type, tuple(tests), self.has_nan)


def axis_of(column: str, name: str, values: pa.Array, rows: Array, table_rows: float) -> Axis:
    """`rows` is how many equal rows each of the sample stands for."""
    missing = pc.is_null(values, nan_is_null=True).to_numpy(False)
    if missing.all():
        raise Unsearchable("it is empty")
    # A condition would show its values.
    if pa.types.is_string(values.type) and is_secret_name(name):
        raise Unsearchable("its name suggests a secret")
    if is_ordered(values.type):
        axis = _of_ranges(column, name, values, missing, rows, table_rows)
    else:
        axis = _of_values(column, values, missing, rows)
    if axis.fine.codes.min() == axis.fine.codes.max():
        raise Unsearchable("it has one value")
    return axis


def _of_values(column: str, values: pa.Array, missing: Array, rows: Array) -> Axis:
    encoded = values.dictionary_encode()
    codes = encoded.indices.fill_null(0).to_numpy()
    distinct = encoded.dictionary
    sizes = np.bincount(codes, rows * ~missing, len(distinct))
    is_tried = sizes >= max(_LEAST_ROWS, _LEAST_SHARE * sizes.sum())
    is_tried &= pc.utf8_length(distinct.cast(pa.string())).to_numpy() <= LONGEST_VALUE
    if sizes[is_tried].sum() < sizes.sum() / 10:
        raise Unsearchable("its values are too rare, like those of an id or of free text")
    tried = np.flatnonzero(is_tried)
    tried = tried[np.argsort(-sizes[tried], kind="stable")]
    # The last bin holds the rare values, and is no condition.
    bins = np.full(len(distinct), len(tried) + 1)
    bins[tried] = np.arange(1, len(tried) + 1)
    starts = np.arange(0 if missing.any() else 1, len(tried) + 1)
    cost = np.full(len(starts), np.log(len(starts)))
    fine = Binning(
        narrow(bins.take(codes) * ~missing), len(tried) + 2, starts, starts + 1, cost, cost
    )
    borders = np.append(np.arange(min(len(tried), _COARSE_VALUES) + 2), fine.bins)
    coarse = fine.coarsened(borders, np.ones(len(starts), bool))
    return Axis(column, values.type, False, fine, *coarse, [None, *distinct.take(tried).tolist()])


def _of_ranges(
    column: str, name: str, values: pa.Array, missing: Array, rows: Array, table_rows: float
) -> Axis:
    found = numbers(values)
    present = np.flatnonzero(~missing)
    order = present[found[present].argsort()]
    ascending = found[order]
    firsts = np.flatnonzero(np.append(True, ascending[1:] != ascending[:-1]))
    distinct = ascending[firsts]
    sizes = np.add.reduceat(rows[order], firsts)
    if pa.types.is_integer(values.type) and len(distinct) > _MANY_VALUES:
        span = int(distinct[-1]) - int(distinct[0])
        if _NAME_OF_ID.search(name) or (len(distinct) == len(order) and span < 1.5 * table_rows):
            raise Unsearchable("it looks like an id")
    finite = np.isfinite(distinct)
    cuts = cuts_of(distinct[finite], sizes[finite], values.type) if finite.any() else []

    # Where each bin after the missing values starts among the distinct ones, and where they end.
    above = np.array([cut.above for cut in cuts], distinct.dtype)
    places = np.array([0, *distinct.searchsorted(above), len(distinct)])
    bins = len(places)
    codes = np.zeros(len(found), np.uint16)
    codes[order] = np.arange(1, bins).repeat(np.diff(np.append(firsts, len(order))[places]))
    named = [
        value if size == 1 and np.isfinite(value) and is_short(value) else None
        for value, size in zip(distinct[places[:-1]].tolist(), np.diff(places), strict=True)
    ]
    fine = _ranges(narrow(codes), cuts, bool(missing.any()))
    shares = np.append(0, np.cumsum(sizes))[places] / sizes.sum()
    nearest = np.abs(shares[:, None] - _COARSE_SHARES).argmin(axis=0) + 1
    few = np.arange(bins if bins <= len(_COARSE_SHARES) + 2 else 2)
    borders = np.unique([*few, *nearest, bins])
    width = borders.searchsorted(fine.ends) - borders.searchsorted(fine.starts)
    # A wide range in the middle is found by widening a narrow one.
    coarse = fine.coarsened(borders, (fine.starts == 1) | (fine.ends == bins) | (width <= 2))
    has_nan = int(missing.sum()) > values.null_count
    return Axis(column, values.type, has_nan, fine, *coarse, [None, *named], cuts)


def _ranges(codes: Array, cuts: Sequence[Cut], has_missing: bool) -> Binning:
    bins = len(cuts) + 2
    starts, ends = (side + 1 for side in np.triu_indices(bins, 1))
    if has_missing:
        starts, ends = np.append(0, starts), np.append(1, ends)
    elif cuts:
        is_everything = (starts == 1) & (ends == bins)
        starts, ends = starts[~is_everything], ends[~is_everything]
    # The shapes, of no, one and two cuts, share the chance of a false alarm equally.
    shape = (starts > 1).astype(int) + ((ends > 1) & (ends < bins))
    of_shape = np.bincount(shape)
    cost = np.log(of_shape[shape] * np.count_nonzero(of_shape))
    roundest = max((cut.roundness for cut in cuts), default=0)
    plainness = np.array([0, 0, *(roundest - cut.roundness for cut in cuts), 0])
    price = cost + _ROUNDNESS_WORTH * (plainness[starts] + plainness[ends])
    return Binning(codes, bins, starts, ends, cost, price)
