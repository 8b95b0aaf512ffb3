"""What the search for weak slices did not find, and did not look at."""

from collections.abc import Iterator
from typing import ClassVar

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.wording import (
    listed,
)


class SearchOutcome(Remark):
    order = 46
    kinds: ClassVar = {
        "no_weak_slice": ("`explore` found no weak slice.", "It can miss a small one."),
        "unexplored": ("`explore` skipped some columns.", "The finding says why."),
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        if run.options.explore and not answers["weak_slice"].fails.any():
            yield Finding(
                "no_weak_slice",
                "note",
                "The search found no slice that is clearly weak",
                "It tries one or two conditions at a time, and can miss a small slice.",
            )
        if skipped := [f"{name} ({why})" for name, why in run.info.unexplored.items()]:
            yield Finding(
                "unexplored", "note", "Some columns were not searched", f"{listed(skipped)}."
            )
