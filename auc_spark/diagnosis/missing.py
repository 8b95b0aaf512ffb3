"""For the gates: why a segment cannot be judged, although it is neither new nor really small."""

import numpy as np

from auc_spark.diagnosis.diagnosis import Diagnosis
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.metrics.columns import Array, ratio


def missing_beyond_chance(diagnosis: Diagnosis) -> Array:
    """For each segment and model, the cause in words, or None."""
    run, answers = diagnosis.run, diagnosis.answers
    causes = np.full(run.shape, None, object)
    # From the last to the first, so that the plainest cause stands.
    lacking = {
        "one_class": True,
        "unlabelled": _would_be_judged(diagnosis, "unlabelled"),
        "unscored": _would_be_judged(diagnosis, "unscored"),
        "absent": run.all_rows == 0,
    }
    for check, is_the_cause in lacking.items():
        for segment, model in np.argwhere(answers[check].fails & ~run.judged & is_the_cause):
            causes[segment, model] = diagnosis.tell(check, segment, model)
    return causes


def _would_be_judged(diagnosis: Diagnosis, check: str) -> Array:
    """Whether it lacks most of its rows, or would have had enough of each class with them."""
    run, share = diagnosis.run, diagnosis.answers[check].size
    rarer = np.minimum(run.metrics["positives"], run.metrics["negatives"])
    rate = ratio(rarer, run.metrics["rows"])
    with_them = np.fmax(ratio(rarer, 1 - share), run.all_rows * rate[OVERALL_ROW] * (share > 0.2))
    return (share > 0.5) | (with_them >= run.options.min_class_size)
