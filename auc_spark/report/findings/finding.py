"""What a finding is, and how many segments become one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from auc_spark.report.attention import causes_first, worst_first
from auc_spark.report.run import Run
from auc_spark.report.wording import counted, fixed, listed

Severity = Literal["problem", "warning", "note"]
MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    segment: str
    note: str


@dataclass(frozen=True)
class Finding:
    severity: Severity
    headline: str
    advice: str
    examples: tuple[Example, ...] = ()
    more: int = 0

    @property
    def text(self) -> str:
        named = [f"{example.segment} ({example.note})" for example in self.examples]
        named += [f"{self.more:,} more"] if self.more else []
        where = f": {listed(named)}" if named else ""
        return f"{self.headline}{where}. {self.advice}"


def across_segments(
    run: Run,
    evidence: np.ndarray,
    severity: Severity,
    headline: Callable[[str], str],
    note: Callable[[int, np.ndarray], str],
    advice: str,
    segments: list[int] | None = None,
) -> Iterator[Finding]:
    """One finding for all segments with evidence, naming the strongest or the first `segments`.

    `headline` gets "3 segments"; `note` gets a segment and the models with evidence in it.
    """
    if segments is None:
        segments = worst_first(evidence * run.is_part).tolist()
    if segments:
        examples = tuple(
            Example(run.segments[segment], note(segment, np.flatnonzero(evidence[segment] > 0)))
            for segment in segments[:MOST_EXAMPLES]
        )
        title = headline(counted(len(segments), "segment"))
        yield Finding(severity, title, advice, examples, len(segments) - len(examples))


def by_cause(run: Run, shortfall: np.ndarray) -> list[int]:
    causes, echoes = causes_first(run, shortfall)
    return causes + echoes


def model_names(run: Run, models: np.ndarray) -> str:
    return listed([run.models[model] for model in models])


def model_aucs(run: Run, segment: int, models: np.ndarray) -> str:
    aucs = run.metrics["auc"][segment]
    return listed([f"{run.models[model]} {fixed(aucs[model], run.digits)}" for model in models])
