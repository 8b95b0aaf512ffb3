"""A table as CSV that is safe to open in a spreadsheet."""

import json

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from auc_spark.results.exports.readable import without_internals

# A spreadsheet runs a cell that starts so as a formula, quoted or not.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def to_csv(table: pa.Table) -> bytes:
    table = as_cells(table)
    # A header may be the user's text too, as where `keep` names a column.
    header = _never_a_formula(pa.chunked_array([table.column_names], pa.string())).to_pylist()
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(list(map(_never_a_formula, table.columns)), header), sink)
    return sink.getvalue().to_pybytes()


def as_cells(table: pa.Table) -> pa.Table:
    """The columns that people read, with one value in each cell: a map or a list becomes JSON."""
    table = without_internals(table)
    return pa.table(list(map(_nested_as_json, table.columns)), table.column_names)


def _never_a_formula(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
    return column


def _nested_as_json(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if not pa.types.is_nested(column.type):
        return column
    shape = dict if pa.types.is_map(column.type) else list
    cells = (
        None if value is None else json.dumps(shape(value), ensure_ascii=False)
        for value in column.to_pylist()
    )
    return pa.array(cells, pa.string())
