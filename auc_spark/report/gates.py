"""What the gates said, as the page tells it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Verdict = Mapping[str, Any]


class Failure(NamedTuple):
    gate: int
    model: str
    # Empty when the whole model is absent.
    segment: str
    cause: str


def failures_of(gates: Sequence[Verdict]) -> list[Failure]:
    """Gate after gate, each one's worst first. A verdict gives the causes of its worst only."""
    failures = []
    for gate, verdict in enumerate(gates):
        causes = {(told["model"], told["segment"]): told["cause"] for told in verdict["failures"]}
        for segment, models in verdict["failing"].items():
            causes |= {
                (m, segment): "does not meet the limit"
                for m in models
                if (m, segment) not in causes
            }
        failures += [Failure(gate, *whose, cause) for whose, cause in causes.items()]
    return failures
