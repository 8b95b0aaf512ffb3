"""Reads the gates of a job, and makes the job compute what they judge."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from auc_spark.errors import OptionError
from auc_spark.gates.fitting import FittedGate, fit
from auc_spark.gates.gate import Gate
from auc_spark.gates.rules import POINTS
from auc_spark.options import Options

Gates = Iterable[Gate | Mapping[str, Any]]


def read_gates(value: Any) -> tuple[Gate, ...]:
    """Checked gates from the job file's tables, or from dicts with the same keys."""
    if value is None:
        return ()
    tables = [value] if isinstance(value, Mapping | Gate) else value
    if isinstance(tables, str) or not isinstance(tables, Iterable):
        raise OptionError(f"`gates` is a list of [[gates]] tables, not {value!r}.")
    gates = []
    for position, table in enumerate(tables, start=1):
        with _told_of(position):
            if not isinstance(table, Mapping | Gate):
                raise OptionError(f"Expected a table such as {{min = 0.7}}, got {table!r}.")
            gates.append(table if isinstance(table, Gate) else Gate.of(table))
    return tuple(gates)


def with_gate_targets(options: Options, gates: Gates) -> Options:
    """The options, with the operating points that the gates read."""
    for position, gate in enumerate(read_gates(gates), start=1):
        with _told_of(position, gate.name):
            fit(gate, options)
        if name := _option_lacking_target(gate, options):
            targets = getattr(options, name)
            if isinstance(targets, Mapping):
                judged = _of_judged_models(targets, gate, options).items()
                wider: Any = {**targets, **{model: (*own, gate.target) for model, own in judged}}
            else:
                wider = (*targets, gate.target)
            options = dataclasses.replace(options, **Options.read({name: wider}))
    return options


def checked_gates(gates: Gates, options: Options) -> list[FittedGate]:
    """Raises unless a result that was computed with these options has all that they judge."""
    checked = []
    for position, gate in enumerate(read_gates(gates), start=1):
        with _told_of(position, gate.name):
            checked.append(fit(gate, options))
            if name := _option_lacking_target(gate, options):
                raise OptionError(f"add {gate.target} to `{name}`.")
    return checked


@contextmanager
def _told_of(position: int, name: str | None = None) -> Iterator[None]:
    try:
        yield
    except OptionError as error:
        raise OptionError(f"Gate {repr(name) if name else position}: {error}") from None


def _option_lacking_target(gate: Gate, options: Options) -> str | None:
    if gate.point not in POINTS:
        return None
    name = POINTS[gate.point].option
    targets = getattr(options, name)
    lists = [targets]
    if isinstance(targets, Mapping):
        lists = list(_of_judged_models(targets, gate, options).values())
    return name if any(gate.target not in listed for listed in lists) else None


def _of_judged_models(targets: Mapping[str, Any], gate: Gate, options: Options) -> dict[str, Any]:
    """A long table names its models in the data, so there only those with targets are known."""
    models = gate.models or (targets if options.model else options.scores)
    return {model: targets.get(model, ()) for model in models}
