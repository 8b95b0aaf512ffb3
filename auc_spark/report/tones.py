"""The figures that a heat map can show, and each cell's colour, from the cell's own test."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from auc_spark.diagnosis import Diagnosis, Run
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.report.charts import scales
from auc_spark.report.charts.chart import weighted

# The gap in AUC, and the logarithm of a calibration ratio, that get the strongest colour.
AUC_REACH, RATIO_REACH = 0.15, 1.0
# A cell that fails its test has this much colour, however small its gap is.
FAINTEST = 0.25


class _Figure(NamedTuple):
    name: str
    # With {model} and {baseline}.
    label: str
    # Where it is in the page's tables, and the function of static/format.js that prints it.
    table: str
    column: str
    format: str
    scale: scales.Scale


def level_answers(diagnosis: Diagnosis) -> tuple[np.ndarray, np.ndarray]:
    """Where the primary metric is too low, and where it is shown not to be."""
    answers = diagnosis.answers
    fails = np.any([answers[name].fails for name in ("constant", "inverted", "weak", "low")], 0)
    return fails, ~fails & (answers["weak"].holds | answers["low"].holds)


def versus_baseline(diagnosis: Diagnosis) -> np.ndarray:
    """1 where a model is better and -1 where it is worse, as its card and the findings count."""
    run = diagnosis.run
    return np.where(run.is_overall, run.primary.change, -diagnosis.answers["worse"].sign)


def tones_of(diagnosis: Diagnosis) -> dict[str, np.ndarray]:
    """From -1 to 1: 0 where a cell holds, and NaN where the data cannot tell."""
    primary = diagnosis.run.primary
    too_low, is_sound = level_answers(diagnosis)
    worse, changed, off = (diagnosis.answers[n] for n in ("worse", "changed", "miscalibrated"))
    gap = primary.value - primary.value[OVERALL_ROW]
    return {
        "level": _tone(-1 * too_low, is_sound, gap / AUC_REACH),
        "difference": _tone(versus_baseline(diagnosis), worse.holds, worse.size / AUC_REACH),
        "change": _tone(-changed.sign, changed.holds, changed.size / AUC_REACH),
        "calibration": _tone(off.sign, off.holds, off.size / RATIO_REACH),
    }


def _tone(sign: np.ndarray, holds: np.ndarray, size: np.ndarray) -> np.ndarray:
    strength = np.fmin(1, FAINTEST + np.abs(size))
    return np.where((sign != 0) | holds, sign * strength, np.nan).round(2)


def heat_figures(run: Run) -> list[dict[str, Any]]:
    """For static/heat.js: each figure, and the models that have it."""
    name, label = run.primary.name, run.primary.label
    versus = "{model} \N{MINUS SIGN} {baseline}"
    since = "Change in AUC of {model} since the reference"
    calibration = "Calibration of {model}"
    figures = [
        _Figure("level", label + " of {model}", "metrics", name, "metric", scales.LEVEL),
        _Figure("difference", versus, f"{name}_comparisons", "difference", "signed", scales.CHANGE),
        _Figure("change", since, "stability", "change", "effect", scales.CHANGE),
        _Figure("calibration", calibration, "metrics", "calibration_ratio", "times", scales.RATIO),
    ]
    has = {
        "level": [True] * len(run.models),
        "difference": [series.baseline for series in run.series],
        "change": ["psi" in run.stability] * len(run.models),
        "calibration": ~np.isnan(run.metrics["calibration_ratio"]).all(axis=0),
    }
    described = []
    for figure in figures:
        labels = [figure.label.format(model=s.name, baseline=s.baseline) for s in run.series]
        choices = [
            {"model": model, "label": weighted(run, label)}
            for model, label in enumerate(labels)
            if has[figure.name][model]
        ]
        described.append(figure._asdict() | {"scale": asdict(figure.scale), "choices": choices})
    return described
