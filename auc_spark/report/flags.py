"""What can be wrong with a model in a segment, and how much of it the data proves.

Each function gives a segments x models array: the size that remains in the best case, 0 where
nothing is proven.
"""

import numpy as np

from auc_spark.metrics.columns import ratio
from auc_spark.report.run import OVERALL_ROW, Run

# On millions of rows any gap is significant; one under these is not worth a reader's time.
MATERIAL_GAP = 0.02
MATERIAL_CHANGE = 0.01
MATERIAL_LOG_RATIO = float(np.log(1.05))
# Credit scoring's usual readings of the PSI.
MODERATE_PSI, LARGE_PSI = 0.1, 0.25


def inverted(run: Run) -> np.ndarray:
    below_chance = _below_chance(run) & (_in_question(run) | ~run.is_part)
    overall = run.auc.value[OVERALL_ROW]
    return np.where(below_chance, np.fmax(overall, 0.5) - _best_auc(run), 0)


def weak(run: Run) -> np.ndarray:
    """The AUC is clearly below the one that the segment's own scores lead one to expect."""
    expected = run.metrics["expected_auc"]
    # The search has tested a slice, so its gap need only be large enough to matter.
    in_a_slice = _gap(run, expected - run.auc.value) > 0
    proven = np.fmax(expected - _best_auc(run), np.finfo(float).tiny)
    return np.where(run.is_slice, in_a_slice * proven, _gap(run, expected - _best_auc(run)))


def narrow(run: Run) -> np.ndarray:
    """The AUC is clearly below the overall one, but not below the expected one."""
    as_expected = ~np.isnan(run.metrics["expected_auc"]) & (weak(run) == 0)
    return as_expected * _gap(run, run.auc.value[OVERALL_ROW] - _best_auc(run))


def low(run: Run) -> np.ndarray:
    """Clearly below the overall figure, where no expected one can say whether that is a fault."""
    if run.primary is run.auc:
        gap = _gap(run, run.auc.value[OVERALL_ROW] - _best_auc(run))
        return np.isnan(run.metrics["expected_auc"]) * gap
    gauc = run.gauc.value
    gap = _gap(run, gauc[OVERALL_ROW] - gauc - run.z * run.metrics["gauc_se"])
    has_units = run.metrics["units"] >= run.options.min_class_size
    return (weak(run) + narrow(run) == 0) * has_units * gap


def worse(run: Run) -> np.ndarray:
    measure = run.primary
    # A significant drop always counts, even if its interval is missing or touches 0.
    least_drop = np.fmax(-measure.difference_high, np.finfo(float).tiny)
    # But a model that is worse overall is worse nearly everywhere: only a larger drop is news.
    error = run.error_within(measure.difference_low, measure.difference_high)
    is_news = (measure.change[OVERALL_ROW] >= 0) | (
        measure.difference + run.z * error < measure.difference[OVERALL_ROW] - MATERIAL_GAP
    )
    return np.where(_in_question(run) & (measure.change < 0) & is_news, least_drop, 0)


def moved(run: Run) -> np.ndarray:
    """The change in AUC since the reference, where it is significant and large enough to matter."""
    change = run.stability["change"]
    significant = run.stability["p_adjusted"] < 1 - run.options.confidence
    return np.where(significant & (np.abs(change) >= MATERIAL_CHANGE), change, 0)


def decayed(run: Run) -> np.ndarray:
    """The ranking is worse than in the reference period, even if the mix hides that in the AUC."""
    stability = run.stability
    loss = -stability["ranking_effect"]
    # The effect has no error of its own. That of the whole change is close to it.
    proven = loss - run.z * run.error_within(stability["low"], stability["high"])
    is_proven = ~np.isnan(stability["p_adjusted"]) & (proven > 0) & (loss >= MATERIAL_CHANGE)
    is_news = _is_news(run, is_proven, proven - loss[OVERALL_ROW], MATERIAL_GAP)
    return np.where(is_proven & is_news, proven, 0)


def shifted(run: Run) -> np.ndarray:
    """The PSI, less the most that sampling alone would give it."""
    stability = run.stability
    # That is a chi-square with 9 degrees of freedom (Wilson and Hilferty) times 1/n + 1/m. The
    # reference's m is not in the table, but shows in how much wider the change's interval is.
    chi_square = 9 * (1 - 2 / 81 + run.z * np.sqrt(2 / 81)) ** 3
    widening = run.error_within(stability["low"], stability["high"]) / _auc_error(run)
    noise = chi_square * np.fmax(2, widening**2) / np.fmax(_effective_rows(run), 1)
    psi = stability["psi"]
    is_proven = run.judged & (psi >= MODERATE_PSI) & (psi > noise)
    is_news = _is_news(run, is_proven, psi - noise - psi[OVERALL_ROW], MODERATE_PSI)
    return np.where(is_proven & is_news, psi - noise, 0)


def _effective_rows(run: Run) -> np.ndarray:
    """How many plain, independent rows a segment is worth."""
    metrics = run.metrics
    rows = metrics["rows"]
    if run.options.weight:
        auc = run.auc.value
        positives, negatives = run.masses
        m, n = np.fmax(metrics["positives"], 1), np.fmax(metrics["negatives"], 1)
        # Kish's size for the two classes' mean weights. How uneven they are within a class shows in
        # the AUC's variance, beside that of Hanley and McNeil for plain rows.
        rows = ratio((positives + negatives) ** 2, positives**2 / m + negatives**2 / n)
        plain = auc * (1 - auc) * ((1 - auc) / (2 - auc) / m + auc / (1 + auc) / n)
        rows = rows / np.fmax(1, ratio(metrics["auc_se"] ** 2, plain))
    # A unit's scores may all be alike.
    return np.fmin(rows, metrics["units"] + metrics["units_skipped"] + metrics["missing_unit"])


def miscalibrated(run: Run) -> np.ndarray:
    """How far the mean score is from the positive rate, as the logarithm of their ratio."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratio, least, most = (
            np.log(run.metrics[f"calibration_ratio{end}"].clip(np.finfo(float).tiny))
            for end in ("", "_low", "_high")
        )
    # The side of the interval that faces a ratio of 1.
    side = np.where(log_ratio > 0, log_ratio - least, most - log_ratio)
    margin = run.z * side / run.critical_value()
    proven = np.abs(log_ratio) - margin
    is_proven = run.judged & (proven > MATERIAL_LOG_RATIO)
    beyond_overall = np.abs(log_ratio - log_ratio[OVERALL_ROW]) - margin
    is_news = _is_news(run, is_proven, beyond_overall, MATERIAL_LOG_RATIO)
    return np.where(is_proven & is_news, proven, 0)


def _is_news(run: Run, found: np.ndarray, beyond_overall: np.ndarray, least: float) -> np.ndarray:
    """A fault of the whole model is told once, and again only where it is clearly different."""
    return _counts(run) & (~run.is_part | ~found[OVERALL_ROW] | (beyond_overall > least))


def _counts(run: Run) -> np.ndarray:
    """A slice was picked for looking bad, which only the search's own test allows for."""
    return ~run.is_slice | (run.slices["p_adjusted"] < 1 - run.options.confidence)


def _gap(run: Run, gap: np.ndarray) -> np.ndarray:
    counts = _in_question(run) & run.judged & ~_below_chance(run) & (gap > MATERIAL_GAP)
    return np.where(counts, gap, 0)


def _in_question(run: Run) -> np.ndarray:
    """A model that is inverted overall has one fault, not one in every segment."""
    return run.is_part & _counts(run) & ~_below_chance(run)[OVERALL_ROW]


def _below_chance(run: Run) -> np.ndarray:
    return run.judged & (_best_auc(run) < 0.5)


def _best_auc(run: Run) -> np.ndarray:
    return run.auc.value + run.z * _auc_error(run)


def _auc_error(run: Run) -> np.ndarray:
    """A constant or exactly reversed score has no estimated variance: take the largest possible."""
    metrics = run.metrics
    rarer_class = np.fmax(np.minimum(metrics["positives"], metrics["negatives"]), 1)
    return np.where(metrics["auc_se"] > 0, metrics["auc_se"], 0.5 / np.sqrt(rarer_class))
