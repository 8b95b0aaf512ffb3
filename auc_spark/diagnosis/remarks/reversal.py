"""A model leads overall and trails within the segments, or the other way round."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.evidence import Estimate, pooled
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import (
    listed,
)
from auc_spark.plan.segments import segmentation_name


class Reversal(Remark):
    order = 44
    kinds: ClassVar = {
        "reversal": (
            "A clear overall difference has clearly the other sign within the segments.",
            "If you rank inside one segment, go by the segments.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        found: dict[str, list[str]] = {}
        for row in run.breakdown:
            if row["reversal"] and _is_clear(
                run, row["segmentation"], run.models.index(row["model"])
            ):
                found.setdefault(row["model"], []).append(row["segmentation"])
        cases = [
            f"{series.name} is {'ahead of' if change > 0 else 'behind'} {series.baseline} overall, "
            f"but {'behind' if change > 0 else 'ahead'} within {listed(found[series.name])}"
            for series, change in zip(run.series, run.auc.change[OVERALL_ROW], strict=True)
            if series.name in found
        ]
        if cases:
            yield Finding(
                "reversal",
                "warning",
                f"A reversal: {'; '.join(cases[:3])}"
                + (f"; and likewise {len(cases) - 3:,} more" if len(cases) > 3 else ""),
                "The overall lead comes from ordering the segments, not the rows inside them. "
                "If you rank inside one segment, go by the segments.",
            )


def _is_clear(run: Run, segmentation: str, model: int) -> bool:
    """Between equally good models the signs flip by chance."""
    gaps = Estimate(run.comparisons["difference"], run.comparisons["se"])
    pairs = np.multiply(*run.masses)
    for nesting in run.nestings:
        if not nesting.wider_columns and segmentation_name(nesting.columns) == segmentation:
            within = pooled(gaps[nesting.parts], pairs[nesting.parts], nesting.wholes, 1)
            return bool(within.z[0, model] * run.auc.change[OVERALL_ROW, model] < -2)
    return False
