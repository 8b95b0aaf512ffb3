"""Reads the gates of a job, and makes the job compute what they judge."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from auc_spark.errors import OptionError
from auc_spark.options import Options
from auc_spark.results.gates.fitting import fitted
from auc_spark.results.gates.gate import POINTS, Gate


def read_gates(value: Any) -> tuple[Gate, ...]:
    """Checked gates from the job file's tables, or from dicts with the same keys."""
    if value is None:
        return ()
    tables = [value] if isinstance(value, Mapping | Gate) else value
    if isinstance(tables, str) or not isinstance(tables, Iterable):
        raise OptionError(f"`gates` is a list of [[gates]] tables, not {value!r}.")
    gates = []
    for position, table in enumerate(tables, start=1):
        try:
            if not isinstance(table, Mapping | Gate):
                raise OptionError(f"Expected a table such as {{min = 0.7}}, got {table!r}.")
            gates.append(Gate.of(dataclasses.asdict(table) if isinstance(table, Gate) else table))
        except OptionError as error:
            raise OptionError(f"Gate {position}: {error}") from None
    return tuple(gates)


def with_gate_targets(options: Options, gates: Iterable[Gate | Mapping[str, Any]]) -> Options:
    """The options, with the operating points that the gates read."""
    for given in read_gates(gates):
        gate = fitted(given, options)
        if lacking := _lacking_target(gate, options):
            name, target = lacking
            targets = getattr(options, name)
            if isinstance(targets, Mapping):
                judged = _of_judged_models(targets, gate, options)
                wider: Any = {**targets, **{model: (*own, target) for model, own in judged.items()}}
            else:
                wider = (*targets, target)
            options = dataclasses.replace(options, **Options.read({name: wider}))
    return options


def checked_gates(gates: Iterable[Gate | Mapping[str, Any]], options: Options) -> list[Gate]:
    """Raises unless a result that was computed with these options has all that they judge."""
    given = list(read_gates(gates))
    for gate in (fitted(each, options) for each in given):
        if lacking := _lacking_target(gate, options):
            name, target = lacking
            raise gate.unfit(f"add {target} to `{name}`.")
    return given


def _lacking_target(gate: Gate, options: Options) -> tuple[str, float] | None:
    """The option that lacks the target of the gate's operating point, and that target."""
    for key, point in POINTS.items():
        if (target := getattr(gate, key)) is not None:
            targets = getattr(options, point.option)
            lists = [targets]
            if isinstance(targets, Mapping):
                lists = list(_of_judged_models(targets, gate, options).values())
            if any(target not in listed for listed in lists):
                return point.option, target
    return None


def _of_judged_models(targets: Mapping[str, Any], gate: Gate, options: Options) -> dict[str, Any]:
    """A long table names its models in the data, so there only those with targets are known."""
    models = gate.models or (targets if options.model else options.scores)
    return {model: targets.get(model, ()) for model in models}
