"""Step 4: window functions tell each bucket how many positives and negatives rank above it.

A row's global rank is that offset plus its rank within the bucket.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from auc_spark.metrics.columns import Array, Columns, concat, length, sort_by, sum_by, take
from auc_spark.metrics.groups import total_by
from auc_spark.ranking.buckets import lane_rows
from auc_spark.ranking.exchange import arrivals
from auc_spark.ranking.flow import DriverFlow, Flow, SparkFlow
from auc_spark.ranking.layout import Layout
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Kind, Record
from auc_spark.ranking.tallies import mass_of

_KEYS = ("series", "bucket", "shard")
# `tp` and `fp` are the counts at the end of the bucket. Of a tie's shards, one `leads`.
_FIELDS = ("series", "tp_above", "fp_above", "tp", "fp", "leads")


def count_chunks(chunks: Iterable[Record], plan: Plan) -> Iterator[Record]:
    return _count(lane_rows(chunks, plan), plan)


def count_buckets(runs: Iterable[Record], plan: Plan) -> Iterator[Record]:
    def blocks() -> Iterator[tuple[int, Columns, Array]]:
        for shard, parts in arrivals(runs):
            lane, _, _ = plan.locate(shard)
            rows = parts["rows"]
            yield lane, rows, np.full(length(rows), shard - plan.lane_shards.starts[lane])

    return _count(blocks(), plan)


def with_offsets(counts: Flow, plan: Plan) -> Flow:
    """Records for the shards, which `decoded` reads."""
    mass = pa.float64() if plan.options.weight else pa.int64()
    keys = [(name, pa.int64()) for name in _KEYS]
    table = counts.table(pa.schema([*keys, ("positives", mass), ("negatives", mass)]))
    if isinstance(table, pa.Table):
        return _window_on_driver(table.to_pandas())
    return _window_in_spark(table, plan)


def decoded(records: Iterable[Record], plan: Plan) -> Iterator[Record]:
    """Turns offsets into a run that arrives beside a bucket's rows."""
    for kind, shard, value in records:
        if isinstance(value, bytes):
            numbers = np.fromstring(value, float if plan.options.weight else np.int64, sep=" ")
            value = "offsets", dict(zip(_FIELDS, numbers.reshape(-1, len(_FIELDS)).T, strict=True))
        yield Record(kind, shard, value)


def look_up(offsets: Columns, series: Array) -> Columns:
    offsets = sort_by(offsets | {"series": offsets["series"].astype(np.int64)}, "series")
    at = offsets["series"].searchsorted(series)
    return {name: values[at] for name, values in offsets.items()}


def _window_in_spark(counts: DataFrame, plan: Plan) -> SparkFlow:
    in_series = "PARTITION BY series ORDER BY bucket RANGE BETWEEN"
    above = f"OVER ({in_series} UNBOUNDED PRECEDING AND 1 PRECEDING)"
    through = f"OVER ({in_series} UNBOUNDED PRECEDING AND CURRENT ROW)"
    own = f"OVER ({in_series} CURRENT ROW AND CURRENT ROW)"
    fields = (
        "series",
        f"coalesce(sum(positives) {above}, 0)",
        f"coalesce(sum(negatives) {above}, 0)",
        f"sum(positives) {through}",
        f"sum(negatives) {through}",
        f"int(shard = min(shard) {own})",
        "''",
    )
    cells = min(plan.lane_rows, plan.by_score.destinations * plan.layout.segments.num_rows)
    offsets = (
        counts.repartition(plan.tuning.tasks(1 + cells // 30_000), "series")
        .groupBy(*_KEYS)
        .sum("positives", "negatives")
        .toDF(*_KEYS, "positives", "negatives")
        .selectExpr(
            f"tinyint({Kind.OFFSETS}) AS kind",
            "int(shard) AS key",
            "-1L AS record",
            "0 AS page",
            f"binary(concat_ws(' ', {', '.join(fields)})) AS bytes",
        )
    )
    return SparkFlow(offsets)


def _window_on_driver(counts: pd.DataFrame) -> DriverFlow:
    shards = counts.groupby(list(_KEYS)).sum()
    through = shards.groupby(["series", "bucket"]).sum().groupby("series").cumsum()
    above = through.groupby("series").shift(fill_value=0)
    buckets = shards.index.droplevel("shard")
    values = [
        buckets.get_level_values("series").to_numpy(),
        *above.loc[buckets].to_numpy().T,
        *through.loc[buckets].to_numpy().T,
        ~buckets.duplicated(),
    ]
    shard = shards.index.get_level_values("shard").to_numpy()
    records = []
    for key in np.unique(shard):
        offsets = {name: column[shard == key] for name, column in zip(_FIELDS, values, strict=True)}
        records.append(Record(Kind.OFFSETS, int(key), ("offsets", offsets)))
    return DriverFlow([records])


def _count(blocks: Iterable[tuple[int, Columns, Array]], plan: Plan) -> Iterator[Record]:
    """The positives and negatives of each series in each shard, summed over a task's blocks."""
    waiting: list[Columns] = []
    for lane, rows, shard in blocks:
        waiting += [_count_block(lane, rows, shard, n, plan) for n in set(plan.layout.carriers)]
        if sum(map(length, waiting)) > plan.tuning.bucket_rows:
            yield _summed(waiting, plan.layout)
            waiting = []
    if waiting:
        yield _summed(waiting, plan.layout)


def _count_block(lane: int, rows: Columns, shard: Array, segmentation: int, plan: Plan) -> Columns:
    first = int(shard.min())
    segments = int(plan.layout.segmentations.sizes[segmentation])
    size = (int(shard.max()) - first + 1) * segments
    cell = (shard - shard.dtype.type(first)).astype(np.min_scalar_type(-2 * size - 1))
    if segmentation:
        cell *= segments
        np.add(cell, rows[f"segment_{segmentation}"], out=cell, casting="unsafe")
    cells = np.arange(size) if size <= 2 * len(cell) else None
    if cells is None:
        cell, cells = pd.factorize(cell)
    cell *= 2
    cell += rows["positive"]
    mass = mass_of(rows)
    sums = sum_by(cell, mass, 2 * len(cells)).reshape(-1, 2)
    # A weight can vanish when scaled, and its row still needs an offset.
    filled = (sum_by(cell, None, 2 * len(cells)).reshape(-1, 2) if "weight" in rows else sums).any(
        axis=1
    )
    own_shard, code = np.divmod(cells[filled].astype(np.int64), segments)
    return {
        "series": plan.layout.series(segmentation, code, lane),
        "bucket": plan.score_splits[lane].bucket_of(own_shard + first),
        "shard": own_shard + first + plan.lane_shards.starts[lane],
        "positives": sums[filled, 1],
        "negatives": sums[filled, 0],
    }


def _summed(blocks: list[Columns], layout: Layout) -> Record:
    """The carriers' counts add up to those of the coarser segmentations."""
    counts = total_by(concat(blocks), *_KEYS)
    segment, parts = layout.segment_of(counts["series"]), [counts]
    for number, carrier in enumerate(layout.carriers):
        if number != carrier:
            first, end = layout.segmentations.starts[carrier], layout.segmentations.ends[carrier]
            rows = slice(*segment.searchsorted([first, end]))
            codes = layout.own_codes[number].take(segment[rows] - first)
            series = layout.series(number, codes, layout.lane_of(counts["series"][rows]))
            parts.append(total_by(take(counts, rows) | {"series": series}, *_KEYS))
    return Record(Kind.TABLE, 0, pa.table(concat(parts)))
