"""What a first look at the source learns: its models and segments, and a sample of its scores."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from auc_spark.errors import LimitError
from auc_spark.metrics.columns import Array, sum_by
from auc_spark.metrics.keys import NO_SCORE
from auc_spark.options import Options, limits
from auc_spark.plan.rankings import Ranking
from auc_spark.plan.segments import segmentation_name


class TooManySegments(LimitError):
    columns: tuple[str, ...]

    def with_mend(self, fractions: Collection[str]) -> LimitError:
        """`fractions` are the segment columns that hold fractions."""
        for column in (column for column in self.columns if column in fractions):
            return LimitError(
                f"{self} Cut it into bands in place of segmenting by it: `bands` "
                f"(--band {column}=5)."
            )
        return LimitError(
            f"{self} For an AUC per user, request or query, pass that column as `unit` (--unit)."
        )


@dataclass
class Profile:
    options: Options
    # About how many. No figure of the result comes from a profile.
    rows: int = 0
    # For each finest segmentation: `segment`, its values, and about how many `rows` it has.
    segments: dict[int, pa.Table] = field(default_factory=dict)
    # By ranking, the keys of one score in `Sizes.sample_stride`.
    keys: dict[Ranking, list[Array]] = field(default_factory=dict)
    units: list[Array] = field(default_factory=list)
    # The shared rankings that may lack some rows of their model's own.
    with_gaps: set[Ranking] = field(default_factory=set)
    heaviest_weight: float = 0

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(sorted({ranking.model for ranking in self.keys}))

    def add_sample(self, keys: dict[Ranking, Array], units: Array | None) -> None:
        for ranking, sample in keys.items():
            self.keys.setdefault(ranking, []).append(sample[sample != NO_SCORE])
        if units is not None:
            self.units.append(units.astype(np.int64))
        self.check_limits({})

    def add_segments(
        self, number: int, seen: pa.Table, codes: Array, rows: Array | None = None
    ) -> None:
        """`codes` are positions in `seen`, each for one row or for its `rows`."""
        self._merge_segments(number, seen.append_column("rows", [sum_by(codes, rows, len(seen))]))

    def _merge_segments(self, number: int, seen: pa.Table) -> None:
        if number in self.segments:
            seen = pa.concat_tables([self.segments[number], seen], promote_options="permissive")
            keys = [name for name in seen.column_names if name != "rows"]
            seen = seen.group_by(keys, use_threads=False).aggregate([("rows", "sum")])
            seen = seen.select([*keys, "rows_sum"]).rename_columns([*keys, "rows"])
        self.segments[number] = seen
        self.check_limits({number: len(table) for number, table in self.segments.items()})

    def merge(self, other: "Profile") -> None:
        self.rows += other.rows
        self.units += other.units
        self.with_gaps |= other.with_gaps
        self.heaviest_weight = max(self.heaviest_weight, other.heaviest_weight)
        for ranking, keys in other.keys.items():
            self.keys.setdefault(ranking, []).extend(keys)
        for number, seen in other.segments.items():
            self._merge_segments(number, seen)

    def sample_of(self, ranking: Ranking) -> Array:
        return np.concatenate([np.empty(0, np.int64), *self.keys.get(ranking, ())])

    def check_limits(self, segments: dict[int, int]) -> None:
        """`segments` holds the sizes of some segmentations, by their numbers."""
        check_limits(self.options, segments, max(len(self.models), len(self.options.scores)))


def check_limits(options: Options, segments: dict[int, int], models: int) -> None:
    if models > limits.MAX_MODELS:
        raise LimitError(
            f"The column {options.model!r} names over {limits.MAX_MODELS} models, the limit."
        )
    # With many classes, their pairs outweigh their rows of `metrics`.
    classes = options.rankings_of_a_model
    rows = max(models, 1) * classes * max(1, classes // 8)
    most = min(limits.MAX_SEGMENTS, limits.MAX_MODEL_SEGMENTS // rows)
    if sum(size for number, size in segments.items() if number) > most:
        cross = options.crosses[max(segments, key=segments.__getitem__)]
        refusal = TooManySegments(
            f"Segmenting by {segmentation_name(cross)!r} gives too many segments: the limit is "
            f"{most:,} in all."
        )
        refusal.columns = cross
        raise refusal


def check_total(rows: float) -> None:
    if rows >= limits.MAX_EXACT_INTEGER:
        raise LimitError("The counts add up to 2^53 (9 x 10^15) rows or more, which is the limit.")


def merged(profiles: Iterable[Profile], options: Options) -> Profile:
    whole = Profile(options)
    for profile in profiles:
        whole.merge(profile)
    return whole
