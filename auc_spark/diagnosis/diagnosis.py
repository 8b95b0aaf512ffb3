"""What the tables of one run say. The page, the terminal and the gates all start here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.catalogue import CHECKS, FLAGS, REMARKS, Flag
from auc_spark.diagnosis.causes import Located, located
from auc_spark.diagnosis.check import Check
from auc_spark.diagnosis.disparities import GroupGaps
from auc_spark.diagnosis.fetch import Rows
from auc_spark.diagnosis.finding import SEVERITIES, Finding, Severity
from auc_spark.diagnosis.remarks.grade import reading
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.series import name_of
from auc_spark.diagnosis.telling import findings_of
from auc_spark.diagnosis.trend import Trend
from auc_spark.metrics.columns import Array

# The findings, and the segments, that the first screen and the terminal hold.
MOST_LEADING = 6


@dataclass(frozen=True)
class Flagged:
    """A segment that needs attention, told through the model that falls furthest short."""

    segment: int
    model: int
    flags: tuple[Flag, ...]
    reason: str
    other_models: int


class Diagnosis:
    def __init__(self, run: Run, checks: Sequence[Check] = CHECKS) -> None:
        self.run = run
        self.answers = Answers(run, checks)

    @property
    def trend(self) -> Trend:
        return self.answers.trend

    @property
    def trends(self) -> dict[str, Trend]:
        return self.answers.trends

    @property
    def groups(self) -> Rows:
        """For each row of `disparities`: its `slot`, and `FIGURE_fails` and `FIGURE_holds`."""
        return self.answers.shared(GroupGaps).verdicts

    def tally(self, model: int) -> tuple[int, int]:
        """In how many segments a model is better than its baseline, and in how many worse."""
        signs = self.answers["worse"].sign[(self.run.is_part & ~self.run.is_period)[:, 0], model]
        return int(np.count_nonzero(signs < 0)), int(np.count_nonzero(signs > 0))

    def reading(self, model: int) -> tuple[str, Severity]:
        """A model's overall figure in a word or two, which may be empty."""
        return reading(self.answers, model)

    @cached_property
    def _located(self) -> list[Located]:
        return located(self.answers)

    def tell(self, check: str, segment: int, model: int) -> str:
        """What a check saw, in words that follow the model's name."""
        return self.answers.checks[check].tell(self.answers, segment, model)

    def reason(self, check: str, segment: int, model: int) -> str:
        """What a check saw, and if it cannot tell, why not."""
        answer = self.answers[check]
        if np.isnan(answer.size[segment, model]):
            return f"cannot be judged: that needs {self.answers.checks[check].needs}"
        seen = self.tell(check, segment, model)
        return f"{seen}, in too few rows to tell" if answer.cannot_tell[segment, model] else seen

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each cause, the gravest first."""
        ordered = [
            (cause.check.order, finding)
            for cause in self._located
            for finding in findings_of(self.answers, cause, self._located)
        ]
        ordered += [
            (each.order, found) for each in REMARKS for found in each.findings(self.answers)
        ]
        ordered.sort(key=lambda pair: (SEVERITIES.index(pair[1].severity), pair[0]))
        return [finding for _, finding in ordered]

    @property
    def leading(self) -> list[Finding]:
        """The first few, each in a place of its own."""
        leading: list[Finding] = []
        named: set[str] = set()
        for finding in self.findings:
            if len(leading) < MOST_LEADING and not (
                finding.segments and named.issuperset(finding.segments)
            ):
                leading.append(finding)
                named.update(finding.segments)
        return leading

    @cached_property
    def flags(self) -> dict[str, Array]:
        """For each flag, the segments and models where such a fault lies."""
        flags = {flag.name: np.zeros(self.run.shape, bool) for flag in FLAGS}
        for each in self._located:
            if each.fault.flag:
                flags[each.fault.flag] = flags.get(each.fault.flag, False) | each.places
        return flags

    def flags_of(self, segment: str, model: str, class_: str | None = None) -> list[str]:
        at = self.run.place_of[segment], self.run.models.index(name_of(model, class_))
        return [name for name, places in self.flags.items() if places[at]]

    @cached_property
    def _flagged_by_cause(self) -> list[tuple[Located, list[int]]]:
        """Each segment under its gravest cause."""
        found = []
        is_open = ~self.run.is_overall.copy()
        for each in self._located:
            if each.fault.flag and each.fault.severity != "note":
                segments = each.worst_first(each.causes & is_open)
                is_open[segments] = False
                found += [(each, segments.tolist())] if len(segments) else []
        return found

    @cached_property
    def flagged(self) -> list[int]:
        """The segments in which a cause lies, the gravest first. Some may have no rows today."""
        return [*chain.from_iterable(segments for _, segments in self._flagged_by_cause)]

    @property
    def flagged_segments(self) -> list[str]:
        """The names of those that this run has."""
        return [self.run.segments[at] for at in self.flagged if at < self.run.present]

    @cached_property
    def attention(self) -> list[Flagged]:
        """The first few. Each cause gets a place, however many segments have a graver one."""
        turns = [
            (turn, number, segment)
            for number, (_, segments) in enumerate(self._flagged_by_cause)
            for turn, segment in enumerate(segments[:MOST_LEADING])
        ]
        chosen = sorted(sorted(turns)[:MOST_LEADING], key=lambda each: each[1])
        return [self._told(self._flagged_by_cause[number][0], at) for _, number, at in chosen]

    def _told(self, cause: Located, segment: int) -> Flagged:
        models = np.flatnonzero(cause.causes[segment])
        model = int(models[cause.answer.proven[segment, models].argmax()])
        names = [each.fault.flag for each in (cause, *self._located) if each.causes[segment, model]]
        flags = {flag.name: flag for flag in FLAGS}
        raised = [flags[name] for name in dict.fromkeys(names) if name in flags]
        reason = cause.check.tell(self.answers, segment, model)
        return Flagged(segment, model, tuple(raised), reason, len(models) - 1)
