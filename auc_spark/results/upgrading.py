"""Brings a result of format 1 or 2 up to date as it loads, so that no other code knows formats."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.schema import (
    Better,
    DeclaredTable,
    arrow_type,
    declared_tables,
    table_schemas,
)
from auc_spark.gates.figures import numbers_in
from auc_spark.metrics.columns import Array, ratio
from auc_spark.metrics.inference import critical_value
from auc_spark.options import Options

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class _Saved:
    rows: pa.Table

    def __call__(self, column: str) -> Array:
        """A column as numbers, all NaN if the table lacks it."""
        return numbers_in(self.rows, column)


def _positive_rate(saved: _Saved) -> Array:
    weighted = ratio(saved("positive_weight"), saved("positive_weight") + saved("negative_weight"))
    return np.where(np.isnan(weighted), ratio(saved("positives"), saved("rows")), weighted)


def _positive_rate_se(saved: _Saved) -> Array:
    rate = _positive_rate(saved)
    return np.sqrt(ratio(rate * (1 - rate), saved("rows")))


def _both_ways_auc(saved: _Saved) -> Array:
    keys = ["model", "segment", "class", "other_class"]
    pairs = saved.rows.select([*keys, "auc"]).to_pandas()
    turned = pairs.rename(columns={"class": "other_class", "other_class": "class"})
    return (saved("auc") + pairs[keys].merge(turned, how="left", on=keys)["auc"].to_numpy()) / 2


# The new columns that follow from older ones. Each gives a column, or one value for all rows.
_FORMULAS: dict[str, Callable[[_Saved], Any]] = {
    "metrics.positive_rate": _positive_rate,
    "metrics.gini_se": lambda saved: 2 * saved("auc_se"),
    "metrics.gini_low": lambda saved: 2 * saved("auc_low") - 1,
    "metrics.gini_high": lambda saved: 2 * saved("auc_high") - 1,
    "metrics.scored_rows": lambda saved: saved("rows"),
    "class_pairs.both_ways_auc": _both_ways_auc,
    "stability.unexplained_change": lambda saved: saved("ranking_effect"),
    "stability.labelled_only": lambda saved: True,
    "disparities.judged": lambda saved: True,
    "disparities.compared_with": lambda saved: "the other rows",
}
# These follow only where rows are equal and independent: with no `weight` and no `unit`.
_OF_PLAIN_ROWS: dict[str, Callable[[_Saved], Any]] = {
    "metrics.effective_positives": lambda saved: saved("positives"),
    "metrics.effective_negatives": lambda saved: saved("negatives"),
    "metrics.effective_rows": lambda saved: saved("rows"),
    "metrics.calibration_rows": lambda saved: saved("rows"),
    "metrics.positive_rate_se": _positive_rate_se,
    "calibration.effective_rows": lambda saved: saved("rows"),
}


def has_formulas(name: str, options: Options) -> bool:
    """Whether any of its columns is worked out. Only tables that fit on the driver have such."""
    table = declared_tables(options).get(name)
    is_by_segment = table is not None and not table.own_keys and bool(table.gated)
    return is_by_segment or any(key.startswith(f"{name}.") for key in _FORMULAS | _OF_PLAIN_ROWS)


def upgraded_table(rows: pa.Table, name: str, options: Options) -> pa.Table:
    """With every declared column: worked out where the saved ones tell it, and otherwise null."""
    table = declared_tables(options).get(name)
    if table is None:
        return rows
    saved = _Saved(rows)
    columns = {}
    for column in table.columns.values():
        kind = arrow_type(column, options)
        if column.name in rows.column_names:
            columns[column.name] = rows[column.name]
        elif (values := _worked_out(column.name, table, saved, options)) is not None:
            columns[column.name] = pa.array(np.full(len(rows), values), kind, from_pandas=True)
        else:
            columns[column.name] = pa.nulls(len(rows), kind)
    return pa.table(columns | {column: rows[column] for column in rows.column_names})


def upgraded_frame(rows: DataFrame, name: str, options: Options) -> DataFrame:
    """A table that is too large for the driver gets its new columns as nulls."""
    from pyspark.sql.pandas.types import from_arrow_schema

    declared = from_arrow_schema(table_schemas(options).get(name, pa.schema([])))
    empty = rows.sparkSession.createDataFrame([], declared)
    return empty.unionByName(rows, allowMissingColumns=True)


def _worked_out(name: str, table: DeclaredTable, saved: _Saved, options: Options) -> Any:
    formulas = _FORMULAS if options.weight or options.unit else _FORMULAS | _OF_PLAIN_ROWS
    if formula := formulas.get(f"{table.name}.{name}"):
        return formula(saved)
    figure = table.columns.get(table.columns[name].companion_of)
    if figure is None or figure.se != name or table.own_keys:
        return None
    # The older intervals were normal ones, of a ratio's logarithm, and may be cut off at one end.
    value, low, high = saved(figure.name), saved(figure.low), saved(figure.high)
    if figure.better is Better.NEAR_ONE:
        return value * np.log(ratio(high, value)) / critical_value(options.confidence)
    return np.maximum(high - value, value - low) / critical_value(options.confidence)


def upgraded_verdict(saved: Mapping[str, Any]) -> dict[str, Any]:
    """With every key. Those releases did not record a gate's scope in words."""
    failures = [_upgraded_row({"cause": _plain_cause(row)} | row) for row in saved["failures"]]
    unjudged = [_upgraded_row(row) for row in saved.get("unjudged", ())]
    limit = failures[0]["limit"] if failures else None
    unknown = {"demand": saved["name"], "scope": "", "figure": "", "subject": "", "against": None}
    return {**unknown, "limit": limit, **saved, "failures": failures, "unjudged": unjudged}


def upgraded_failures(rows: pa.Table) -> pa.Table:
    """`gate_failures` used to name only the gate, the segment and the model."""
    rows = rows.append_column("segmentation", pa.repeat("", len(rows)))
    rows = rows.append_column("class", pa.nulls(len(rows), pa.string()))
    rows = rows.append_column("value", pa.nulls(len(rows), pa.float64()))
    return rows.append_column("cause", pa.repeat("does not meet the limit", len(rows)))


def _upgraded_row(row: Mapping[str, Any]) -> dict[str, Any]:
    return {**row, "cause": row["cause"].removesuffix(f" (class {row.get('class')})")}


def _plain_cause(failure: Mapping[str, Any]) -> str:
    if failure["value"] is None:
        return "is not in the result"
    return f"is at {float(failure['value']):.6g}, and the limit is {failure['limit']:g}"
