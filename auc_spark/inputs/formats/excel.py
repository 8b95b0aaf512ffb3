"""Workbooks, read once by calamine. A sheet is then taken as the CSV file that it would save."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from auc_spark.errors import InputError, did_you_mean
from auc_spark.inputs import spelling
from auc_spark.inputs.formats import csv_layout, text
from auc_spark.inputs.formats.contents import Contents, Needs, library, opened_as
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import InputColumn, Wanted, folded
from auc_spark.inputs.storage import HEAD_LINES, Share
from auc_spark.inputs.table import in_file

# A zip, as in `.xlsx` and `.ods`, or the older container of `.xls` and of files with a password.
_SIGNATURES = (b"PK", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class _Sheet:
    name: str
    header: list[str]
    # The cells below the header: numbers, dates, booleans and text.
    rows: list[list[Any]]


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    source, sheets = listing.source, _sheets(listing, csv_layout.names_to_find(wanted))
    if not sheets:
        raise text.empty(source)
    header = next(iter(sheets.values())).header
    rows = [row for sheet in sheets.values() for row in sheet.rows]
    first = rows[:HEAD_LINES]
    samples = [(n, spelling.present(_texts(first, at, "."))) for at, n in enumerate(header)]
    columns = text.columns_of(samples, source, wanted)
    needed = wanted.needed(listing.all_columns(header)) if wanted else range(len(header))
    positions = sorted({0, *(at for at in needed if at < len(header))})
    for at in positions:
        columns[at] = replace(columns[at], decimal=source.decimal or _decimal_mark(rows, at))
    tables = {file: _table(sheet, columns, positions) for file, sheet in sheets.items()}
    shares = [Share(file, len(table)) for file, table in tables.items() if len(table)]
    types = [pa.string()] * len(columns)
    return Contents(columns, types, lambda _: shares, partial(_read, tables), Needs.NOTHING)


def _sheets(listing: Listing, names: set[str]) -> dict[str, _Sheet]:
    calamine = library("python_calamine", "python-calamine", "Excel")
    found: dict[str, _Sheet] = {}
    for share in listing.store.files(listing):
        with in_file(share.file), opened_as(share, "Excel", *_SIGNATURES) as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
            shown = calamine.SheetVisibleEnum.Visible
            visible = [each.name for each in book.sheets_metadata if each.visible == shown]
            chosen = _named(listing.source.sheet, book.sheet_names) or visible
            candidates = (_sheet(name, _cells(calamine, book, name), names) for name in chosen)
            if sheet := _likeliest(list(filter(None, candidates)), names):
                expected = next(iter(found.values()), sheet).header
                if list(map(folded, sheet.header)) != list(map(folded, expected)):
                    raise text.other_columns(expected, sheet.header)
                found[share.file] = sheet
    return found


def _named(sheet: str | None, known: list[str]) -> list[str]:
    """By its name, or else by its number from 1."""
    if sheet is None:
        return []
    numbered = [name for number, name in enumerate(known, 1) if sheet == str(number)]
    alike = [name for name in known if folded(name) == folded(sheet)]
    if found := [sheet] if sheet in known else alike or numbered:
        return found[:1]
    raise InputError(
        f"`sheet` names {sheet!r}, which is not a sheet.{did_you_mean(sheet, known)} "
        f"The sheets are {', '.join(map(repr, known))}."
    )


def _cells(calamine: Any, book: Any, name: str) -> list[list[Any]]:
    """A value in cells merged down a column stands for each of their rows, but is stored once."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1] if rows and left < len(rows[0]) else ():
            row[left] = rows[top][left]
    return rows


def _sheet(name: str, rows: list[list[Any]], names: set[str]) -> _Sheet | None:
    rows = [row for row in rows if any(cell != "" and str(cell).strip() for cell in row)]
    first = [[_text(cell, ".") for cell in row] for row in rows[:HEAD_LINES]]
    if (at := csv_layout.header_among(first, names)) is None:
        return None
    return _Sheet(name, first[at], rows[at + 1 :])


def _likeliest(sheets: list[_Sheet], names: set[str]) -> _Sheet | None:
    """The one with most of the job's columns. Between `train` and `test`, only the user knows."""
    sheets = [sheet for sheet in sheets if sheet.rows] or sheets[:1]
    counts = [csv_layout.named_in(sheet.header, names) for sheet in sheets]
    best = [sheet for sheet, count in zip(sheets, counts, strict=True) if count == max(counts)]
    if len(best) > 1 and max(counts):
        raise InputError(
            f"The sheets {', '.join(repr(sheet.name) for sheet in best)} all have the job's "
            "columns. Choose one with `sheet` (--sheet)."
        )
    return max(best, key=lambda sheet: len(sheet.rows), default=None)


def _decimal_mark(rows: list[list[Any]], at: int) -> str:
    """A cell that holds a number leaves no doubt. Only numbers typed as text can."""
    typed = spelling.present(row[at] for row in rows if isinstance(row[at], str))
    mark = spelling.decimal_mark_of(typed)
    is_open = mark == spelling.UNSETTLED and any(map(spelling.is_doubtful, typed))
    return mark if is_open or mark == "," else "."


def _table(sheet: _Sheet, columns: list[InputColumn], positions: list[int]) -> pa.Table:
    def of(some: Sequence[int]) -> pa.Table:
        texts = (_texts(sheet.rows, at, columns[at].decimal) for at in some)
        arrays = [pa.array([cell or None for cell in cells], pa.string()) for cells in texts]
        return pa.table(arrays, list(map(str, some)))

    table = of(positions)
    last_row = " ".join(map(str, sheet.rows[-1])) if sheet.rows else ""
    if text.may_be_total(last_row) and text.ends_in_sum(of(range(len(columns))), columns):
        table = table[:-1]
    return text.without_headers(table, [sheet.header[at] for at in positions])


def _texts(rows: list[list[Any]], at: int, mark: str | None) -> list[str]:
    cells = [row[at] for row in rows]
    if any(type(cell) is datetime.datetime for cell in cells):
        # Among times, calamine gives a midnight as a bare date.
        cells = [f"{cell} 00:00:00" if type(cell) is datetime.date else cell for cell in cells]
    return [_text(cell, mark) for cell in cells]


def _text(cell: Any, mark: str | None) -> str:
    if isinstance(cell, float):
        written = repr(cell).removesuffix(".0")
        return written.replace(".", ",") if mark == "," else written
    return str(cell).lower() if isinstance(cell, bool) else str(cell).strip(spelling.SPACES)


def _read(
    tables: Mapping[str, pa.Table], share: Share, positions: Sequence[int]
) -> Iterator[pa.Table]:
    yield tables[share.file].select(list(map(str, positions)))
