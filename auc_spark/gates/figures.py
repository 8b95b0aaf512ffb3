"""The figure that a gate judges, for each model and segment that has enough data for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.schema import KEYS, OVERALL, SLICE, Basis
from auc_spark.diagnosis.evidence import auc_error
from auc_spark.diagnosis.fetch import Table
from auc_spark.diagnosis.grid import as_floats
from auc_spark.gates import wording
from auc_spark.gates.fitting import FittedGate
from auc_spark.gates.gate import POINT_KEYS
from auc_spark.gates.scope import is_period
from auc_spark.metrics.columns import Array, ratio
from auc_spark.spark.arrow import collect

SEGMENT_KEYS = (*KEYS, "class")
# A figure of all rows needs no rare class. It is judged from this many times `min_class_size`.
_ROWS_PER_CLASS_SIZE = 10


def figures(
    fitted: FittedGate, tables: Mapping[str, Table], shortfalls: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The keys, `value`, `se`, `low` and `high`, and the `gap` that says why a value is missing.

    `shortfalls` has a row for each of `metrics`, and its columns are carried along.
    """
    metrics = collect(tables["metrics"])
    rows = keys_and_numbers(metrics, {})
    if shortfalls is not None:
        rows = pd.concat([rows, shortfalls], axis=1)
    _mark_gaps(fitted, metrics, rows)
    if fitted.table.name == "metrics":
        rows = pd.concat([rows, _of_metrics(fitted, metrics)], axis=1)
    if "class" in rows and _is_of_all_classes(fitted):
        # One row for all classes, which is a small sample only if each of them is.
        rows = rows.sort_values("enough", ascending=False, kind="stable")
        rows = rows.drop_duplicates(list(KEYS)).sort_index().drop(columns="class").assign(gap=None)
    if fitted.table.name != "metrics":
        rows = _joined(fitted, rows, tables.get(fitted.table.name))

    otherwise = np.where(rows["enough"], f"has no {wording.figure(fitted)}", "is a small sample")
    return rows.assign(
        value=rows["value"].where(rows["enough"]),
        gap=np.where(rows["gap"].isna(), otherwise, rows["gap"]),
    )


def keys_of(fitted: FittedGate, rows: pd.DataFrame) -> list[str]:
    """The columns that name one judged figure."""
    return [key for key in (*SEGMENT_KEYS, *fitted.table.own_keys) if key in rows]


def keys_and_numbers(
    table: pa.Table, numbers: Mapping[str, str], own_keys: Sequence[str] = ()
) -> pd.DataFrame:
    """`numbers` gives the table's name for each wanted column."""
    keys = [key for key in (*SEGMENT_KEYS, *own_keys) if key in table.column_names]
    rows = table.select(keys).to_pandas()
    return rows.assign(**{name: numbers_in(table, column) for name, column in numbers.items()})


def numbers_in(table: pa.Table, column: str) -> Array:
    """NaN if there is no such column, as on a date that was run without the option for it."""
    is_there = column in table.column_names
    return as_floats(table[column]) if is_there else np.full(len(table), np.nan)


def _mark_gaps(fitted: FittedGate, metrics: pa.Table, rows: pd.DataFrame) -> None:
    """Adds whether each segment has `enough` data, and any `gap` that says more than that."""
    rows["enough"] = _has_enough_data(fitted, metrics)
    if fitted.column.basis is Basis.EXPECTED_POSITIVES:
        rows["enough"] |= rows.get("is_miscalibrated", False)
    rows["gap"] = pc.binary_join_element_wise("has ", metrics["undefined_reason"], "").to_numpy()
    is_unlabelled = (numbers_in(metrics, "rows") == 0) & (numbers_in(metrics, "scored_rows") > 0)
    rows["gap"] = rows["gap"].mask(is_unlabelled, "has no labels" if fitted.needs_labels else None)
    if fitted.column.basis is Basis.NOTHING:
        # A period's counts are not final while some of its labels are still to come.
        is_open = is_period(fitted, rows) & (numbers_in(metrics, "immature") > 0)
        rows["enough"] &= ~is_open
        rows["gap"] = rows["gap"].mask(is_open, "has labels still to come")


def _has_enough_data(fitted: FittedGate, metrics: pa.Table) -> Array:
    least = fitted.options.min_class_size
    has_both_classes = ~metrics["small_sample"].fill_null(True).to_numpy()
    rows = numbers_in(metrics, "rows")
    match fitted.column.basis:
        case Basis.NOTHING:
            return np.ones(len(metrics), bool)
        case Basis.ROWS:
            return has_both_classes | (rows >= _ROWS_PER_CLASS_SIZE * least)
        case Basis.SCORED_ROWS:
            scored = numbers_in(metrics, "scored_rows")
            return has_both_classes | (scored >= _ROWS_PER_CLASS_SIZE * least)
        case Basis.EXPECTED_POSITIVES:
            worth = np.fmin(rows, numbers_in(metrics, "calibration_rows"))
            rate = np.fmax(numbers_in(metrics, "mean_score"), numbers_in(metrics, "positive_rate"))
            return has_both_classes | (rate * worth >= least)
    return has_both_classes


def _is_of_all_classes(fitted: FittedGate) -> bool:
    has_same_rows = fitted.column.name == "rows" and not fitted.options.is_multilabel
    return has_same_rows or "class" not in fitted.table.keys


def _numbers(fitted: FittedGate) -> dict[str, str]:
    column = fitted.column
    return {"value": column.name, "se": column.se, "low": column.low, "high": column.high}


def _of_metrics(fitted: FittedGate, metrics: pa.Table) -> pd.DataFrame:
    rows = pd.DataFrame({key: numbers_in(metrics, name) for key, name in _numbers(fitted).items()})
    if left_out := fitted.gate.rule.share_of:
        missing = np.sum([numbers_in(metrics, name) for name in left_out], axis=0)
        rows["value"] = ratio(missing, rows["value"].to_numpy() + missing)
    if fitted.column.name == "auc":
        classes = (numbers_in(metrics, f"effective_{name}") for name in ("positives", "negatives"))
        rows["se"] = auc_error(rows["value"].to_numpy(), rows["se"].to_numpy(), *classes)
    if fitted.column.name == "calibration_ratio":
        # Predicted over observed has no value where none are observed, which is the worst case.
        has_none = (numbers_in(metrics, "positives") == 0) & (numbers_in(metrics, "mean_score") > 0)
        rows["value"] = rows["value"].mask(rows["value"].isna() & has_none, np.inf)
    return rows


def _joined(fitted: FittedGate, segments: pd.DataFrame, table: Table | None) -> pd.DataFrame:
    """The gate's rows of another table, each with what `metrics` says of its segment."""
    if table is None:
        return segments.assign(**dict.fromkeys(_numbers(fitted), np.nan))
    own_keys = [key for key in fitted.table.own_keys if key not in POINT_KEYS]
    rows = keys_and_numbers(_rows_of_gate(fitted, table), _numbers(fitted), own_keys)
    if fitted.column.repeats:
        rows = rows.drop(columns=own_keys).drop_duplicates(keys_of(fitted, segments))
    if "segment" not in rows:
        return _without_segments(rows, segments, own_keys)

    keys = [key for key in SEGMENT_KEYS if key in rows]
    joined = segments.merge(rows, how="left", on=keys, indicator=True)
    if rows.empty or fitted.table.name == "operating_points":
        return joined
    # A table may be about some segments only, as `disparities` is about groups. One that it
    # lacks stays only if the cause may be too little data, of the model or of its baseline.
    may_lack_data = ~joined["enough"]
    if "baseline" in fitted.table.columns:
        challengers = list(filter(fitted.options.baseline_of, joined["model"].unique()))
        may_lack_data = joined["model"].isin(challengers)
    is_covered = joined["segmentation"].isin(rows["segmentation"].unique())
    return joined[(joined["_merge"] == "both") | (is_covered & may_lack_data)]


def _without_segments(
    rows: pd.DataFrame, segments: pd.DataFrame, own_keys: list[str]
) -> pd.DataFrame:
    """A slice is named by its condition, and a row of `breakdown` by its segmentation."""
    if own_keys:
        rows = rows.rename(columns={own_keys[0]: "segment"}).assign(segmentation=SLICE)
        return rows.merge(segments, on=[key for key in SEGMENT_KEYS if key in rows])
    overall = segments[segments["segment"] == OVERALL].drop(columns=["segmentation", "segment"])
    rows = rows.assign(segment=rows["segmentation"])
    return rows.merge(overall, on=[key for key in SEGMENT_KEYS if key in overall])


def _rows_of_gate(fitted: FittedGate, table: Table) -> pa.Table:
    """Filtered before it is collected, since a table of operating points may be large."""
    gate = fitted.gate
    field = pc.field if isinstance(table, pa.Table) else table.__getitem__
    for key, value in {"rule": gate.point, "target": gate.target, **gate.own_keys}.items():
        if value is not None:
            table = table.filter(field(key) == value)
    return collect(table)
