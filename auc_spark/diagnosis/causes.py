"""Sorts the failures into causes and their symptoms, so that one cause is told once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.blame import locate
from auc_spark.diagnosis.check import Answer, Check, Fault
from auc_spark.diagnosis.finding import SEVERITIES
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.metrics.columns import Array


@dataclass(frozen=True)
class Located:
    """One fault of one check, and the segments and models where it lies."""

    check: Check
    answer: Answer
    fault: Fault
    places: Array
    # Those of the places that no graver fault accounts for.
    causes: Array

    @property
    def order(self) -> tuple[int, int]:
        return SEVERITIES.index(self.fault.severity), self.check.order

    @property
    def explains(self) -> bool:
        return not self.check.stands_alone and self.fault.severity != "note"

    def covers(self, run: Run, causes: Array) -> Array:
        """Nothing milder that is found of a model that is broken overall means anything."""
        is_broken = causes[OVERALL_ROW] & (self.fault.severity == "problem")
        if self.fault.is_of_the_rows:
            causes = causes | (causes.any(axis=1, keepdims=True) & ~run.is_overall)
        return self.check.covers(run, causes) | is_broken

    def worst_first(self, among: Array) -> Array:
        """The segments that are marked for some model."""
        segments = np.flatnonzero(among.any(axis=1))
        proven = np.where(among[segments], self.answer.proven[segments], -np.inf).max(axis=1)
        return segments[np.argsort(-proven, kind="stable")]


def located(answers: Answers) -> list[Located]:
    """The gravest first."""
    return sorted(_check_after_check(answers), key=lambda each: each.order)


def _check_after_check(answers: Answers) -> Iterator[Located]:
    run = answers.run
    suspects, covered = np.zeros((2, *run.shape), bool)
    for check in answers.applicable:
        answer = answers[check.name]
        if not answer.fails.any():
            continue
        places = locate(run, check, answer, suspects & (not check.stands_alone))
        places &= check.tells_overall | ~run.is_overall
        causes = places if check.stands_alone else places & ~check.accounted_for(answers, covered)
        for number, fault in enumerate(check.faults):
            is_this = answer.fault == number
            found = Located(check, answer, fault, places & is_this, causes & is_this)
            if found.places.any():
                yield found
            if found.explains and found.causes.any():
                suspects = suspects | found.causes
                covered = covered | found.covers(run, found.causes)
