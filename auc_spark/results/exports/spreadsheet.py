"""A table as CSV that is safe to open in a spreadsheet."""

import json

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

# A spreadsheet runs a cell that starts so as a formula, quoted or not.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def to_csv(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(list(map(_as_cells, table.columns)), table.column_names), sink)
    return sink.getvalue().to_pybytes()


def _as_cells(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
    if not pa.types.is_nested(column.type):
        return column
    shape = dict if pa.types.is_map(column.type) else list
    cells = (
        None if value is None else json.dumps(shape(value), ensure_ascii=False)
        for value in column.to_pylist()
    )
    return pa.array(cells, pa.string())
