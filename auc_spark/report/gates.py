"""What the gates said, as the page tells it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from auc_spark.analyzers.schema import OVERALL
from auc_spark.diagnosis.series import name_of

Verdict = Mapping[str, Any]
MOST_FAILURES_SHOWN = 3


class Failure(NamedTuple):
    gate: int
    # With its class, where the verdict names one.
    model: str
    # Empty when the whole model is absent.
    segment: str
    value: float | None
    cause: str


@dataclass(frozen=True)
class GateCard:
    place: int
    verdict: Verdict
    # Its worst failures; or, if it failed because nothing could be judged, the reasons.
    shown: list[Failure]
    failing_segments: int


class Gates:
    def __init__(self, verdicts: Sequence[Verdict]) -> None:
        self.verdicts = verdicts
        # Gate after gate, each one's worst first.
        self.failures = [
            _failure(gate, told)
            for gate, verdict in enumerate(verdicts)
            for told in verdict["failures"]
        ]
        self.failing_segments = [*dict.fromkeys(f.segment for f in self.failures if f.segment)]

    def cards(self) -> list[GateCard]:
        cards = []
        for place, verdict in enumerate(self.verdicts):
            told = verdict["failures"] or ([] if verdict["passed"] else verdict["unjudged"])
            shown = [_failure(place, each) for each in told[:MOST_FAILURES_SHOWN]]
            segments = {each["segment"] for each in verdict["failures"]} - {"", OVERALL}
            cards.append(GateCard(place, verdict, shown, len(segments)))
        return cards


def _failure(gate: int, told: Mapping[str, Any]) -> Failure:
    model = name_of(told["model"], told.get("class"))
    return Failure(gate, model, told["segment"], told.get("value"), told["cause"])
