"""Step 2: from the census, decides where every row and every partial result will go."""

from dataclasses import dataclass, replace

import numpy as np

from auc_spark.metrics.columns import Array
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.keys import to_keys
from auc_spark.metrics.metric import Metric
from auc_spark.options import Options
from auc_spark.ranking.census import Census, Stamp
from auc_spark.ranking.chunks import Reading
from auc_spark.ranking.exchange import Exchange
from auc_spark.ranking.layout import Layout
from auc_spark.ranking.records import Kind
from auc_spark.ranking.splits import Splits
from auc_spark.ranking.tuning import Tuning


@dataclass(frozen=True)
class Goal:
    """What to compute beside the AUC."""

    metrics: tuple[Metric, ...]
    # Intervals, comparisons and the tables that are read off the curve.
    everything: bool


@dataclass(frozen=True)
class Plan:
    options: Options
    goal: Goal
    tuning: Tuning
    layout: Layout
    has_counts: bool
    # The number of each chunk's first row among all rows.
    first_rows: dict[Stamp, int]
    # The rows of all lanes together, as the chunks hold them.
    lane_rows: int
    score_splits: tuple[Splits, ...]
    # Score shards are numbered across lanes.
    lane_shards: Groups
    # None unless rows must meet again by unit, or to be paired.
    unit_splits: Splits | None
    # Series are finished in ranges, which end at these segments.
    finisher_ends: Array
    expected_points: int

    @property
    def by_score(self) -> Exchange:
        return Exchange(Kind.ROWS, int(self.lane_shards.ends[-1]), self.tuning)

    @property
    def by_unit(self) -> Exchange:
        return Exchange(Kind.ROWS, len(self.unit_splits or ()), self.tuning)

    @property
    def by_segment(self) -> Exchange:
        return Exchange(Kind.PARTIAL, len(self.finisher_ends), self.tuning)

    @property
    def segmentations(self) -> range:
        return range(len(self.layout.segmentations))

    def finisher_of(self, series: Array) -> Array:
        return self.finisher_ends.searchsorted(self.layout.segment_of(series), "right")

    def locate(self, shard: int) -> tuple[int, int, bool]:
        """A score shard's lane, its bucket in that lane, and whether the bucket is one tie."""
        lane = int(self.lane_shards.ends.searchsorted(shard, "right"))
        splits = self.score_splits[lane]
        bucket = int(splits.bucket_of(shard - self.lane_shards.starts[lane]))
        return lane, bucket, bool(splits.tied[bucket])

    def lower_is_positive(self, series: Array) -> Array:
        lower = [lane.model in self.options.lower_is_positive for lane in self.layout.lanes]
        return np.array(lower)[self.layout.lane_of(series)]

    def given_thresholds(self, series: Array) -> tuple[Array, Array]:
        """The keys and the values of the user's thresholds: a row for each series, NaN-padded."""
        lists = [self.options.thresholds_of(lane.model) for lane in self.layout.lanes]
        width = max(map(len, lists))
        padded = np.array([[*given, *[np.nan] * (width - len(given))] for given in lists])
        scores = padded[self.layout.lane_of(series)]
        return to_keys(scores, self.lower_is_positive(series)[:, None]), scores


def make_plan(census: Census, layout: Layout, reading: Reading, goal: Goal, readers: int) -> Plan:
    options = reading.options
    tuning = replace(reading.tuning, cores=reading.tuning.cores or max(readers, 2))
    per_bucket = tuning.bucket_rows / tuning.sample_stride
    samples = {name: np.concatenate(parts) for name, parts in census.samples.items()}
    # A bucket reports on each segment that it holds, so very many segments call for fewer buckets.
    widening = min(4, 1 + layout.segments.num_rows // 25_000)
    by_model = {
        model: Splits.of_sample(samples[model], widening * per_bucket, tuning.cores or 1)
        for model in layout.models
    }
    score_splits = tuple(by_model[lane.model] for lane in layout.lanes)
    lane_shards = Groups.of_sizes(np.array([len(splits) for splits in score_splits]))

    stamps = sorted(census.chunk_rows)
    chunks = Groups.of_sizes(np.array([census.chunk_rows[stamp] for stamp in stamps]))
    lanes_per_row = len(layout.lanes) if reading.models else 1
    lane_rows = int(chunks.ends[-1]) * lanes_per_row

    unit_splits = None
    if options.unit:
        unit_splits = Splits.of_sample(
            samples[None], max(per_bucket / lanes_per_row, min(per_bucket, 8))
        )
    elif options.pairs_rows:
        unit_splits = Splits.all_tied(-(-lane_rows // (2 * tuning.bucket_rows)))

    points = _expected_points(layout, lane_shards.sizes, options.bins if goal.everything else 0)
    finishers = Groups.of((np.cumsum(points) - points) // (2 * tuning.bucket_rows))
    return Plan(
        options,
        goal,
        tuning,
        layout,
        census.has_counts,
        dict(zip(stamps, chunks.starts.tolist(), strict=True)),
        lane_rows,
        score_splits,
        lane_shards,
        unit_splits,
        finishers.ends,
        int(points.sum()),
    )


def _expected_points(layout: Layout, shards: Array, bins: int) -> Array:
    """About how many curve points each segment will send to its finisher."""
    rows = (layout.totals["positives"] + layout.totals["negatives"]).reshape(-1, len(shards))
    # A bucket sends every point of a short stretch, and of a long one little more than its hull.
    points = np.where(rows <= 2 * bins * shards, rows, np.minimum(rows, 4 * bins + 30 * shards))
    return points.sum(axis=1)
