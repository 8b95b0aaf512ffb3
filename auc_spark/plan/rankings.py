"""The rankings of a run, and the numbers of their series.

A series is one ranking within one segment. Series are numbered segment by segment, so the first
ones are the rankings overall.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import Array
from auc_spark.options import Options


class Ranking(NamedTuple):
    """Which rows are put in order, and by which score."""

    model: str
    # For a paired test: only the rows that this other model scored too.
    shared_with: str | None = None


class Pair(NamedTuple):
    """The numbers of two rankings that are compared."""

    challenger: int
    baseline: int


def compared_rankings(models: Collection[str], options: Options) -> list[Ranking]:
    """Both sides of every paired comparison, on the rows that they share."""
    baseline = options.baseline
    if not options.pairs_rows or baseline is None or baseline not in models:
        return []
    others = [model for model in models if model != baseline]
    return [Ranking(*side) for m in others for side in ((m, baseline), (baseline, m))]


@dataclass(frozen=True)
class Rankings:
    # Each model's own ranking comes first, in this order. Only those are shown.
    models: tuple[str, ...]
    each: tuple[Ranking, ...]
    pairs: tuple[Pair, ...]
    lower_is_positive: Array

    @classmethod
    def of(cls, models: tuple[str, ...], narrower: Collection[Ranking], options: Options) -> Self:
        """`narrower` are the shared rankings that lack some rows of their model's own."""
        shared = [ranking for ranking in compared_rankings(models, options) if ranking in narrower]
        each = (*map(Ranking, models), *shared)

        def number(model: str, other: str) -> int:
            ranking = Ranking(model, other)
            return each.index(ranking) if ranking in shared else models.index(model)

        baseline = options.baseline
        pairs = tuple(
            Pair(number(model, baseline), number(baseline, model))
            for model in models
            if baseline is not None and model != baseline
        )
        lower = np.array([ranking.model in options.lower_is_positive for ranking in each])
        return cls(models, each, pairs, lower)

    def __len__(self) -> int:
        return len(self.each)

    def series(self, segments: Array, ranking: Array | int) -> Array:
        return segments.astype(np.int64) * len(self) + ranking

    def segment_of(self, series: Array) -> Array:
        return series // len(self)

    def ranking_of(self, series: Array) -> Array:
        return series % len(self)

    def are_of(self, series: Array, models: Collection[str]) -> Array:
        return np.array([each.model in models for each in self.each])[self.ranking_of(series)]

    def keys_of(self, series: Array, names: pa.Table) -> dict[str, pa.Array]:
        """The columns that key a table. `names` has a row for each segment."""
        models = pa.array([ranking.model for ranking in self.each]).take(self.ranking_of(series))
        segments = self.segment_of(series)
        return {"model": models} | {
            name: names[name].take(segments) for name in ("segmentation", "segment")
        }

    def is_shown(self, series: Array) -> Array:
        return self.ranking_of(series) < len(self.models)
