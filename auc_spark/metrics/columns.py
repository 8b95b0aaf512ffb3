"""A table as a dict of equally long NumPy arrays, and the few things that we do to one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
# Up to this many codes, comparing all rows with each code is faster than `np.bincount`.
_FEW_CODES = 8
# From version 2, NumPy sorts with the vector instructions of every common processor.
_SORT_IS_VECTORISED = np.lib.NumpyVersion(np.__version__) >= "2.0.0"


def without(columns: Columns, *names: str) -> Columns:
    return {name: values for name, values in columns.items() if name not in names}


def only(columns: Columns, *names: str) -> Columns:
    """Those of the named columns that there are."""
    return {name: columns[name] for name in names if name in columns}


def boxed(value: Any) -> Array:
    """A column of one row that holds any object."""
    return np.fromiter([value], object, 1)


def length(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def take(columns: Columns, rows: Array | slice) -> Columns:
    if isinstance(rows, slice):
        return {name: values[rows] for name, values in columns.items()}
    positions = np.flatnonzero(rows) if rows.dtype == bool else rows
    return {name: values.take(positions, axis=0) for name, values in columns.items()}


def concat(parts: Sequence[Columns]) -> Columns:
    """Stacks tables. A column that a part lacks is zero there."""
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate(
            [part[name] if name in part else np.zeros(length(part), np.uint8) for part in parts]
        )
        for name in names
    }


def narrow(values: Array) -> Array:
    """Whole numbers in the fewest bytes that hold them. Widen them again before arithmetic."""
    if values.dtype.kind not in "iu" or not len(values) or values.min() < 0:
        return values
    fitting = np.min_scalar_type(values.max())
    return values.astype(fitting) if fitting.itemsize < min(values.itemsize, 8) else values


def ratio(top: Array, bottom: Array) -> Array:
    """NaN where the bottom is zero."""
    quotient = np.full(np.broadcast(top, bottom).shape, np.nan)
    return np.divide(top, bottom, out=quotient, where=bottom != 0)


def sum_by(codes: Array, values: Array | None, size: int) -> Array:
    """The sum of `values`, or the number of rows, for each code below `size`."""
    if values is None and size <= _FEW_CODES:
        return np.array([np.count_nonzero(codes == code) for code in range(size)], np.int64)
    if values is None:
        return np.bincount(codes, minlength=size)
    if values.dtype.kind != "f":
        return np.bincount(codes, values, size).astype(np.int64)
    # pandas sums with Kahan's compensation. Without it, the rounding of a million weights of 0.1
    # could change which threshold a rule picks.
    sums = pd.Series(values).groupby(codes, sort=False).sum()
    spread = np.zeros(size)
    spread[sums.index] = sums
    return spread


def renumbered(codes: Array, size: int, meanings: Array | None = None) -> tuple[Array, Array]:
    """Codes below `size` as numbers without gaps, and the code that each number stands for.

    With `meanings`, code c is first replaced by `meanings[c]`.
    """
    if size > len(codes):
        return pd.factorize(codes if meanings is None else meanings.take(codes))
    meanings = np.arange(size) if meanings is None else meanings
    is_used = np.zeros(size, bool)
    is_used[meanings[sum_by(codes, None, size) > 0]] = True
    return narrow(np.cumsum(is_used) - is_used).take(meanings).take(codes), np.flatnonzero(is_used)


def fingerprints(columns: Columns) -> Array:
    """64 bits for each row, which depend on its values alone."""
    mixed = np.zeros(length(columns), np.uint64)
    for name in sorted(columns):
        values = columns[name]
        mixed ^= values.view(np.uint64) if values.itemsize == 8 else values.astype(np.uint64)
        for multiplier in (0x9E37_79B9_7F4A_7C15, 0xBF58_476D_1CE4_E5B9):
            mixed *= np.uint64(multiplier)
            mixed ^= mixed >> np.uint64(32)
    return mixed.view(np.int64)


def stable_order(values: Array) -> Array:
    """A stable argsort of integers, up to several times faster than NumPy's.

    NumPy's sort is vectorised and its argsort is not. So this packs each row's position into the
    low bits of its value, sorts those, and reads the positions back.
    """
    position_bits = (len(values) - 1).bit_length()
    are_codes = values.dtype.kind == "u" and _SORT_IS_VECTORISED
    if are_codes and int(values.max(initial=0)).bit_length() + position_bits <= 32:
        packed = _sorted_with_positions(values.astype(np.uint32), position_bits)
        return np.bitwise_and(packed, (1 << position_bits) - 1, dtype=np.intp)
    if values.itemsize <= 2 or len(values) < 2:
        return values.argsort(kind="stable")
    values = values.astype(np.int64, copy=False)
    least = values.min()
    dropped_bits = max(0, (int(values.max()) - int(least)).bit_length() + position_bits - 64)
    packed = (values - least).view(np.uint64)
    packed >>= np.uint64(dropped_bits)
    packed = _sorted_with_positions(packed, position_bits)
    positions = np.uint64((1 << position_bits) - 1)
    # Values that differ only in the dropped bits may still be out of order.
    is_unsure = dropped_bits and (packed[1:] ^ packed[:-1]).min() <= positions
    packed &= positions
    order = packed.view(np.int64)
    if is_unsure:
        nearly_sorted = values.take(order)
        if (nearly_sorted[1:] < nearly_sorted[:-1]).any():
            return order.take(nearly_sorted.argsort(kind="stable"))
    return order


def _sorted_with_positions(values: Array, position_bits: int) -> Array:
    """Works in place."""
    values <<= values.dtype.type(position_bits)
    values |= np.arange(len(values), dtype=values.dtype)
    values.sort()
    return values


def sort_by(columns: Columns, *names: str) -> Columns:
    order = stable_order(columns[names[-1]])
    for name in reversed(names[:-1]):
        order = order.take(stable_order(columns[name].take(order)))
    return take(columns, order)


def sort_unstably(columns: Columns, name: str) -> Columns:
    """By a column of int64. Where the others fit in its unused bits, they are sorted with it."""
    least, others = columns[name].min(), without(columns, name)
    if any(values.dtype.kind not in "bu" for values in others.values()):
        return sort_by(columns, name)
    bits = {other: int(values.max()).bit_length() for other, values in others.items()}
    if (int(columns[name].max()) - int(least)).bit_length() + sum(bits.values()) > 63:
        return sort_by(columns, name)
    packed = columns[name] - least
    for other, values in others.items():
        packed <<= bits[other]
        packed |= values
    packed.sort()
    for other in reversed(bits):
        values = packed.astype(f"u{others[other].itemsize}")
        values &= 2 ** bits[other] - 1
        others[other] = values.view(others[other].dtype)
        packed >>= bits[other]
    packed += least
    return others | {name: packed}
