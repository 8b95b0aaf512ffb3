"""Arrow tables into and out of Spark, alike on 3.5 and 4.x, classic and Connect."""

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema


def to_arrow(frame: DataFrame) -> pa.Table:
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    # Spark 3.5 has the same collectors, without a public name.
    if hasattr(type(frame), "_to_table"):
        return frame._to_table()[0]  # type: ignore[operator]
    batches = frame._collect_as_arrow()  # type: ignore[operator]
    return (
        pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()
    )


def from_arrow(spark: SparkSession, table: pa.Table) -> DataFrame:
    if not len(table):
        return spark.createDataFrame([], from_arrow_schema(table.schema))
    if hasattr(DataFrame, "toArrow"):
        return spark.createDataFrame(table)
    # Spark 3.5 takes no Arrow table, and its pandas route turns a null into NaN.
    streams = []
    for batch in table.to_batches(max_chunksize=100_000):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_batch(batch)
        streams.append((bytearray(sink.getvalue()),))
    return spark.createDataFrame(streams, "stream binary").mapInArrow(
        lambda batches: (
            batch
            for packed in batches
            for stream in packed.column(0)
            for batch in pa.ipc.open_stream(stream.as_buffer())
        ),
        from_arrow_schema(table.schema),
    )
