"""Every row's global average rank.

A large group is cut into score buckets. One window ranks the rows within a bucket, and another,
over the buckets' counts, gives each the number of rows below it.
"""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.errors import OptionError
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.inputs.spark.ranked import with_score
from auc_spark.options.declare import read_option, several, text
from auc_spark.ranking.row_buckets import BELOW, BUCKET, SCORE, SIZE, THROUGH, Buckets
from auc_spark.sql import text as sql

RANK = "__auc_rank"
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
        table, frame, values = with_score(table, read_option("score", text, score), groups, SCORE)
        if name.lower() in map(str.lower, table.columns):
            raise OptionError(
                f"The table has a column {name!r} already. Give the ranks another `name`."
            )
        own = [sql.quoted(column) for column in frame.columns[: len(table.columns)]]
        keys = {f"__auc_group_{i}": F.expr(value) for i, value in enumerate(values)}
        ranked = _with_rank(Buckets.of(frame.withColumns(keys) if keys else frame, list(keys)))
    return ranked.selectExpr(*own, f"IF({SCORE} IS NULL, NULL, {RANK})").toDF(*table.columns, name)


def _with_rank(buckets: Buckets) -> DataFrame:
    ranked, within = buckets.ranked(), f"({BELOW} + 1 + {THROUGH}) / 2"
    if not buckets.large_groups:
        return ranked.withColumn(RANK, F.expr(within))
    same_bucket = " AND ".join(f"{key} <=> {key}_of" for key in (*buckets.keys, BUCKET))
    # The offsets come from another read of the table, which must have had the same rows.
    changed = f"{BUCKET} >= 0 AND NOT coalesce({buckets.is_tied} OR {SIZE} = {SIZE}_of, false)"
    offset = sql.unless_refused([(changed, sql.literal(_CHANGED))], "coalesce(__auc_offset, 0)")
    rank = f"{offset} + IF({buckets.is_tied}, ({SIZE}_of + 1) / 2, {within})"
    return ranked.join(_offsets(buckets), F.expr(same_bucket), "left").withColumn(
        RANK, F.expr(rank)
    )


def _offsets(buckets: Buckets) -> DataFrame:
    cells = [*buckets.keys, BUCKET]
    counts = buckets.of_large_groups().groupBy(cells).agg(F.expr(f"count(*) AS {SIZE}"))
    offsets = counts.selectExpr(
        *(f"{name} AS {name}_of" for name in (*cells, SIZE)),
        f"{buckets.before(SIZE)} AS __auc_offset",
    )
    is_small = len(buckets.large_groups) * len(buckets.splits.edges) <= _MOST_BROADCAST_OFFSETS
    return F.broadcast(offsets) if is_small else offsets
