"""Finds the delimiter, the header and the quoting in the first lines of a CSV file."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from auc_spark.inputs import spelling
from auc_spark.inputs.names import Wanted, folded

HEADER_WITHIN_ROWS = 50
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
    # Whether rows start with a quote.
    is_quoted: bool

    @property
    def names(self) -> Row:
        """The header, with a blank for a field that every row has and it lacks."""
        header = [name.strip(spelling.SPACES) for name in self.header]
        firsts = self.column(0)
        if {len(row) for row in self.rows} != {len(header) + 1}:
            return header
        if not any(row[-1].strip() for row in self.rows):
            return [*header, ""]
        # R's row names are distinct. Between commas, the field too many may be a decimal comma's.
        could_be_names = self.delimiter != "," or self.is_quoted
        return ["", *header] if could_be_names and len(set(firsts)) == len(firsts) else header

    def column(self, position: int) -> list[str]:
        return [row[position] for row in self.rows if position < len(row)]


def rows_in(lines: Iterable[str], delimiter: str, quote: str, **more: Any) -> Iterator[Row]:
    more |= {"quotechar": quote or None, "skipinitialspace": delimiter != " "}
    return csv.reader(lines, delimiter=delimiter, **more)


def layout_of(
    text: str, wanted: set[str], delimiter: str = "", quote: str = '"', escape: str | None = None
) -> Layout | None:
    """The likeliest reading, or None for a blank text. `wanted` are folded column names."""

    def likelihood(layout: Layout) -> tuple[int, bool, bool, float, int]:
        width, rows = len(layout.names), len(layout.titles + layout.rows) or 1
        regular = round(sum(len(row) == width for row in layout.rows) / rows, 1)
        return named_in(layout.header, wanted), width > 1, layout.delimiter != " ", regular, width

    candidates = delimiter or [mark for mark in ",;\t| " if mark in text] or ","
    readings = (_read(text, wanted, candidate, quote, escape) for candidate in candidates)
    return max(filter(None, readings), key=likelihood, default=None)


def _read(
    text: str, wanted: set[str], delimiter: str, quote: str, escape: str | None
) -> Layout | None:
    def split(**more: Any) -> list[Row] | None:
        with suppress(csv.Error):
            return list(rows_in(io.StringIO(text, newline=""), delimiter, quote, **more))
        return None

    if escape is None:
        # The standard doubles a quote inside a field, but Spark writes a backslash before it.
        backslash = f"\\{quote}" in text and not split(strict=True)
        escape = "\\" if backslash and split(strict=True, escapechar="\\") else quote
    rows = split(escapechar=escape if escape not in ("", quote) else None) or []
    if (at := header_among(rows, wanted)) is None:
        return None
    below = list(filter(_is_filled, rows[at + 1 :]))
    return Layout(delimiter, escape, rows[:at], rows[at], below, f"\n{quote}" in text)


def header_among(rows: list[Row], wanted: set[str]) -> int | None:
    """The number of the likeliest row, or None if all are blank. Workbooks use this too."""
    filled = [row for row in rows if _is_filled(row)]
    if not filled:
        return None
    ((usual_width, _),) = Counter(map(len, reversed(filled))).most_common(1)
    usual = [row for row in filled[-5:] if len(row) == usual_width]
    last = map(spelling.present, zip(*usual, strict=True))
    numeric = [i for i, texts in enumerate(last) if any(map(spelling.is_number, texts))]

    def likelihood(row: Row) -> tuple[int, bool, bool, int]:
        """A header has words where the rows have numbers. Among equals, the first row wins."""
        cells = spelling.present(row[i] for i in numeric if i < len(row))
        words = sum(not spelling.is_number(cell) for cell in cells)
        return named_in(row, wanted), len(row) <= usual_width, _is_filled(row[1:]), words

    return rows.index(max(filled[:HEADER_WITHIN_ROWS], key=likelihood))


def names_to_find(wanted: Wanted | None) -> set[str]:
    """The job's columns, folded, by which a header is known."""
    return {folded(name.partition("#")[0]) for _, name in wanted.columns} if wanted else set()


def named_in(row: Row, wanted: set[str]) -> int:
    return len(wanted.intersection(map(folded, row)))


def _is_filled(row: Row) -> bool:
    return any(map(str.strip, row))
