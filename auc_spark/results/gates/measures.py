"""The figure that a gate holds to its limit, for each model and segment."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.arrow import collect
from auc_spark.metrics import inference
from auc_spark.options import Options
from auc_spark.results.gates import columns
from auc_spark.results.gates.gate import Gate
from auc_spark.results.tables import Tables
from auc_spark.schema import KEYS, SLICE

_COUNTS = ["rows", "missing_label", "missing_score"]


def measure(result: Tables, gate: Gate, earlier: Mapping[str, pa.Table] | None) -> pd.DataFrame:
    """The keys and `value`, with `gap` saying why where there is none, and `p` where tested."""
    options = result.info.options
    everyone = _figures(result, gate, options)
    rows = _chosen(everyone, gate, options)
    match gate.rule:
        case "max_missing_share":
            missing = rows["missing_label"] + rows["missing_score"]
            rows = rows.assign(value=missing / (rows["rows"] + missing), gap="has no rows")
        case "max_drop_vs_baseline":
            rows = _drop_vs_baseline(result, gate, rows, everyone)
        case "min_gain_vs_baseline":
            rows = _drop_vs_baseline(result, gate, rows, everyone)
            # Unlike a minus sign, this gives no -0.0.
            rows = rows.assign(value=0 - rows["value"])
        case "max_drop_vs_previous":
            then = _figures(Tables(None, earlier, result.info), gate, options) if earlier else None
            rows = _drop_vs_previous(rows, everyone[:0] if then is None else then, gate, options)
        case "max_drop_vs_reference":
            tests = _select(result.to_arrow("stability"), ["change", "p_value", "p_adjusted"])
            rows = _with_tests(rows, tests.rename(columns={"change": "difference"}))
    return rows.reindex(columns=[*keys_of(rows), "value", "gap", "p"])


def keys_of(rows: pd.DataFrame) -> list[str]:
    return [key for key in (*KEYS, "class") if key in rows]


def _select(table: pa.Table, numbers: list[str]) -> pd.DataFrame:
    """An earlier date may have been run without the option that adds a column."""
    rows = table.select([key for key in (*KEYS, "class") if key in table.column_names]).to_pandas()
    for name in numbers:
        column = table[name] if name in table.column_names else pa.nulls(len(table))
        rows[name] = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return rows


def _figures(result: Tables, gate: Gate, options: Options) -> pd.DataFrame:
    metrics = result.to_arrow("metrics")
    column = gate.column
    rows = _select(metrics, [*_COUNTS, f"{column}_se"]).rename(columns={f"{column}_se": "se"})
    rows["small"] = metrics["small_sample"].fill_null(True).to_numpy()
    rows["gap"] = pc.binary_join_element_wise("has ", metrics["undefined_reason"], "").to_numpy()
    source = metrics if gate.table == "metrics" else _rows_of_gate(result, gate)
    values = _select(source, [column]).rename(columns={column: "value"})
    if source is metrics:
        rows["value"] = values["value"]
    else:
        # Without a point, `disparities` repeats a group's AUCs at each threshold.
        values = values.drop_duplicates(keys_of(values))
        how = "inner" if gate.table == "slices" else "left"
        rows = rows.merge(values, how=how, on=keys_of(values))
    if "class" in rows and (gate.table == "multiclass" or gate.column == "rows"):
        # One row for all classes, which is a small sample only if each of them is.
        rows = rows.sort_values("small", kind="stable").drop_duplicates(list(KEYS)).sort_index()
        rows = rows.drop(columns="class").assign(gap=None)
    small = _too_small(rows, source, column, options)
    otherwise = np.where(small, "is a small sample", f"has no {gate.figure}")
    gap = np.where(rows["gap"].isna(), otherwise, rows["gap"])
    return rows.assign(value=rows["value"].mask(small), gap=gap)


def _too_small(rows: pd.DataFrame, source: pa.Table, column: str, options: Options) -> pd.Series:
    """A count or a test means what it says in a segment of any size; ranking quality does not."""
    is_whole = column in source.column_names and pa.types.is_integer(source[column].type)
    if is_whole or column.endswith("_weight") or column == "p_adjusted":
        return pd.Series(False, rows.index)
    if column in columns.OF_ALL_ROWS:
        return rows["small"] & (rows["rows"] < 10 * options.min_class_size)
    return rows["small"]


def _rows_of_gate(result: Tables, gate: Gate) -> pa.Table:
    table = result.held.get(gate.table or "")
    if table is None:
        # An earlier date was run without this analysis.
        return result.to_arrow("metrics").select(KEYS).slice(0, 0)
    if gate.table == "slices":
        slices = collect(table)
        slices = slices.append_column("segmentation", pa.repeat(SLICE, len(slices)))
        return slices.append_column("segment", slices["condition"])
    if gate.point is None:
        return collect(table)
    rule, target = gate.point
    field = pc.field if isinstance(table, pa.Table) else table.__getitem__
    wanted = field("rule") == rule
    if target is not None:
        wanted &= field("target") == target
    return collect(table.filter(wanted))


def _chosen(rows: pd.DataFrame, gate: Gate, options: Options) -> pd.DataFrame:
    if gate.models:
        rows = rows[rows["model"].isin(gate.models)]
    if gate.classes and "class" in rows:
        rows = rows[rows["class"].isin(gate.classes)]
    if gate.table == "disparities":
        rows = rows[rows["segmentation"].isin(options.protected)]
    if gate.segmentations or gate.segments:
        return rows[
            rows["segmentation"].isin(gate.segmentations) | rows["segment"].isin(gate.segments)
        ]
    # Slices are picked for being bad, and differ from day to day.
    if options.explore and gate.table != "slices":
        return rows[rows["segmentation"] != SLICE]
    return rows


def _drop(rows: pd.DataFrame, other: pd.DataFrame, gate: Gate, whose: str) -> pd.DataFrame:
    """How much worse each figure is than the one in `other` with the same keys."""
    keys = [key for key in other if key in rows and key in (*keys_of(other), "baseline")]
    rows = rows.merge(other[[*keys, "value", "se"]], how="left", on=keys, suffixes=("", "_other"))
    drop = (rows["value_other"] - rows["value"]) * (-1 if gate.lower_is_better else 1)
    gap = rows["gap"].where(rows["value"].isna(), f"has no {gate.figure} {whose} to compare with")
    return rows.assign(value=drop, gap=gap)


def _drop_vs_baseline(
    result: Tables, gate: Gate, rows: pd.DataFrame, everyone: pd.DataFrame
) -> pd.DataFrame:
    baselines = columns.baselines_of(result.info.options, result.info.models)
    rows = rows[rows["model"].isin(list(baselines))]
    rows = rows.assign(baseline=rows["model"].map(baselines).astype(rows["model"].dtype))
    rows = _drop(rows, everyone.rename(columns={"model": "baseline"}), gate, "of the baseline")
    if gate.table != "metrics" or gate.column not in columns.TESTED:
        return rows
    # The comparison is on the rows that both models scored, which may be a small sample alone.
    prefix = columns.TESTED[gate.column]
    names = {prefix + name: name for name in ("difference", "p_value", "p_adjusted")}
    tests = _select(result.to_arrow("comparisons"), list(names))
    return _with_tests(rows, tests.rename(columns=names))


def _with_tests(rows: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    rows = rows.merge(tests, how="left", on=keys_of(tests))
    gap = rows["gap"].where(rows["value"].isna(), "has too few rows to compare")
    too_few = rows["value"].isna() | (rows["p_value"].notna() & rows["p_adjusted"].isna())
    return rows.assign(value=0 - rows["difference"].mask(too_few), gap=gap, p=rows["p_adjusted"])


def _drop_vs_previous(
    rows: pd.DataFrame, earlier: pd.DataFrame, gate: Gate, options: Options
) -> pd.DataFrame:
    rows = _drop(rows, earlier, gate, "on the earlier date")
    # Two dates hold different rows, so their variances add. A perfect AUC has none.
    error = np.hypot(rows["se"].fillna(0), rows["se_other"].fillna(0))
    tested = inference.test(rows["value"].to_numpy(), error.to_numpy(), options.confidence)
    rows = rows.assign(p=tested["p_value"])
    # Adjusted within a model and segmentation, as the comparisons with the baseline are.
    families = rows.groupby([key for key in keys_of(rows) if key != "segment"])["p"]
    return rows.assign(p=families.transform(lambda p: inference.holm(p.to_numpy())))
