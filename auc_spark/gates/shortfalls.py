"""What the diagnosis knows of the data that a segment lacks, for each row of `metrics`."""

import numpy as np
import pandas as pd

from auc_spark.diagnosis import Diagnosis
from auc_spark.diagnosis.grid import slots_of
from auc_spark.diagnosis.missing import missing_beyond_chance

# A few missing scores earn a finding. From this share on, they also fail a gate.
_MOST_UNSCORED = 0.1


def shortfalls(diagnosis: Diagnosis) -> pd.DataFrame:
    """Three columns, of which the first two hold a cause in words, or None.

    `missing`: scores, labels or a class are missing beyond chance, so the segment cannot be judged.
    `unscored`: so many scores are missing that its figures describe only a part of it.
    `is_miscalibrated`: proven, though the segment may be a small sample for other figures.
    """
    run = diagnosis.run
    slots = slots_of(run.metrics.table, run.segments, run.models)
    unscored = np.full(run.shape, None, object)
    answer = diagnosis.answers["unscored"]
    for segment, model in np.argwhere(answer.fails & (answer.size >= _MOST_UNSCORED)):
        unscored[segment, model] = diagnosis.tell("unscored", segment, model)
    columns = {
        "missing": missing_beyond_chance(diagnosis),
        "unscored": unscored,
        "is_miscalibrated": diagnosis.answers["miscalibrated"].fails,
    }
    return pd.DataFrame({name: np.ravel(values)[slots] for name, values in columns.items()})
