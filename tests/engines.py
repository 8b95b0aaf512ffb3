"""Runs the engine on inline columns: in Spark, or, for speed, with every step in this process."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pyarrow as pa

import auc_spark
from auc_spark.arrow import from_arrow
from auc_spark.inputs.scores import open_scores
from auc_spark.metrics.registry import METRICS
from auc_spark.options import Options
from auc_spark.ranking import engine
from auc_spark.ranking.chunks import Reading
from auc_spark.ranking.flow import DriverFlow, input_records
from auc_spark.ranking.plan import Goal
from auc_spark.ranking.tuning import Tuning
from auc_spark.schema import TABLES


def source(table, options, partitions=1):
    """The raw rows in that many tasks, and what the engine must know to read them."""
    scores = open_scores(pa.table(table), replace(options, engine="local"))
    table = pa.concat_tables(part for piece in scores.pieces for part in piece.read())
    size = -(-len(table) // partitions)
    slices = (table.slice(i * size, size).to_batches() for i in range(partitions))
    return DriverFlow([list(input_records(batches, i)) for i, batches in enumerate(slices)]), scores


def in_process(table, *, partitions=1, bucket_rows=2**19, fanout=2048, **given):
    options = Options.of(given)
    flow, scores = source(table, options, partitions)
    tuning = Tuning(bucket_rows, fanout)
    reading = Reading(options, scores.models, scores.null_is_absent, tuning, scores.check)
    return engine.run(flow, reading, Goal(METRICS, everything=True), ExitStack()).tables


def in_spark(spark, table, *, partitions=1, bucket_rows=2**19, fanout=2048, **given):
    frame = from_arrow(spark, pa.table(table)).repartition(partitions)
    with spark_settings(spark, {"spark.auc.bucketRows": bucket_rows, "spark.auc.fanout": fanout}):
        result = auc_spark.evaluate(frame, **given)
    tables = {name: result.to_arrow(name) for name in TABLES}
    result.unpersist()
    return tables


@contextmanager
def spark_settings(spark, settings):
    before = {name: spark.conf.get(name, None) for name in settings}
    for name, value in settings.items():
        spark.conf.set(name, str(value))
    try:
        yield
    finally:
        for name, value in before.items():
            spark.conf.unset(name) if value is None else spark.conf.set(name, value)


def labelled(positives, negatives, **columns):
    return {
        "y": [1] * len(positives) + [0] * len(negatives),
        "s": pa.array([*positives, *negatives], pa.float64()),
        **columns,
    }


def rows_of(table, **where):
    return [row for row in table.to_pylist() if all(row[k] == v for k, v in where.items())]


def row_of(table, **where):
    (row,) = rows_of(table, **where)
    return row
