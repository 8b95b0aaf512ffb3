"""The tags that a segment wears: the flags of the diagnosis, and whether it failed a gate."""

import numpy as np

from auc_spark.diagnosis import FLAGS, Diagnosis, Flag, Run
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.report.gates import Gates

FAILED = Flag("failed a gate", "problem", "A gate failed there, or names it and it is absent.")


class Tags:
    def __init__(self, diagnosis: Diagnosis, gates: Gates) -> None:
        run = diagnosis.run
        found = {flag: diagnosis.flags[flag.name] for flag in FLAGS} | {FAILED: _failed(run, gates)}
        # For each flag that this run raises, the segments and models that have it.
        self.raised = {flag: places for flag, places in found.items() if places.any()}
        failing = (run.place_of[name] for name in gates.failing_segments)
        # The gravest first, and then those that only failed a gate.
        self.flagged = [*dict.fromkeys([OVERALL_ROW, *diagnosis.flagged, *failing])][1:]
        # For the page: one bit for each of `raised`.
        self.bits = np.zeros(run.shape, np.int64)
        for bit, places in enumerate(self.raised.values()):
            self.bits[places] |= 1 << bit


def _failed(run: Run, gates: Gates) -> np.ndarray:
    """A failure that names a model, but no class, is that of all its classes."""
    series_named: dict[str, list[int]] = {}
    for place, series in enumerate(run.series):
        for name in {series.name, series.model}:
            series_named.setdefault(name, []).append(place)
    failed = np.zeros(run.shape, bool)
    for failure in gates.failures:
        if failure.segment:
            failed[run.place_of[failure.segment], series_named.get(failure.model, [])] = True
    return failed
