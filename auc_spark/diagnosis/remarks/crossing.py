"""A challenger's ROC curve is ahead of its baseline's at some FPRs, and behind at others."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.diagnosis.telling import across_segments, baseline_names, model_names
from auc_spark.diagnosis.wording import (
    rate_spans,
)
from auc_spark.metrics.columns import Array


class Crossing(Remark):
    order = 74
    kinds: ClassVar = {
        "crossing": (
            "`dominance` is `crossing`. The finding gives the FPRs at which each model leads.",
            "Choose by the FPR that you will run at.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        crossing = run.comparisons.equals("dominance", "crossing") & run.judged
        crossing &= ~run.is_slice & ~run.is_fold & ~run.is_period
        if not crossing.any():
            return
        baseline = baseline_names(run, np.flatnonzero(crossing.any(axis=0)))

        def leads(segment: int, models: Array) -> str:
            ahead, behind = (
                run.comparisons.values(f"{side}_fpr_ranges", [segment])
                for side in ("ahead", "behind")
            )
            return "; ".join(
                f"{run.models[model]} is ahead at FPR {rate_spans(ahead[model])}, and behind at "
                + (rate_spans(behind[model]) or "others")
                for model in models[:3]
            )

        if len(models := np.flatnonzero(crossing[OVERALL_ROW])):
            yield Finding(
                "crossing",
                "warning",
                f"The ROC curve of {model_names(run, models)} crosses that of {baseline}",
                f"{leads(OVERALL_ROW, models)}. It is not shown to be ahead elsewhere. Choose by "
                "the FPR that you will run at, not by AUC.",
            )
        yield from across_segments(
            run,
            crossing & ~crossing[OVERALL_ROW],
            ("crossing", "note"),
            f"A curve crosses that of {baseline} in {{segments}}",
            leads,
            "It is not shown to be ahead elsewhere.",
        )
