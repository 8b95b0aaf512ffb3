"""Puts the checks to a run, each once, within one budget of false alarms."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from auc_spark.diagnosis.check import Answer, Check, Test
from auc_spark.diagnosis.evidence import Estimate, critical_z
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.trend import Trend
from auc_spark.metrics.columns import Array

# The chance of any false alarm in a run is at most this many times 1 - `confidence`: 7.5%.
BUDGET = 1.5
# The part of a check's budget that its overall test gets. The segmentations share the rest.
OVERALL_PART = 0.2

T = TypeVar("T")


class Answers:
    def __init__(self, run: Run, checks: Sequence[Check]) -> None:
        self.run = run
        self.checks = {check.name: check for check in checks}
        self.applicable = [check for check in checks if check.applies(run)]
        self._answers: dict[str, Answer] = {}
        self._shared: dict[Callable, Any] = {}

    def __getitem__(self, name: str) -> Answer:
        """A check that does not apply to the run cannot tell anywhere."""
        if name not in self._answers:
            check = self.checks[name]
            unknown = np.broadcast_to(np.nan, self.run.shape)
            test = Test(Estimate(unknown, unknown), np.nan)
            with np.errstate(divide="ignore", invalid="ignore"):
                test = check.test(self) if check in self.applicable else test
                self._answers[name] = self._decided(check, test)
        return self._answers[name]

    def shared(self, work: Callable[["Answers"], T]) -> T:
        """The outcome of some work that a check's test and its words, or several checks, need."""
        if work not in self._shared:
            with np.errstate(divide="ignore", invalid="ignore"):
                self._shared[work] = work(self)
        return self._shared[work]

    @cached_property
    def trends(self) -> dict[str, Trend]:
        """By the length of their periods, the shortest first, and then "date" for saved dates."""
        critical = self.critical("fell")
        trends = [Trend(self.run, critical, each) for each in (*self.run.lengths_of_period, None)]
        return {trend.every or "date": trend for trend in trends if trend.dates}

    @cached_property
    def trend(self) -> Trend:
        """The one that is judged. It has no dates if the run has none to compare."""
        return next(iter(self.trends.values()), None) or Trend(self.run, self.critical("fell"))

    def critical(self, name: str) -> Array:
        """The z from which a check fails in each segment (Bonferroni).

        Each segmentation gets an equal part, so that four channels are not drowned by the ten
        thousand cells of a cross.
        """
        check, run = self.checks[name], self.run
        chance = BUDGET * (1 - run.options.confidence) / len(run.models) / (1 + check.two_sided)
        chance *= check.budget / sum(each.budget for each in self.applicable if each.can_warn)
        family = run.segmentation + 1
        looks = np.bincount(family[(check.asks(run) & ~run.is_overall)[:, 0]], minlength=1)
        families = np.count_nonzero(looks)
        z = [critical_z(chance * (1 - OVERALL_PART) / max(1, families * n)) for n in looks]
        found = np.take(z, family, mode="clip")
        found[OVERALL_ROW] = critical_z(chance * (OVERALL_PART if families else 1))
        return found[:, None]

    def _decided(self, check: Check, test: Test) -> Answer:
        run = self.run
        size, error, least, fault = (
            np.broadcast_to(values, run.shape)
            for values in (test.estimate.size, test.estimate.error, test.least, test.fault)
        )
        estimate = Estimate(size, error)
        is_tested = check.asks(run) & test.enough
        critical = self.critical(check.name)
        critical = np.where(test.singled_out, np.minimum(critical, critical[OVERALL_ROW]), critical)
        is_clear = (np.abs(estimate.z) > critical) & (np.abs(size) >= least)
        sign = np.where(is_tested & is_clear, np.sign(size), 0).astype(np.int8)
        fails = sign != 0 if check.two_sided else sign > 0
        margin = critical_z((1 - run.options.confidence) / 2) * error
        holds = is_tested & ((np.abs(size) if check.two_sided else size) + margin < least)
        return Answer(estimate, least, fault, fails, holds, sign)
