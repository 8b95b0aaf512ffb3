"""The tables that the page's script reads. In them a segment is its place among the listed ones."""

from collections.abc import Mapping

import numpy as np

from auc_spark.diagnosis import Diagnosis
from auc_spark.diagnosis.grid import Grid
from auc_spark.diagnosis.measure import Measure
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.report.cards import FOLDS, MEANS
from auc_spark.report.figures import figures_of
from auc_spark.report.gates import Gates
from auc_spark.report.packing import Columns
from auc_spark.report.selection import Selection, is_repeat
from auc_spark.report.tags import Tags
from auc_spark.report.tones import tones_of, versus_baseline

STABILITY = (
    "reference_auc change low high p_adjusted mix_effect ranking_effect ranking_effect_low "
    "ranking_effect_high psi share reference_share labelled_only"
)
# A check's answer in one cell. static/data.js has the same codes.
NOT_ASKED, CANNOT_TELL, HOLDS, FAILS = range(4)
MOST_FAILURES = 20_000
MOST_REASONS = 2_000


def segment_tables(diagnosis: Diagnosis, tags: Tags, selection: Selection) -> dict[str, Columns]:
    run = diagnosis.run
    listed = selection.listed

    def numbers(grids: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: grid[listed].ravel() for name, grid in grids.items()}

    def named(grid: Grid, names: str) -> dict[str, np.ndarray]:
        return numbers({name: grid[name] for name in names.split()})

    def compared(measure: Measure) -> dict[str, np.ndarray]:
        names = ("difference", "difference_low", "difference_high", "p_adjusted")
        change = versus_baseline(diagnosis) if measure is run.primary else measure.change
        return numbers({name: getattr(measure, name) for name in names} | {"change": change})

    shared = {
        name: np.where(run.on_other_rows, run.comparisons[name], np.nan)
        for name in ("rows", "auc", "baseline_auc")
    }
    tables: dict[str, Columns] = {
        "segments": {
            "name": [run.segments[index] for index in listed],
            "segmentation": run.metrics.of_segment("segmentation", listed),
            "values": run.metrics.of_segment("segment_values", listed),
            "rows": run.sizes[listed],
            "absent": listed >= run.present,
            "is_repeat": is_repeat(run)[listed],
        },
        "metrics": {
            **numbers(figures_of(run) | {"flags": tags.bits}),
            "undefined_reason": run.metrics.values("undefined_reason", listed),
        },
        "auc_comparisons": {
            **compared(run.auc),
            "dominance": run.comparisons.values("dominance", listed),
            "ahead": run.comparisons.values("ahead_fpr_ranges", listed),
        },
        "shared": numbers(shared),
        "tones": numbers(tones_of(diagnosis)),
        "answers": numbers(_answers(diagnosis)),
        "reasons": _reasons(diagnosis, listed),
    }
    if "gauc_difference" in run.comparisons or run.primary is run.gauc:
        tables["gauc_comparisons"] = compared(run.gauc)
    if run.options.is_multiclass:
        tables["multiclass"] = named(run.multiclass, MEANS)
    if "mean_auc" in run.folds:
        tables["folds"] = named(run.folds, FOLDS)
    if "psi" in run.stability:
        moved = numbers({"moved": -diagnosis.answers["changed"].sign})
        tables["stability"] = {**named(run.stability, STABILITY), **moved}
    return tables


def answer_codes(fails: np.ndarray, holds: np.ndarray) -> np.ndarray:
    return np.select([fails, holds], [FAILS, HOLDS], CANNOT_TELL)


def _answers(diagnosis: Diagnosis) -> dict[str, np.ndarray]:
    run, found = diagnosis.run, {}
    for check in diagnosis.answers.applicable:
        answer = diagnosis.answers[check.name]
        codes = answer_codes(answer.fails, answer.holds)
        # A baseline has nothing to be worse than, and a plain score has no calibration.
        is_moot = np.isnan(answer.size).all(axis=0) & run.defined[OVERALL_ROW]
        found[check.name] = np.where(check.asks(run) & ~is_moot, codes, NOT_ASKED)
    return found


def _reasons(diagnosis: Diagnosis, listed: np.ndarray) -> Columns:
    """What each check saw where it fails, in the most important segments."""
    models = len(diagnosis.run.models)
    names = [check.name for check in diagnosis.answers.applicable]
    fails = np.stack([diagnosis.answers[name].fails[listed].ravel() for name in names], axis=1)
    slots, checks = (places[:MOST_REASONS] for places in fails.nonzero())
    words = [
        diagnosis.tell(names[check], int(listed[slot // models]), slot % models)
        for slot, check in zip(slots.tolist(), checks.tolist(), strict=True)
    ]
    return {"slot": slots, "check": checks, "words": words}


def failures(gates: Gates) -> Columns:
    """By name, so that a printout has those of the segments that are not listed too."""
    kept = gates.failures[:MOST_FAILURES]
    texts = ("gate", "model", "segment", "cause")
    return {
        **{name: [getattr(failure, name) for failure in kept] for name in texts},
        "value": np.array([failure.value for failure in kept], float),
    }
