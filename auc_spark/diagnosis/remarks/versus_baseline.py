"""Each challenger against its baseline, overall."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.checks.worse import shared_rows
from auc_spark.diagnosis.finding import Finding, Severity
from auc_spark.diagnosis.measure import Measure
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.telling import baseline_names, model_names
from auc_spark.diagnosis.wording import (
    counted,
    difference,
    listed,
    p_value,
)

VERDICTS: tuple[tuple[int, Severity, str], ...] = (
    (-1, "warning", "worse than"),
    (1, "note", "better than"),
    (0, "note", "not clearly different from"),
)


class VersusBaseline(Remark):
    order = 25
    kinds: ClassVar = {
        "versus_baseline": (
            "The overall test against the baseline; with `fold`, the test across folds.",
            "Check the segments before you switch.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run, measure = answers.run, answers.run.primary
        is_tested = measure.p_adjusted[OVERALL_ROW] >= 0
        where = "across the folds" if measure.across_folds else "overall"
        for change, severity, words in VERDICTS:
            models = np.flatnonzero(is_tested & (measure.change[OVERALL_ROW] == change))
            if len(models):
                seen = [_seen(run, model) for model in models.tolist()]
                yield Finding(
                    "versus_baseline",
                    severity,
                    f"{model_names(run, models)} {'is' if len(models) == 1 else 'are'} {words} "
                    f"{baseline_names(run, models)} {where}",
                    f"Difference in {measure.label}: {listed(seen)}.",
                )
        has_baseline = np.array([baseline is not None for baseline in run.baselines])
        if len(models := np.flatnonzero(has_baseline & ~is_tested & run.defined[OVERALL_ROW])):
            needs = f"{run.options.min_class_size} rows of each class that both models scored"
            needs = "two folds or more that differ" if measure.across_folds else needs
            yield Finding(
                "versus_baseline",
                "note",
                f"{model_names(run, models)} cannot be tested against "
                f"{baseline_names(run, models)} {where}",
                f"That needs {needs}.",
            )


class Disagreement(Remark):
    """One metric ranks all rows together and the other each unit's, so they can part ways."""

    order = 72
    kinds: ClassVar = {
        "disagreement": (
            "The tests of AUC and GAUC reach different verdicts.",
            "Go by GAUC if you rank for one unit at a time, and by AUC if one threshold serves.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        auc, gauc = run.auc.change[OVERALL_ROW], run.gauc.change[OVERALL_ROW]
        tested = (run.auc.p_adjusted[OVERALL_ROW] >= 0) & (run.gauc.p_adjusted[OVERALL_ROW] >= 0)
        models = np.flatnonzero(tested & (auc != gauc))
        words = {1: "better", -1: "worse", 0: "not clearly different"}

        def by(measure: Measure, model: int) -> str:
            gap = difference(measure.difference[OVERALL_ROW, model])
            return f"{words[measure.change[OVERALL_ROW, model]]} by {measure.label} ({gap})"

        if len(models):
            cases = [
                f"{run.models[m]} is {by(run.auc, m)} and {by(run.gauc, m)}" for m in models[:3]
            ]
            yield Finding(
                "disagreement",
                # One test that is clear and one that is not do not contradict each other.
                "warning" if np.any(auc * gauc < 0) else "note",
                f"AUC and GAUC disagree about {model_names(run, models)}",
                f"Against {baseline_names(run, models)}, {'; '.join(cases)}. Go by GAUC if you "
                f"rank for one {run.options.unit} at a time, and by AUC if one threshold serves "
                f"all. This report goes by {run.primary.label}; primary_metric sets that.",
            )


def _seen(run: Run, model: int) -> str:
    measure, at = run.primary, (OVERALL_ROW, model)
    details = [p_value(measure.p_adjusted[at]), shared_rows(run, *at)]
    if measure.across_folds:
        details[1] = f"the mean of {counted(run.folds['folds_used'][at], 'fold')}"
    gap = difference(measure.difference[at])
    return f"{run.models[model]} {gap} ({'; '.join(filter(None, details))})"
