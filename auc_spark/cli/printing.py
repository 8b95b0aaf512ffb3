"""Prints a result table on standard output, for a person or for a program."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from auc_spark.arrow import collect
from auc_spark.cli import terminal
from auc_spark.report.fetch import keep
from auc_spark.report.wording import counted
from auc_spark.results import Result
from auc_spark.results.exports.spreadsheet import to_csv
from auc_spark.schema import OVERALL

_MOST_ROWS = 1000
# With no table asked for, `metrics` is printed whole up to here, and otherwise cut to about this.
_ROWS_AT_A_GLANCE = 24
_DIGESTED = ("segment", "model", "class", "rows", "positives", "auc")
# Rounding one of these would flag other rows.
_ALL_DIGITS = ("threshold", "target", "score_from", "score_to")


def print_table(result: Result, name: str | None, form: str) -> None:
    """With no name, a program gets all of `metrics`, and a person the rows that matter."""
    if form == "csv":
        sys.stdout.buffer.write(to_csv(result.to_arrow(name or "metrics")))
    elif form == "json":
        _print_json(result.to_arrow(name or "metrics"))
    elif name is None:
        _print_what_matters(result)
    else:
        _print_readably(result, name)
    sys.stdout.flush()


def print_grid(header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[bool]) -> None:
    """Aligned columns that never wrap or cut a value, so that a line can be searched and copied."""
    lines = [[terminal.printable(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def joined(line: list[str]) -> str:
        cells = []
        for cell, width, is_left in zip(line, widths, left, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(cell + gap if is_left else gap + cell)
        return "  ".join(cells).rstrip()

    Console(soft_wrap=True).print(Text(joined(lines[0]), "bold"))
    print(*map(joined, lines[1:]), sep="\n", flush=True)


def _print_what_matters(result: Result) -> None:
    if "multiclass" in result.held:
        means = collect(keep(result.held["multiclass"], "segment", [OVERALL]))
        _print_rows(means.to_pylist(), "multiclass")
        print()
    metrics = result.to_arrow("metrics")
    models = len(result.report.run.models)
    if len(metrics) <= max(_ROWS_AT_A_GLANCE, models):
        _print_readably(result, "metrics")
        return
    flagged = result.report.flagged_segments
    shown = [OVERALL, *flagged[: max(1, _ROWS_AT_A_GLANCE // models - 1)]]
    rows = collect(keep(metrics, "segment", shown)).to_pylist()
    rows.sort(key=lambda row: shown.index(row["segment"]))
    _print_rows([_digest(result, row) for row in rows], "metrics")
    segments = counted(result.report.run.present - 1, "segment")
    if not flagged:
        lead = f"None of the {segments} is flagged."
    elif len(flagged) < len(shown):
        lead = f"Of {segments}, only those shown need attention."
    else:
        lead = f"Of {segments}, {len(flagged):,} need attention; the gravest are shown."
    terminal.say(f"{lead} --show metrics prints every segment, and --format csv every column too.")


def _print_readably(result: Result, name: str) -> None:
    held = result.held[name]
    table = held if isinstance(held, pa.Table) else collect(held.limit(_MOST_ROWS + 1))
    rows = table.slice(0, _MOST_ROWS).to_pylist()
    if not rows:
        terminal.say(f"The table `{name}` has no rows.")
        return
    _print_rows([_digest(result, row) for row in rows] if name == "metrics" else rows, name)
    if len(table) > _MOST_ROWS:
        terminal.say(f"These are the first {_MOST_ROWS:,} rows. --format csv prints them all.")


def _print_rows(rows: list[dict[str, Any]], name: str) -> None:
    columns = [column for column in rows[0] if column != "segmentation" or name == "breakdown"]
    columns = [column for column in columns if column != "note" or any(row["note"] for row in rows)]
    print_grid(
        columns,
        ([_cell(row[column], column) for column in columns] for row in rows),
        [any(isinstance(row[column], str) for row in rows) for column in columns],
    )


def _digest(result: Result, row: dict[str, Any]) -> dict[str, Any]:
    """The columns of `metrics` that fit a terminal."""
    level = f"{100 * result.info.options.confidence:g}% interval"
    interval = None if row["auc_low"] is None else f"{row['auc_low']:.4f}-{row['auc_high']:.4f}"
    notes = [row["undefined_reason"] or ("small sample" if row["small_sample"] else None)]
    notes += result.report.flags_of(row["segment"], row["model"], row.get("class"))
    optional = {"expected_auc": "expected", "gauc": "gauc", "calibration_ratio": "calibration"}
    return (
        {name: row[name] for name in _DIGESTED if name in row}
        | {level: interval, "ks": row["ks"], "avg_prec": row["average_precision"]}
        | {heading: row[name] for name, heading in optional.items() if name in row}
        | {"note": ", ".join(filter(None, notes))}
    )


def _cell(value: Any, column: str) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool | list):
        return json.dumps(value)
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float) and column not in _ALL_DIGITS:
        return f"{value:.2e}" if 0 < abs(value) < 1e-4 else f"{value:,.4f}"
    return str(value)


def _print_json(table: pa.Table) -> None:
    def encoded(column: str, value: Any) -> str:
        if isinstance(value, Decimal):
            return f"{value:f}"
        if isinstance(value, float) and math.isinf(value):
            # JSON has no infinity, but reads this as one.
            return "1e999" if value > 0 else "-1e999"
        return json.dumps(dict(value) if column == "segment_values" else value)

    print("[", end="")
    rows = (row for batch in table.to_batches(10_000) for row in batch.to_pylist())
    for number, row in enumerate(rows):
        fields = ", ".join(f'"{column}": {encoded(column, value)}' for column, value in row.items())
        print(",\n{" if number else "\n{", fields, "}", sep="", end="")
    print("\n]")
