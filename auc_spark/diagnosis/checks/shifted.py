"""The scores are distributed otherwise than in the reference."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.run import Run
from auc_spark.diagnosis.wording import fixed
from auc_spark.metrics.columns import Array

# Credit scoring's usual readings of the PSI.
MODERATE_PSI, LARGE_PSI = 0.1, 0.25
_HEADLINE = "The scores of {models} have shifted since the reference"
_ADVICE = (
    f"A PSI from {MODERATE_PSI} is moderate, and from {LARGE_PSI} large. Other rows and a "
    "recalibrated score both do this, so look at the bands and at your thresholds."
)


class Shifted(Check):
    name = "shifted"
    order = 70
    question = f"Is the PSI {MODERATE_PSI} or more, beyond what sampling alone would give?"
    needs = "a reference, and five scored rows for each band in both"
    budget = 0.3
    faults = (
        Fault("shifted", "warning", _HEADLINE, _ADVICE, flag="shifted"),
        Fault("shifted", "note", _HEADLINE, _ADVICE, flag="shifted"),
    )

    def applies(self, run: Run) -> bool:
        return "stability" in run.tables

    def test(self, answers: Answers) -> Test:
        run, stability = answers.run, answers.run.stability
        psi = stability["psi"]
        # An older result has deciles, and no sizes: its reference is taken to be as large.
        bands = np.nan_to_num(stability["bands"], nan=10)
        ours, theirs = (
            np.where(np.isnan(stability[name]), run.effective("rows"), stability[name])
            for name in ("effective_rows", "reference_effective_rows")
        )
        # By chance alone the PSI is a chi-square times this, whose cube root is about normal.
        unit, freedom = 1 / ours + 1 / theirs, np.maximum(bands - 1, 1)
        variance = 2 / (9 * freedom)
        z = (np.cbrt(psi / unit / freedom) - 1 + variance) / np.sqrt(variance)
        # The PSI is a squared distance, and the errors of its root do not depend on its size.
        root = Estimate(np.sqrt(psi), np.sqrt(unit)).with_z(np.maximum(z, 0))
        enough = np.minimum(ours, theirs) >= 5 * bands
        return Test(root, np.sqrt(MODERATE_PSI), enough, (psi < LARGE_PSI).astype(int))

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        stability = answers.run.stability
        rows = " on its labelled rows" if stability["labelled_only"][segment, model] == 1 else ""
        return f"has PSI {fixed(stability['psi'][segment, model], 2)}{rows}"

    def weight(self, run: Run) -> Array:
        return run.all_rows
