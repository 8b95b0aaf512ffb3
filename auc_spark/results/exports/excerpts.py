"""The rows and columns of a result that a person reads first, in the terminal or in Markdown."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.arrow import collect
from auc_spark.options import Options
from auc_spark.schema import OVERALL

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from auc_spark.results.result import Result

Row = dict[str, Any]

# The summary has a table whole up to this many rows, and otherwise cuts it to about as many.
ROWS_AT_A_GLANCE = 24
# Rounding one of these would flag other rows.
_ALL_DIGITS = ("threshold", "target", "score_from", "score_to", "score")
# Each option that asks for operating points, with the rule of their rows.
_TARGETS = {
    "fpr_targets": "fpr",
    "tpr_targets": "tpr",
    "top_shares": "top_share",
    "top_counts": "top_count",
    "precision_targets": "precision",
}
_OF_A_POINT = (
    *("segment", "model", "class", "rule", "target", "threshold", "threshold_rating"),
    *("tp", "fp", "fn", "tpr", "fpr", "precision", "amount_recall"),
)


@dataclass(frozen=True)
class Excerpt:
    """Some of a table, with each value as text."""

    table: str
    header: list[str]
    rows: list[list[str]]
    # Columns of words are aligned to the left, and those of numbers to the right.
    is_words: list[bool]
    # Says which rows were left out.
    note: str = ""


def first_rows(held: pa.Table | DataFrame, most: int) -> pa.Table:
    return held.slice(0, most) if isinstance(held, pa.Table) else collect(held.limit(most))


def beginning(result: Result, table: str, most: int) -> Excerpt:
    """The first rows of a table. Of the two widest tables, it has the main columns only."""
    rows = first_rows(result.held[table], most + 1).to_pylist()
    note = f"These are the first {most:,} rows." if len(rows) > most else ""
    return _excerpt(result, table, rows[:most], note)


def summary(result: Result) -> list[Excerpt]:
    """The main figures, and the answers to what the run asked for."""
    excerpts = [
        _overall(result, "multiclass"),
        _what_needs_attention(result),
        _overall(result, "folds"),
        _excerpt(result, "operating_points", list(_points_asked_for(result))),
        _overall(result, "swaps"),
    ]
    return [excerpt for excerpt in excerpts if excerpt.rows]


def _rows_of(result: Result, table: str, segments: Sequence[str]) -> list[Row]:
    """In the order of `segments`."""
    if table not in result.held:
        return []
    held = result.held[table]
    if isinstance(held, pa.Table):
        found = held.filter(pc.field("segment").isin(segments))
    else:
        found = collect(held.where(held["segment"].isin(list(segments))))
    return sorted(found.to_pylist(), key=lambda row: segments.index(row["segment"]))


def _overall(result: Result, table: str) -> Excerpt:
    return _excerpt(result, table, _rows_of(result, table, [OVERALL]))


def _what_needs_attention(result: Result) -> Excerpt:
    rankings = len(result.info.models) * result.info.options.rankings_of_a_model
    whole = beginning(result, "metrics", max(ROWS_AT_A_GLANCE, rankings))
    if not whole.note:
        return whole
    flagged = result.report.flagged_segments
    shown = flagged[: max(1, ROWS_AT_A_GLANCE // rankings - 1)]
    count = result.report.run.present - 1
    segments = f"{count:,} segment{'s' * (count != 1)}"
    if not flagged:
        note = f"Of {segments}, none is flagged."
    elif len(flagged) == len(shown):
        note = f"Of {segments}, only those shown need attention."
    else:
        note = f"Of {segments}, {len(flagged):,} need attention; the gravest are shown."
    return _excerpt(result, "metrics", _rows_of(result, "metrics", [OVERALL, *shown]), note)


def _points_asked_for(result: Result) -> Iterator[Row]:
    """The overall operating points of the user's own thresholds, targets and costs."""
    options, defaults = result.info.options, Options()
    asked: dict[str, set[float | None]] = {}
    for name, rule in _TARGETS.items():
        given, usual = set(getattr(options, name)), set(getattr(defaults, name))
        # A gate adds its target to the default ones.
        asked[rule] = given - usual if given >= usual else given
    if (options.cost_fp, options.cost_fn) != (defaults.cost_fp, defaults.cost_fn):
        asked["min_cost"] = {None}
    for row in _rows_of(result, "operating_points", [OVERALL]):
        rule = row["rule"].removeprefix("reference_")
        if rule == "threshold" or row["target"] in asked.get(rule, ()):
            yield row


def _excerpt(result: Result, table: str, rows: list[Row], note: str = "") -> Excerpt:
    if table == "metrics":
        rows = [_main_metrics(result, row) for row in rows]
    elif table == "operating_points":
        rows = [{name: row[name] for name in _OF_A_POINT if name in row} for row in rows]
    header = [
        name
        for name in (rows[0] if rows else ())
        if name != "segmentation" or table == "breakdown"
        if name != "note" or any(row["note"] for row in rows)
    ]
    cells = [[_cell(row[name], name) for name in header] for row in rows]
    is_words = [any(isinstance(row[name], str) for row in rows) for name in header]
    return Excerpt(table, header, cells, is_words, note)


def _main_metrics(result: Result, row: Row) -> Row:
    level = f"{100 * result.info.options.confidence:g}% interval"
    interval = None if row["auc_low"] is None else f"{row['auc_low']:.4f}-{row['auc_high']:.4f}"
    notes = [row["undefined_reason"] or ("small sample" if row["small_sample"] else None)]
    notes += result.report.flags_of(row["segment"], row["model"], row.get("class"))
    first = ("segment", "model", "class", "rows", "positives", "auc")
    optional = {"expected_auc": "expected", "gauc": "gauc", "calibration_ratio": "calibration"}
    return (
        {name: row[name] for name in first if name in row}
        | {level: interval, "ks": row["ks"], "avg_prec": row["average_precision"]}
        | {heading: row[name] for name, heading in optional.items() if name in row}
        | {"note": ", ".join(filter(None, notes))}
    )


def _cell(value: Any, column: str) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool | list):
        return json.dumps(value, default=str)
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float) and column in _ALL_DIGITS:
        return repr(value).removesuffix(".0")
    if isinstance(value, float):
        return f"{value:.2e}" if 0 < abs(value) < 1e-4 else f"{value:,.4f}"
    return str(value)
