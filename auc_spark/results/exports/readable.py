"""Rows of a table as a person reads them: the main columns, with each value as short text."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

if TYPE_CHECKING:
    from auc_spark.results.result import Result

Row = dict[str, Any]

_KEYS = ("segment", "model", "class")
# Of the tables that are wider than a screen, the columns to show after the keys.
_MAIN_COLUMNS = {
    "operating_points": "rule target threshold threshold_rating tp fp fn tpr fpr precision "
    "flagged_unlabelled amount_recall",
    "comparisons": "baseline rows auc baseline_auc difference low high p_adjusted dominance",
    "stability": "reference_auc auc change low high mix_effect ranking_effect psi "
    "reference_share share",
    "disparities": "auc bpsn_auc bnsp_auc rule target selection_ratio pass_ratio tpr_gap fpr_gap",
    "swaps": "rule target outcome both only_model only_baseline neither amount_only_model "
    "amount_only_baseline p_value",
    "folds": "mean_auc sd low high folds_used baseline difference p_value",
}
# These say nothing where they are empty or 0 in every row.
_ONLY_IF_SET = ("note", "flagged_unlabelled")
# Rounding one of these would flag other rows.
_ALL_DIGITS = ("threshold", "baseline_threshold", "target", "score_from", "score_to")


@dataclass(frozen=True)
class Excerpt:
    table: str
    header: list[str]
    rows: list[list[str]]
    # Columns of words are aligned to the left, and those of numbers to the right.
    is_words: list[bool]
    # Says which rows were left out.
    note: str = ""


def without_internals(table: pa.Table) -> pa.Table:
    """`metrics` keeps `score_bands` only so that a later run can take it as its reference."""
    return table.select([name for name in table.column_names if name != "score_bands"])


def readable(
    result: Result, table: str, rows: list[Row], note: str = "", columns: Sequence[str] = ()
) -> Excerpt:
    """With `columns`, those take the place of the main ones."""
    if table == "metrics" and not columns:
        unfinished = _unfinished_periods(result)
        rows = [_main_metrics(result, row, unfinished) for row in rows]
    header = list(columns) or _header(table, rows)
    cells = [[_cell(row[name], name) for name in header] for row in rows]
    is_words = [any(isinstance(row[name], str) for row in rows) for name in header]
    return Excerpt(table, header, cells, is_words, note)


def _header(table: str, rows: list[Row]) -> list[str]:
    present = list(rows[0]) if rows else []
    wanted = [*_KEYS, *_MAIN_COLUMNS[table].split()] if table in _MAIN_COLUMNS else present
    return [
        name
        for name in wanted
        if name in present
        if name != "segmentation" or "segment" not in present
        if name not in _ONLY_IF_SET or any(row[name] for row in rows)
        if table != "stability" or any(row[name] is not None for row in rows)
    ]


def _unfinished_periods(result: Result) -> dict[str, str]:
    periods = result.to_arrow("periods").to_pylist() if "periods" in result.held else []
    return {
        period["segment"]: "partial period" if period["mature"] else "labels still arriving"
        for period in periods
        if period["partial"] or not period["mature"]
    }


def _main_metrics(result: Result, row: Row, unfinished: dict[str, str]) -> Row:
    level = f"{100 * result.info.options.confidence:g}% interval"
    interval = None if row["auc_low"] is None else f"{row['auc_low']:.4f}-{row['auc_high']:.4f}"
    caveat = row["undefined_reason"] or ("small sample" if row["small_sample"] else None)
    notes = [unfinished.get(row["segment"].partition(", ")[0], caveat)]
    notes += result.report.flags_of(row["segment"], row["model"], row.get("class"))
    optional = {"expected_auc": "expected", "gauc": "gauc", "calibration_ratio": "calibration"}
    return (
        {name: row[name] for name in (*_KEYS, "rows", "positives", "auc") if name in row}
        | {level: interval, "ks": row["ks"], "avg_prec": row["average_precision"]}
        | {heading: row[name] for name, heading in optional.items() if name in row}
        | {"note": ", ".join(dict.fromkeys(filter(None, notes)))}
    )


def _cell(value: Any, column: str) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool | list):
        return json.dumps(value)
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if column in _ALL_DIGITS:
        return repr(value).removesuffix(".0")
    if column.startswith("amount_") and column != "amount_recall":
        return f"{value:,.2f}"
    return f"{value:.2e}" if 0 < abs(value) < 1e-4 else f"{value:,.4f}"
