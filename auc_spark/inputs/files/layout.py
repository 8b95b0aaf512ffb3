"""Finds the delimiter, the header and the quoting in the first lines of a CSV file."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from typing import Any

from auc_spark.inputs import names, spelling

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
# Python refuses longer fields by default, and the head holds none longer than this.
csv.field_size_limit(max(csv.field_size_limit(), 2**30))

Row = list[str]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    escape: str
    titles: list[Row]
    header: Row
    rows: list[Row]

    @property
    def has_quoted_newline(self) -> bool:
        cells = (cell for row in (*self.titles, self.header, *self.rows) for cell in row)
        return any("\n" in cell or "\r" in cell for cell in cells)

    def column(self, position: int) -> list[str]:
        return [row[position] for row in self.rows if len(row) == len(self.header)]


def layout_of(
    text: str,
    wanted: set[str],
    delimiter: str | None = None,
    quote: str = '"',
    escape: str | None = None,
) -> Layout | None:
    """The likeliest reading, or None for a blank text. `wanted` are folded column names."""
    readings = [
        layout
        for candidate in delimiter or _DELIMITERS
        if (layout := _read(text, wanted, candidate, quote, escape))
    ]

    def likelihood(layout: Layout) -> tuple[int, bool, float, int]:
        width = len(layout.header)
        regular = len(layout.column(0)) / len(layout.rows) if layout.rows else 0
        return _named(layout.header, wanted), width > 1, round(regular, 1), width

    return max(readings, key=likelihood, default=None)


def _read(
    text: str, wanted: set[str], delimiter: str, quote: str, escape: str | None
) -> Layout | None:
    dialect: dict[str, Any] = {"delimiter": delimiter, "quotechar": quote or None}
    if escape is None:
        # The standard doubles a quote inside a field, but Spark writes a backslash before it.
        backslash = f"\\{quote}" in text and not _is_well_quoted(text, dialect)
        escape = "\\" if backslash and _is_well_quoted(text, dialect, escapechar="\\") else quote
    rows = _rows(text, dialect, escapechar=escape if escape not in ("", quote) else None)
    filled = [row for row in rows if _is_filled(row)]
    if not filled:
        return None
    ((usual_width, _),) = Counter(map(len, reversed(filled))).most_common(1)

    def likelihood(row: Row) -> tuple[int, bool, int]:
        words = {cell for cell in spelling.present(row) if not spelling.is_number(cell)}
        return _named(row, wanted), len(row) <= usual_width, len(words)

    at = rows.index(max(filled[:_HEADER_WITHIN_ROWS], key=likelihood))
    return Layout(delimiter, escape, rows[:at], rows[at], list(filter(_is_filled, rows[at + 1 :])))


def _rows(text: str, dialect: dict[str, Any], **more: Any) -> list[Row]:
    return list(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True, **dialect, **more))


def _is_well_quoted(text: str, dialect: dict[str, Any], **more: Any) -> bool:
    try:
        _rows(text, dialect, strict=True, **more)
    except csv.Error:
        return False
    return True


def _is_filled(row: Row) -> bool:
    return any(cell.strip() for cell in row)


def _named(row: Row, wanted: set[str]) -> int:
    return len(wanted.intersection(map(names.folded, row)))
