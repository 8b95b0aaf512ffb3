"""The test that missing scores and missing labels share."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Test
from auc_spark.diagnosis.evidence import Estimate, rate_against
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import percent, whole
from auc_spark.metrics.columns import Array, ratio

LEAST_SHARE_OVERALL, LEAST_SHARE_IN_A_SEGMENT = 0.01, 0.05


class LeftOut(Check):
    # What such a row lacks.
    lacks: str
    needs = "any rows"
    budget = 0.1
    # The rows that remain are judged all the same, and their faults are faults of their own.
    stands_alone = True

    def counts(self, run: Run) -> tuple[Array, Array]:
        """The rows that lack it, and all rows."""
        raise NotImplementedError

    def test(self, answers: Answers) -> Test:
        run = answers.run
        missing, rows = answers.shared(self._counts)
        share = ratio(missing, rows)
        least = np.where(run.is_overall, LEAST_SHARE_OVERALL, LEAST_SHARE_IN_A_SEGMENT)
        pulled = (missing + 1) / (rows + 2)
        estimate = Estimate(share, np.sqrt(pulled * (1 - pulled) / rows))
        # A few missing rows in a small segment are chance, if they are rare in the whole table.
        return Test(estimate.with_z(np.maximum(rate_against(share, rows, least / 2), 0)), least)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        missing, rows = (count[segment, model] for count in answers.shared(self._counts))
        return f"has no {self.lacks} in {whole(missing)} of {whole(rows)} rows " + (
            f"({percent(missing / rows)})"
        )

    def weight(self, run: Run) -> Array:
        return self.counts(run)[1]

    def _counts(self, answers: Answers) -> tuple[Array, Array]:
        return self.counts(answers.run)
