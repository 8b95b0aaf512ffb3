"""A slice's condition as Spark SQL, which also picks its rows in either runtime."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from auc_spark.inputs import values
from auc_spark.inputs.names import InputColumn
from auc_spark.metrics.columns import Array
from auc_spark.sql.expression import Expression, Stored
from auc_spark.sql.settings import Settings
from auc_spark.sql.text import quoted

# A longer text is cut one character past this, and is never a condition's value.
LONGEST_VALUE = 200
IS_MISSING, IS_PRESENT = "IS NULL", "IS NOT NULL"
# What some setting of Spark's, or a job file's `{date}`, would read as more than a name or a text.
_KEYWORD = re.compile(
    "all|and|anti|any|as|authorization|between|both|call|case|cast|check|collate|collation|column|"
    "constraint|create|cross|current_.*|default|distinct|else|end|escape|except|execute|exists|"
    "false|fetch|filter|for|foreign|from|full|grant|group|having|in|inner|intersect|interval|into|"
    "is|join|lateral|leading|left|like|minus|natural|not|null|offset|on|only|or|order|outer|"
    "overlaps|primary|recursive|references|right|select|semi|session_user|some|sql|table|then|time|"
    "to|trailing|true|union|unique|unknown|user|using|when|where|with",
    re.IGNORECASE,
)
# A condition is written so that it means the same under all.
_ANY_SETTINGS = Settings(ansi=True, zone="UTC")
_SPECIAL = re.compile(r"(['\\{}\x00-\x1f\x7f])")


@dataclass(frozen=True)
class Condition:
    # The canonical name.
    column: str
    # As `comparable` gives it.
    type: pa.DataType
    # An operator and its value, for each test that must hold. Dates and times are Arrow's integers.
    tests: tuple[tuple[str, Any], ...]
    # To Spark NaN is the largest number. Where the column is known to hold it, it is missing.
    has_nan: bool = False

    def sql(self, name: str) -> str:
        parts = [
            f"{name} {test}" if value is None else f"{name} {test} {_literal(value, self.type)}"
            for test, value in self.tests
        ]
        last = self.tests[-1][0]
        if self.has_nan and last == IS_MISSING:
            return f"({parts[0]} OR isnan({name}))"
        if self.has_nan and last in (">", ">=", IS_PRESENT):
            parts.append(f"NOT isnan({name})")
        return " AND ".join(parts)


@dataclass(frozen=True)
class Slice:
    conditions: tuple[Condition, ...]

    def sql(self, names: Mapping[str, str] | None = None) -> str:
        """With the user's `names` of the columns, or else with the canonical ones."""
        return " AND ".join(
            each.sql(_name(names[each.column]) if names else each.column)
            for each in self.conditions
        )

    def test(self) -> Expression:
        """Its SQL, for `comparable` columns under their canonical names."""
        # Imported here, because sqlglot takes a tenth of a second.
        from auc_spark.sql.translate import translate

        columns = {each.column: Stored(each.type, each.column) for each in self.conditions}
        return translate(self.sql(), columns.__getitem__, _ANY_SETTINGS)


def comparable(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """In the one type for its kind of values."""
    given = values.plain(column)
    kind = given.type
    if types.is_floating(kind) or types.is_decimal(kind) or kind == pa.uint64():
        return values.number(given, InputColumn(""), "number").cast(pa.float64())
    if types.is_integer(kind):
        return given.cast(pa.int64())
    if types.is_timestamp(kind):
        return given.cast(pa.timestamp("us", kind.tz and "UTC"), safe=False)
    if types.is_string(kind):
        is_short = (pc.max(pc.binary_length(given)).as_py() or 0) <= LONGEST_VALUE
        return given if is_short else pc.utf8_slice_codeunits(given, 0, LONGEST_VALUE + 1)
    return given


def is_ordered(kind: pa.DataType) -> bool:
    return not (types.is_string(kind) or types.is_boolean(kind))


def numbers(column: pa.Array) -> Array:
    """An ordered column as doubles or integers, with 0 for null."""
    if types.is_temporal(column.type):
        column = column.view(f"int{column.type.bit_width}").cast(pa.int64())
    return (column.fill_null(0) if column.null_count else column).to_numpy()


def _name(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and not _KEYWORD.fullmatch(name)
    return name if is_plain else quoted(name)


def _literal(value: Any, kind: pa.DataType) -> str:
    if types.is_string(kind):
        parts = ((i, part) for i, part in enumerate(_SPECIAL.split(value)) if part or not i)
        return " || ".join(f"chr({ord(part)})" if i % 2 else f"'{part}'" for i, part in parts)
    if types.is_date(kind):
        return f"DATE '{np.datetime64(value, 'D')}'"
    if types.is_timestamp(kind):
        time = str(np.datetime64(value, "us")).replace("T", " ").removesuffix(".000000")
        return f"TIMESTAMP '{time}Z'" if kind.tz else f"TIMESTAMP_NTZ '{time}'"
    text = str(value).lower()
    # Spark may round a larger integer to a float, to compare it with one.
    return text.removesuffix(".0") if abs(value) < 2**24 else text
