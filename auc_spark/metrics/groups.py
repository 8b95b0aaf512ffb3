"""Consecutive stretches of an array, so that no code loops over segments or units."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from auc_spark.metrics.columns import Array, Columns, sort_by, stable_order

_EVERY_BYTE = np.arange(256, dtype=np.uint8)
# Below this mean size, groups are `ShortGroups`.
_SHORT_GROUP = 8


@dataclass(frozen=True)
class Groups:
    starts: Array
    ends: Array

    @classmethod
    def of(cls, *sorted_columns: Array) -> Self:
        """The stretches over which no column changes."""
        first = np.zeros(len(sorted_columns[0]), bool)
        first[:1] = True
        for values in sorted_columns:
            first[1:] |= values[1:] != values[:-1]
        bounds = np.append(np.flatnonzero(first), len(first))
        return cls(bounds[:-1], bounds[1:])

    @classmethod
    def of_sizes(cls, sizes: Array) -> Self:
        ends = np.cumsum(sizes)
        return cls(ends - sizes, ends)

    @classmethod
    def matching(cls, sorted_values: Array, wanted: Array) -> Self:
        return cls(sorted_values.searchsorted(wanted), sorted_values.searchsorted(wanted, "right"))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def sizes(self) -> Array:
        return self.ends - self.starts

    @property
    def lasts(self) -> Array:
        return self.ends - 1

    def among(self, positions: Array) -> "Groups":
        """The same groups, over the elements at these ascending positions only."""
        return Groups(positions.searchsorted(self.starts), positions.searchsorted(self.ends))

    def changes_after(self, values: Array) -> Array:
        """Marks the last element of each group, and of each stretch of equal `values`."""
        last = np.empty(len(values), bool)
        np.not_equal(values[1:], values[:-1], out=last[:-1])
        last[self.lasts] = True
        return last

    def split_by(self, values: Array) -> "Groups":
        """Smaller groups, which also end wherever `values` changes."""
        closes = self.changes_after(values)
        bounds = np.append(0, np.flatnonzero(closes) + 1)
        if len(bounds) * _SHORT_GROUP < len(values):
            return Groups(bounds[:-1], bounds[1:])
        numbers = np.zeros(len(values), np.intp)
        np.cumsum(closes[:-1], out=numbers[1:])
        return ShortGroups(bounds[:-1], bounds[1:], numbers)

    def spread(self, per_group: Array) -> Array:
        return per_group.repeat(self.sizes)

    def numbers(self) -> Array:
        return self.spread(np.arange(len(self)))

    def reduce(self, combine: np.ufunc, values: Array) -> Array:
        """Zero for an empty group."""
        filled = self.ends > self.starts
        if filled.all():
            return combine.reduceat(values, self.starts)
        reduced = combine.reduceat(values, self.starts[filled])
        everywhere = np.zeros(len(self), reduced.dtype)
        everywhere[filled] = reduced
        return everywhere

    def sum(self, values: Array) -> Array:
        return self.reduce(np.add, values)

    def running_sum(self, values: Array, initial: Array) -> Array:
        if values.dtype.kind == "f":
            # In one long sum, a heavy group's rounding would erase a light one that follows it.
            running = pd.Series(values).groupby(self.numbers(), sort=False).cumsum().to_numpy()
            return running + self.spread(initial)
        steps = values.astype(np.int64)
        finals = initial + self.sum(steps)
        steps[self.starts] += initial - np.append(0, finals[:-1])
        return np.cumsum(steps, out=steps)

    def running_max(self, values: Array) -> Array:
        return pd.Series(values).groupby(self.numbers(), sort=False).cummax().to_numpy()

    def previous(self, values: Array, initial: Any) -> Array:
        """Each element's predecessor in its group, and `initial` for the first."""
        shifted = np.empty_like(values)
        shifted[1:] = values[:-1]
        filled = self.ends > self.starts
        shifted[self.starts[filled]] = np.broadcast_to(initial, len(self))[filled]
        return shifted

    def search(self, measure: Callable[[Array, Array], Array], limits: Array) -> Array:
        """For each limit in a group's row of `limits`, the first element whose measure is above it.

        `measure(groups, positions)` ascends within a group. Where none is above, the group's end.
        """
        if not np.shape(limits)[-1]:
            return np.empty((len(self), 0), int)
        everyone = np.arange(len(self))
        at_start = measure(everyone, self.starts)[:, None] > limits
        within = ~at_start & (measure(everyone, self.lasts)[:, None] > limits)
        found = np.where(at_start, self.starts[:, None], self.ends[:, None])
        group = np.nonzero(within)[0]
        wanted = np.broadcast_to(limits, within.shape)[within]
        low, last = self.starts[group], self.lasts[group]
        for power in reversed(range(int((last - low).max(initial=0)).bit_length())):
            further = np.minimum(low + 2**power, last)
            np.copyto(low, further, where=measure(group, further) <= wanted)
        found[within] = low + 1
        return found


@dataclass(frozen=True)
class ShortGroups(Groups):
    """Groups of a few elements each, such as a user's rows in a segment.

    NumPy's cost for each group would outweigh the arithmetic, so these work by element instead.
    """

    # Each element's group.
    members: Array

    def numbers(self) -> Array:
        return self.members

    def spread(self, per_group: Array) -> Array:
        return per_group.take(self.members)

    def among(self, positions: Array) -> "ShortGroups":
        members = self.members.take(positions)
        sizes = np.bincount(members, minlength=len(self))
        ends = np.cumsum(sizes)
        return ShortGroups(ends - sizes, ends, members)

    def sum(self, values: Array) -> Array:
        if values.dtype.kind != "f":
            return super().sum(values)
        return np.bincount(self.members, values, len(self)).astype(float, copy=False)

    def running_sum(self, values: Array, initial: Array) -> Array:
        if values.dtype.kind == "f":
            return super().running_sum(values, initial)
        sums = np.zeros(len(values) + 1, np.int64)
        np.cumsum(values, dtype=np.int64, out=sums[1:])
        return sums[1:] + self.spread(initial - sums.take(self.starts))


def arranged(codes: Array) -> tuple[Array, Groups, Array]:
    """The stable order that brings equal codes together, the groups in it, and each one's code."""
    order = stable_order(codes)
    if codes.dtype != np.uint8:
        groups = Groups.of(codes.take(order))
    else:
        ends = np.unique(codes.searchsorted(_EVERY_BYTE, "right", order))
        groups = Groups.of_sizes(np.diff(ends[ends > 0], prepend=0))
    return order, groups, codes[order[groups.starts]].astype(int)


def total_by(columns: Columns, *keys: str) -> Columns:
    """One row for each value of the keys, in their order, with the other columns summed."""
    if len(columns[keys[0]]):
        least = [int(columns[key].min()) for key in keys]
        shape = [int(columns[key].max()) - low + 1 for key, low in zip(keys, least, strict=True)]
        if math.prod(shape) <= 4 * len(columns[keys[0]]):
            return _total_in_grid(columns, dict(zip(keys, least, strict=True)), shape)
    rows = sort_by(columns, *keys)
    groups = Groups.of(*(rows[key] for key in keys))
    return {
        name: values[groups.starts] if name in keys else groups.sum(values)
        for name, values in rows.items()
    }


def _total_in_grid(columns: Columns, least: dict[str, int], shape: list[int]) -> Columns:
    """Where the keys fill much of their ranges, this spares the sort."""
    cells = np.ravel_multi_index(
        [columns[key] - np.int64(low) for key, low in least.items()], shape
    )
    used = np.flatnonzero(np.bincount(cells))
    keys = zip(least.items(), np.unravel_index(used, shape), strict=True)
    return {key: at + low for (key, low), at in keys} | {
        name: np.bincount(cells, values)[used].astype(np.result_type(values, np.int64))
        for name, values in columns.items()
        if name not in least
    }
