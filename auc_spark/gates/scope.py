"""Which models and segments a gate judges, and which of them it lists by name."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from auc_spark.analyzers.schema import OVERALL, SLICE, option_that_adds
from auc_spark.diagnosis.fetch import Table
from auc_spark.gates.fitting import FittedGate, parts_of
from auc_spark.gates.rules import Against
from auc_spark.spark.arrow import collect


def chosen(fitted: FittedGate, rows: pd.DataFrame, tables: Mapping[str, Table]) -> pd.DataFrame:
    """The gate's rows. `listed_as` is the name by which the gate lists a row's segment, if any."""
    gate = fitted.gate
    rows = rows[rows["model"].isin(models_of(fitted, rows))]
    if gate.classes and "class" in rows:
        rows = rows[rows["class"].isin(gate.classes)]
    names = [(rows["segmentation"], rows["segment"])]
    if gate.last:
        rows = _of_last_periods(fitted, rows, tables["periods"])
        # With `last`, `country` also stands for `week,country`, and `overall` for `week`.
        names = [
            (rows["segmentation"], rows["segment"]),
            (_less_period(rows["segmentation"], ","), _less_period(rows["segment"], ", ")),
        ]

    rows = rows.assign(listed_as=None)
    is_chosen = pd.Series(False, rows.index)
    for segmentation, segment in names:
        rows["listed_as"] = rows["listed_as"].mask(segment.isin(listed_segments(fitted)), segment)
        is_chosen |= segmentation.isin(gate.segmentations) | segment.isin(gate.segments)
    if gate.segmentations or gate.segments:
        return rows[is_chosen]
    # Slices are picked for being bad and differ from day to day. Folds repeat one experiment.
    apart = [] if is_of_slices(fitted) or not fitted.options.explore else [SLICE]
    apart += [",".join(c) for c in fitted.options.crosses if c[:1] == (fitted.options.fold,)]
    return rows[~rows["segmentation"].isin(apart)]


def models_of(fitted: FittedGate, rows: pd.DataFrame) -> list[str]:
    """Those that the gate lists, or else those of the rows that can have its figure."""
    options = fitted.options
    if fitted.gate.models:
        return list(fitted.gate.models)
    models = rows["model"].unique().tolist()
    if fitted.gate.rule.against is Against.BASELINE:
        models = [model for model in models if options.baseline_of(model) is not None]
    plain = replace(options, probabilities=())
    if option_that_adds(fitted.column.name, plain, fitted.table.name) == "probabilities":
        models = [model for model in models if model in options.probabilities]
    return models


def listed_segments(fitted: FittedGate) -> tuple[str, ...]:
    """`overall` is one segment, under either key."""
    gate = fitted.gate
    return tuple(dict.fromkeys((*gate.segments, *{OVERALL}.intersection(gate.segmentations))))


def is_of_slices(fitted: FittedGate) -> bool:
    """Whether it judges whatever slices the search finds, and nothing else."""
    gate = fitted.gate
    names_slices = fitted.table.name == "slices" or gate.segmentations == (SLICE,)
    return names_slices and bool(fitted.options.explore) and not gate.segments


def is_comparison(fitted: FittedGate) -> bool:
    """Whether its figure rests on the baseline's scores too."""
    return fitted.gate.rule.against is Against.BASELINE or "baseline" in fitted.table.columns


def is_period(fitted: FittedGate, rows: pd.DataFrame) -> pd.Series:
    crosses = [c for c in fitted.options.crosses if c and c[0] in fitted.options.every]
    return rows["segmentation"].isin([",".join(cross) for cross in crosses])


def _of_last_periods(fitted: FittedGate, rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    periods = collect(table).to_pandas()
    if fitted.needs_labels:
        periods = periods[periods["mature"]]
    latest = periods.groupby("segmentation").tail(fitted.gate.last)["segment"]
    rows = rows[is_period(fitted, rows)]
    return rows[rows["segment"].map(lambda name: parts_of(name)[0]).isin(latest)]


def _less_period(names: pd.Series, joint: str) -> pd.Series:
    return names.map(lambda name: name.partition(joint)[2] or OVERALL)
