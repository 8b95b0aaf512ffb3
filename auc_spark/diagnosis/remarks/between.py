"""Much of the AUC comes from telling segments or units apart."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.telling import model_figures
from auc_spark.diagnosis.wording import (
    listed,
)

# Below the overall AUC by this much, the ranking within segments tells another story.
LEAST_GAP = 0.05


class Between(Remark):
    order = 90
    kinds: ClassVar = {
        "between_segments": (
            f"`within_auc` is clearly more than {LEAST_GAP} below the overall AUC.",
            "Expect the lower figure inside a segment.",
        ),
        "between_units": (
            f"GAUC is clearly more than {LEAST_GAP} below the overall AUC.",
            "Expect the lower figure inside a unit.",
        ),
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        if cases := [case for row in run.breakdown if (case := _within_segments(run, row))]:
            yield Finding(
                "between_segments",
                "note",
                "Part of the AUC comes from telling segments apart",
                f"{listed(cases, 2)}. If you rank inside one segment, expect the lower figure.",
            )
        gaps = run.auc.low[OVERALL_ROW] - run.gauc.high[OVERALL_ROW]
        if len(models := np.flatnonzero(run.judged[OVERALL_ROW] & (gaps > LEAST_GAP))):
            yield Finding(
                "between_units",
                "warning" if np.any(run.gauc.low[OVERALL_ROW, models] <= 0.5) else "note",
                f"Part of the AUC comes from telling one {run.options.unit} from another",
                f"The GAUC is only {model_figures(run, run.gauc.value[OVERALL_ROW], models)}. "
                f"If you rank for one {run.options.unit} at a time, go by that.",
            )


def _within_segments(run: Run, row: dict) -> str:
    at = OVERALL_ROW, run.models.index(row["model"])
    if row["within_auc"] is None or not run.judged[at]:
        return ""
    # `within_auc` has no interval; its error grows as its share of the pairs shrinks.
    gap = run.auc.value[at] - row["within_auc"] - LEAST_GAP
    if not gap * np.sqrt(row["within_pair_share"]) > 2 * run.auc.estimate.error[at]:
        return ""
    within = f"{run.figure(row['within_auc'])} within {row['segmentation']}"
    return f"{row['model']} has {within} against {run.figure(run.auc.value[at])} overall"
