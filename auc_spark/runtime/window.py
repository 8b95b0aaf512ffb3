"""Window functions tell each score bucket how many positives and negatives rank above it.

A row's global rank is that offset plus its rank within the bucket.
"""

from pyspark.sql import DataFrame


def offsets(counts: DataFrame, tasks: int) -> DataFrame:
    """From each task's counts for each shard, the `key` of the shard and its `OFFSET_COLUMNS`."""
    shards = (
        counts.selectExpr("key", "bucket", "inline(arrays_zip(series, positives, negatives))")
        .groupBy("key", "bucket", "series")
        .sum("positives", "negatives")
        .toDF("key", "bucket", "series", "own_tp", "own_fp")
        .repartition(tasks, "series")
    )
    # The shards of a large tie share a bucket, so the frames are ranges. Counts stay below 2^53,
    # where doubles add exactly.
    in_series = "PARTITION BY series ORDER BY bucket RANGE BETWEEN"
    above = f"OVER ({in_series} UNBOUNDED PRECEDING AND 1 PRECEDING)"
    through = f"OVER ({in_series} UNBOUNDED PRECEDING AND CURRENT ROW)"
    everywhere = f"OVER ({in_series} UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    in_bucket = f"OVER ({in_series} CURRENT ROW AND CURRENT ROW)"
    return shards.selectExpr(
        *("key", "series", "own_tp", "own_fp"),
        f"coalesce(sum(own_tp) {above}, 0) AS tp_above",
        f"coalesce(sum(own_fp) {above}, 0) AS fp_above",
        f"sum(own_tp) {through} AS tp",
        f"sum(own_fp) {through} AS fp",
        f"sum(own_tp) {everywhere} AS positives",
        f"sum(own_fp) {everywhere} AS negatives",
        f"key = min(key) {in_bucket} AS leads",
    )
