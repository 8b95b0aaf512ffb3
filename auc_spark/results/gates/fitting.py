"""Fits a gate to the options of a run, or says why that run gives it nothing to judge."""

import dataclasses
from collections.abc import Iterable

from auc_spark.errors import did_you_mean
from auc_spark.options import Options
from auc_spark.results.gates import columns
from auc_spark.results.gates.gate import OWN_METRIC, Gate, LossGate
from auc_spark.schema import OVERALL, SLICE


def fitted(gate: Gate, options: Options) -> Gate:
    """With its metric, that metric's table, and the direction in which it is better."""
    if not gate.metric and gate.rule not in OWN_METRIC and gate.table in (None, "metrics"):
        gate = dataclasses.replace(gate, metric=options.primary_metric)
    table = _table_of(gate, options)
    gate = dataclasses.replace(gate, table=table)
    _check_scope(gate, options)
    return LossGate(**vars(gate)) if columns.lower_is_better(gate.column, options, table) else gate


def _table_of(gate: Gate, options: Options) -> str:
    column = gate.column
    tables: tuple[str, ...] = columns.POINT_TABLES if gate.point else columns.PLAIN_TABLES
    if gate.rule in ("max_psi", "max_drop_vs_reference"):
        if not options.has_reference:
            raise gate.unfit(f"`{gate.rule}` needs the option `reference` or `reference_where`.")
        tables = ("stability",)
    elif gate.table:
        if gate.table not in tables:
            needs = "has no operating points" if gate.point else "needs an operating point"
            raise gate.unfit(f"the table {gate.table} {needs}.")
        tables = (gate.table,)
    table = columns.table_with(column, options, tables)
    if table is None:
        if needed := columns.option_that_adds(column, options, tables):
            raise gate.unfit(f"the metric {column} needs the option `{needed}`.")
        if not gate.point and columns.table_with(column, options, columns.POINT_TABLES):
            raise gate.unfit(f"{column} needs an operating point, such as `at_fpr`.")
        known = (name for each in tables for name in columns.numeric_columns(options, each))
        raise _unknown(gate, "metric", column, list(dict.fromkeys(known)))
    needs_point = table == "disparities" and (gate.point or column in columns.AT_A_THRESHOLD)
    if needs_point and not (gate.point and gate.point[0] in columns.DEPLOYED):
        raise gate.unfit(f"{column} needs a shared threshold: `at_overall_fpr` or `at_threshold`.")
    return table


def _check_scope(gate: Gate, options: Options) -> None:
    crosses = [OVERALL, *(",".join(cross) for cross in options.segments)]
    if gate.table == "disparities":
        crosses = list(options.protected)
    if options.explore:
        crosses.append(SLICE)
    _refuse_unknown(gate, "segmentation", gate.segmentations, crosses)
    if not options.model:
        _refuse_unknown(gate, "model", gate.models, list(options.scores))
    if gate.classes and not options.is_multiclass:
        raise gate.unfit("`classes` needs a job with more than two `classes`.")
    if gate.classes and gate.table == "multiclass":
        raise gate.unfit(f"{gate.column} is of all classes, so `classes` has no meaning.")
    _refuse_unknown(gate, "class", gate.classes, list(options.classes))
    if gate.rule.endswith("_vs_baseline"):
        if options.baseline is None:
            raise gate.unfit(f"`{gate.rule}` needs the option `baseline`.")
        for model in gate.models:
            if options.baseline_of(model) is None:
                raise gate.unfit(f"{model!r} is the baseline itself, or has none.")


def _refuse_unknown(gate: Gate, kind: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise _unknown(gate, kind, name, known)


def _unknown(gate: Gate, kind: str, name: str, known: list[str]) -> Exception:
    choices = f"there is no {kind} {name!r}, only {', '.join(map(repr, known))}."
    return gate.unfit(choices + did_you_mean(name, known))
