"""Runs the engine on inline columns: in Spark, or, for speed, in the local runtime."""

from contextlib import contextmanager
from unittest.mock import patch

import pyarrow as pa

import auc_spark
from auc_spark.api import evaluation as api
from auc_spark.inputs.in_memory import MemoryPiece
from auc_spark.plan.sizes import Sizes
from auc_spark.runtime import local
from auc_spark.spark.arrow import from_arrow


def evaluated(table, *, partitions=1, bucket_rows=Sizes.bucket_rows, fanout=Sizes.fanout, **given):
    """`evaluate` in the local runtime, with the rows dealt out to that many reading tasks."""

    def dealt(pieces, tasks):
        rows = pa.concat_tables(local.tables_of(pieces))
        size = -(-len(rows) // partitions)
        return [[MemoryPiece(rows.slice(i * size, size))] for i in range(partitions)]

    with (
        patch.object(api, "Sizes", lambda: Sizes(bucket_rows, fanout)),
        patch.object(local, "dealt", dealt),
    ):
        return auc_spark.evaluate(pa.table(table), **given, engine="local")


def in_process(table, **given):
    return evaluated(table, **given).held


def in_spark(
    spark, table, *, partitions=1, bucket_rows=Sizes.bucket_rows, fanout=Sizes.fanout, **given
):
    frame = from_arrow(spark, pa.table(table)).repartition(partitions)
    with spark_settings(spark, {"spark.auc.bucketRows": bucket_rows, "spark.auc.fanout": fanout}):
        result = auc_spark.evaluate(frame, **given)
    tables = {name: result.to_arrow(name) for name in result.held}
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
            if value is None:
                spark.conf.unset(name)
            else:
                spark.conf.set(name, value)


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
