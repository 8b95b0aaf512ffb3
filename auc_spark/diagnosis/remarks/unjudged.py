"""Where the rows are too few to judge, or the AUC does not exist."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.diagnosis.telling import across_segments, model_names
from auc_spark.diagnosis.wording import (
    counted,
    listed,
    whole,
)
from auc_spark.metrics.columns import Array


class SmallSample(Remark):
    order = 92
    kinds: ClassVar = {
        "small_sample": (
            "A class has fewer than `min_class_size` rows, or a few heavy rows or units outweigh "
            "the rest.",
            "The curve is jagged, and no check of the ranking can tell. Pool segments or dates.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        small = run.defined & ~run.testable & _is_listed(answers)
        things = "units" if run.options.unit else "rows"
        why = f"With fewer than {run.options.min_class_size} {things} of a class"
        why += ", or a few that outweigh the rest," if np.any(small & run.judged) else ""

        def counts(segment: int, models: Array) -> str:
            at = segment, models[0]
            positives, negatives = (run.metrics[name][at] for name in ("positives", "negatives"))
            worth = f", the rarer worth {whole(run.rarer_class[at])}" if run.judged[at] else ""
            return f"{counted(positives, 'positive')}, {counted(negatives, 'negative')}{worth}"

        if len(models := np.flatnonzero(small[OVERALL_ROW])):
            yield Finding(
                "small_sample",
                "warning",
                f"Too few {things} to judge {model_names(run, models)} "
                f"({counts(OVERALL_ROW, models)})",
                f"{why} the curve is jagged and the interval too narrow. Evaluate on more data.",
            )
        yield from across_segments(
            run,
            small & ~small[OVERALL_ROW],
            ("small_sample", "note"),
            f"Too few {things} to judge {{segments}}",
            counts,
            f"{why} a curve is jagged and its AUC mostly noise.",
        )


class Undefined(Remark):
    order = 94
    kinds: ClassVar = {
        "undefined": (
            "The table, or a small segment, lacks a class.",
            "Check that this is expected.",
        ),
        "no_labels": ("No row has a label yet.", "Read the PSI, and run again when they arrive."),
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        if run.awaits_labels:
            yield Finding(
                "no_labels", "note", "No row has a label yet", "Only the scores are judged."
            )
            return

        def reasons(segment: int, models: Array) -> str:
            why = run.metrics.values("undefined_reason", [segment])
            if len(models) == len(run.models) and len(set(why)) == 1:
                return why[0]
            return listed(
                [f"{why[model] or 'no rows'} for {run.models[model]}" for model in models]
            )

        if len(models := np.flatnonzero(~run.defined[OVERALL_ROW])):
            yield Finding(
                "undefined",
                "problem",
                f"There is no overall AUC: {reasons(OVERALL_ROW, models)}",
                "An AUC needs both classes. Check the label, its positive value and the filter.",
            )
        no_gauc = run.defined[OVERALL_ROW] & np.isnan(run.primary.value[OVERALL_ROW])
        if len(models := np.flatnonzero(no_gauc)):
            yield Finding(
                "undefined",
                "problem",
                f"There is no overall GAUC for {model_names(run, models)}",
                f"No {run.options.unit} has both classes. Check the unit, or go by AUC.",
            )
        yield from across_segments(
            run,
            ~run.defined & run.defined[OVERALL_ROW] & _is_listed(answers),
            ("undefined", "note"),
            "The AUC is undefined in {segments}",
            reasons,
            "An AUC needs both classes.",
        )


def _is_listed(answers: Answers) -> Array:
    """Not periods, which the trend pools, nor the segments whose missing rows a check names."""
    run = answers.run
    is_told = answers["one_class"].fails | answers["absent"].fails
    for check in ("unscored", "unlabelled"):
        is_told |= answers[check].fails & (answers[check].size > 0.5)
    return run.is_overall | ~(is_told | run.is_slice | run.is_period | run.is_fold)
