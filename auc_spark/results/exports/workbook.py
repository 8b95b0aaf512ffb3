"""A result as an Excel workbook, in which numbers are numbers and text is never a formula."""

from __future__ import annotations

import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from auc_spark.results.exports.excerpts import first_rows
from auc_spark.results.exports.spreadsheet import as_cells
from auc_spark.version import VERSION

if TYPE_CHECKING:
    from auc_spark.results.result import Result

# Excel's limit, less the header and a line that says that the table goes on.
SHEET_ROWS = 2**20 - 2

_VERDICT_KEYS = ("name", "passed", "summary", "judged", "not_judged", "failed", "against")
_FAILURE_KEYS = ("model", "class", "segment", "value", "limit", "cause")
_WIDE_COLUMNS = {"name", "gate", "segment", "segment_values", "option", "threshold"}
_PROSE_COLUMNS = {"summary", "cause", "finding", "setting"}

Row = Sequence[Any]


def to_workbook(result: Result) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True}) as book:
        for name, header, rows in _sheets(result):
            _write_sheet(book, name, header, rows)
    return content.getvalue()


def _sheets(result: Result) -> Iterator[tuple[str, Sequence[str], Iterable[Row]]]:
    verdicts = result.verdicts
    judged = [[verdict.get(key) for key in _VERDICT_KEYS] for verdict in verdicts]
    yield "verdicts", _VERDICT_KEYS, judged or [["This run had no gates."]]
    failures = [
        [verdict["name"], *map(failure.get, _FAILURE_KEYS)]
        for verdict in verdicts
        for failure in verdict["failures"]
    ]
    if failures:
        yield "gate_failures", ("gate", *_FAILURE_KEYS), failures
    findings = [[finding.severity, finding.kind, finding.text] for finding in result.findings]
    yield "findings", ("severity", "kind", "finding"), findings
    yield "options", ("option", "setting"), _settings(result)
    for name, held in result.held.items():
        table = as_cells(first_rows(held, SHEET_ROWS + 1))
        batches = (batch.to_pydict().values() for batch in table.to_batches(10_000))
        yield name, table.column_names, (row for b in batches for row in zip(*b, strict=True))


def _settings(result: Result) -> Iterator[Row]:
    """Every option that is set, also by default, and then the facts of the run."""
    facts = dict(vars(result.info))
    settings = {**facts.pop("source"), **vars(facts.pop("options")), "date": result.date}
    settings |= {f"run: {name}": value for name, value in facts.items()}
    for name, value in (settings | {"exported by": f"auc-spark {VERSION}"}).items():
        if isinstance(value, Mapping | tuple | list):
            value = json.dumps(value, ensure_ascii=False, default=str) if value else None
        if value is not None:
            yield name, value


def _write_sheet(book: Any, name: str, header: Sequence[str], rows: Iterable[Row]) -> None:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    wrapped = book.add_format({"text_wrap": True, "align": "left"})
    sheet.set_row(0, None, bold)
    for at, column in enumerate(header):
        if column in _PROSE_COLUMNS:
            sheet.set_column(at, at, 90, wrapped)
        else:
            sheet.set_column(at, at, 32 if column in _WIDE_COLUMNS else max(12, len(column) + 3))
        _write_cell(sheet, 0, at, column)
    count = 0
    for count, row in enumerate(rows, start=1):
        if count > SHEET_ROWS:
            sheet.name = f"{name} (cut)"
            row = [
                f"A sheet holds only these first {SHEET_ROWS:,} rows. For all of them: "
                f"auc-spark show OUT {name} --format csv"
            ]
        for at, value in enumerate(row):
            if value is not None:
                _write_cell(sheet, count, at, value)
        if count > SHEET_ROWS:
            break
    sheet.autofilter(0, 0, min(count, SHEET_ROWS), len(header) - 1)


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float | Decimal) and math.isfinite(value):
        sheet.write_number(row, column, _AllDigits(value))
    elif isinstance(value, int) and abs(value) < 10**15:
        # Excel rounds to 15 digits, so a longer id goes on to be written as text.
        sheet.write_number(row, column, value)
    elif (text := str(value)).startswith("<r>"):
        # XlsxWriter would take such a text for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, "<", "r", text[2:])
    else:
        sheet.write_string(row, column, text)


class _AllDigits(float):
    """XlsxWriter keeps 16 digits, and a threshold without its 17th may flag other rows."""

    def __format__(self, _: str) -> str:
        return repr(float(self))
