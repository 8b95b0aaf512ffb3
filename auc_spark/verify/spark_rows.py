"""The rows that each of a result's AUCs ranks, in Spark."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from auc_spark.inputs.labels import Labels
from auc_spark.inputs.names import label_column, role_of
from auc_spark.inputs.scores import Scores
from auc_spark.inputs.spark.tasks import map_tables, no_rows_of
from auc_spark.options import Options
from auc_spark.ranking.row_buckets import MASS, SCORE
from auc_spark.runtime import guest
from auc_spark.runtime.spark_flow import cheap_to_reread
from auc_spark.spark.arrow import to_arrow
from auc_spark.sql import text as sql
from auc_spark.verify.audit import has_pairs

# With more than two classes: the class that a row's ranking stands against, or null for the rest.
OTHER = "other_class"
# A label with more has too many classes, and is refused.
_MOST_SPELLINGS = 10_000
_UNNEEDED = ("unit", "amount", "id", "keep")


def rankings(
    scores: Scores, options: Options, models: tuple[str, ...], caches: ExitStack
) -> Iterator[tuple[str, str | None, DataFrame]]:
    """For each model and class: the usable rows, with `SCORE` rising, `positive` and `MASS`."""
    frame = _checked(scores, options, caches)
    frame = frame.withColumns(
        {
            label_column(options, name): _classified(frame, name, scores, options)
            for name in options.labels
        }
    )
    frame = _with_mass(frame, options)
    for model in models:
        number = scores.models.index(model) if scores.models else 0
        rows = frame if scores.models else frame.where(F.col("model") == model)
        rows = rows.where(f"only_{number}") if model in options.only else rows
        score = f"-score_{number}" if model in options.lower_is_positive else f"score_{number}"
        for code, name in enumerate(options.classes if options.is_multiclass else [None]):
            label = label_column(options, options.label_of(model, code))
            labelled = rows.where(f"{label} IS NOT NULL")
            column = score if name is None else f"{score}_{code}"
            if not has_pairs(options):
                yield model, name, _scored(labelled, column, label)
                continue
            names = [sql.literal(other) for other in options.classes]
            others = ", ".join(["NULL", *names[:code], *names[code + 1 :]])
            own = f"array(NULL, array({', '.join(names)})[{label}])"
            paired = labelled.withColumn(
                OTHER, F.expr(f"explode(if({label} = {code}, array({others}), {own}))")
            )
            yield model, name, _scored(paired, column, f"{label} = {code}")


def _scored(rows: DataFrame, score: str, positive: str) -> DataFrame:
    rows = rows.withColumns({SCORE: F.expr(score), "positive": F.expr(positive)})
    return rows.where(f"NOT isnan({SCORE}) AND {SCORE} IS NOT NULL")


def _checked(scores: Scores, options: Options, caches: ExitStack) -> DataFrame:
    """Cheap to read again, as every check does. Only columns to convert go through Python."""
    assert scores.frame is not None
    frame, check = scores.frame, scores.check
    frame = frame.drop(*(name for name in frame.columns if role_of(name) in _UNNEEDED))
    caches.enter_context(guest.quick_batches(frame.sparkSession, guest.plan_of(frame)))
    raw = no_rows_of(frame)
    checked = check(raw)
    labels = [label_column(options, name) for name in options.labels]
    if checked.drop_columns(labels).schema != raw.drop_columns(labels).schema:
        frame = map_tables(frame, partial(map, check), checked.schema)
    return cheap_to_reread(frame, caches)


def _classified(frame: DataFrame, name: str, scores: Scores, options: Options) -> Column:
    """A label as whether it is positive, or as its position among more than two classes."""
    column = label_column(options, name)
    spellings = to_arrow(frame.select(column).dropna().distinct().limit(_MOST_SPELLINGS))
    labels = Labels(options, name)
    classify = labels.codes if has_pairs(options) else labels.classify
    codes, missing = classify(scores.check(spellings)[column])
    classified = F.lit(None).cast("int" if has_pairs(options) else "boolean")
    for code in np.unique(codes[~missing]):
        own = spellings[column].filter((codes == code) & ~missing).to_pylist()
        classified = F.when(F.col(column).isin(own), code.item()).otherwise(classified)
    return classified


def _with_mass(frame: DataFrame, options: Options) -> DataFrame:
    if options.positive_count:
        classes = "stack(2, true, double(positive_count), false, double(count - positive_count))"
        frame = frame.selectExpr("*", f"{classes} AS (label, copies)")
    else:
        frame = frame.withColumn("copies", F.col("count") if options.count else F.lit(1))
    mass = F.expr("weight * copies" if options.weight else "bigint(copies)")
    return frame.withColumn(MASS, mass).where(f"{MASS} > 0")
