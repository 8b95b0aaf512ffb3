"""Window functions tell each score bucket how many positives and negatives rank above it.

A row's global rank is that offset plus its rank within the bucket.
"""

from pyspark.sql import DataFrame

from auc_spark.runtime.flow import COUNTED


def offsets(counts: DataFrame, tasks: int) -> DataFrame:
    """From each task's counts for each shard, the `key` of the shard and its `OFFSET_COLUMNS`."""
    shards = (
        counts.selectExpr("key", "bucket", f"inline(arrays_zip(series, {', '.join(COUNTED)}))")
        .groupBy("key", "bucket", "series")
        .sum(*COUNTED)
        .toDF("key", "bucket", "series", *(f"own_{count}" for count, _ in COUNTED.values()))
        .repartition(tasks, "series")
    )
    # The shards of a large tie share a bucket, so the frames are ranges. Counts stay below 2^53,
    # where doubles add exactly.
    in_series = "PARTITION BY series ORDER BY bucket RANGE BETWEEN"
    above = f"OVER ({in_series} UNBOUNDED PRECEDING AND 1 PRECEDING)"
    through = f"OVER ({in_series} UNBOUNDED PRECEDING AND CURRENT ROW)"
    everywhere = f"OVER ({in_series} UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    in_bucket = f"OVER ({in_series} CURRENT ROW AND CURRENT ROW)"
    columns = [f"key <=> min(IF(own_tp + own_fp > 0, key, NULL)) {in_bucket} AS leads"]
    for count, total in COUNTED.values():
        columns += [
            f"own_{count}",
            f"coalesce(sum(own_{count}) {above}, 0) AS {count}_above",
            f"sum(own_{count}) {through} AS {count}",
            f"sum(own_{count}) {everywhere} AS {total}",
        ]
    return shards.selectExpr("key", "series", *columns)
