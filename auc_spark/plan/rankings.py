"""The rankings of a run, and the numbers of their series.

A series is one ranking within one segment. Series are numbered segment by segment, so the first
ones are the rankings overall.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import Array
from auc_spark.metrics.keys import to_scores
from auc_spark.options import Options

# A baseline's task holds its rows once for each challenger that follows it.
_MOST_FOLLOWERS = 8


class Ranking(NamedTuple):
    """Which rows are put in order, by which score, and which of them are positive.

    The model brings its own label and filter.
    """

    model: str
    # With more than two classes: the position of the one that is held against the rest.
    positive_class: int | None = None
    # For a paired test: only the rows that this other model scored too.
    shared_with: str | None = None

    @property
    def own(self) -> "Ranking":
        """The same over all of the model's rows."""
        return self._replace(shared_with=None)

    @property
    def other(self) -> "Ranking":
        return Ranking(self.shared_with or self.model, self.positive_class)

    def column(self, models: tuple[str, ...]) -> str:
        """Its scores among the checked columns of these models."""
        suffix = "" if self.positive_class is None else f"_{self.positive_class}"
        return f"score_{models.index(self.model)}{suffix}"


class Pair(NamedTuple):
    """The numbers of two rankings that are compared."""

    challenger: int
    baseline: int


def own_rankings(models: Iterable[str], options: Options) -> list[Ranking]:
    classes = range(len(options.classes)) if options.is_multiclass else [None]
    return [Ranking(model, each) for model in models for each in classes]


def compared(models: Collection[str], options: Options) -> list[tuple[Ranking, Ranking]]:
    """Each challenger and its baseline, on the rows that they share."""
    return [
        (own._replace(shared_with=baseline), own._replace(model=baseline, shared_with=own.model))
        for own in own_rankings(models, options)
        if (baseline := options.baseline_of(own.model)) is not None and baseline in models
    ]


def shared_rankings(models: Collection[str], options: Options) -> list[Ranking]:
    sides = (side for pair in compared(models, options) for side in pair)
    return list(dict.fromkeys(sides)) if options.paired else []


def _in_two_rounds(pairs: Iterable[Pair], each: list[Ranking]) -> tuple[Pair, ...]:
    """Appends a copy of a ranking wherever it is needed in both rounds, or has many followers."""

    def copy(number: int) -> int:
        each.append(each[number])
        return len(each) - 1

    pairs, found = list(pairs), []
    leaders = {pair.baseline: pair.baseline for pair in pairs}
    followers = dict.fromkeys(leaders, 0)
    for challenger, baseline in pairs:
        if followers[baseline] == _MOST_FOLLOWERS:
            leaders[baseline], followers[baseline] = copy(baseline), 0
        followers[baseline] += 1
        found.append(
            Pair(copy(challenger) if challenger in leaders else challenger, leaders[baseline])
        )
    return tuple(found)


@dataclass(frozen=True)
class Rankings:
    models: tuple[str, ...]
    classes: tuple[str, ...]
    # The models' own come first, class by class. Only those are `shown` in the tables.
    each: tuple[Ranking, ...]
    shown: int
    pairs: tuple[Pair, ...]
    # For a paired test of single rows, a challenger is ranked after its baseline, which sends it
    # the rows along with their placements. These are the challengers that follow each ranking.
    followers: tuple[tuple[int, ...], ...]
    lower_is_positive: Array

    @classmethod
    def of(cls, models: tuple[str, ...], with_gaps: Collection[Ranking], options: Options) -> Self:
        """`with_gaps` are the shared rankings that lack some rows of their model's own."""
        own = own_rankings(models, options)
        each = [*own, *(side for side in shared_rankings(models, options) if side in with_gaps)]
        numbers = {ranking: number for number, ranking in enumerate(each)}
        pairs = tuple(
            Pair(*(numbers.get(side, numbers[side.own]) for side in pair))
            for pair in compared(models, options)
        )
        in_two_rounds = options.pairs_rows and not options.unit
        if in_two_rounds:
            pairs = _in_two_rounds(pairs, each)
        followers = tuple(
            tuple(pair.challenger for pair in pairs if in_two_rounds and pair.baseline == number)
            for number in range(len(each))
        )
        lower = np.array([ranking.model in options.lower_is_positive for ranking in each])
        classes = options.classes if options.is_multiclass else ()
        return cls(models, classes, tuple(each), len(own), pairs, followers, lower)

    def __len__(self) -> int:
        return len(self.each)

    @property
    def own_pairs(self) -> list[Pair]:
        """The `pairs`, each side as the model's ranking of all its rows."""
        return [Pair(*(self.each.index(self.each[n].own) for n in pair)) for pair in self.pairs]

    def follows(self, ranking: int) -> bool:
        return any(ranking in followers for followers in self.followers)

    def scores(self, keys: Array, ranking: Array | int) -> Array:
        return to_scores(keys, self.lower_is_positive[ranking])

    def series(self, segments: Array, ranking: Array | int) -> Array:
        return segments.astype(np.int64) * len(self) + ranking

    def segment_of(self, series: Array) -> Array:
        return series // len(self)

    def ranking_of(self, series: Array) -> Array:
        return series % len(self)

    def is_shown(self, series: Array) -> Array:
        return self.ranking_of(series) < self.shown

    def are_of(self, series: Array, models: Collection[str]) -> Array:
        return np.array([each.model in models for each in self.each])[self.ranking_of(series)]

    def keys_of(self, series: Array, names: pa.Table) -> dict[str, pa.Array]:
        """The columns that key a table. `names` has a row for each segment."""
        rankings, segments = self.ranking_of(series), self.segment_of(series)
        keys = {"model": pa.array([each.model for each in self.each]).take(rankings)}
        keys |= {name: names[name].take(segments) for name in ("segmentation", "segment")}
        if self.classes:
            classes = pa.array(self.classes).take([each.positive_class for each in self.each])
            keys["class"] = classes.take(rankings)
        return keys
