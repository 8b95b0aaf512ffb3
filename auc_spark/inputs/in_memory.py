"""Hands the needed columns of a pandas DataFrame or an Arrow table to Spark."""

from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from auc_spark.arrow import from_arrow
from auc_spark.errors import InputError
from auc_spark.inputs import names
from auc_spark.inputs.names import Wanted
from auc_spark.session import get_session


def to_spark(table: Any, wanted: Wanted | None) -> DataFrame:
    """With `wanted`, only the columns that it needs. A Spark DataFrame passes as it is."""
    # On Spark 3.5, a DataFrame of Spark Connect is no subclass of the classic one.
    if not isinstance(table, pd.DataFrame) and hasattr(table, "selectExpr"):
        return table
    if isinstance(table, pd.DataFrame):
        levels = [name for name in table.index.names if name is not None and name not in table]
        table = table.reset_index(levels) if levels else table
        known = [str(name) for name in table.columns]
        columns = {i: _from_pandas(table.iloc[:, i]) for i in _needed(known, wanted)}
    elif hasattr(table, "__arrow_c_stream__"):
        table = pa.table(table)
        known = table.column_names
        columns = {i: table.column(i) for i in _needed(known, wanted)}
    else:
        raise InputError(
            f"Expected a Spark DataFrame, a pandas DataFrame or an Arrow table, got "
            f"{type(table).__name__}. To read files, use `auc_spark.read`."
        )
    if not len(table):
        raise InputError("The table has no rows.")
    # Spark trips on dots in the names of an Arrow table, so they are put back afterwards.
    plain = {f"_{i}": _of_spark_type(column, known[i]) for i, column in columns.items()}
    return from_arrow(get_session(), pa.table(plain)).toDF(*(known[i] for i in columns))


def _needed(known: list[str], wanted: Wanted | None) -> list[int]:
    if wanted is None:
        return list(range(len(known)))
    mentioned = {i for i, name in enumerate(known) if names.folded(name) in wanted.in_sql}
    return sorted(wanted.positions_in(known) | mentioned) or [0]


def _from_pandas(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == "float16":
        # Older versions of Arrow cannot widen it.
        column = column.astype("float32")
    if column.dtype == object:
        first = next(iter(column.dropna()), None)
        if hasattr(first, "toArray"):
            column = column.map(lambda vector: vector.toArray(), na_action="ignore")
    try:
        converted = pa.array(column, from_pandas=True)
        values = converted.dictionary if pa.types.is_dictionary(converted.type) else converted
        if not isinstance(values.type, pa.BaseExtensionType):
            return converted
    except (pa.ArrowException, OverflowError):
        pass
    # Mixed types, periods and the intervals of `pd.cut` are read as the text that pandas shows.
    return pa.array(
        column.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True
    )


def _of_spark_type(column: pa.Array | pa.ChunkedArray, name: str) -> pa.Array | pa.ChunkedArray:
    kind = column.type
    try:
        if pa.types.is_dictionary(kind):
            column = column.cast(pa.dictionary(kind.index_type, _spark_type(kind)))
        return column.cast(_spark_type(kind), safe=not pa.types.is_timestamp(kind))
    except pa.ArrowException as error:
        raise InputError(f"Column {name!r} has type {kind}, which Spark cannot hold.") from error


def _spark_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _spark_type(kind.value_type)
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return pa.list_(_spark_type(kind.value_type))
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    if pa.types.is_unsigned_integer(kind):
        return pa.decimal128(20) if kind.bit_width == 64 else pa.int64()
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    nearest = {
        "halffloat": pa.float32(),
        "null": pa.string(),
        "large_string": pa.string(),
        "string_view": pa.string(),
        "large_binary": pa.binary(),
        "binary_view": pa.binary(),
        "date64[ms]": pa.date32(),
    }
    return nearest.get(str(kind), kind)
