"""What the gates said, as the page tells it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from auc_spark.report.series import name_of

Verdict = Mapping[str, Any]


class Failure(NamedTuple):
    gate: int
    # With its class, where the verdict names one.
    model: str
    # Empty when the whole model is absent.
    segment: str
    cause: str


def as_failure(gate: int, told: Mapping[str, Any]) -> Failure:
    cause = told["cause"].removesuffix(f" (class {told.get('class')})")
    return Failure(gate, name_of(told["model"], told.get("class")), told["segment"], cause)


def failures_of(gates: Sequence[Verdict]) -> list[Failure]:
    """Gate after gate, each one's worst first. A verdict gives the causes of its worst only."""
    failures = []
    for gate, verdict in enumerate(gates):
        failures += [as_failure(gate, told) for told in verdict["failures"]]
        named = {(told["model"], told["segment"]) for told in verdict["failures"]}
        failures += [
            Failure(gate, model, segment, "does not meet the limit")
            for segment, models in verdict["failing"].items()
            for model in models
            if (model, segment) not in named
        ]
    return failures
