"""From the profile, decides where every row and every partial result will go."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auc_spark.metrics.columns import Array
from auc_spark.metrics.groups import Groups
from auc_spark.options import Options
from auc_spark.plan.profile import Profile
from auc_spark.plan.rankings import Rankings
from auc_spark.plan.segmentations import Numbered, Segmentations
from auc_spark.plan.sizes import Sizes
from auc_spark.plan.splits import Splits

# A bucket's state for one series takes about as much room as this many points of a curve.
_STATE_POINTS = 10
_HULL_POINTS = 30
# However short its curve, a series has some 25 wide rows in the tables, which take as much room.
_TABLE_POINTS = 60


@dataclass(frozen=True)
class Plan:
    options: Options
    sizes: Sizes
    rankings: Rankings
    segmentations: Segmentations
    # A power of two that keeps the squares of weights within a double.
    weight_scale: float
    # For each ranking: its buckets, and whether its rows are mostly copies of each other.
    score_splits: tuple[Splits, ...]
    has_copies: tuple[bool, ...]
    # Score shards are numbered across the rankings.
    shards: Groups
    # None without `unit`.
    unit_splits: Splits | None
    # The segments that are finished together.
    reducers: Groups
    expected_points: int

    @property
    def fits_the_driver(self) -> bool:
        return self.expected_points <= 4 * self.sizes.bucket_rows

    @cached_property
    def buckets(self) -> Array:
        """Each score shard's bucket in its ranking."""
        return np.concatenate([splits.shards.numbers() for splits in self.score_splits])

    def locate(self, shard: int) -> tuple[int, int, bool]:
        """A score shard's ranking, its bucket there, and whether the bucket is one tie."""
        ranking = int(self.shards.ends.searchsorted(shard, "right"))
        bucket = int(self.buckets[shard])
        return ranking, bucket, bool(self.score_splits[ranking].tied[bucket])

    def reducer_of(self, series: Array) -> Array:
        return self.reducers.ends.searchsorted(self.rankings.segment_of(series), "right")


def make_plan(
    profile: Profile, models: tuple[str, ...], segments: Numbered, sizes: Sizes, cores: int
) -> Plan:
    options = profile.options
    rankings = Rankings.of(models, profile.with_gaps, options)
    per_bucket = sizes.bucket_rows / sizes.sample_stride
    # Each bucket sends a state for every segment that it holds. With thousands of segments, fewer
    # and larger buckets send fewer states.
    widening: float = min(4, 1 + len(segments.names) // 1_500)
    # But a bucket also sends every point of its small segments. Shrink it until those points, over
    # all segmentations, fit in a task's memory.
    while widening * per_bucket >= 8:
        share = min(1, widening * sizes.bucket_rows / max(segments.rows[0], 1))
        if np.minimum(segments.rows * share, 2 * options.bins).sum() <= 4 * sizes.bucket_rows:
            break
        widening /= 2
    score_splits, has_copies = [], []
    for ranking, followers in zip(rankings.each, rankings.followers, strict=True):
        sample = profile.sample_of(ranking.own)
        thinned = _without_copies(sample, profile, sizes.chunk_rows(options))
        has_copies.append(len(thinned) < len(sample) / 2)
        # A baseline's task holds its rows once more for each challenger that follows it.
        size = widening * per_bucket / max(1, len(followers) / 2)
        score_splits.append(Splits.of_sample(thinned if has_copies[-1] else sample, size, cores))
    shards = Groups.of_sizes(np.array([len(each) for each in score_splits]))

    unit_splits = None
    is_long = options.model and not options.pairs_rows
    copies_of_a_row = options.rankings_of_a_model if is_long else len(rankings)
    if options.unit:
        units = np.concatenate([np.empty(0, np.int64), *profile.units])
        # A task holds its units' sums in every segmentation at once.
        width = copies_of_a_row * max(1, len(segments.segmentations) / 4)
        per_shard = max(per_bucket / width, min(per_bucket, 8))
        unit_splits = Splits.of_sample(units, per_shard, cores)

    points = _expected_points(segments.rows[:, None], shards.sizes, options.bins)
    room = points + _TABLE_POINTS * len(rankings)
    heaviest = profile.heaviest_weight
    return Plan(
        options,
        sizes,
        rankings,
        segments.segmentations,
        2.0 ** -int(math.log2(heaviest)) if 1e-305 < heaviest < math.inf else 1,
        tuple(score_splits),
        tuple(has_copies),
        shards,
        unit_splits,
        Groups.of((np.cumsum(room) - room) // sizes.bucket_rows),
        int(points.sum()),
    )


def _without_copies(sample: Array, profile: Profile, chunk_rows: int) -> Array:
    """The sample as it would be if each chunk held a count in place of equal rows."""
    options = profile.options
    if options.weight or options.unit or options.amount or options.pairs_rows:
        return sample
    kinds_of_row = max(2, len(options.classes)) * math.prod(map(len, profile.segments.values()))
    most = min(len(sample), 1 + kinds_of_row * len(sample) // chunk_rows)
    keys, counts = np.unique(sample, return_counts=True)
    return keys.repeat(np.minimum(counts, most))


def _expected_points(rows: Array, shards: Array, bins: int) -> Array:
    """About how many curve points each segment will send to be finished."""
    # A bucket sends every point of a short stretch, and of a long one little more than its hull.
    long = np.minimum(rows, 4 * bins + _HULL_POINTS * shards)
    points = np.where(rows <= 2 * bins * shards, rows, long)
    return (points + _STATE_POINTS * np.minimum(rows, shards)).sum(axis=1)
