"""`explore`: searches a sample for weak slices, which the engine then ranks as segments."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from auc_spark.analyzers import analyzers_for
from auc_spark.analyzers.analyzer import Analyzer
from auc_spark.analyzers.slices import SLICE, Slices, Suspect
from auc_spark.errors import OptionError
from auc_spark.explore import local
from auc_spark.explore.sample import Bounds, Sampler
from auc_spark.explore.tables import Mark, renamed, without_slices
from auc_spark.explore.winners import winners_in
from auc_spark.inputs.scores import Scores
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.options import OURS, Options
from auc_spark.plan.chunks import Reader
from auc_spark.plan.sizes import Sizes

__all__ = ["explored", "without_slices"]


@dataclass(frozen=True)
class Explored:
    """What the engine is to run on: each slice is one more segmentation, of true and false."""

    scores: Scores
    options: Options
    marks: tuple[Mark, ...] = ()
    # Why each column that was not searched was not.
    skipped: Mapping[str, str] = field(default_factory=dict)

    def analyzers(self) -> list[Analyzer]:
        suspects = [
            Suspect(model, mark.condition, mark.segment, choices)
            for mark in self.marks
            for model, choices in mark.choices.items()
        ]
        return [
            Slices(self.options, suspects) if isinstance(analyzer, Slices) else analyzer
            for analyzer in analyzers_for(self.options)
        ]

    def tables(self, of_engine: dict[str, Any]) -> dict[str, Any]:
        return renamed(of_engine, self.marks, self.options.confidence) if self.marks else of_engine


def explored(scores: Scores, options: Options, until: ExitStack) -> Explored:
    """`until` frees any copy of the source."""
    if options.explore and (SLICE,) in options.segments:
        raise OptionError(
            f"`explore` calls its own segmentation {SLICE!r}, so `segments` cannot. Give that "
            "column another name with `derive`."
        )
    if not scores.explored:
        return Explored(scores, options, skipped=scores.unexplored)
    runtime: Any = local
    if scores.spark:
        from auc_spark.explore import on_spark

        runtime = on_spark
        scores = on_spark.computed_once(scores, until)
    reader = Reader(options, Sizes(), scores.models, scores.null_is_absent, scores.check)
    sampler = Sampler(reader, Bounds())
    with explained_failures():
        sample: pa.Table | None = runtime.sample_of(scores, sampler)
    winners, skipped = winners_in(sample, sampler, scores.explored) if sample else ([], {})

    marks = tuple(
        Mark(f"{OURS}slice_{number}", winner.slice.sql(scores.explored), winner.choices)
        for number, winner in enumerate(winners)
    )
    first = len(options.segment_columns)
    slices = {f"segment_{first + i}": winner.slice for i, winner in enumerate(winners)}
    segments = (*options.segments, *((mark.segmentation,) for mark in marks))
    return Explored(
        runtime.marked(scores, slices),
        replace(options, segments=segments),
        marks,
        {**scores.unexplored, **skipped},
    )
