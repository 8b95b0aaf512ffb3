"""The rank sums and the pair counts of every segment, in plain Spark SQL."""

from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.analyzers.schema import OVERALL
from auc_spark.inputs.scores import Scores
from auc_spark.options import Options
from auc_spark.plan import segments
from auc_spark.ranking.row_buckets import BELOW, BUCKET, MASS, SCORE, THROUGH, Buckets
from auc_spark.spark.arrow import from_arrow, to_arrow
from auc_spark.verify.audit import PAIR_BUDGET, WORKING_ROWS, Recomputed, has_pairs
from auc_spark.verify.spark_rows import OTHER, rankings


def recomputed(scores: Scores, options: Options, models: tuple[str, ...]) -> Iterator[Recomputed]:
    with ExitStack() as caches:
        for model, name, rows in rankings(scores, options, models, caches):
            for cross in options.crosses:
                for segment, other, sums in _of_cross(rows, cross, options):
                    yield Recomputed(model, name, other, cross, segment, sums)


def _of_cross(
    rows: DataFrame, cross: tuple[str, ...], options: Options
) -> Iterator[tuple[str, str | None, dict[str, Any]]]:
    """Each segment, the class that it stands against, and its fields of an `Audit`."""
    keys = segments.table_columns(cross, options) + ([OTHER] if has_pairs(options) else [])
    rows = rows.select(*keys, SCORE, "positive", MASS)
    by_mass = bool(options.weight or options.count)
    # Decimals keep products of counts exact.
    wide = "DOUBLE" if options.weight else "DECIMAL(18, 0)"
    buckets = Buckets.of(rows, keys)
    sums = _rank_sums(buckets, by_mass, wide)
    by_size = sums.sort_by("pairs")
    small = by_size.filter(np.cumsum(by_size["pairs"].to_numpy()) <= PAIR_BUDGET)
    pairs = _count_pairs(rows, small, keys, wide if by_mass else "BIGINT")
    counted = dict(zip(_names(pairs, cross, keys), pairs.to_pylist(), strict=True))
    for name, row in zip(_names(sums, cross, keys), sums.to_pylist(), strict=True):
        found: dict[str, Any] = {c: Fraction(row[c] or 0) for c in ("positives", "negatives")}
        # The 1 of each rank is added only now, since it would swamp small weights.
        found["rank_sum"] = (Fraction(row["bounds"] or 0) + found["positives"]) / 2
        if name in counted:
            found |= {column: Fraction(counted[name][column]) for column in ("concordant", "tied")}
        if not keys and (row["size"] or 0) <= WORKING_ROWS:
            whole = buckets._replace(large_groups=[]).ranked(by_mass)
            working = whole.selectExpr(SCORE, "positive", MASS, f"({BELOW} + 1 + {THROUGH}) / 2")
            found["rows"] = sorted(map(tuple, working.collect()))
        yield *name, found


def _rank_sums(buckets: Buckets, by_mass: bool, wide: str) -> pa.Table:
    """`bounds` sums, over the positives, the mass below each and the mass up to it."""

    def product(left: str, right: str) -> str:
        return f"CAST({left} AS {wide}) * CAST({right} AS {wide})"

    # Rows alone cannot overflow within a bucket, and a sum of decimals is slow.
    bounds = product(MASS, f"{BELOW} + {THROUGH}") if by_mass else f"{BELOW} + {THROUGH}"
    each = buckets.ranked(by_mass).groupBy(*buckets.keys, BUCKET)
    cells = each.agg(
        F.expr(f"sum(IF(positive, {MASS}, 0)) AS positives"),
        F.expr(f"sum(IF(positive, 0, {MASS})) AS negatives"),
        F.expr(f"sum(IF(positive, {bounds}, 0)) AS bounds"),
        F.expr("count_if(positive) AS positive_rows"),
        F.expr("count(*) AS size"),
    )
    mass = "positives + negatives"
    within = f"IF({buckets.is_tied}, {product('positives', mass)}, bounds)"
    below = product("positives", f"2 * {buckets.before(mass)}")
    cells = cells.withColumn("bounds", F.expr(f"{within} + {below}"))
    totals = (F.sum(name).alias(name) for name in ("positives", "negatives", "bounds", "size"))
    pairs = F.expr("double(sum(positive_rows)) * sum(size - positive_rows) AS pairs")
    return to_arrow(cells.groupBy(*buckets.keys).agg(*totals, pairs))


def _count_pairs(rows: DataFrame, small: pa.Table, keys: list[str], wide: str) -> pa.Table:
    if not len(small):
        return small
    # A struct joins null to null.
    segment = f"struct({', '.join([*keys, '0 AS overall'])}) AS segment"
    wanted = from_arrow(rows.sparkSession, small.select([*keys, "size"])).selectExpr(segment)
    rows = rows.selectExpr(segment, "positive", SCORE, f"CAST({MASS} AS {wide}) AS mass")
    rows = rows.join(F.broadcast(wanted), "segment", "left_semi")
    positives = rows.where("positive").selectExpr("segment", f"{SCORE} AS high", "mass AS p")
    negatives = rows.where("NOT positive").selectExpr("segment", f"{SCORE} AS low", "mass AS n")
    counts = (
        positives.join(negatives, "segment", "inner")
        .groupBy("segment")
        .agg(
            F.expr("sum(IF(high > low, p * n, 0)) AS concordant"),
            F.expr("sum(IF(high = low, p * n, 0)) AS tied"),
        )
    )
    return to_arrow(counts.select("segment.*", "concordant", "tied"))


def _names(
    table: pa.Table, cross: tuple[str, ...], keys: list[str]
) -> list[tuple[str, str | None]]:
    if not len(table):
        return []
    values = [table[key].combine_chunks() for key in keys[: len(cross)]]
    names = segments.names(cross, values).to_pylist() if cross else [OVERALL] * len(table)
    others = table[OTHER].to_pylist() if OTHER in keys else [None] * len(table)
    return list(zip(names, others, strict=True))
