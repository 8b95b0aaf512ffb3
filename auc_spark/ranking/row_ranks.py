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
from auc_spark.declare import read_option, several, text
from auc_spark.errors import OptionError
from auc_spark.inputs import sql
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.ranked import with_score
from auc_spark.metrics.keys import to_keys, to_scores
from auc_spark.plan.splits import Splits
from auc_spark.runtime.guest import sizes_of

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
    groups = read_option("by", several(text), by or ())
    with explained_failures():
        table, frame, keys = with_score(table, read_option("score", text, score), groups, SCORE)
        if name.lower() in map(str.lower, table.columns):
            raise OptionError(
                f"The table has a column {name!r} already. Give the ranks another `name`."
            )
        own = [sql.quoted(column) for column in frame.columns[: len(table.columns)]]
        ranked = with_rank_bounds(frame, keys)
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
        ranked = _rank_within_places(frame, keys, f"int({SCORE} IS NULL)", mass)
        return ranked.withColumns(_bounds("0", "__auc_local_below", "__auc_local_through"))

    is_large = f"{group_hash} IN ({', '.join(f'{value}L' for value in large_groups)})"
    is_tied = f"__auc_bucket IN ({', '.join(map(str, [-2, *np.flatnonzero(splits.tied)]))})"
    # The rows of a huge tie need no sorting, so they stay spread over the tasks.
    place = f"shiftleft(bigint(__auc_bucket), 32) + IF({is_tied}, spark_partition_id(), 0)"
    ranked = _rank_within_places(_with_bucket(frame, splits, is_large), keys, place, mass)
    ranked = ranked.withColumn("__auc_bucket", F.expr("int(shiftright(__auc_place, 32))"))

    # A filter on the bucket would be pushed below the search, doubling in size at each step.
    large = frame.where(f"{SCORE} IS NOT NULL AND {is_large}")
    offsets = _offsets(_with_bucket(large, splits, "true"), keys, mass)
    if len(large_groups) * len(splits.edges) <= _MOST_BROADCAST_OFFSETS:
        offsets = F.broadcast(offsets)
    same_bucket = " AND ".join(f"{key} <=> {key}_of" for key in (*keys, "__auc_bucket"))
    # The offsets come from another read of the table, which must have had the same rows.
    changed = f"__auc_bucket >= 0 AND NOT coalesce({is_tied} OR __auc_size = __auc_size_of, false)"
    offset = sql.unless_refused([(changed, sql.literal(_CHANGED))], "coalesce(__auc_offset, 0)")
    return ranked.join(offsets, F.expr(same_bucket), "left").withColumns(
        _bounds(
            offset,
            f"IF({is_tied}, 0, __auc_local_below)",
            f"IF({is_tied}, __auc_mass_of, __auc_local_through)",
        )
    )


def _survey(frame: DataFrame, group_hash: str) -> tuple[Splits, list[int]]:
    """Score splits, and the hashes of the groups that are too large for one task."""
    sizes = sizes_of(frame.sparkSession)
    rows = frame.selectExpr(SCORE, group_hash).sample(fraction=1 / sizes.sample_stride, seed=0)
    scores, hashes = (column.to_numpy() for column in to_arrow(rows).columns)
    per_bucket = max(sizes.bucket_rows / sizes.sample_stride, len(scores) / _MOST_BUCKETS)
    keys = to_keys(scores[~np.isnan(scores)], lower_is_positive=True)
    hashes, counts = np.unique(hashes, return_counts=True)
    return Splits.of_sample(keys, per_bucket), hashes[counts > per_bucket].tolist()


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


def _rank_within_places(frame: DataFrame, keys: list[str], place: str, mass: str) -> DataFrame:
    """Ranks the rows that share their keys and the value of `place`."""
    frame = frame.withColumn("__auc_place", F.expr(place))
    cells = ["__auc_cell", *keys, "__auc_place"] if keys else ["__auc_place"]
    frame = frame.withColumn("__auc_cell", F.xxhash64(*keys, "__auc_place")).repartition(cells[0])
    # Spark sorts by one column with a radix sort, and by several far more slowly, unless the rows
    # are in order already. The filter keeps the optimiser from dropping these sorts as needless.
    for column in (SCORE, "__auc_cell")[: 2 if keys else 1]:
        frame = frame.sortWithinPartitions(column).where("spark_partition_id() >= 0")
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
    counts = frame.groupBy(*keys, "__auc_bucket").agg(
        F.expr(f"sum({mass}) AS __auc_mass_of"), F.expr("count(*) AS __auc_size_of")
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
