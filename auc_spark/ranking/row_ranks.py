"""Every row's global average rank, by window functions that no single task has to sort.

A large group is cut into score buckets. One window ranks the rows within a bucket, and another,
over the buckets' counts, gives each the number of rows below it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from auc_spark.arrow import to_arrow
from auc_spark.errors import OptionError
from auc_spark.inputs import casts, sql
from auc_spark.inputs.expressions import given_columns
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.in_memory import to_spark
from auc_spark.metrics.keys import to_keys, to_scores
from auc_spark.options import Options
from auc_spark.ranking.spark_setup import tuning_of
from auc_spark.ranking.splits import Splits
from auc_spark.ranking.tuning import SAMPLES_PER_BUCKET

SCORE, MASS, BELOW, THROUGH = "__auc_score", "__auc_mass", "__auc_below", "__auc_through"
_MOST_BUCKETS = 2**15
_MOST_BROADCAST_OFFSETS = 10**6
_CHANGED = "The table gave other rows when Spark read it again. Write it to files, and rank those."


def with_average_rank(
    table: Any, score: str, by: str | Sequence[str] = (), *, name: str = "rank"
) -> DataFrame:
    """`table` plus a column of ranks from 1 by ascending score, within each group of `by`.

    Ties share their average rank, and a missing score has none.
    """
    groups = [by] if isinstance(by, str) else list(by or ())
    options = Options.of({"label": score, "scores": [score], "segments": [groups] * bool(groups)})
    table = to_spark(table, None)
    if name.lower() in map(str.lower, table.columns):
        raise OptionError(
            f"The table has a column {name!r} already. Give the ranks another `name`."
        )
    with explained_failures():
        frame, given = given_columns(table, options)
        own = [sql.quoted(column) for column in frame.columns[: len(table.columns)]]
        cast = casts.score(given[score], SCORE)
        frame = frame.withColumn(SCORE, F.expr(cast.value))
        frame = frame.withColumn(SCORE, F.expr(sql.unless_refused(cast.problems, SCORE)))
        ranked = with_rank_bounds(frame, [given[group].value for group in options.segment_columns])
    return ranked.selectExpr(*own, f"({BELOW} + 1 + {THROUGH}) / 2").toDF(*table.columns, name)


def with_rank_bounds(frame: DataFrame, groups: list[str], *, by_mass: bool = False) -> DataFrame:
    """Adds the rows of the group that score below `SCORE`, and those that score at most that.

    With `by_mass`, a row counts as its `MASS`.
    """
    keys = [f"__auc_group_{i}" for i in range(len(groups))]
    frame = frame.withColumns(
        {key: F.expr(group) for key, group in zip(keys, groups, strict=True)}
        | {SCORE: F.expr(f"nanvl(double({SCORE}), NULL) + 0.0D")}
    )
    mass = MASS if by_mass else "1L"
    group_hash = f"xxhash64({', '.join([*keys, *(f'{key} IS NULL' for key in keys), '0'])})"
    splits, large_groups = _survey(frame, group_hash)
    if not large_groups:
        # Missing scores sort first, so they are ranked apart.
        return frame.withColumns(_bounds("0", *_local_bounds([*keys, f"{SCORE} IS NULL"], mass)))

    is_large = f"{group_hash} IN ({', '.join(f'{value}L' for value in large_groups)})"
    frame = _with_bucket(frame, splits, is_large)
    ranked = _rank_within_buckets(frame, keys, splits, mass)
    offsets = _offsets(frame, keys, mass)
    if len(large_groups) * len(splits.edges) <= _MOST_BROADCAST_OFFSETS:
        offsets = F.broadcast(offsets)
    same_bucket = [*(f"{key} <=> {key}_of" for key in keys), "__auc_bucket = __auc_bucket_of"]
    # The offsets come from another read of the table, which must have had the same rows.
    changed = "__auc_bucket >= 0 AND NOT coalesce(__auc_tied OR __auc_size = __auc_size_of, false)"
    offset = sql.unless_refused([(changed, sql.literal(_CHANGED))], "coalesce(__auc_offset, 0)")
    return ranked.join(offsets, F.expr(" AND ".join(same_bucket)), "left").withColumns(
        _bounds(
            offset,
            "IF(__auc_tied, 0, __auc_local_below)",
            "IF(__auc_tied, __auc_mass_of, __auc_local_through)",
        )
    )


def _survey(frame: DataFrame, group_hash: str) -> tuple[Splits, list[int]]:
    """Score splits, and the hashes of the groups that are too large for one task."""
    rows = frame.count()
    bucket_rows = max(tuning_of(frame.sparkSession).bucket_rows, rows / _MOST_BUCKETS)
    if rows <= bucket_rows:
        return Splits.of_sample(np.empty(0, np.int64), 1), []
    share = min(1.0, SAMPLES_PER_BUCKET / bucket_rows)
    sample = to_arrow(frame.selectExpr(SCORE, group_hash).sample(fraction=share, seed=0))
    scores, hashes = (column.to_numpy() for column in sample.columns)
    keys = to_keys(scores[~np.isnan(scores)], lower_is_positive=True)
    hashes, sizes = np.unique(hashes, return_counts=True)
    splits = Splits.of_sample(keys, share * bucket_rows)
    return splits, hashes[sizes > share * bucket_rows].tolist()


def _with_bucket(frame: DataFrame, splits: Splits, is_large: str) -> DataFrame:
    """A small group is the single bucket -1, and missing scores are bucket -2."""
    steps = len(splits.edges).bit_length()
    # NaN, which Spark sorts above everything, pads the edges for a binary search.
    edges = np.full(2**steps, np.nan)
    edges[: len(splits.edges)] = to_scores(splits.edges, lower_is_positive=True)
    edge_list = f"CAST(split('{','.join(map(repr, edges.tolist()))}', ',') AS ARRAY<DOUBLE>)"
    frame = frame.withColumn("__auc_bucket", F.lit(0))
    for step in (2**power for power in reversed(range(steps))):
        is_past = f"{edge_list}[__auc_bucket + {step - 1}] <= {SCORE}"
        frame = frame.withColumn("__auc_bucket", F.expr(f"__auc_bucket + IF({is_past}, {step}, 0)"))
    bucket = f"CASE WHEN {SCORE} IS NULL THEN -2 WHEN {is_large} THEN __auc_bucket ELSE -1 END"
    return frame.withColumn("__auc_bucket", F.expr(bucket))


def _rank_within_buckets(frame: DataFrame, keys: list[str], splits: Splits, mass: str) -> DataFrame:
    tied_buckets = ", ".join(map(str, [-2, *np.flatnonzero(splits.tied)]))
    frame = frame.withColumn("__auc_tied", F.expr(f"__auc_bucket IN ({tied_buckets})"))
    # The rows of a huge tie need no sorting, so they stay spread over the tasks.
    frame = frame.withColumn("__auc_shard", F.expr("IF(__auc_tied, spark_partition_id(), 0)"))
    place = [*keys, "__auc_bucket", "__auc_shard"]
    cell = f"xxhash64({', '.join(place)})" if keys else "2147483648L * __auc_bucket + __auc_shard"
    frame = frame.withColumn("__auc_cell", F.expr(cell)).repartition("__auc_cell")
    # Spark sorts by one column with a radix sort, and by several far more slowly, unless the rows
    # are in order already. The filter keeps the optimiser from dropping these sorts as needless.
    for column in (SCORE, "__auc_cell")[: 2 if keys else 1]:
        frame = frame.sortWithinPartitions(column).where("spark_partition_id() >= 0")
    cells = ["__auc_cell", *(place if keys else [])]
    below, through = _local_bounds(cells, mass)
    whole = f"{_ordered(cells)} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
    return frame.selectExpr(
        "*",
        f"{below} AS __auc_local_below",
        f"{through} AS __auc_local_through",
        f"count(*) OVER ({whole}) AS __auc_size",
    )


def _ordered(partition: list[str]) -> str:
    return f"PARTITION BY {', '.join(partition)} ORDER BY {SCORE}"


def _local_bounds(partition: list[str], mass: str) -> tuple[str, str]:
    """SQL for the mass that scores below a row, and at most as high, within its partition."""
    ordered = _ordered(partition)
    through = f"sum({mass}) OVER ({ordered} RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
    if mass == MASS:
        tie = f"sum({mass}) OVER ({ordered} RANGE BETWEEN CURRENT ROW AND CURRENT ROW)"
        return f"{through} - {tie}", through
    # rank() has 32 bits, which is plenty here.
    return f"bigint(rank() OVER ({ordered})) - 1", through


def _offsets(frame: DataFrame, keys: list[str], mass: str) -> DataFrame:
    counts = (
        frame.where("__auc_bucket >= 0")
        .groupBy(*keys, "__auc_bucket")
        .agg(F.expr(f"sum({mass}) AS __auc_mass_of"), F.expr("count(*) AS __auc_size_of"))
    )
    # A constant partition spares a table without groups Spark's warning; its rows are few.
    before = (
        f"PARTITION BY {', '.join([*keys, '__auc_bucket * 0'])} ORDER BY __auc_bucket "
        "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
    )
    return counts.selectExpr(
        *(f"{key} AS {key}_of" for key in (*keys, "__auc_bucket")),
        "__auc_mass_of",
        "__auc_size_of",
        f"sum(__auc_mass_of) OVER ({before}) AS __auc_offset",
    )


def _bounds(offset: str, below: str, through: str) -> dict[str, Column]:
    return {
        name: F.expr(f"IF({SCORE} IS NULL, NULL, {offset} + {local})")
        for name, local in ((BELOW, below), (THROUGH, through))
    }
