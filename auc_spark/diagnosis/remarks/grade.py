"""The overall figure in a word."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding, Severity
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.diagnosis.telling import model_figures
from auc_spark.diagnosis.wording import (
    grade,
    grading,
    listed,
)

SEVERITY_OF_GRADE: dict[str, Severity] = {"weak": "warning", "needs rework": "problem"}


class Grade(Remark):
    order = 38
    kinds: ClassVar = {
        "grade": (
            "The overall figure is excellent from 0.9, usable from 0.7 and weak from 0.6, or else "
            "needs rework.",
            "It is a rule of thumb. Set your own with `grades`, or drop it with `--grades none`.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run, grades = answers.run, answers.run.options.grades
        values = run.primary.value[OVERALL_ROW]
        by_grade: dict[str, list[int]] = {}
        for model in np.argsort(values, kind="stable").tolist():
            word, _ = reading(answers, model)
            if grades and word == grade(values[model], grades):
                by_grade.setdefault(word, []).append(model)
        if by_grade:
            groups = [
                f'"{word}" ({model_figures(run, values, np.array(models))})'
                for word, models in by_grade.items()
            ]
            yield Finding(
                "grade",
                SEVERITY_OF_GRADE.get(next(iter(by_grade)), "note"),
                f"The overall {run.primary.label} reads as {listed(groups)}",
                f"This is only a rule of thumb, which the option grades sets: {grading(grades)}.",
            )


def reading(answers: Answers, model: int) -> tuple[str, Severity]:
    run, at = answers.run, (OVERALL_ROW, model)
    value = run.primary.value[at]
    if run.awaits_labels:
        return "no labels yet", "note"
    if np.isnan(value):
        reason = run.metrics.values("undefined_reason", [OVERALL_ROW])[model]
        return reason or f"no {run.primary.label}", "problem"
    for check in ("constant", "inverted"):
        if answers[check].fails[at]:
            return check, "problem"
    if not run.judged[at]:
        return "small sample", "warning"
    word = grade(value, run.options.grades) if run.options.grades else ""
    return word, SEVERITY_OF_GRADE.get(word, "note")
