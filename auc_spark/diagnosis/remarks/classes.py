"""With several classes or labels: those that each model finds hardest."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.analyzers.schema import OVERALL
from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.fetch import fetch
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import (
    listed,
)


class Hardest(Remark):
    order = 86
    kinds: ClassVar = {
        "hardest_pair": (
            "With several classes, each model's pair with the lowest mean AUC of both directions.",
            "Read the map of pairs.",
        ),
        "hardest_label": ("With several labels, each model's lowest.", "Start there."),
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        if cases := _hardest_pairs(run):
            advice = f"{listed(cases, 3)}. A class against all the rest can hide such a pair."
            yield Finding("hardest_pair", "note", "The hardest pair of classes", advice)
        if cases := _hardest_labels(run):
            yield Finding("hardest_label", "note", "The hardest label", f"{listed(cases, 3)}.")


def _hardest_pairs(run: Run) -> list[str]:
    """A's score may tell A from B well, while B's score is as high on A's rows as on its own."""
    if "class_pairs" not in run.tables:
        return []
    classes, models = run.options.classes, len(run.info.models)
    table = run.table("class_pairs")
    pairs = fetch(table, [OVERALL], run.models, ["both_ways_auc"], ("other_class", classes))
    auc, own, other = pairs["both_ways_auc"], pairs["slot"], pairs["other_class"]
    is_judged = (
        run.judged[OVERALL_ROW, own] & run.judged[OVERALL_ROW, other * models + own % models]
    )
    cases: dict[str, str] = {}
    for row in np.lexsort((own, auc)):
        if is_judged[row] and not np.isnan(auc[row]):
            series = run.series[own[row]]
            pair = f"{series.class_} and {classes[other[row]]}"
            words = f"{series.model} tells {pair} apart with AUC {run.figure(auc[row])}"
            cases.setdefault(series.model, words)
    return list(cases.values())


def _hardest_labels(run: Run) -> list[str]:
    cases: dict[str, str] = {}
    auc = run.auc.value[OVERALL_ROW]
    for place in np.argsort(auc, kind="stable") if run.options.is_multilabel else ():
        if run.judged[OVERALL_ROW, place]:
            series = run.series[place]
            words = f"{series.model} has AUC {run.figure(auc[place])} for {series.class_}"
            cases.setdefault(series.model, words)
    return list(cases.values())
