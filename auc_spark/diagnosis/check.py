"""What a check is, and what it answers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.finding import Finding, Severity
from auc_spark.diagnosis.places import inside
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import Array

if TYPE_CHECKING:
    from auc_spark.diagnosis.answers import Answers


@dataclass(frozen=True)
class Fault:
    """One way in which a check can fail, in words.

    The texts may hold {models}, {metric} (AUC or GAUC), {baseline} and {labelling} (what the
    positive class is taken to be). The headline is followed by
    "overall" or by "in 3 segments", unless it has {where} itself.
    """

    kind: str
    severity: Severity
    headline: str
    advice: str
    # The tag of a segment that has this fault, if it gets one.
    flag: str = ""
    # What to do instead, when the whole model has it.
    overall_advice: str = ""
    # Whether it lies in who was scored, and so accounts for other models' symptoms there too.
    is_of_the_rows: bool = False


@dataclass(frozen=True)
class Test:
    """What a check measured, for each segment and model."""

    __test__ = False

    # Above 0 is the fault. NaN where there is nothing to measure.
    estimate: Estimate
    # The least size that matters. On millions of rows any size is significant.
    least: Array | float
    # Where the data is enough for the test to be trusted.
    enough: Array | bool = True
    # The place among the check's `faults` of the one that would be told.
    fault: Array | int = 0
    # Where another check has singled out the segment, so that this is one look and not one of many.
    singled_out: Array | bool = False


@dataclass(frozen=True)
class Answer:
    """For each segment and model, a check fails, holds or cannot tell."""

    estimate: Estimate
    least: Array
    fault: Array
    fails: Array
    # The interval rules out a fault of the least size that matters.
    holds: Array
    # 1 or -1 where the size is clearly that far above or below 0, whether or not that is a fault.
    sign: Array

    @cached_property
    def cannot_tell(self) -> Array:
        return ~(self.fails | self.holds)

    @property
    def reversed(self) -> Array:
        """Clearly the other way: better than the baseline, or higher than in the reference."""
        return self.sign < 0

    @property
    def size(self) -> Array:
        return self.estimate.size

    @property
    def error(self) -> Array:
        return self.estimate.error

    @property
    def z(self) -> Array:
        return self.estimate.z

    @cached_property
    def proven(self) -> Array:
        """The size that is left at the mild end of its interval. It ranks the failures."""
        return np.nan_to_num(np.abs(self.size) - 2 * self.error)


class Check:
    """One question that is put to every model in every segment. Each is a file in checks/."""

    name: ClassVar[str]
    # The lower is the graver. Where several fail in one place, the gravest is told as the cause.
    order: ClassVar[int]
    # For the docs and the page: what it asks, and the data that it needs.
    question: ClassVar[str]
    needs: ClassVar[str]
    faults: ClassVar[tuple[Fault, ...]]
    noun: ClassVar[str] = "segment"
    # Whether a size below 0 is a fault too.
    two_sided: ClassVar[bool] = False
    # Its part of the budget of false alarms. Little, if healthy data is far from failing it.
    budget: ClassVar[float] = 1.0
    # Whether it is neither the cause nor a symptom of other failures in the same place.
    stands_alone: ClassVar[bool] = False
    # Whether, as a symptom, its words would only repeat the AUC that the cause gave.
    repeats_the_auc: ClassVar[bool] = False
    # False if a remark tells its overall answer, whatever that is.
    tells_overall: ClassVar[bool] = True

    @property
    def can_warn(self) -> bool:
        return any(fault.severity != "note" for fault in self.faults)

    def applies(self, run: Run) -> bool:
        return True

    def asks(self, run: Run) -> Array:
        """The segments that it judges. A slice was picked for looking bad, and a fold is one
        repeat of an experiment."""
        return ~run.is_slice & ~run.is_fold

    def test(self, answers: Answers) -> Test:
        raise NotImplementedError

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        """What was seen, in words that follow the model's name."""
        raise NotImplementedError

    def weight(self, run: Run) -> Array:
        """How much a segment counts when the sizes of several are pooled."""
        return run.rarer_class

    def covers(self, run: Run, places: Array) -> Array:
        """Where milder failures are symptoms of its failures in these places."""
        return places | inside(places, run.nestings)

    def accounted_for(self, answers: Answers, covered: Array) -> Array:
        """Where its own failures are symptoms of graver ones that cover these places."""
        return covered


class Remark:
    """A finding on the run as a whole, with no answer for each segment. Each is in remarks/."""

    order: ClassVar[int]
    # For the docs: each kind that it can find, with when, and what to do.
    kinds: ClassVar[dict[str, tuple[str, str]]]

    def findings(self, answers: Answers) -> Iterator[Finding]:
        raise NotImplementedError
