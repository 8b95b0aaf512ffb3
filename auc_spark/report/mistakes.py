"""The rows of `mistakes` that the page holds. static/mistakes.js shows them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.diagnosis.grid import as_floats, places_of
from auc_spark.diagnosis.run import Run

# The users' text may be of any length, so the lists are cut by their size.
MOST_BYTES = 4_000_000
_KEYS = ("model", "class", "outcome", "rank")


@dataclass(frozen=True)
class MistakeRows:
    headings: list[str]
    # Under each heading is the column `cell0`, `cell1` and so on, whatever the users named it.
    columns: dict[str, np.ndarray | list]
    rows: int
    rows_left_out: int


def mistakes_of(run: Run) -> MistakeRows | None:
    table = run.small_table("mistakes")
    if table is None:
        return None
    table = table.sort_by("rank")
    shown = table.slice(0, len(table) * MOST_BYTES // max(MOST_BYTES, table.nbytes))
    cells = _cells(shown)
    columns = {
        "model": places_of(shown["model"], run.models),
        "is_positive": as_floats(pc.equal(shown["outcome"], "positive")),
        "rank": as_floats(shown["rank"]),
        **{f"cell{at}": _for_page(cell) for at, cell in enumerate(cells.values())},
    }
    return MistakeRows(list(cells), columns, len(shown), len(table) - len(shown))


def _cells(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    """A long table has its models' scores in one map, which becomes a column for each."""
    cells: dict[str, pa.ChunkedArray] = {}
    for name in (name for name in table.column_names if name not in _KEYS):
        if pa.types.is_map(table[name].type):
            models = dict.fromkeys(key for row in table[name].to_pylist() for key, _ in row or ())
            cells |= {f"score_{m}": pc.map_lookup(table[name], m, "first") for m in models}
        else:
            cells[name] = table[name]
    return cells


def _for_page(column: pa.ChunkedArray) -> np.ndarray | list:
    return as_floats(column) if pa.types.is_floating(column.type) else column.to_pylist()
