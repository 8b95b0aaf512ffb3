"""Finds one model's weakest slices in the sample, from counts by bins, class and score band."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from auc_spark.analyzers.slices import evidence, null_size
from auc_spark.explore.axes import Axis, Binning
from auc_spark.explore.sample import Drawn
from auc_spark.metrics import steps
from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.curve import trace
from auc_spark.metrics.groups import Groups

# Score bands run from the highest down. The last stays empty, so that all positives beat it.
_BANDS = 16
_REFINEMENTS = 6


class Part(NamedTuple):
    axis: int
    # Its number in the axis's fine grid.
    condition: int


class Found(NamedTuple):
    # The evidence of weakness, less a penalty for the search. By chance it is seldom over 0.
    merit: float
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Rows:
    """Some of a model's rows in the sample."""

    at: Array
    # The row's band and class in one number: twice the band, and 1 more for a positive.
    cell: Array
    mass: Array
    # The mass of positives that the row's score leads one to expect.
    expected: Array
    # The mass that tells as much as one independent negative, and as one positive.
    per_row: tuple[float, float]
    least_class: int

    @classmethod
    def of(cls, drawn: Drawn, least_class: int) -> Self:
        order = drawn.key.argsort()
        whole = Groups.of_sizes(np.array([len(drawn.key)]))
        curve, _ = trace(whole, drawn.key[order], drawn.positive[order], drawn.mass[order])
        ends = steps.ends(curve, curve.points.sizes)
        found, step = steps.Steps.of(curve, ends), curve.key[ends[0]].searchsorted(drawn.key)
        band = (found.places[0] * (_BANDS - 1)).astype(int).clip(0, _BANDS - 2)
        noise, mass = (np.bincount(drawn.positive, sums) for sums in (drawn.noise, drawn.mass))
        return cls(
            drawn.at,
            2 * band[step] + drawn.positive,
            drawn.mass,
            drawn.mass * found.rates[0][step],
            tuple(noise / mass),
            least_class,
        )

    def where(self, in_sample: Array) -> Self:
        kept = np.flatnonzero(in_sample.take(self.at))
        columns = ("at", "cell", "mass", "expected")
        return replace(self, **{name: getattr(self, name).take(kept) for name in columns})

    def codes(self, grid: Binning) -> Array:
        return grid.codes.take(self.at)

    def counts(self, codes: Array, *bins: int) -> Array:
        """By bins, as seen and as expected: each band's negatives, and the positives that beat one
        of them. All four add up over bins."""
        cells = np.multiply(codes, 2 * _BANDS, dtype=np.intp)
        cells += self.cell
        mass, expected = (
            np.bincount(cells, each, math.prod(bins) * 2 * _BANDS).reshape(*bins, _BANDS, 2)
            for each in (self.mass, self.expected)
        )
        negatives, positives = mass[..., 0], mass[..., 1]
        expected = expected[..., 0] + expected[..., 1]
        seen_beating, beating = (each.cumsum(-1) - each / 2 for each in (positives, expected))
        return np.stack([negatives, seen_beating, negatives + positives - expected, beating], -2)

    def evidence(self, counts: Array) -> Array:
        auc, negative_mass, positive_mass = _auc(counts[..., 0, :], counts[..., 1, :])
        expected_auc = _auc(counts[..., 2, :], counts[..., 3, :])[0]
        sizes = negative_mass / self.per_row[0], positive_mass / self.per_row[1]
        found = evidence(auc, expected_auc, null_size(expected_auc, *sizes))
        is_usable = (np.minimum(*sizes) > self.least_class - 0.5) & ~np.isnan(found)
        return np.where(is_usable, found, -np.inf)


@dataclass(frozen=True)
class Search:
    axes: Sequence[Axis]

    def weakest(self, rows: Rows) -> Iterator[Found]:
        """One after another, each among the rows that those before it left."""
        numbers = range(len(self.axes))
        everything = [*combinations(numbers, 1), *combinations(numbers, 2)]
        codes = [rows.codes(axis.coarse) for axis in self.axes]
        waiting = [(-self._screened(rows, each, codes).merit, each) for each in everything]
        heapq.heapify(waiting)
        while waiting[0][0] < np.inf:
            # Taking weak rows away seldom adds merit, so only the leader is screened again.
            columns = waiting[0][1]
            found = self._screened(rows, columns)
            heapq.heapreplace(waiting, (-found.merit, columns))
            if waiting[0][1] == columns and found.merit > -np.inf:
                yield (found := self._refined(rows, found))
                rows = rows.where(~self.holds(found.parts))

    def holds(self, parts: Sequence[Part]) -> Array:
        return np.logical_and.reduce([self.axes[a].fine.holds(number) for a, number in parts])

    def merit(self, rows: Rows, parts: Sequence[Part]) -> float:
        inside = rows.where(self.holds(parts))
        found = inside.evidence(inside.counts(np.zeros(len(inside.at), int), 1))[0]
        return found - self._price(parts)

    def choices(self, parts: Sequence[Part]) -> float:
        """Bonferroni's factor. Over all slices that could be found, its inverses add up to 1."""
        own = sum(self.axes[axis].fine.cost[number] for axis, number in parts)
        return math.exp(self._cost_of_columns(len(parts)) + own)

    def _price(self, parts: Sequence[Part]) -> float:
        own = sum(self.axes[axis].fine.price[number] for axis, number in parts)
        return self._cost_of_columns(len(parts)) + own

    def _cost_of_columns(self, columns: int) -> float:
        return math.log(min(len(self.axes), 2) * math.comb(len(self.axes), columns))

    def _screened(self, rows: Rows, columns: Sequence[int], known: Sequence[Array] = ()) -> Found:
        """`known` may hold the rows' `codes` in every coarse grid."""
        if len(columns) == 1:
            return self._best(rows, columns[0])
        first, second = (self.axes[number] for number in columns)
        one, other = first.coarse, second.coarse
        left, right = (known[n] if known else rows.codes(self.axes[n].coarse) for n in columns)
        both = left.astype(np.uint16) * np.uint16(other.bins) + right
        counts = _in_conditions(rows.counts(both, one.bins, other.bins), one)
        merits = rows.evidence(_in_conditions(counts.swapaxes(0, 1), other))
        merits -= other.price[:, None] + one.price
        j, i = divmod(int(merits.argmax()), len(one.price))
        parts = (
            Part(columns[0], first.fine_of_coarse[i]),
            Part(columns[1], second.fine_of_coarse[j]),
        )
        return Found(merits[j, i] - self._cost_of_columns(2), parts)

    def _best(self, rows: Rows, axis: int, *kept: Part, is_coarse: bool = False) -> Found:
        """The best condition on this axis, for rows that meet the one `kept`."""
        own = self.axes[axis]
        grid = own.coarse if is_coarse else own.fine
        merits = rows.evidence(_in_conditions(rows.counts(rows.codes(grid), grid.bins), grid))
        best = int((merits - grid.price).argmax())
        parts = (*kept, Part(axis, own.fine_of_coarse[best] if is_coarse else best))
        return Found(merits[best] - self._price(parts), parts)

    def _refined(self, rows: Rows, seed: Found) -> Found:
        """Moves each condition in turn to its best cuts. A lone one first gets a partner."""
        found = seed
        if len(seed.parts) == 1:
            (own,) = seed.parts
            inside = rows.where(self.holds(seed.parts))
            others = (axis for axis in range(len(self.axes)) if axis != own.axis)
            found = max((self._best(inside, a, own, is_coarse=True) for a in others), default=seed)
        for step in range(_REFINEMENTS if len(found.parts) == 2 else 0):
            moved, kept = found.parts
            found = self._best(rows.where(self.holds([kept])), moved.axis, kept)
            if step and found.parts[1] == moved:
                break
        return max(seed, found, key=lambda each: each.merit)


def _in_conditions(counts: Array, grid: Binning) -> Array:
    """From counts whose first axis is the bins, those whose first is the conditions."""
    running = np.zeros((len(counts) + 1, *counts.shape[1:]))
    np.cumsum(counts, axis=0, out=running[1:])
    found = running.take(grid.ends, axis=0)
    found -= running.take(grid.starts, axis=0)
    return found


def _auc(negatives: Array, beating: Array) -> tuple[Array, Array, Array]:
    """From the bands of each slice: its AUC, its negatives and its positives."""
    negative_mass = np.einsum("...i->...", negatives)
    positive_mass = beating[..., -1]
    wins = np.einsum("...i,...i->...", beating, negatives)
    return ratio(wins, negative_mass * positive_mass), negative_mass, positive_mass
