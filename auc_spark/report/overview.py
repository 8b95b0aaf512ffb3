"""The first screen. It is plain HTML, so a mail preview that runs no script shows it too."""

from dataclasses import dataclass

import numpy as np

from auc_spark.diagnosis import Diagnosis, Finding, Flag
from auc_spark.diagnosis.diagnosis import MOST_LEADING
from auc_spark.report.gates import Gates
from auc_spark.report.tags import FAILED, Tags

MOST_SLICES_SHOWN = 30
SLICE_FIGURES = "rows positives auc auc_low auc_high expected_auc p_adjusted"


@dataclass(frozen=True)
class AttentionItem:
    segment: int
    # None where a gate names a model, but not its class.
    model: int | None
    flags: list[Flag]
    reason: str
    other_models: int


@dataclass(frozen=True)
class SliceRow:
    condition: str
    model: int
    figures: dict[str, float]
    flags: list[Flag]


def attention_list(diagnosis: Diagnosis, gates: Gates, tags: Tags) -> list[AttentionItem]:
    """The segments that the diagnosis leads with. Those that only failed a gate fill it up."""
    run = diagnosis.run
    items = []
    for each in diagnosis.attention:
        failed = [FAILED] if run.segments[each.segment] in gates.failing_segments else []
        flags = [*each.flags, *failed]
        items.append(AttentionItem(each.segment, each.model, flags, each.reason, each.other_models))
    for segment in tags.flagged[len(diagnosis.flagged) :][: MOST_LEADING - len(items)]:
        failures = [each for each in gates.failures if each.segment == run.segments[segment]]
        name, cause = failures[0].model, failures[0].cause
        model = run.models.index(name) if name in run.models else None
        reason = f"{name}: {cause}" if model is None else cause
        others = len({each.model for each in failures}) - 1
        items.append(AttentionItem(segment, model, [FAILED], reason, others))
    return items


def findings_by_place(diagnosis: Diagnosis) -> tuple[list[list[Finding]], list[list[Finding]]]:
    """Those of the first screen, and the rest. Findings in the same segments stand together."""
    groups: dict[object, list[Finding]] = {}
    for number, finding in enumerate(diagnosis.findings):
        groups.setdefault(frozenset(finding.segments) or number, []).append(finding)
    leading = diagnosis.leading
    shown = [group for group in groups.values() if any(each in leading for each in group)]
    return shown, [group for group in groups.values() if group not in shown]


def slice_list(diagnosis: Diagnosis, tags: Tags) -> list[SliceRow]:
    """The flagged ones first, and then by how far they fall short."""
    run = diagnosis.run
    shortfall = np.nan_to_num(run.slices["expected_auc"] - run.slices["auc"])
    places = [(segment, model) for segment, model in np.argwhere(run.slices["rows"] >= 0).tolist()]
    places.sort(key=lambda at: (not tags.bits[at], -shortfall[at]))
    return [
        SliceRow(
            run.segments[segment],
            model,
            {name: run.slices[name][segment, model] for name in SLICE_FIGURES.split()},
            [flag for flag, raised in tags.raised.items() if raised[segment, model]],
        )
        for segment, model in places[:MOST_SLICES_SHOWN]
    ]
