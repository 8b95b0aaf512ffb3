"""JSON through Python's own decoder, for what Arrow's cannot read.

Arrow's reader is many times faster, and `json.py` tries it first. But it takes only an object on
each line, with one type and one spelling for each key, and it cannot give a number as it was
written, which keeps the segment 1.10 apart from 1.1 and long ids from merging. No library call
that was tried does all of that.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs import compression, spelling
from auc_spark.inputs.names import folded
from auc_spark.secrets import redact

Record = dict[str, Any]
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")


class Fraction(str):
    """A number as it was written."""


def records(parts: Iterable[str]) -> Iterator[Record]:
    """The objects of a text, which may be cut into parts anywhere."""
    decoder = json.JSONDecoder(parse_float=Fraction, parse_constant=Fraction)
    rest, tried, first, last = "", 0, "", ""
    for part in chain(parts, [None]):
        rest += part or ""
        first = first or rest.lstrip()[:1]
        last = (part or "").rstrip()[-1:] or last
        # An unfinished object is tried again only once the text has doubled.
        if part is not None and len(rest) < 2 * tried:
            continue
        at = 0
        with suppress(ValueError, RecursionError):
            while rest.startswith("{", at := _after_gap(rest, at)):
                record, at = decoder.raw_decode(rest, at)
                yield record
        rest = rest[at:]
        tried = len(rest)
        if rest and (part is None or rest[0] != "{"):
            line = redact(rest[:1000].partition("\n")[0])
            raise InputError(f"A line is not a JSON object: '{line[: spelling.SHOWN_CHARACTERS]}'.")
    if first == "[" and last != "]":
        raise InputError(compression.DAMAGED)


def _after_gap(document: str, at: int) -> int:
    gap = _BETWEEN_RECORDS.match(document, at)
    return gap.end() if gap else at


def rows_in(record: Record) -> list[Record]:
    """The rows of an object that holds whole columns, as pandas writes them by default."""
    if record.keys() >= {"columns", "data"} and isinstance(record["data"], list):
        return [dict(zip(map(str, record["columns"]), row, strict=False)) for row in record["data"]]
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in record.values()]
    if not all(
        isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns
    ):
        return []
    return [
        dict(zip(record, (column[row] for column in columns), strict=True))
        for row in next(iter(columns), ())
    ]


def column(rows: list[Record], field: pa.Field, others: set[str], decimal: str | None) -> pa.Array:
    """Text, unless the field is nested. `others` are the keys that are columns of their own."""
    kind = field.type if pa.types.is_nested(field.type) else pa.string()
    values = (_value(record, field.name, others) for record in rows)
    try:
        return pa.array([_fitted(value, kind, decimal) for value in values], kind)
    except (ValueError, TypeError):
        raise InputError(f"The key {field.name!r} does not hold {kind} on every line.") from None


def _value(record: Record, name: str, others: set[str]) -> Any:
    if name in record:
        return record[name]
    return next(
        (v for k, v in record.items() if folded(k) == folded(name) and k not in others), None
    )


def _fitted(value: Any, kind: pa.DataType, decimal: str | None) -> Any:
    if value is None or kind == pa.string():
        return value if value is None else as_text(value, decimal)
    if pa.types.is_list(kind) and isinstance(value, list):
        return [_fitted(item, kind.value_type, None) for item in value]
    if pa.types.is_struct(kind) and isinstance(value, dict):
        return {f.name: _fitted(_value(value, f.name, set()), f.type, None) for f in kind}
    return float(value) if kind == pa.float64() else value


def as_text(value: Any, decimal: str | None) -> str:
    if isinstance(value, Fraction):
        return value.replace(".", decimal or ".")
    return value if isinstance(value, str) else json.dumps(value)
