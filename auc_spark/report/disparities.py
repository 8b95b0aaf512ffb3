"""Each protected group against the other rows, and which of the gaps are more than noise."""

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import ratio, take
from auc_spark.report.charts import rules
from auc_spark.report.fetch import Rows, fetch, in_order
from auc_spark.report.grid import as_floats, places_of, slots_of
from auc_spark.report.run import OVERALL_ROW, Run

FIGURES = ("auc", "bpsn_auc", "bnsp_auc", "target", "selection_ratio", "tpr_gap", "fpr_gap")
# Those of them that belong to a deployed threshold.
AT_THRESHOLDS = ("tpr_gap", "fpr_gap", "selection_ratio")
# The four-fifths rule of thumb, in either direction.
MATERIAL_RATIO = 1.25
MATERIAL_GAP = 0.05
_RATES = ("tpr", "fpr", "tpr_low", "tpr_high", "fpr_low", "fpr_high")


def disparities_of(run: Run) -> Rows:
    """The table's rows by slot, with `proven_` columns: how much too far off each surely is."""
    table = run.small_table("disparities")
    if table is None or not len(table):
        return {"slot": np.zeros(0, int)}
    rows = {name: as_floats(table[name]) for name in FIGURES}
    rows["slot"] = slots_of(table, run.segments, run.models)
    rows["rule"] = places_of(table["rule"].cast(pa.string()), rules.NAMES)
    rows = take(rows, rows["slot"] >= 0)
    rows = in_order(rows, rows["rule"], np.nan_to_num(rows["target"]))
    segment, model = np.divmod(rows["slot"], len(run.models))
    own = [run.metrics[name][segment, model] for name in ("positives", "negatives")]
    everyone = [run.metrics[name][OVERALL_ROW, model] for name in ("positives", "negatives")]
    others = [total - part for total, part in zip(everyone, own, strict=True)]
    is_judged = run.judged[segment, model] & (np.minimum(*others) >= run.options.min_class_size)
    z = run.critical_value(3 * int(np.count_nonzero(is_judged)))
    with np.errstate(divide="ignore", invalid="ignore"):
        beyond = _at_thresholds(run, rows, own, others, z)
        for name, classes in (("bpsn_auc", (others[0], own[1])), ("bnsp_auc", (own[0], others[1]))):
            error = np.sqrt(rows[name] * (1 - rows[name]) / np.minimum(*classes))
            gap = run.auc.value[OVERALL_ROW, model] - rows[name]
            beyond[name] = gap - z * error - MATERIAL_GAP
    return rows | {f"proven_{n}": np.where(is_judged & (b > 0), b, 0) for n, b in beyond.items()}


def _at_thresholds(
    run: Run, rows: Rows, own: list[np.ndarray], others: list[np.ndarray], z: float
) -> Rows:
    """The table has no intervals. Those of the group's operating points allow for weights and
    units, and the other rows' are taken to be as much narrower as they are more."""
    point = _operating_points(run, rows)
    tpr, fpr = point["tpr"], point["fpr"]
    tpr_error, fpr_error = (
        run.error_within(point[f"{rate}_low"], point[f"{rate}_high"]) * np.sqrt(1 + ours / theirs)
        for rate, ours, theirs in zip(("tpr", "fpr"), own, others, strict=True)
    )
    positives, negatives = (mass.ravel()[rows["slot"]] for mass in run.masses)
    rate = ratio(positives, positives + negatives)
    mix_variance = (tpr - fpr) ** 2 * rate * (1 - rate) * (1 / sum(own) + 1 / sum(others))
    share = rate * tpr + (1 - rate) * fpr
    share_variance = (rate * tpr_error) ** 2 + ((1 - rate) * fpr_error) ** 2 + mix_variance

    def off_in_ratio(ours: np.ndarray, theirs: np.ndarray, error: np.ndarray) -> np.ndarray:
        high, low = ours - theirs * MATERIAL_RATIO, theirs / MATERIAL_RATIO - ours
        return np.fmax(high, low) - z * error

    return {
        "tpr_gap": np.abs(rows["tpr_gap"]) - z * tpr_error - MATERIAL_GAP,
        "fpr_gap": off_in_ratio(fpr, fpr - rows["fpr_gap"], fpr_error),
        "selection_ratio": off_in_ratio(
            share, _others_share(run, rows, point), share_variance**0.5
        ),
    }


def _others_share(run: Run, rows: Rows, point: Rows) -> np.ndarray:
    model = rows["slot"] % len(run.models)
    positives, negatives = (m[OVERALL_ROW, model] - m.ravel()[rows["slot"]] for m in run.masses)
    flagged = positives * (point["tpr"] - rows["tpr_gap"])
    flagged += negatives * (point["fpr"] - rows["fpr_gap"])
    return flagged / (positives + negatives)


def _operating_points(run: Run, rows: Rows) -> Rows:
    """The group's own point for each row, or NaN."""
    models = len(run.models)
    groups = np.unique(rows["slot"] // models)
    names = [run.segments[group] for group in groups]
    table = run.table("operating_points")
    rule = ("rule", rules.NAMES)
    points = fetch(table, names, run.models, ["target", *_RATES], rule)
    points["slot"] = groups[points["slot"] // models] * models + points["slot"] % models

    def keys(of: Rows) -> list[tuple]:
        return list(zip(*(of[name].tolist() for name in ("slot", "rule", "target")), strict=True))

    places = {key: place for place, key in enumerate(keys(points))}
    found = [places.get(key, -1) for key in keys(rows)]
    return {name: np.append(points[name], np.nan)[found] for name in _RATES}


def worst_by_slot(run: Run, rows: Rows, *figures: str) -> tuple[np.ndarray, np.ndarray]:
    """For each segment and model, the largest proven gap among some figures, and its row."""
    size = np.zeros(run.defined.shape)
    places = np.zeros(run.defined.shape, int)
    if len(rows["slot"]):
        proven = np.maximum.reduce([rows[f"proven_{name}"] for name in figures])
        order = np.argsort(proven, kind="stable")
        size.flat[rows["slot"][order]] = proven[order]
        places.flat[rows["slot"][order]] = order
    return size, places
