"""Which segments need attention, and in which order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from auc_spark.report import evidence, flags
from auc_spark.report.disparities import AT_THRESHOLDS, disparities_of, worst_by_slot
from auc_spark.report.run import OVERALL_ROW, Run


@dataclass(frozen=True)
class Flag:
    name: str
    tone: str
    find: Callable[[Run], np.ndarray] | None
    # What was seen, to follow a model's name.
    tell: Callable[[Run, int, int], str]


@dataclass(frozen=True)
class Tier:
    """Flags whose sizes share a unit, so that they can be ranked together."""

    flags: tuple[Flag, ...]
    # A cell of a cross must exceed a wider flagged segment by this much to be a cause of its own.
    margin: float


def _failed_gates(run: Run) -> np.ndarray:
    """The verdicts list the worst first, so an earlier failure gets a larger number."""
    urgency = np.zeros(run.defined.shape)
    models: dict[str, list[int]] = {}
    for place, series in enumerate(run.series):
        for name in {series.name, series.model}:
            models.setdefault(name, []).append(place)
    for size, failure in enumerate(reversed(run.failures), start=1):
        if failure.segment and failure.model in models:
            urgency[run.place_of[failure.segment], models[failure.model]] = size
    return urgency


FAILED = Flag("failed a gate", "problem", _failed_gates, lambda *_: "failed a gate")
RANKING = (
    Flag("inverted", "problem", flags.inverted, lambda *_: "ranks negatives first"),
    Flag("weak", "warning", flags.weak, evidence.against_expected),
    Flag("low", "warning", flags.low, evidence.against_overall),
    Flag("worse", "warning", flags.worse, evidence.against_baseline),
    Flag("decayed", "warning", flags.decayed, evidence.against_reference),
)
UNEQUAL = Flag("unequal", "warning", None, lambda *_: "treats it unlike the other rows")
TIERS = (
    Tier(RANKING, flags.MATERIAL_GAP),
    Tier((FAILED,), np.inf),
    Tier((UNEQUAL,), np.inf),
    Tier(
        (Flag("miscalibrated", "warning", flags.miscalibrated, evidence.calibration),),
        flags.MATERIAL_LOG_RATIO,
    ),
    Tier((Flag("shifted", "warning", flags.shifted, evidence.shift),), np.inf),
)
# A note: it marks a segment, and takes no place among those that need attention.
NARROW = Flag("narrow", "note", flags.narrow, evidence.against_expected)
FLAGS = (*(flag for tier in TIERS for flag in tier.flags), NARROW)


class Attention:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.disparities = disparities_of(run)
        self._sizes = {flag.name: flag.find(run) for flag in FLAGS if flag.find}
        self._sizes[UNEQUAL.name], _ = worst_by_slot(run, self.disparities, *AT_THRESHOLDS)

    def __getitem__(self, flag: str) -> np.ndarray:
        return self._sizes[flag]

    def size(self, tier: Tier) -> np.ndarray:
        return np.maximum.reduce([self[flag.name] for flag in tier.flags])

    @cached_property
    def by_tier(self) -> list[tuple[list[int], list[int]]]:
        """Each tier's causes, and the segments that only echo one of them."""
        return [causes_first(self.run, self.size(tier), tier.margin) for tier in TIERS]

    @cached_property
    def causes(self) -> dict[int, Tier]:
        """The segments that are flagged in their own right, each with its first tier."""
        found: dict[int, Tier] = {}
        for tier, (causes, _) in zip(TIERS, self.by_tier, strict=True):
            for segment in causes:
                found.setdefault(segment, tier)
        return found

    @cached_property
    def ranked(self) -> list[int]:
        echoes = [segment for _, echoes in self.by_tier for segment in echoes]
        return [*dict.fromkeys([*self.causes, *echoes])]


def worst_first(evidence: np.ndarray) -> list[int]:
    """The segments but the overall one where some model's evidence is above 0, by the largest."""
    worst = np.nan_to_num(evidence).max(axis=1)
    worst[OVERALL_ROW] = 0
    return np.argsort(-worst, kind="stable")[: np.count_nonzero(worst > 0)].tolist()


def causes_first(run: Run, size: np.ndarray, margin: float) -> tuple[list[int], list[int]]:
    """The segments that fall short in their own right, and those that a wider one accounts for.

    When `country=BR` is weak, so is every `country=BR, device=...`; listing those first would
    bury the next cause. Both lists are worst first.
    """
    segments = worst_first(size)
    values = [tuple(pairs or ()) for pairs in run.metrics.of_segment("segment_values", segments)]
    by_values = dict(zip(map(frozenset, values), segments, strict=True))
    causes: list[int] = []
    echoes: list[int] = []
    for segment, pairs in zip(segments, values, strict=True):
        # Each value alone, and all values but one.
        wider = [*combinations(pairs, 1), *combinations(pairs, max(1, len(pairs) - 1))]
        parents = {by_values.get(frozenset(part), segment) for part in wider} - {segment}
        known = size[list(parents)].max(axis=0, initial=0)
        is_new = size[segment] > np.where(known > 0, known + margin, 0)
        (causes if is_new.any() else echoes).append(segment)
    return causes, echoes
