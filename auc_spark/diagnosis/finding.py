"""What a finding is."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from auc_spark.diagnosis.wording import listed

Severity = Literal["problem", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    segment: str
    note: str
    # The first of the models that it speaks of, as its place in `Run.models`.
    model: int | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Finding:
    """`kind` is a fixed word for a program; the texts are for a person, and may change."""

    kind: str
    severity: Severity
    headline: str
    advice: str
    examples: tuple[Example, ...] = ()
    more: int = 0
    # The other kinds that were found in the same places, and are told here as its symptoms.
    also: tuple[str, ...] = ()
    # Every segment where it lies, the examples first. Empty for a finding on a whole model.
    segments: tuple[str, ...] = field(default=(), repr=False)

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.kind, *self.also)

    @property
    def text(self) -> str:
        named = [f"{example.segment} ({example.note})" for example in self.examples]
        named += [f"{self.more:,} more"] if self.more else []
        where = f": {listed(named)}" if named else ""
        return f"{self.headline}{where}. {self.advice}".rstrip()
