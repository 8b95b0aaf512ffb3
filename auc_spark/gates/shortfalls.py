"""What the diagnosis knows of the data that a segment lacks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from auc_spark.diagnosis import Diagnosis, Run
from auc_spark.diagnosis.grid import slots_of
from auc_spark.diagnosis.missing import missing_beyond_chance
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.gates.figures import keys_and_numbers
from auc_spark.metrics.columns import Array, ratio
from auc_spark.spark.arrow import collect

# A few missing scores earn a finding. From this share on, they also fail a gate.
_MOST_UNSCORED = 0.1
_OF_BASELINE = "is compared with a baseline that "


@dataclass(frozen=True)
class Shortfalls:
    """Each frame has these causes in words, or None, and one flag.

    `missing`: scores, labels or a class are missing beyond chance, so the segment cannot be judged.
    `unscored`: so many scores are missing that its figures describe only a part of it.
    `baseline_missing`, `baseline_unscored`: the same of the model's baseline.
    `is_miscalibrated`: proven, though the segment may be a small sample for other figures.
    """

    # A row for each of `metrics`.
    today: pd.DataFrame
    # With their keys, the segments that only the reference has.
    gone: pd.DataFrame


def shortfalls(diagnosis: Diagnosis, allowed: float) -> Shortfalls:
    """The job itself lets a share `allowed` of the scores be missing."""
    run, answer = diagnosis.run, diagnosis.answers["unscored"]
    unscored = np.full(run.shape, None, object)
    is_too_many = answer.fails & (answer.size >= _MOST_UNSCORED) & (answer.size > allowed)
    for segment, model in np.argwhere(is_too_many):
        unscored[segment, model] = diagnosis.tell("unscored", segment, model)
    grids = {"missing": _missing(diagnosis), "unscored": unscored}
    for name, causes in list(grids.items()):
        theirs = np.full(run.shape, None, object)
        for model, baseline in enumerate(run.baselines):
            if baseline is not None:
                theirs[:, model] = [cause and _OF_BASELINE + cause for cause in causes[:, baseline]]
        grids[f"baseline_{name}"] = theirs
    grids["is_miscalibrated"] = diagnosis.answers["miscalibrated"].fails

    def at(slots: Array) -> pd.DataFrame:
        return pd.DataFrame({name: np.ravel(grid)[slots] for name, grid in grids.items()})

    today = at(slots_of(run.metrics.table, run.segments, run.models))
    if "stability" not in run.tables:
        return Shortfalls(today, pd.DataFrame())
    slots = slots_of(run.stability.table, run.segments, run.models)
    rows = keys_and_numbers(collect(run.tables["stability"]), {"psi": "psi"})
    # Where no segment is in both periods, as with quarters, the old ones are not missed.
    is_shared = rows["segmentation"].isin(rows.loc[rows.pop("psi").notna(), "segmentation"])
    is_gone = is_shared.to_numpy() & (slots >= run.present * len(run.models))
    keys = rows[is_gone].reset_index(drop=True)
    return Shortfalls(today, pd.concat([keys, at(slots[is_gone])], axis=1))


def _missing(diagnosis: Diagnosis) -> Array:
    """Beside what the checks found, the rows whose lack is no finding but leaves a gate blind."""
    run = diagnosis.run
    causes = missing_beyond_chance(diagnosis)
    positives, negatives = (run.metrics[name][OVERALL_ROW] for name in ("positives", "negatives"))
    rarer_share = ratio(np.minimum(positives, negatives), positives + negatives)
    lost = {
        "has weight 0 in {:,.0f} rows": run.metrics["zero_weight"],
        "has no rows, where the other models lead one to expect {:,.0f}": _rows_expected(run),
    }
    for words, rows in lost.items():
        would_be_judged = rows * rarer_share >= max(run.options.min_class_size, 1)
        for segment, model in np.argwhere(would_be_judged & ~run.judged & pd.isna(causes)):
            causes[segment, model] = words.format(rows[segment, model])
    return causes


def _rows_expected(run: Run) -> Array:
    """Where a model of a long table has no rows: as large a share of its rows as its rivals have.

    Rivals share some segment of that segmentation, so one model for each country has none.
    """
    expected = np.zeros(run.shape)
    shares = np.nan_to_num(ratio(run.all_rows, run.all_rows[OVERALL_ROW]))
    for number in range(1, len(run.options.segments) + 1) if run.options.model else ():
        at = run.segmentation == number
        has_rows = (shares[at] > 0).astype(float)
        rivals = has_rows.T @ has_rows > 0
        expected[at] = ratio(shares[at] @ rivals, has_rows @ rivals) * (1 - has_rows)
    is_for_all_rows = [series.model not in run.options.only for series in run.series]
    return expected * run.all_rows[OVERALL_ROW] * is_for_all_rows
