"""Checks a result's AUCs in two ways that share no arithmetic with the engine.

One sums every row's global rank in plain Spark SQL. The other compares every positive with every
negative, in the segments that are small enough.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.arrow import from_arrow, to_arrow
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.scores import open_scores
from auc_spark.inputs.tasks import map_tables, no_rows_of
from auc_spark.options import Options
from auc_spark.plan import segments
from auc_spark.ranking.row_ranks import BELOW, MASS, SCORE, THROUGH, with_rank_bounds
from auc_spark.results import Result
from auc_spark.schema import OVERALL

# For each model and segmentation, the smallest segments are counted until their pairs reach this.
PAIR_BUDGET = 50_000_000
WORKING_ROWS = 20
_WEIGHTED_TOLERANCE = 1e-9


@dataclass
class Check:
    model: str
    segment: str
    reported: float | None = None
    # Without weights these are exact. A class is its rows, or their weight.
    positives: Fraction = Fraction(0)
    negatives: Fraction = Fraction(0)
    rank_sum: Fraction = Fraction(0)
    concordant: Fraction | None = None
    tied: Fraction | None = None
    # Score, whether positive, mass and rank of each row of a tiny table.
    rows: list[tuple[float, bool, float, float]] = field(default_factory=list)
    tolerance: float = 0

    @property
    def from_ranks(self) -> float | None:
        return self._share(self.rank_sum - self.positives * (self.positives + 1) / 2)

    @property
    def from_pairs(self) -> float | None:
        if self.concordant is None or self.tied is None:
            return None
        return self._share(self.concordant + self.tied / 2)

    @property
    def agrees(self) -> bool:
        if self.reported is None or self.from_ranks is None:
            return self.reported is self.from_ranks
        found = [auc for auc in (self.from_ranks, self.from_pairs) if auc is not None]
        return all(
            math.isclose(auc, self.reported, rel_tol=0, abs_tol=self.tolerance) for auc in found
        )

    def _share(self, wins: Fraction) -> float | None:
        pairs = self.positives * self.negatives
        return float(wins / pairs) if pairs else None


def verify(table: Any, result: Result) -> list[Check]:
    """A check for every model and segment that the result or the table has."""
    options = result.info.options
    tolerance = _WEIGHTED_TOLERANCE if options.weight else 0
    checks = {
        (row["model"], row["segment"]): Check(row["model"], row["segment"], row["auc"])
        for row in result.to_arrow("metrics").select(["model", "segment", "auc"]).to_pylist()
    }
    with explained_failures(), ExitStack() as caches:
        for model, rows in _rows_by_model(table, options, result.info.models, caches):
            for cross in options.crosses:
                for segment, found in _recompute(rows, cross, options):
                    reported = checks.get((model, segment), Check(model, segment)).reported
                    checks[model, segment] = Check(
                        model, segment, reported, **found, tolerance=tolerance
                    )
    return list(checks.values())


def _rows_by_model(
    table: Any, options: Options, models: tuple[str, ...], caches: ExitStack
) -> Iterator[tuple[str, DataFrame]]:
    """The usable rows, with `SCORE` in the positive direction, `positive` and `MASS`."""
    scores = open_scores(table, replace(options.on_evaluated_rows(), engine="spark"))
    assert scores.frame is not None
    check = scores.check

    def classified(rows: pa.Table) -> pa.Table:
        rows = check(rows)
        if options.positive_count:
            return rows
        positive, missing = Labels(options).classify(rows["label"])
        return (
            rows.drop_columns("label")
            .append_column("positive", pa.array(positive))
            .filter(~missing)
        )

    schema = classified(no_rows_of(scores.frame)).schema
    frame = map_tables(scores.frame, lambda tables: map(classified, tables), schema)
    if options.positive_count:
        classes = "stack(2, true, double(positive_count), false, double(count - positive_count))"
        frame = frame.selectExpr("*", f"{classes} AS (positive, copies)")
    else:
        frame = frame.withColumn("copies", F.col("count") if options.count else F.lit(1))
    mass = F.expr("weight * copies" if options.weight else "bigint(copies)")
    frame = frame.withColumn(MASS, mass).where(f"{MASS} > 0")
    # Every check reads these rows several times.
    with suppress(PySparkException):
        caches.callback(frame.persist(StorageLevel.DISK_ONLY).unpersist)
    for model in models:
        column = f"score_{scores.models.index(model)}" if scores.models else "score_0"
        rows = frame if scores.models else frame.where(F.col("model") == model)
        sign = "-" if model in options.lower_is_positive else ""
        yield (
            model,
            rows.withColumn(SCORE, F.expr(f"{sign}{column}")).where(
                f"NOT isnan({SCORE}) AND {SCORE} IS NOT NULL"
            ),
        )


def _recompute(
    rows: DataFrame, cross: tuple[str, ...], options: Options
) -> Iterator[tuple[str, dict[str, Any]]]:
    keys = [f"segment_{options.segment_columns.index(column)}" for column in cross]
    rows = rows.select(*keys, SCORE, "positive", MASS)
    by_mass = bool(options.weight or options.count)
    ranked = with_rank_bounds(rows, keys, by_mass=by_mass)
    # Decimals keep products of counts exact. The 1 of each rank is added afterwards, since it
    # would swamp small weights.
    wide = "DOUBLE" if options.weight else "DECIMAL(18, 0)"
    bounds = f"CAST({MASS} AS {wide}) * CAST({BELOW} + {THROUGH} AS {wide})"
    sums = to_arrow(
        ranked.groupBy(*keys).agg(
            F.expr(f"sum(IF(positive, {MASS}, 0)) AS positives"),
            F.expr(f"sum(IF(positive, 0, {MASS})) AS negatives"),
            F.expr(f"sum(IF(positive, {bounds}, 0)) AS bounds"),
            F.expr("double(count_if(positive)) * count_if(NOT positive) AS pairs"),
            F.expr("count(*) AS size"),
        )
    )
    pairs = _count_pairs(rows, sums, keys, wide if by_mass else "BIGINT")
    counted = dict(zip(_names(pairs, keys, cross), pairs.to_pylist(), strict=True))
    for name, row in zip(_names(sums, keys, cross), sums.to_pylist(), strict=True):
        found: dict[str, Any] = {
            column: Fraction(row[column] or 0) for column in ("positives", "negatives")
        }
        found["rank_sum"] = (Fraction(row["bounds"] or 0) + found["positives"]) / 2
        if name in counted:
            found |= {column: Fraction(counted[name][column]) for column in ("concordant", "tied")}
        if not cross and row["size"] <= WORKING_ROWS:
            working = ranked.selectExpr(SCORE, "positive", MASS, f"({BELOW} + 1 + {THROUGH}) / 2")
            found["rows"] = sorted(map(tuple, working.collect()))
        yield name, found


def _count_pairs(rows: DataFrame, sums: pa.Table, keys: list[str], wide: str) -> pa.Table:
    by_size = sums.sort_by("pairs")
    small = by_size.filter(np.cumsum(by_size["pairs"].to_numpy()) <= PAIR_BUDGET)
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


def _names(table: pa.Table, keys: list[str], cross: tuple[str, ...]) -> list[str]:
    if not cross or not len(table):
        return [OVERALL] * len(table)
    return segments.names(cross, [table[key].combine_chunks() for key in keys]).to_pylist()
