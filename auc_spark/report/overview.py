"""The first screen. It is plain HTML, so a mail preview that runs no script shows it too."""

from dataclasses import dataclass

import numpy as np

from auc_spark.report import evidence, flags
from auc_spark.report.attention import FAILED, FLAGS, TIERS, Attention, Flag, worst_first
from auc_spark.report.gates import Failure, Verdict
from auc_spark.report.run import OVERALL_ROW, Measure, Run
from auc_spark.report.wording import grade

MOST_FLAGGED_SHOWN = 6
MOST_FAILURES_SHOWN = 3
MODEL_FIGURES = (
    "auc auc_low auc_high gauc gauc_low gauc_high positives negatives missing_label missing_score "
    "positive_weight negative_weight average_precision calibration_ratio"
)


@dataclass(frozen=True)
class GateCard:
    place: int
    verdict: Verdict
    failures: list[Failure]
    # The failures that the verdict names, which in format 1 stop at 50, and their segments.
    named: int
    segments: int


@dataclass(frozen=True)
class Comparison:
    label: str
    change: int
    figures: dict[str, float]
    better: int
    worse: int


@dataclass(frozen=True)
class ModelCard:
    name: str
    figures: dict[str, float]
    reading: str | None
    # By the primary metric, and then by the other if it disagrees.
    comparisons: list[Comparison]
    shared_rows: str
    stability: dict[str, float]


@dataclass(frozen=True)
class Flagged:
    """A segment that needs attention, told through the model that falls furthest short."""

    segment: str
    model: int
    value: float
    rows: float
    flags: list[Flag]
    reason: str
    other_models: int


@dataclass(frozen=True)
class AttentionList:
    shown: list[Flagged]
    more: int
    all_within_these: bool
    narrow: int


def gate_cards(run: Run) -> list[GateCard]:
    cards = []
    for place, verdict in enumerate(run.gates):
        failures = [failure for failure in run.failures if failure.gate == place]
        segments = {failure.segment for failure in failures} - {"", run.segments[OVERALL_ROW]}
        shown = failures
        if not verdict["passed"] and not failures:
            shown = [
                Failure(place, u["model"], u["segment"], u["cause"]) for u in verdict["unjudged"]
            ]
        cards.append(
            GateCard(place, verdict, shown[:MOST_FAILURES_SHOWN], len(failures), len(segments))
        )
    return cards


def model_cards(run: Run, attention: Attention) -> list[ModelCard]:
    cards, moved = [], flags.moved(run)
    for model, name in enumerate(run.models):
        at = OVERALL_ROW, model
        measures = [run.primary] if run.options.baseline not in (None, name) else []
        other = run.gauc if run.primary is run.auc else run.auc
        if measures and other.p_adjusted[at] >= 0 and other.change[at] != run.primary.change[at]:
            measures.append(other)
        stability = ("reference_auc", "change", "mix_effect", "ranking_effect", "psi")
        cards.append(
            ModelCard(
                name,
                {figure: run.metrics[figure][at] for figure in MODEL_FIGURES.split()},
                _reading(run, attention, model),
                [_comparison(measure, model) for measure in measures],
                evidence.shared_rows(run, *at),
                {figure: run.stability[figure][at] for figure in stability} | {"moved": moved[at]},
            )
        )
    return cards


def attention_list(run: Run, attention: Attention) -> AttentionList:
    causes = list(attention.causes)
    # Each kind of trouble gets a place, however many segments have a graver one.
    leaders = [next((s for s in causes if attention.causes[s] is tier), None) for tier in TIERS]
    chosen = [*dict.fromkeys(s for s in leaders + causes if s is not None)][:MOST_FLAGGED_SHOWN]
    return AttentionList(
        [_flagged(run, attention, segment) for segment in sorted(chosen, key=causes.index)],
        more=len(attention.ranked) - len(chosen),
        all_within_these=len(causes) == len(chosen),
        narrow=len(worst_first(attention["narrow"])),
    )


def _flagged(run: Run, attention: Attention, segment: int) -> Flagged:
    tier = attention.causes[segment]
    sizes = attention.size(tier)[segment]
    model = int(sizes.argmax())
    found = [flag for flag in tier.flags if attention[flag.name][segment, model] > 0]
    first = max(found, key=lambda f: (f.tone == "problem", attention[f.name][segment, model]))
    raised = [
        flag
        for flag in FLAGS
        if flag.tone != "note" and attention[flag.name][segment, model] > 0
        if flag is not first
    ]
    if attention[FAILED.name][segment].any() and FAILED not in (first, *raised):
        raised.append(FAILED)
    return Flagged(
        run.segments[segment],
        model,
        run.primary.value[segment, model],
        run.metrics["rows"][segment, model],
        [first, *raised],
        first.tell(run, segment, model),
        int(np.count_nonzero(sizes)) - 1,
    )


def _comparison(measure: Measure, model: int) -> Comparison:
    names = ("difference", "difference_low", "difference_high", "p_adjusted")
    changes = measure.change[OVERALL_ROW + 1 :, model]
    return Comparison(
        measure.label,
        int(measure.change[OVERALL_ROW, model]),
        {name: getattr(measure, name)[OVERALL_ROW, model] for name in names},
        better=int(np.count_nonzero(changes > 0)),
        worse=int(np.count_nonzero(changes < 0)),
    )


def _reading(run: Run, attention: Attention, model: int) -> str | None:
    value = run.primary.value[OVERALL_ROW, model]
    if not run.defined[OVERALL_ROW, model]:
        return run.metrics.values("undefined_reason", [OVERALL_ROW])[model]
    if not run.judged[OVERALL_ROW, model]:
        return "small sample"
    if attention["inverted"][OVERALL_ROW, model]:
        return "inverted"
    return grade(value, run.options.grades) if run.options.grades and value >= 0 else None
