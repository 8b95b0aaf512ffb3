"""Reads the part of a table that the page needs, alike from Arrow and from Spark."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.diagnosis.grid import as_floats, places_of, slots_of
from auc_spark.metrics.columns import take
from auc_spark.spark.arrow import collect, from_arrow

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Table: TypeAlias = "pa.Table | DataFrame"
# Equally long arrays. "slot" is a row's segment times the number of models, plus its model.
Rows = dict[str, np.ndarray]
# Up to here a list of names in a filter is cheaper than a join, and reaches the Parquet reader.
MOST_LITERALS = 100


def keep(table: Table, column: str, values: Sequence[str]) -> Table:
    if isinstance(table, pa.Table):
        return table.filter(pc.is_in(table[column], pa.array(values, pa.string())))
    return table.where(table[column].isin(list(values)))


def fetch(
    table: Table,
    segments: Sequence[str],
    models: Sequence[str],
    numbers: Sequence[str],
    coded: tuple[str, Sequence[str]] | None = None,
) -> Rows:
    """The rows of some segments, in any order, with those of the `numbers` that the table has.

    `coded` names a text column and the values to keep; it comes back as positions in that list.
    """
    numbers = [name for name in numbers if name in table.schema.names]
    columns = [*numbers, coded[0]] if coded else numbers
    table = table.select(["model", "segment", *columns])
    if coded:
        table = keep(table, *coded)
    found, slots = _with_slots(table, segments, models, columns)
    rows = {"slot": slots} | {name: as_floats(found[name]) for name in numbers}
    if coded:
        rows[coded[0]] = places_of(found[coded[0]], coded[1])
    return rows if np.all(slots >= 0) else take(rows, slots >= 0)


def in_order(rows: Rows, *keys: np.ndarray) -> Rows:
    """Sorted by slot and then by the keys."""
    order = np.argsort(rows["slot"], kind="stable")
    # Millions of curve points mostly arrive in order within their curve, which spares a full sort.
    same_slot = np.diff(rows["slot"][order]) == 0
    if any(np.any(same_slot & (key[order][1:] < key[order][:-1])) for key in keys):
        order = np.lexsort((*reversed(keys), rows["slot"]))
    return take(rows, order)


def _with_slots(
    table: Table, segments: Sequence[str], models: Sequence[str], columns: list[str]
) -> tuple[pa.Table, np.ndarray]:
    if len(segments) <= MOST_LITERALS:
        table = collect(keep(table, "segment", segments))
    if isinstance(table, pa.Table):
        return table, slots_of(table, segments, models)
    # The join swaps the names for a number, so that the driver receives numbers only.
    wanted = pa.table(
        {
            "segment": [segment for segment in segments for _ in models],
            "model": list(models) * len(segments),
            "slot": np.arange(len(segments) * len(models), dtype=np.int32),
        }
    )
    keys = from_arrow(table.sparkSession, wanted).hint("broadcast")
    found = collect(table.join(keys, ["segment", "model"], "inner").select("slot", *columns))
    return found, found["slot"].to_numpy()
