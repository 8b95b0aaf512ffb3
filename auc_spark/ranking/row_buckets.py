"""Ranks rows within score buckets, by window functions that no single task has to sort."""

from typing import NamedTuple

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.metrics.keys import to_keys, to_scores
from auc_spark.plan.splits import Splits
from auc_spark.runtime.guest import sizes_of
from auc_spark.spark.arrow import to_arrow

# A small group is the single bucket -1, and missing scores are bucket -2.
SCORE, MASS, BUCKET = "__auc_score", "__auc_mass", "__auc_bucket"
# Within a row's bucket: the mass that scores below it, the mass that scores at most as high, and
# all the rows. They mean nothing in a bucket that `is_tied`.
BELOW, THROUGH, SIZE = "__auc_below", "__auc_through", "__auc_size"
_MOST_BUCKETS = 2**15


class Buckets(NamedTuple):
    """How a table's groups are cut. Only those that are too large for one task are."""

    # With -0.0 as 0.0 and NaN as null.
    frame: DataFrame
    keys: list[str]
    splits: Splits
    # Their hashes.
    large_groups: list[int]

    @classmethod
    def of(cls, frame: DataFrame, keys: list[str]) -> "Buckets":
        frame = frame.withColumn(SCORE, F.expr(f"nanvl(double({SCORE}), NULL) + 0.0D"))
        sizes = sizes_of(frame.sparkSession)
        rows = frame.selectExpr(SCORE, _hash_of(keys))
        sample = to_arrow(rows.sample(fraction=1 / sizes.sample_stride, seed=0))
        scores, hashes = (column.to_numpy() for column in sample.columns)
        per_bucket = max(sizes.bucket_rows / sizes.sample_stride, len(scores) / _MOST_BUCKETS)
        scores = to_keys(scores[~np.isnan(scores)], lower_is_positive=True)
        hashes, counts = np.unique(hashes, return_counts=True)
        large_groups = hashes[counts > per_bucket].tolist()
        return cls(frame, keys, Splits.of_sample(scores, per_bucket), large_groups)

    @property
    def is_tied(self) -> str:
        """SQL for a bucket of one score. Its rows need no sorting, so they stay spread out."""
        return f"{BUCKET} IN ({', '.join(map(str, [-2, *np.flatnonzero(self.splits.tied)]))})"

    def before(self, mass: str) -> str:
        """SQL for a bucket's offset, over a table that has a row with its `mass` for each."""
        # A constant partition spares a table without groups Spark's warning; its rows are few.
        partition = ", ".join([*self.keys, f"{BUCKET} * 0"])
        earlier = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
        return (
            f"coalesce(sum({mass}) OVER (PARTITION BY {partition} ORDER BY {BUCKET} {earlier}), 0)"
        )

    def ranked(self, by_mass: bool = False) -> DataFrame:
        """Adds `BUCKET`, `BELOW`, `THROUGH` and `SIZE`. With `by_mass`, a row counts as `MASS`."""
        frame, large = self.frame, ""
        if self.large_groups:
            frame = self._searched(frame)
            large = f"WHEN {self._is_large} THEN {BUCKET}"
        bucket = f"CASE WHEN {SCORE} IS NULL THEN -2 {large} ELSE -1 END"
        frame = frame.withColumn(BUCKET, F.expr(bucket))
        place = f"shiftleft(bigint({BUCKET}), 32) + IF({self.is_tied}, spark_partition_id(), 0)"
        ranked = _ranked_within(frame.withColumn("__auc_place", F.expr(place)), self.keys, by_mass)
        return ranked.withColumn(BUCKET, F.expr("int(shiftright(__auc_place, 32))"))

    def of_large_groups(self) -> DataFrame:
        """Their scored rows, each with its `BUCKET`."""
        # A filter on the bucket would be pushed below the search, doubling in size at each step.
        return self._searched(self.frame.where(f"{SCORE} IS NOT NULL AND {self._is_large}"))

    @property
    def _is_large(self) -> str:
        return f"{_hash_of(self.keys)} IN ({', '.join(f'{each}L' for each in self.large_groups)})"

    def _searched(self, frame: DataFrame) -> DataFrame:
        steps = len(self.splits.edges).bit_length()
        # NaN, which Spark sorts above everything, pads the edges for a binary search.
        edges = np.full(2**steps, np.nan)
        edges[: len(self.splits.edges)] = to_scores(self.splits.edges, lower_is_positive=True)
        edge_list = f"CAST(split('{','.join(map(repr, edges.tolist()))}', ',') AS ARRAY<DOUBLE>)"
        frame = frame.withColumn(BUCKET, F.lit(0))
        for step in (2**power for power in reversed(range(steps))):
            is_past = f"{edge_list}[{BUCKET} + {step - 1}] <= {SCORE}"
            frame = frame.withColumn(BUCKET, F.expr(f"{BUCKET} + IF({is_past}, {step}, 0)"))
        return frame


def _hash_of(keys: list[str]) -> str:
    return f"xxhash64({', '.join([*keys, *(f'{key} IS NULL' for key in keys), '0'])})"


def _ranked_within(frame: DataFrame, keys: list[str], by_mass: bool) -> DataFrame:
    """Among the rows that share their keys and their place."""
    cells = ["__auc_cell", *keys, "__auc_place"] if keys else ["__auc_place"]
    frame = frame.withColumn("__auc_cell", F.xxhash64(*keys, "__auc_place")).repartition(cells[0])
    # Spark sorts by one column with a radix sort, and by several far more slowly, unless the rows
    # are in order already. The filter keeps the optimiser from dropping these sorts as needless.
    for column in (SCORE, "__auc_cell") if keys else (SCORE,):
        frame = frame.sortWithinPartitions(column).where("spark_partition_id() >= 0")
    ordered = f"PARTITION BY {', '.join(cells)} ORDER BY {SCORE}"
    total = f"sum({MASS})" if by_mass else "count(*)"
    through = f"{total} OVER ({ordered} RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
    tie = f"{total} OVER ({ordered} RANGE BETWEEN CURRENT ROW AND CURRENT ROW)"
    # rank() has 32 bits, which is plenty here.
    below = f"{through} - {tie}" if by_mass else f"bigint(rank() OVER ({ordered})) - 1"
    size = f"count(*) OVER ({ordered} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    return frame.selectExpr(
        "*", f"{below} AS {BELOW}", f"{through} AS {THROUGH}", f"{size} AS {SIZE}"
    )
