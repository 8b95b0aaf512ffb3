"""The first screen. It is plain HTML, so a mail preview that runs no script shows it too."""

from dataclasses import dataclass

import numpy as np

from auc_spark.report.attention import FAILED, FLAGS, TIERS, Attention, Flag, worst_first
from auc_spark.report.gates import Failure, Verdict, as_failure
from auc_spark.report.run import OVERALL_ROW, Run

MOST_FLAGGED_SHOWN = 6
MOST_FAILURES_SHOWN = 3
MOST_SLICES_SHOWN = 30
SLICE_FIGURES = "rows positives auc auc_low auc_high expected_auc p_adjusted"


@dataclass(frozen=True)
class GateCard:
    place: int
    verdict: Verdict
    failures: list[Failure]
    # The failures that the verdict names, which in format 1 stop at 50, and their segments.
    named: int
    segments: int


@dataclass(frozen=True)
class Flagged:
    """A segment that needs attention, told through the model that falls furthest short."""

    segment: str
    # None where a gate names a model, but not its class.
    model: int | None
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


@dataclass(frozen=True)
class Slice:
    condition: str
    model: int
    figures: dict[str, float]
    is_weak: bool


def gate_cards(run: Run) -> list[GateCard]:
    cards = []
    for place, verdict in enumerate(run.gates):
        failures = [failure for failure in run.failures if failure.gate == place]
        segments = {failure.segment for failure in failures} - {"", run.segments[OVERALL_ROW]}
        shown = failures
        if not verdict["passed"] and not failures:
            shown = [as_failure(place, told) for told in verdict["unjudged"]]
        cards.append(
            GateCard(place, verdict, shown[:MOST_FAILURES_SHOWN], len(failures), len(segments))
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
    name = run.segments[segment]
    reason = first.tell(run, segment, model)
    others = int(np.count_nonzero(sizes)) - 1
    if first is FAILED:
        failures = [failure for failure in run.failures if failure.segment == name]
        reason = failures[0].cause
        others = len({failure.model for failure in failures}) - 1
        if failures[0].model not in run.models:
            reason = f"{failures[0].model}: {reason}"
            return Flagged(name, None, np.nan, run.sizes[segment], [first], reason, others)
    figures = run.primary.value[segment, model], run.metrics["rows"][segment, model]
    return Flagged(name, model, *figures, [first, *raised], reason, others)


def slice_list(run: Run, attention: Attention) -> list[Slice]:
    """The proven ones first, by the shortfall that remains."""
    weak = attention["weak"] + attention["inverted"]
    shortfall = np.nan_to_num(run.slices["expected_auc"] - run.slices["auc"])
    places = [(segment, model) for segment, model in np.argwhere(run.slices["rows"] >= 0).tolist()]
    places.sort(key=lambda at: (-weak[at], -shortfall[at]))
    return [
        Slice(
            run.segments[segment],
            model,
            {name: run.slices[name][segment, model] for name in SLICE_FIGURES.split()},
            weak[segment, model] > 0,
        )
        for segment, model in places[:MOST_SLICES_SHOWN]
    ]
