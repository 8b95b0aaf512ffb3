"""A rare class, and the few rows that were left out."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.analyzers.schema import LEFT_OUT
from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import (
    listed,
    percent,
    whole,
)
from auc_spark.metrics.columns import Array

RARE_CLASS_SHARE = 0.05
_RARE = {
    "Positives": "Even a low FPR can mean mostly false alarms, so read the precision-recall "
    "curve too.",
    "Negatives": "Precision is high for any score. To read a useful precision-recall curve, "
    "make the rare class the positive one.",
}
_CHECK_OF_COLUMN = {"missing_label": "unlabelled", "missing_score": "unscored"}


class RareClass(Remark):
    order = 88
    kinds: ClassVar = {
        "rare_class": ("A class is under 5%.", "Read the precision-recall curve too.")
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        rates = {
            f" for {name}" if len(run.targets) > 1 else "": run.positive_rate_of(models)
            for name, models in run.targets.items()
        }
        how = " by weight" if run.options.weight else ""
        for rare, advice in _RARE.items():
            shares = {whose: r if rare == "Positives" else 1 - r for whose, r in rates.items()}
            cases = [
                f"{percent(share)}{how}{whose}"
                for whose, share in shares.items()
                if 0 < share < RARE_CLASS_SHARE
            ]
            if cases:
                yield Finding("rare_class", "note", f"{rare} are rare ({listed(cases)})", advice)


class FewLeftOut(Remark):
    order = 82
    kinds: ClassVar = {
        "left_out": (
            "A few rows have no label, no score or a weight of 0.",
            "If they differ from the rest, the AUC does not speak for them.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        parts = []
        for column, reason in LEFT_OUT.items():
            counts = run.metrics[column][OVERALL_ROW]
            if check := _CHECK_OF_COLUMN.get(column):
                counts = counts * ~answers[check].fails[OVERALL_ROW]
            parts += _left_out(run, counts, reason)
        if parts and not run.awaits_labels:
            advice = self.kinds["left_out"][1]
            yield Finding("left_out", "note", f"Rows were left out: {listed(parts)}", advice)


def _left_out(run: Run, counts: Array, reason: str) -> list[str]:
    if counts[0] > 0 and np.all(counts == counts[0]):
        return [f"{whole(counts[0])} with {reason}"]
    models = np.flatnonzero(counts > 0)
    cases = (f"{whole(counts[at])} with {reason} for {run.series[at].model}" for at in models)
    return [*dict.fromkeys(cases)]
