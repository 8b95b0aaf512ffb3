"""Turns figures into drops: how much worse each is than the baseline's or an earlier one.

Each function gives `value`, the drop, and `p`, the adjusted p-value of its test.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from auc_spark.analyzers.schema import Column, declared_tables
from auc_spark.diagnosis.evidence import fall
from auc_spark.diagnosis.fetch import Table
from auc_spark.gates import wording
from auc_spark.gates.figures import SEGMENT_KEYS, keys_and_numbers, keys_of
from auc_spark.gates.fitting import FittedGate
from auc_spark.metrics.inference import holm
from auc_spark.spark.arrow import collect


def from_baseline(
    fitted: FittedGate, rows: pd.DataFrame, everyone: pd.DataFrame, tables: Mapping[str, Table]
) -> pd.DataFrame:
    keys = keys_of(fitted, rows)
    baselines = {model: fitted.options.baseline_of(model) for model in rows["model"].unique()}
    wanted = rows[keys].assign(model=rows["model"].map(baselines).astype(rows["model"].dtype))
    theirs = wanted.merge(everyone, how="left", on=keys).set_index(rows.index)
    rows = _drop(fitted, rows, theirs["value"], "of the baseline")
    if not fitted.column.vs_baseline:
        return rows

    # The test is on the rows that both models scored, so its difference is the one to judge.
    declared, name = declared_tables(fitted.options), fitted.column.vs_baseline
    # Stacked folds are not independent rows, so where the folds test a figure, they decide.
    places = [each for each in ("folds", "comparisons") if each in tables]
    tests = [
        _tests(collect(tables[place]), declared[place].columns[name])
        for place in places
        if name in declared[place].columns
    ]
    return _with_tests(rows, pd.concat(tests).drop_duplicates(keys))


def from_reference(
    fitted: FittedGate, rows: pd.DataFrame, tables: Mapping[str, Table]
) -> pd.DataFrame:
    change = declared_tables(fitted.options)["stability"].columns["change"]
    tests = _tests(collect(tables["stability"]), change)
    return _with_tests(rows, tests, "has too few rows in the reference to compare")


def from_earlier(fitted: FittedGate, rows: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """`earlier` has the `value`, `se` and `date` that each of the rows is compared with."""
    better = fitted.column.better
    then, now = (each["value"].to_numpy(float) for each in (earlier, rows))
    # An error that is not known counts as none, so that it excuses no drop.
    errors = [
        np.nan_to_num(better.merit_se(values, each["se"].to_numpy(float)))
        for values, each in ((then, earlier), (now, rows))
    ]
    with np.errstate(invalid="ignore"):
        test = fall(better.merit(then), errors[0], better.merit(now), errors[1])
    rows = _drop(fitted, rows, earlier["value"], "on an earlier date")
    return rows.assign(p=adjusted(fitted, rows, test.p_value), date=earlier["date"])


def adjusted(fitted: FittedGate, rows: pd.DataFrame, p_values: np.ndarray) -> pd.Series:
    """By Holm's method over the gate's segments of each model and segmentation."""
    family = [rows[key] for key in keys_of(fitted, rows) if key != "segment"]
    by_family = pd.Series(p_values, rows.index, float).groupby(family, dropna=False)
    return by_family.transform(lambda p: holm(p.to_numpy()))


def _drop(fitted: FittedGate, rows: pd.DataFrame, theirs: pd.Series, whose: str) -> pd.DataFrame:
    merit = fitted.column.better.merit
    with np.errstate(invalid="ignore"):
        drop = merit(theirs.to_numpy(float)) - merit(rows["value"].to_numpy(float))
    lacking = f"has no {wording.figure(fitted)} {whose} to compare with"
    return rows.assign(value=drop, gap=rows["gap"].where(rows["value"].isna(), lacking), p=np.nan)


def _tests(table: pa.Table, difference: Column) -> pd.DataFrame:
    names = {"gain": difference.name, "unadjusted": difference.p_value, "p": difference.p_adjusted}
    return keys_and_numbers(table, names)


def _with_tests(
    rows: pd.DataFrame, tests: pd.DataFrame, too_few: str = "has too few rows to compare"
) -> pd.DataFrame:
    keys = [key for key in SEGMENT_KEYS if key in tests]
    tests = rows[keys].merge(tests, how="left", on=keys).set_index(rows.index)
    # A test that was left out of the adjustment is one of a small sample.
    is_small = rows["value"].isna() | (tests["unadjusted"].notna() & tests["p"].isna())
    gap = rows["gap"].where(rows["value"].isna(), too_few)
    # Unlike a minus sign, this gives no -0.0.
    return rows.assign(value=0 - tests["gain"].mask(is_small), gap=gap, p=tests["p"])
