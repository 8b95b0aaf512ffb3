"""Arrow's types as Spark can hold them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.inputs import values, vectors
from auc_spark.inputs.names import InputColumn
from auc_spark.spark.arrow import spark_schema

if TYPE_CHECKING:
    from pyspark.sql.types import StructType

# Matched against a type's name, which also shows the types nested in it.
_NOT_IN_SPARK = re.compile(
    r"halffloat|time32|time64|timestamp\[ns|duration|uint64|\bnull\b(?<!not null)|extension"
)


def is_in_spark(kind: pa.DataType) -> bool:
    """Whether Spark's own readers take a column of this type."""
    return not _NOT_IN_SPARK.search(str(kind))


def schema_in_spark(fields: Iterable[pa.Field]) -> StructType:
    return spark_schema(pa.schema((field.name, spark_type(field.type)) for field in fields))


def for_spark(column: pa.Array | pa.ChunkedArray, name: str) -> pa.Array:
    column = values.plain(column)
    if types.is_time(column.type):
        return values.plain(values.segment(column, InputColumn(name)))
    try:
        return column.cast(spark_type(column.type), safe=not types.is_temporal(column.type))
    except pa.ArrowException as error:
        raise InputError(
            f"Column {name!r} has type {column.type}, which Spark cannot hold."
        ) from error


def spark_type(kind: pa.DataType) -> pa.DataType:
    """The nearest type that Spark has."""
    kind = values.plain_type(kind)
    if isinstance(kind, vectors.LISTS) and not types.is_map(kind):
        return pa.list_(spark_type(kind.value_type))
    if types.is_struct(kind):
        return pa.struct([(field.name, spark_type(field.type)) for field in kind])
    if types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if types.is_unsigned_integer(kind):
        bits = 2 * kind.bit_width
        return pa.decimal128(20) if bits > 64 else pa.type_for_alias(f"int{bits}")
    if types.is_duration(kind):
        return pa.duration("us")
    return pa.string() if types.is_time(kind) else kind
