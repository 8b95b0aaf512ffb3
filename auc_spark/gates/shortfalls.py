"""What the diagnosis knows of the data that a segment lacks, for each row of `metrics`."""

import numpy as np
import pandas as pd

from auc_spark.diagnosis import Diagnosis
from auc_spark.diagnosis.grid import slots_of
from auc_spark.diagnosis.missing import missing_beyond_chance

# A few missing scores earn a finding. From this share on, they also fail a gate.
_MOST_UNSCORED = 0.1
_OF_BASELINE = "is compared with a baseline that "


def shortfalls(diagnosis: Diagnosis, allowed: float) -> pd.DataFrame:
    """Causes in words, or None, and one flag. The job itself lets a share `allowed` be missing.

    `missing`: scores, labels or a class are missing beyond chance, so the segment cannot be judged.
    `unscored`: so many scores are missing that its figures describe only a part of it.
    `baseline_missing`, `baseline_unscored`: the same of the model's baseline.
    `is_miscalibrated`: proven, though the segment may be a small sample for other figures.
    """
    run, answer = diagnosis.run, diagnosis.answers["unscored"]
    unscored = np.full(run.shape, None, object)
    is_too_many = answer.fails & (answer.size >= _MOST_UNSCORED) & (answer.size > allowed)
    for segment, model in np.argwhere(is_too_many):
        unscored[segment, model] = diagnosis.tell("unscored", segment, model)
    grids = {"missing": missing_beyond_chance(diagnosis), "unscored": unscored}
    for name, causes in list(grids.items()):
        theirs = np.full(run.shape, None, object)
        for model, baseline in enumerate(run.baselines):
            if baseline is not None:
                theirs[:, model] = [cause and _OF_BASELINE + cause for cause in causes[:, baseline]]
        grids[f"baseline_{name}"] = theirs
    grids["is_miscalibrated"] = diagnosis.answers["miscalibrated"].fails

    slots = slots_of(run.metrics.table, run.segments, run.models)
    return pd.DataFrame({name: np.ravel(grid)[slots] for name, grid in grids.items()})
