"""Arrow tables into and out of Spark, alike on 3.5 and 4.x, classic and Connect."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa

from auc_spark.errors import run_failures_explained
from auc_spark.session import pandas_warning_hidden

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType


def in_one_piece(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(values, pa.ChunkedArray):
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values


def spark_schema(schema: pa.Schema) -> StructType:
    """A time with no zone stays without one, so that no clock change can move it."""
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StructField, StructType

    return StructType(
        [StructField(f.name, from_arrow_type(f.type, prefer_timestamp_ntz=True)) for f in schema]
    )


def arrow_schema(schema: StructType) -> pa.Schema:
    from pyspark.sql.pandas.types import to_arrow_schema

    # Newer versions of Spark need a zone, and the older ones take none.
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    return to_arrow_schema(schema, timezone="UTC") if takes_zone else to_arrow_schema(schema)


@pandas_warning_hidden()
def to_arrow(frame: DataFrame) -> pa.Table:
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    # Spark 3.5 has the same collectors, without a public name.
    if hasattr(type(frame), "_to_table"):
        return frame._to_table()[0]  # type: ignore[operator]
    batches = frame._collect_as_arrow()  # type: ignore[operator]
    return pa.Table.from_batches(batches) if batches else arrow_schema(frame.schema).empty_table()


def collect(table: pa.Table | DataFrame) -> pa.Table:
    """The table on the driver, wherever it is held."""
    if isinstance(table, pa.Table):
        return table
    with run_failures_explained():
        return to_arrow(table)


@pandas_warning_hidden()
def from_arrow(spark: SparkSession, table: pa.Table) -> DataFrame:
    from pyspark.sql import DataFrame

    if not len(table):
        return spark.createDataFrame([], spark_schema(table.schema))
    if hasattr(DataFrame, "toArrow"):
        return spark.createDataFrame(table, spark_schema(table.schema))
    # Spark 3.5 takes no Arrow table, and its pandas route turns a null into NaN.
    streams = []
    for batch in table.to_batches(max_chunksize=100_000):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_batch(batch)
        streams.append((bytearray(sink.getvalue()),))
    packed = spark.createDataFrame(streams, "stream binary")

    # Defined here, so that it travels by value to workers that may lack auc-spark.
    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for stream in batch.column(0):
                yield from pa.ipc.open_stream(stream.as_buffer())

    return packed.mapInArrow(unpack, spark_schema(table.schema))
