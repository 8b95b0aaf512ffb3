"""The figures that a heat map can show, and each cell's colour."""

from dataclasses import asdict
from typing import Any

import numpy as np

from auc_spark.report import flags
from auc_spark.report.attention import Attention
from auc_spark.report.charts import scales
from auc_spark.report.charts.chart import weighted
from auc_spark.report.run import OVERALL_ROW, Run

# The gap in AUC, and the logarithm of a calibration ratio, that get the strongest colour.
AUC_REACH, RATIO_REACH = 0.15, 1.0


def tones_of(run: Run, attention: Attention) -> dict[str, np.ndarray]:
    """From -1 to 1: 0 where a cell holds, and NaN where the data cannot tell."""
    measure = run.primary

    def tone(sign: np.ndarray, size: np.ndarray, reach: float) -> np.ndarray:
        strength = np.minimum(1, 0.25 + np.nan_to_num(np.abs(size)) / reach)
        return np.where(run.judged, sign * strength, np.nan).round(2)

    low = np.maximum.reduce([attention[flag] for flag in ("inverted", "weak", "low")]) > 0
    ratio = np.log(run.metrics["calibration_ratio"].clip(1e-9))
    off = attention["miscalibrated"] > 0
    return {
        "level": tone(-1.0 * low, measure.value - measure.value[OVERALL_ROW], AUC_REACH),
        "difference": tone(measure.change, measure.difference, AUC_REACH),
        "change": tone(np.sign(flags.moved(run)), run.stability["change"], AUC_REACH),
        "calibration": tone(np.sign(ratio) * off, ratio, RATIO_REACH),
    }


def heat_figures(run: Run) -> list[dict[str, Any]]:
    """For static/heat.js: where each figure is in the page's tables, and which models have it."""
    primary = run.primary
    everyone = np.ones(len(run.models), bool)

    def figure(
        name: str, label: str, source: str, style: str, scale: scales.Scale, has: np.ndarray
    ) -> dict[str, Any]:
        table, column = source.split(".")
        labels = [label.format(model=s.name, baseline=s.baseline) for s in run.series]
        choices = [
            {"model": m, "label": weighted(run, labels[m])} for m in has.nonzero()[0].tolist()
        ]
        where = {"table": table, "column": column, "format": style}
        return {"name": name, "scale": asdict(scale), "choices": choices, **where}

    return [
        figure(
            "level",
            f"{primary.label} of {{model}}",
            f"metrics.{primary.name}",
            "metric",
            scales.LOW_OR_HIGH,
            everyone,
        ),
        figure(
            "difference",
            "{model} \N{MINUS SIGN} {baseline}",
            f"{primary.name}_comparisons.difference",
            "signed",
            scales.WORSE_OR_BETTER,
            np.array([series.baseline is not None for series in run.series]),
        ),
        figure(
            "change",
            "Change in AUC of {model} since the reference",
            "stability.change",
            "effect",
            scales.WORSE_OR_BETTER,
            everyone & ("psi" in run.stability),
        ),
        figure(
            "calibration",
            "Calibration of {model}",
            "metrics.calibration_ratio",
            "times",
            scales.UNDER_OR_OVER,
            ~np.isnan(run.metrics["calibration_ratio"]).all(axis=0),
        ),
    ]
