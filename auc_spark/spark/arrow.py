"""Arrow tables into and out of Spark, alike on 3.5 and 4.x, classic and Connect."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from auc_spark.errors import run_failures_explained
from auc_spark.spark.session import is_connect, pandas_warning_hidden, setting

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType

_LARGE_TYPES = "spark.sql.execution.arrow.useLargeVarTypes"
# A Connect server holds a table that it is sent several times over, as rows on its heap.
_MOST_BYTES_AS_ROWS = 2**25
_ROWS_IN_A_STREAM = 10_000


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


def has_large_types(spark: SparkSession) -> bool:
    """Whether this session's Python functions get, and must give, text with 64-bit offsets."""
    return str(setting(spark, _LARGE_TYPES, "false")).strip().lower() == "true"


def resized(table: pa.Table, *, large: bool) -> pa.Table:
    """With all its text and bytes, nested ones too, in the large types or in the usual ones."""
    schema = pa.schema(_resized_field(field, large) for field in table.schema)
    return table if schema.equals(table.schema) else table.cast(schema)


def _resized_field(field: pa.Field, large: bool) -> pa.Field:
    kind = field.type
    if kind in (pa.string(), pa.large_string()):
        kind = pa.large_string() if large else pa.string()
    elif kind in (pa.binary(), pa.large_binary()):
        kind = pa.large_binary() if large else pa.binary()
    elif pa.types.is_map(kind):
        kind = pa.map_(
            _resized_field(kind.key_field, large), _resized_field(kind.item_field, large)
        )
    elif pa.types.is_list(kind):
        kind = pa.list_(_resized_field(kind.value_field, large))
    elif pa.types.is_struct(kind):
        kind = pa.struct([_resized_field(child, large) for child in kind])
    return field.with_type(kind)


@pandas_warning_hidden()
def to_arrow(frame: DataFrame) -> pa.Table:
    return resized(_collected(frame), large=False)


def _collected(frame: DataFrame) -> pa.Table:
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    # Spark 3.5 has the same collectors, without a public name.
    if is_connect(frame.sparkSession):
        client: Any = frame.sparkSession.client
        return client.to_table(frame._plan.to_proto(client))[0]  # type: ignore[operator]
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
    # Spark 3.5 takes no Arrow table, and its pandas route turns a null into NaN.
    if not hasattr(DataFrame, "toArrow"):
        return _unpacked_in_tasks(spark, table)
    if is_connect(spark) and table.nbytes > _MOST_BYTES_AS_ROWS:
        return _unpacked_in_tasks(spark, table.cast(arrow_schema(spark_schema(table.schema))))
    return spark.createDataFrame(table, spark_schema(table.schema))


def _unpacked_in_tasks(spark: SparkSession, table: pa.Table) -> DataFrame:
    """Sends the table as a few rows, each of which is a compressed Arrow stream."""
    sized = resized(table, large=has_large_types(spark))
    streams, options = [], pa.ipc.IpcWriteOptions(compression="zstd")
    for batch in sized.to_batches(max_chunksize=_ROWS_IN_A_STREAM):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, sized.schema, options=options) as writer:
            writer.write_batch(batch)
        streams.append((bytearray(sink.getvalue()),))
    packed = spark.createDataFrame(streams, "stream binary")

    # Defined here, so that it travels by value to workers that may lack auc-spark.
    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for stream in batch.column(0):
                yield from pa.ipc.open_stream(stream.as_buffer())

    return packed.mapInArrow(unpack, spark_schema(table.schema))
