"""Runs this package's Arrow code in Spark's tasks."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from auc_spark.errors import InputError
from auc_spark.inputs.spark.types import for_spark, spark_type
from auc_spark.spark.arrow import arrow_schema, has_large_types, resized, spark_schema
from auc_spark.spark.session import pandas_warning_hidden
from auc_spark.spark.shipping import ship_package
from auc_spark.sql.text import REFUSAL_END, REFUSAL_START

Step = Callable[[Iterable[pa.Table]], Iterable[pa.Table]]


@pandas_warning_hidden()
def map_tables(frame: DataFrame, step: Step, schema: pa.Schema | StructType) -> DataFrame:
    """Calls `step` once in each task. `explained_failures` finds its refusals again."""
    ship_package(frame.sparkSession)
    is_large = has_large_types(frame.sparkSession)

    # The runtime knows this name: a plan whose only Python is ours may have quick batches.
    def auc_spark_task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        try:
            for table in step(resized(pa.table(batch), large=False) for batch in batches):
                columns = list(map(for_spark, table.columns, table.column_names))
                given = resized(pa.table(columns, table.column_names), large=is_large)
                yield from given.to_batches(2**16)
        except InputError as error:
            raise type(error)(f"{REFUSAL_START}{error}{REFUSAL_END}") from None

    if isinstance(schema, pa.Schema):
        schema = spark_schema(pa.schema((field.name, spark_type(field.type)) for field in schema))
    return frame.mapInArrow(auc_spark_task, schema)


def no_rows_of(frame: DataFrame) -> pa.Table:
    """From which a step's schema, and any refusal of a type, is learnt before a job runs."""
    return arrow_schema(frame.schema).empty_table()
