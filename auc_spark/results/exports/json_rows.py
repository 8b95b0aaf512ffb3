"""A table as a JSON array of row objects, with every digit."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa

from auc_spark.results.exports.readable import without_internals


def to_json(table: pa.Table) -> Iterator[str]:
    """The text in pieces, so that a long table is never held as Python objects all at once."""
    table = without_internals(table)
    keys = {name: json.dumps(name) for name in table.column_names}
    maps = {field.name for field in table.schema if pa.types.is_map(field.type)}
    rows = (row for batch in table.to_batches(10_000) for row in batch.to_pylist())
    yield "["
    for number, row in enumerate(rows):
        row |= {name: dict(row[name]) for name in maps if row[name] is not None}
        fields = ", ".join(f"{keys[name]}: {_encoded(value)}" for name, value in row.items())
        yield f"{',' if number else ''}\n{{{fields}}}"
    yield "\n]\n"


def _encoded(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, float) and math.isnan(value):
        return "null"
    if isinstance(value, float) and math.isinf(value):
        # JSON has no infinity, but its readers take this number for one.
        return "1e999" if value > 0 else "-1e999"
    return json.dumps(value, default=str)
