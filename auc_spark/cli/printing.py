"""Prints a result table on standard output, for a person or for a program."""

import sys
from collections.abc import Iterable, Sequence

import pyarrow as pa
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from auc_spark.cli import terminal
from auc_spark.cli.job import Delivery
from auc_spark.results import Result
from auc_spark.results.exports import excerpts
from auc_spark.results.exports.json_rows import to_json
from auc_spark.results.exports.spreadsheet import to_csv

_MOST_ROWS = 1000


def print_table(result: Result, delivery: Delivery) -> None:
    """With no table named, a program gets all of `metrics`, and a person the summary."""
    if delivery.format != "table":
        print_whole(chosen_table(result, delivery), delivery.format)
    elif delivery.show or delivery.columns:
        _print_beginning(result, delivery.show or "metrics", delivery.columns)
    else:
        _print_summary(result)


def chosen_table(result: Result, delivery: Delivery) -> pa.Table:
    table = result.to_arrow(delivery.show or "metrics")
    return table.select(delivery.columns) if delivery.columns else table


def print_whole(table: pa.Table, form: str) -> None:
    if form == "csv":
        sys.stdout.buffer.write(to_csv(table))
    else:
        sys.stdout.writelines(to_json(table))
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


def _print_summary(result: Result) -> None:
    for number, excerpt in enumerate(excerpts.summary(result)):
        if number:
            print(flush=True)
        print_grid(excerpt.header, excerpt.rows, excerpt.is_words)
        if excerpt.note:
            terminal.say(f"{excerpt.note} The table `{excerpt.table}` has every segment.")


def _print_beginning(result: Result, name: str, columns: Sequence[str]) -> None:
    excerpt = excerpts.beginning(result, name, _MOST_ROWS, columns)
    if not excerpt.rows:
        terminal.say(f"The table `{name}` has no rows.")
        return
    print_grid(excerpt.header, excerpt.rows, excerpt.is_words)
    if excerpt.note:
        terminal.say(f"{excerpt.note} --format csv prints them all.")
