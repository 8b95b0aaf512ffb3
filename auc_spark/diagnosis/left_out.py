"""The test that missing scores and missing labels share."""

from typing import ClassVar, NamedTuple

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Test
from auc_spark.diagnosis.evidence import Estimate, rate_against
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import percent, whole
from auc_spark.metrics.columns import Array, ratio

LEAST_SHARE_OVERALL, LEAST_SHARE_IN_A_SEGMENT = 0.01, 0.05


class Missing(NamedTuple):
    lacking: Array
    out_of: Array
    # Where these count the positives, and not all rows.
    of_positives: Array


class LeftOut(Check):
    # What such a row lacks.
    lacks: ClassVar[str]
    needs = "any rows"
    budget = 0.1
    # The rows that remain are judged all the same, and their faults are faults of their own.
    stands_alone = True

    def missing(self, answers: Answers) -> Missing:
        raise NotImplementedError

    def test(self, answers: Answers) -> Test:
        count, out_of, _ = answers.shared(self.missing)
        share = ratio(count, out_of)
        least = np.where(answers.run.is_overall, LEAST_SHARE_OVERALL, LEAST_SHARE_IN_A_SEGMENT)
        pulled = (count + 1) / (out_of + 2)
        estimate = Estimate(share, np.sqrt(pulled * (1 - pulled) / out_of))
        # In a small segment, a few missing rows can pass the least share by chance.
        return Test(estimate.with_z(np.maximum(rate_against(share, out_of, least / 2), 0)), least)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        count, out_of, of_positives = (
            each[segment, model] for each in answers.shared(self.missing)
        )
        counts = f"{whole(count)} of {whole(out_of)} {'positives' if of_positives else 'rows'}"
        return f"has no {self.lacks} in {counts} ({percent(count / out_of)})"

    def weight(self, run: Run) -> Array:
        return np.fmax(run.all_rows, 1)
