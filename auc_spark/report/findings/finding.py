"""What a finding is, and how many segments become one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from auc_spark.report.attention import causes_first, worst_first
from auc_spark.report.flags import MATERIAL_GAP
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
    """`kind` is a fixed word for a program; the texts are for a person, and may change."""

    kind: str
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
        return f"{self.headline}{where}. {self.advice}".rstrip()


def across_segments(
    run: Run,
    evidence: np.ndarray,
    what: tuple[str, Severity],
    headline: Callable[[str], str],
    note: Callable[[int, np.ndarray], str],
    advice: str,
    segments: list[int] | None = None,
    noun: str = "segment",
) -> Iterator[Finding]:
    """One finding for all segments with evidence, naming the strongest or the first `segments`.

    `what` is its kind and severity. `headline` gets their number and `noun`, as in "3 segments".
    `note` gets a segment and the models with evidence in it.
    """
    if segments is None:
        segments = worst_first(evidence * run.is_part)
    if segments:
        examples = tuple(
            Example(run.segments[segment], note(segment, np.flatnonzero(evidence[segment] > 0)))
            for segment in segments[:MOST_EXAMPLES]
        )
        title = headline(counted(len(segments), noun))
        yield Finding(*what, title, advice, examples, len(segments) - len(examples))


def by_cause(run: Run, size: np.ndarray, margin: float = MATERIAL_GAP) -> list[int]:
    causes, echoes = causes_first(run, size, margin)
    return causes + echoes


def told(run: Run, tell: Callable[[Run, int, int], str]) -> Callable[[int, np.ndarray], str]:
    """What was seen of some models in a segment."""

    def note(segment: int, models: np.ndarray) -> str:
        seen = [f"{run.models[model]} {tell(run, segment, model)}" for model in models[:3]]
        if len(models) > len(seen):
            seen.append(f"{len(models) - len(seen):,} more")
        return "; ".join(seen)

    return note


def model_names(run: Run, models: np.ndarray) -> str:
    return listed([run.models[model] for model in models])


def baseline_names(run: Run, models: np.ndarray) -> str:
    """With several classes, each is compared with the same class of the baseline."""
    baselines = (run.options.baseline_of(run.series[model].model) for model in models)
    return listed([*dict.fromkeys(map(str, baselines))])


def model_figures(run: Run, figures: np.ndarray, models: np.ndarray) -> str:
    return listed([f"{run.models[model]} {fixed(figures[model], run.digits)}" for model in models])
