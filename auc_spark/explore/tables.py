"""Gives the slices their names in the result tables, and drops the rows outside them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.slices import SLICE
from auc_spark.metrics.dominance import VERDICTS
from auc_spark.sql import text as sql

# A slice is no partition of the rows, and the reference period does not have it. The test
# across folds does not allow for the search.
_WITHOUT_SLICES = ("breakdown", "stability", "stability_bands", "folds")


class Mark(NamedTuple):
    """A slice while the engine runs."""

    segmentation: str
    condition: str
    # For each model that it is weak for, how many slices it was chosen among.
    choices: Mapping[str, float]

    @property
    def segment(self) -> str:
        return f"{self.segmentation}=true"


def renamed(tables: Mapping[str, Any], marks: Sequence[Mark], confidence: float) -> dict[str, Any]:
    by_condition = {mark.condition: mark for mark in marks}
    listed = [by_condition[c] for c in pc.unique(tables["slices"]["condition"]).to_pylist()]
    found = dict(tables)
    for name in found.keys() - {"slices"}:
        if "segmentation" in found[name].schema.names:
            rename = _of_arrow if isinstance(found[name], pa.Table) else _of_frame
            found[name] = rename(found[name], marks, [] if name in _WITHOUT_SLICES else listed)
    found["comparisons"] = _allowing_for_search(found["comparisons"], listed, confidence)
    return found


def without_slices(read: Callable[[str], pa.Table]) -> Callable[[str], pa.Table]:
    """For a reference: its slices were picked for being bad, and are not today's."""
    return lambda name: read(name).filter(pc.field("segmentation") != SLICE)


def _of_arrow(table: pa.Table, marks: Sequence[Mark], listed: Sequence[Mark]) -> pa.Table:
    is_marked = pc.is_in(table["segmentation"], pa.array([mark.segmentation for mark in marks]))
    parts = [table.filter(pc.invert(is_marked))]
    for mark in listed:
        own = table.filter(pc.equal(table["segment"], mark.segment))
        names = {"segmentation": SLICE, "segment": mark.condition, "segment_values": []}
        for name in names.keys() & own.column_names:
            own = _with(own, name, pa.array([names[name]] * len(own), own[name].type))
        parts.append(own)
    return pa.concat_tables(parts)


def _of_frame(frame: Any, marks: Sequence[Mark], listed: Sequence[Mark]) -> Any:
    is_marked = sql.one_of("segmentation", (mark.segmentation for mark in marks))
    if not listed:
        return frame.where(f"NOT {is_marked}")
    cases = (f"WHEN {sql.literal(m.segment)} THEN {sql.literal(m.condition)}" for m in listed)
    names = {
        "segmentation": f"if({is_marked}, '{SLICE}', segmentation) AS segmentation",
        "segment": f"CASE segment {' '.join(cases)} ELSE segment END AS segment",
    }
    frame = frame.where(f"NOT {is_marked} OR {sql.one_of('segment', (m.segment for m in listed))}")
    return frame.selectExpr(*(names.get(name, sql.quoted(name)) for name in frame.columns))


def _allowing_for_search(
    comparisons: pa.Table, listed: Sequence[Mark], confidence: float
) -> pa.Table:
    """Where one model was picked for doing badly, another looks better by chance too."""
    conditions = pa.array([mark.condition for mark in listed], pa.string())
    at = pc.index_in(comparisons["segment"], conditions)
    choices = pa.array([max(mark.choices.values()) for mark in listed], pa.float64()).take(at)
    for prefix in ("", "gauc_"):
        if (name := f"{prefix}p_adjusted") in comparisons.column_names:
            scaled = pc.multiply(comparisons[f"{prefix}p_value"], choices)
            scaled = pc.min_element_wise(scaled, 1.0, skip_nulls=False)
            is_slice = pc.and_(pc.is_valid(at), pc.is_valid(comparisons[name]))
            comparisons = _with(comparisons, name, pc.if_else(is_slice, scaled, comparisons[name]))
    is_proven = pc.less(comparisons["p_adjusted"], 1 - confidence).fill_null(False)
    is_kept = pc.or_(pc.or_(pc.is_null(at), is_proven), pc.is_null(comparisons["dominance"]))
    blanks = {"dominance": VERDICTS[0], "ahead_fpr_ranges": [], "behind_fpr_ranges": []}
    for name, nothing in blanks.items():
        column = comparisons[name]
        column = pc.if_else(is_kept, column, pa.scalar(nothing, column.type))
        comparisons = _with(comparisons, name, column)
    return comparisons


def _with(table: pa.Table, name: str, column: Any) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)
