"""Tables in this process's memory: pandas, Polars, Arrow, and any Arrow stream."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import pyarrow as pa
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.inputs import values
from auc_spark.inputs.names import InputColumn, Wanted

_SLICE_ROWS = 2**20
_COLUMNS = ("Series", "ChunkedArray")


@dataclass(frozen=True)
class MemoryPiece:
    table: pa.Table

    @property
    def rows(self) -> int:
        return len(self.table)

    def read(self) -> Iterator[pa.Table]:
        yield self.table


def slices(table: pa.Table) -> list[MemoryPiece]:
    return [MemoryPiece(table.slice(at, _SLICE_ROWS)) for at in range(0, len(table), _SLICE_ROWS)]


@dataclass(frozen=True)
class MemoryTable:
    """A `Table` whose rows are in Arrow already."""

    arrow: pa.Table
    columns: Sequence[InputColumn]

    @classmethod
    def of(cls, table: Any, wanted: Wanted | None) -> Self:
        """A stream is read to its end. The columns that `wanted` does not need are left empty."""
        known, read = _reader_of(table)
        needed = wanted.needed(known) if wanted else list(range(len(known)))
        found = read(needed)
        if not len(found):
            raise InputError("The table has no rows.")
        held, empty = dict(zip(needed, found.columns, strict=True)), pa.nulls(len(found))
        arrow = pa.table([held.get(at, empty) for at in range(len(known))], known)
        return cls(arrow, [column_of(field) for field in arrow.schema])

    @property
    def types(self) -> list[pa.DataType]:
        return self.arrow.schema.types

    @property
    def rows(self) -> int:
        return len(self.arrow)

    def pieces(self, selection: Mapping[str, int], cores: int) -> list[MemoryPiece]:
        return slices(pa.table({name: self.arrow.column(at) for name, at in selection.items()}))


def is_frame(table: Any) -> bool:
    """On Spark 3.5, a DataFrame of Spark Connect is no subclass of the classic one."""
    return hasattr(type(table), "selectExpr")


def _reader_of(table: Any) -> tuple[list[str], Callable[[list[int]], pa.Table]]:
    """The names of the columns, and how to get those at some positions."""
    if _is_a(table, "pandas", "DataFrame"):
        levels = [name for name in table.index.names if name is not None and name not in table]
        table = table.reset_index(levels) if levels else table
        return [str(name) for name in table.columns], lambda kept: pa.table(
            {str(at): _from_pandas(table.iloc[:, at]) for at in kept}
        )
    if _is_a(table, "polars", "DataFrame") or _is_a(table, "polars", "LazyFrame"):
        return table.lazy().limit(0).collect().columns, partial(_from_polars, table.lazy())
    if isinstance(table, pa.Table | pa.RecordBatch):
        return table.schema.names, pa.table(table).select
    if hasattr(table, "__arrow_c_stream__") and type(table).__name__ not in _COLUMNS:
        stream = pa.RecordBatchReader._import_from_c_capsule(table.__arrow_c_stream__())
        return stream.schema.names, partial(_from_stream, stream)
    raise InputError(
        f"Expected a path or a Spark, pandas, Polars or Arrow table, got {type(table).__name__}."
    )


def column_of(field: pa.Field) -> InputColumn:
    kind = values.plain_type(field.type)
    return InputColumn(
        field.name, "number" if types.is_floating(kind) else None, zone=getattr(kind, "tz", None)
    )


def _is_a(table: Any, library: str, name: str) -> bool:
    return isinstance(table, getattr(sys.modules.get(library), name, ()))


def _from_stream(stream: pa.RecordBatchReader, kept: list[int]) -> pa.Table:
    schema = stream.schema.empty_table().select(kept).schema
    return pa.Table.from_batches((batch.select(kept) for batch in stream), schema)


def _from_polars(lazy: Any, kept: list[int]) -> pa.Table:
    """Arrow has no integer of 128 bits, so it is narrowed if it fits, and is otherwise text."""
    polars = sys.modules["polars"]
    table = lazy.select(polars.nth(kept)).collect()
    for wide in (each for each in table.get_columns() if str(each.dtype) in ("Int128", "UInt128")):
        narrow = wide.cast(polars.Int64, strict=False)
        fits = narrow.null_count() == wide.null_count()
        table = table.with_columns(narrow if fits else wide.cast(polars.String))
    return table.to_arrow()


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
