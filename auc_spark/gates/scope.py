"""Which models and segments a gate judges, and which of them it lists by name."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from auc_spark.arrow import collect
from auc_spark.diagnosis.fetch import Table
from auc_spark.gates.fitting import Fitted, parts_of
from auc_spark.gates.rules import Against
from auc_spark.schema import OVERALL, SLICE, option_that_adds


def chosen(found: Fitted, rows: pd.DataFrame, tables: Mapping[str, Table]) -> pd.DataFrame:
    """The gate's rows. `listed_as` is the name by which the gate lists a row's segment, if any."""
    gate = found.gate
    rows = rows[rows["model"].isin(models_of(found, rows))]
    if gate.classes and "class" in rows:
        rows = rows[rows["class"].isin(gate.classes)]
    names = [(rows["segmentation"], rows["segment"])]
    if gate.last:
        rows = _of_last_periods(found, rows, tables["periods"])
        # With `last`, `country` also stands for `week,country`, and `overall` for `week`.
        names = [
            (rows["segmentation"], rows["segment"]),
            (_less_period(rows["segmentation"], ","), _less_period(rows["segment"], ", ")),
        ]

    rows = rows.assign(listed_as=None)
    is_chosen = pd.Series(False, rows.index)
    for segmentation, segment in names:
        rows["listed_as"] = rows["listed_as"].mask(segment.isin(listed_segments(found)), segment)
        is_chosen |= segmentation.isin(gate.segmentations) | segment.isin(gate.segments)
    if gate.segmentations or gate.segments:
        return rows[is_chosen]
    # Slices are picked for being bad and differ from day to day. Folds repeat one experiment.
    apart = [] if is_of_slices(found) or not found.options.explore else [SLICE]
    apart += [",".join(c) for c in found.options.crosses if c[:1] == (found.options.fold,)]
    return rows[~rows["segmentation"].isin(apart)]


def models_of(found: Fitted, rows: pd.DataFrame) -> list[str]:
    """Those that the gate lists, or else those of the rows that can have its figure."""
    options = found.options
    if found.gate.models:
        return list(found.gate.models)
    models = rows["model"].unique().tolist()
    if found.gate.rule.against is Against.BASELINE:
        models = [model for model in models if options.baseline_of(model) is not None]
    plain = replace(options, probabilities=())
    if option_that_adds(found.column.name, plain, found.table.name) == "probabilities":
        models = [model for model in models if model in options.probabilities]
    return models


def listed_segments(found: Fitted) -> tuple[str, ...]:
    """`overall` is one segment, under either key."""
    gate = found.gate
    return tuple(dict.fromkeys((*gate.segments, *{OVERALL}.intersection(gate.segmentations))))


def is_of_slices(found: Fitted) -> bool:
    """Whether it judges whatever slices the search finds, and nothing else."""
    gate = found.gate
    names_slices = found.table.name == "slices" or gate.segmentations == (SLICE,)
    return names_slices and bool(found.options.explore) and not gate.segments


def is_comparison(found: Fitted) -> bool:
    """Whether its figure rests on the baseline's scores too."""
    return found.gate.rule.against is Against.BASELINE or "baseline" in found.table.columns


def is_period(found: Fitted, rows: pd.DataFrame) -> pd.Series:
    crosses = [c for c in found.options.crosses if c and c[0] in found.options.every]
    return rows["segmentation"].isin([",".join(cross) for cross in crosses])


def _of_last_periods(found: Fitted, rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    periods = collect(table).to_pandas()
    if found.needs_labels:
        periods = periods[periods["mature"]]
    latest = periods.groupby("segmentation").tail(found.gate.last)["segment"]
    rows = rows[is_period(found, rows)]
    return rows[rows["segment"].map(lambda name: parts_of(name)[0]).isin(latest)]


def _less_period(names: pd.Series, joint: str) -> pd.Series:
    return names.map(lambda name: name.partition(joint)[2] or OVERALL)
