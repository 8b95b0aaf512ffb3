"""The rows that each of a result's AUCs ranks."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.inputs import sql
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.names import label_column
from auc_spark.inputs.scores import Scores, open_scores
from auc_spark.inputs.tasks import map_tables, no_rows_of
from auc_spark.options import Options
from auc_spark.ranking.row_ranks import MASS, SCORE
from auc_spark.runtime import guest
from auc_spark.runtime.spark_flow import cached_on_disk

# With more than two classes: the class that a row's ranking stands against, or null for the rest.
OTHER = "other_class"


def rankings(
    table: Any, options: Options, models: tuple[str, ...], caches: ExitStack
) -> Iterator[tuple[str, str | None, DataFrame]]:
    """For each model and class: the usable rows, with `SCORE` rising, `positive` and `MASS`."""
    scores = open_scores(table, replace(options.on_evaluated_rows(), engine="spark"))
    assert scores.frame is not None
    frame = _classified(scores, options)
    caches.enter_context(guest.quick_batches(frame.sparkSession, guest.plan_of(scores.frame)))
    # Every check reads these rows several times.
    if copy := cached_on_disk(frame):
        caches.callback(copy.unpersist)
    for model in models:
        number = scores.models.index(model) if scores.models else 0
        label = label_column(options, options.label_of(model))
        rows = frame if scores.models else frame.where(F.col("model") == model)
        rows = rows.where(f"{label} IS NOT NULL" + f" AND only_{number}" * (model in options.only))
        score = f"{'-' * (model in options.lower_is_positive)}score_{number}"
        if not options.is_multiclass:
            yield model, None, _scored(rows, score, label)
        for code, name in enumerate(options.classes if options.is_multiclass else ()):
            names = [sql.literal(other) for other in options.classes]
            others = ", ".join(["NULL", *names[:code], *names[code + 1 :]])
            own = f"array(NULL, array({', '.join(names)})[{label}])"
            paired = rows.withColumn(
                OTHER, F.expr(f"explode(if({label} = {code}, array({others}), {own}))")
            )
            yield model, name, _scored(paired, f"{score}_{code}", f"{label} = {code}")


def _scored(rows: DataFrame, score: str, positive: str) -> DataFrame:
    rows = rows.withColumns({SCORE: F.expr(score), "positive": F.expr(positive)})
    return rows.where(f"NOT isnan({SCORE}) AND {SCORE} IS NOT NULL")


def _classified(scores: Scores, options: Options) -> DataFrame:
    """Each label as whether it is positive, or as its position among more than two classes."""
    assert scores.frame is not None
    check = scores.check

    def classified(rows: pa.Table) -> pa.Table:
        rows = check(rows)
        for name in options.labels:
            labels, column = Labels(options, name), label_column(options, name)
            codes, missing = (labels.codes if options.is_multiclass else labels.classify)(
                rows[column]
            )
            rows = rows.drop_columns(column).append_column(column, pa.array(codes, mask=missing))
        return rows

    schema = classified(no_rows_of(scores.frame)).schema
    frame = map_tables(scores.frame, lambda tables: map(classified, tables), schema)
    if options.positive_count:
        classes = "stack(2, true, double(positive_count), false, double(count - positive_count))"
        frame = frame.selectExpr("*", f"{classes} AS (label, copies)")
    else:
        frame = frame.withColumn("copies", F.col("count") if options.count else F.lit(1))
    mass = F.expr("weight * copies" if options.weight else "bigint(copies)")
    return frame.withColumn(MASS, mass).where(f"{MASS} > 0")
