"""Tables in this process's memory: pandas, Polars, Arrow, and any Arrow stream."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.inputs import values, vectors
from auc_spark.inputs.names import Column, Wanted

_SLICE_ROWS = 2**20
_COLUMNS = ("Series", "ChunkedArray")


@dataclass(frozen=True)
class Slice:
    table: pa.Table

    @property
    def rows(self) -> int:
        return len(self.table)

    def read(self) -> Iterator[pa.Table]:
        yield self.table


def slices(table: pa.Table) -> list[Slice]:
    return [Slice(table.slice(at, _SLICE_ROWS)) for at in range(0, len(table), _SLICE_ROWS)]


def is_frame(table: Any) -> bool:
    """On Spark 3.5, a DataFrame of Spark Connect is no subclass of the classic one."""
    return hasattr(type(table), "selectExpr")


def held(table: Any, wanted: Wanted | None) -> tuple[pa.Table, list[Column]]:
    """The table in Arrow; with `wanted`, only the columns that it needs."""

    def needed(known: list[str]) -> list[int]:
        return wanted.needed(known) if wanted else list(range(len(known)))

    if _is_a(table, "pandas", "DataFrame"):
        levels = [name for name in table.index.names if name is not None and name not in table]
        table = table.reset_index(levels) if levels else table
        known = [str(name) for name in table.columns]
        kept = needed(known)
        table = pa.table([_from_pandas(table.iloc[:, i]) for i in kept], [known[i] for i in kept])
    elif _is_a(table, "polars", "DataFrame") or _is_a(table, "polars", "LazyFrame"):
        known = table.lazy().limit(0).collect().columns
        table = table.lazy().select(sys.modules["polars"].nth(needed(known))).collect().to_arrow()
    elif isinstance(table, pa.Table | pa.RecordBatch):
        table = pa.table(table).select(needed(table.schema.names))
    elif hasattr(table, "__arrow_c_stream__") and type(table).__name__ not in _COLUMNS:
        stream = pa.RecordBatchReader._import_from_c_capsule(table.__arrow_c_stream__())
        kept = needed(stream.schema.names)
        schema = stream.schema.empty_table().select(kept).schema
        table = pa.Table.from_batches((batch.select(kept) for batch in stream), schema)
    else:
        raise InputError(
            "Expected a path or a Spark, pandas, Polars or Arrow table, "
            f"got {type(table).__name__}."
        )
    if not len(table):
        raise InputError("The table has no rows.")
    return table, [column_of(field) for field in table.schema]


def column_of(field: pa.Field) -> Column:
    kind = values.plain_type(field.type)
    return Column(
        field.name, "number" if types.is_floating(kind) else None, zone=getattr(kind, "tz", None)
    )


def for_spark(column: pa.Array | pa.ChunkedArray, name: str) -> pa.Array:
    column = values.plain(column)
    if types.is_time(column.type):
        return values.plain(values.segment(column, Column(name)))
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


def _is_a(table: Any, library: str, name: str) -> bool:
    return isinstance(table, getattr(sys.modules.get(library), name, ()))


def _from_pandas(column: Any) -> pa.Array:
    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    if column.dtype == object and hasattr(next(iter(column.dropna()), None), "toArray"):
        column = column.map(lambda vector: vector.toArray(), na_action="ignore")
    try:
        converted = pa.array(column, from_pandas=True)
        kind = converted.type.value_type if types.is_dictionary(converted.type) else converted.type
        if not isinstance(kind, pa.BaseExtensionType):
            return converted
    except (pa.ArrowException, OverflowError):
        pass
    # Mixed types, periods and the intervals of `pd.cut` are read as the text that pandas shows.
    texts = column.astype(object).map(str, na_action="ignore")
    return pa.array(texts, pa.string(), from_pandas=True)
