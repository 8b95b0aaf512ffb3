"""Fits a gate to the options of a run, or says why that run gives it nothing to judge."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from auc_spark.analyzers.schema import (
    OVERALL,
    SLICE,
    TABLES,
    Basis,
    Column,
    DeclaredTable,
    declared_tables,
    option_that_adds,
)
from auc_spark.errors import OptionError, did_you_mean
from auc_spark.gates.gate import Gate
from auc_spark.gates.rules import OF_REFERENCE, SHARED_POINTS, Against
from auc_spark.options import Options

# One `column=value` of a segment's name. A value that holds a comma is in double quotes.
_PART_OF_NAME = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^,])+')


@dataclass(frozen=True)
class FittedGate:
    """A gate, with its names as the run spells them, and the declaration of what it judges."""

    gate: Gate
    table: DeclaredTable
    column: Column
    options: Options

    @property
    def needs_labels(self) -> bool:
        return self.column.basis is not Basis.SCORED_ROWS


def fit(gate: Gate, options: Options) -> FittedGate:
    """Raises OptionError with the reason, which the caller puts after the gate's name."""
    needs_reference = gate.rule.against is Against.REFERENCE or gate.rule.metric == "psi"
    if needs_reference or (gate.point or "").startswith(OF_REFERENCE):
        _require(options.has_reference, "it needs the option `reference` or `reference_where`.")
    is_of_metrics = gate.table in (None, "metrics")
    name = gate.metric or gate.rule.metric or (options.primary_metric if is_of_metrics else "auc")
    table = _table_with(name, gate, options)
    gate = replace(
        gate,
        segmentations=tuple(
            _in_order(each.split(","), ",", options) for each in gate.segmentations
        ),
        segments=tuple(_in_order(parts_of(each), ", ", options, each) for each in gate.segments),
    )
    fitted = FittedGate(gate, table, table.columns[name], options)
    _check_rows(fitted)
    _check_scope(fitted)
    _check_comparison(fitted)
    return fitted


def parts_of(segment: str) -> list[str]:
    return [part.strip() for part in _PART_OF_NAME.findall(segment)]


def _in_order(parts: list[str], joint: str, options: Options, otherwise: str = "") -> str:
    """A crossed name with its columns in the order of the run's own segmentation."""
    by_column = {part.partition("=")[0]: part for part in parts}
    alike = [cross for cross in options.crosses if sorted(cross) == sorted(by_column)]
    if not alike or len(by_column) < len(parts):
        return otherwise or joint.join(parts)
    cross = tuple(by_column) if tuple(by_column) in alike else alike[0]
    return joint.join(by_column[column] for column in cross)


def _table_with(name: str, gate: Gate, options: Options) -> DeclaredTable:
    tables = {key: table for key, table in declared_tables(options).items() if table.gated}
    # After these two, a table that the job asked for is likelier meant than one of every run.
    first = ("metrics", "operating_points")
    order = sorted(tables, key=lambda key: (key not in first, key not in first and key in TABLES))
    if gate.table and gate.table not in tables:
        if needed := option_that_adds(name, options, gate.table):
            raise OptionError(f"the table {gate.table} needs the option `{needed}`.")
        raise _unknown("table to judge", gate.table, order)
    candidates = [tables[key] for key in ([gate.table] if gate.table else order)]
    having = [table for table in candidates if name in table.gated]
    for table in having:
        if _has_points(table) if gate.point else not _needs_point(table, name):
            return table
    _require(not (having and gate.point), f"{name} has no operating points.")
    if having:
        is_shared = having[0].name != "operating_points"
        raise OptionError(f"{name} needs {_SHARED if is_shared else _ANY_POINT}.")
    if needed := option_that_adds(name, options, gate.table):
        raise OptionError(f"the metric {name} needs the option `{needed}`.")
    known = [table for table in candidates if _has_points(table) or not gate.point]
    names = [column for table in known for column in table.gated]
    hint = did_you_mean(name, names) or " docs/metrics.md lists the columns of each table."
    raise OptionError(f"there is no metric {name!r}.{hint}")


_ANY_POINT = "an operating point, such as `at_fpr`"
_SHARED = "a shared threshold, such as `at_threshold` or `at_overall_fpr`"


def _has_points(table: DeclaredTable) -> bool:
    return "rule" in table.own_keys


def _needs_point(table: DeclaredTable, name: str) -> bool:
    return _has_points(table) and not table.columns[name].repeats


def _check_rows(fitted: FittedGate) -> None:
    gate, table = fitted.gate, fitted.table
    if gate.point and table.name != "operating_points":
        _require(gate.point in SHARED_POINTS, f"{fitted.column.name} needs {_SHARED}.")
    for key in gate.own_keys:
        _require(key in table.own_keys, f"the table {table.name} has no `{key}`.")


def _check_scope(fitted: FittedGate) -> None:
    gate, options = fitted.gate, fitted.options
    crosses = [",".join(cross) or OVERALL for cross in options.crosses]
    _refuse_unknown("segmentation", gate.segmentations, crosses + [SLICE] * bool(options.explore))
    if not options.model:
        _refuse_unknown("model", gate.models, list(options.scores))
    if gate.classes:
        _require(options.is_multiclass, "`classes` needs a job with more than two `classes`.")
        _require(
            "class" in fitted.table.keys,
            f"{fitted.column.name} is of all classes, so `classes` has no meaning.",
        )
        _refuse_unknown("class", gate.classes, list(options.classes))
    _require(not gate.last or bool(options.every), "`last` needs the options `time` and `every`.")


def _check_comparison(fitted: FittedGate) -> None:
    gate, column, options = fitted.gate, fitted.column, fitted.options
    if gate.rule.against is Against.BASELINE:
        _require(options.baseline is not None, f"`{gate.rule.name}` needs the option `baseline`.")
        for model in gate.models:
            has_baseline = options.baseline_of(model) is not None
            _require(has_baseline, f"{model!r} is the baseline itself, or has none.")
    if gate.significant:
        test, needed = {
            None: (column.low and column.high, "a metric that has an interval"),
            Against.BASELINE: (column.vs_baseline, "a metric that `comparisons` tests"),
        }.get(gate.rule.against, (column.se, "a metric that has a standard error"))
        _require(bool(test), f"`significant` needs {needed}, such as auc; not {column.name}.")


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise OptionError(reason)


def _refuse_unknown(kind: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise _unknown(kind, name, known)


def _unknown(kind: str, name: str, known: list[str]) -> OptionError:
    hint = did_you_mean(name, known) or f" There are {', '.join(map(repr, known))}."
    return OptionError(f"there is no {kind} {name!r}.{hint}")
