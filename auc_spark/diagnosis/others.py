"""Holds a segment against the others of its segmentation, not against a whole that it drags."""

from typing import NamedTuple

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.evidence import Estimate, of_the_others
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import Array

# A smaller gap in AUC between segments is not worth a reader's time.
LEAST_GAP = 0.02
# From this z below the others, a segment is left out of what the others are held against.
_DOUBTFUL = 2.5


class Shortfall(NamedTuple):
    below_others: Estimate
    others: Array


def shortfall(run: Run, figure: Estimate, weight: Array) -> Shortfall:
    """How far each segment is below the sound ones among the others."""
    family = run.segmentation + 1
    others = of_the_others(figure, weight, family)
    is_doubtful = (others - figure).z > _DOUBTFUL
    sound = of_the_others(figure, weight * ~is_doubtful, family)
    has_any = ~np.isnan(sound.size)
    others = Estimate(
        np.where(has_any, sound.size, others.size), np.where(has_any, sound.error, others.error)
    )
    return Shortfall(others - figure, others.size)


def in_auc(answers: Answers) -> Shortfall:
    run = answers.run
    return shortfall(run, run.auc.estimate, run.rarer_class)
