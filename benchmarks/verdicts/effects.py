"""How large a planted fault is, in standard errors. Nothing here uses auc-spark."""

from collections.abc import Callable

import numpy as np

from benchmarks.verdicts.shapes import Rows, where

# Gives a figure of some rows, and each row's influence on it. A fault lowers it.
Figure = Callable[[Rows], tuple[float, np.ndarray]]


def auc(rows: Rows, positives: np.ndarray | None = None, negatives: np.ndarray | None = None):
    """`positives` and `negatives` are each row's mass in that class; by default its label's."""
    positives = rows["w"] * rows["y"] if positives is None else positives
    negatives = rows["w"] * ~rows["y"] if negatives is None else negatives
    positives, negatives = positives / positives.sum(), negatives / negatives.sum()
    level = np.unique(rows["s"], return_inverse=True)[1]

    def share_below(mass: np.ndarray) -> np.ndarray:
        at_level = np.bincount(level, mass)
        return (np.cumsum(at_level) - at_level / 2)[level]

    wins, losses = share_below(negatives), 1 - share_below(positives)
    value = positives @ wins
    return value, positives * (wins - value) + negatives * (losses - value)


def promised_auc(rows: Rows):
    """What the AUC would be if the scores were right, with the error of the true one."""
    return -auc(rows, rows["w"] * rows["s"], rows["w"] * (1 - rows["s"]))[0], auc(rows)[1]


def log_observed_to_predicted(rows: Rows):
    observed, predicted = rows["w"] * rows["y"], rows["w"] * rows["s"]
    influence = observed / observed.sum() - predicted / predicted.sum()
    return np.log(observed.sum() / predicted.sum()), influence


def log_predicted_to_observed(rows: Rows):
    value, influence = log_observed_to_predicted(rows)
    return -value, influence


def bpsn_less_bnsp(rows: Rows):
    own, y, w = rows["group"] == 0, rows["y"], rows["w"]
    bpsn, bnsp = (
        auc(rows, w * (y & ~own), w * (~y & own)),
        auc(rows, w * (y & own), w * (~y & ~own)),
    )
    return bpsn[0] - bnsp[0], bpsn[1] - bnsp[1]


def measured(figure: Figure, rows: Rows, by_country: bool) -> tuple[float, float]:
    """The figure and its variance. To place a fault in a country takes the other rows too, so
    their variance counts."""
    parts = [rows]
    if by_country:
        parts = [where(rows, rows["country"] == 0), where(rows, rows["country"] != 0)]
    found = [figure(part) for part in parts]
    variance = sum(
        np.sum(np.bincount(part["unit"], influence) ** 2)
        for part, (_, influence) in zip(parts, found, strict=True)
    )
    return found[0][0], variance
