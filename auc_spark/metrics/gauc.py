"""GAUC: the mean of the AUCs of the units in a segment."""

import numpy as np

from auc_spark.metrics import auc
from auc_spark.metrics.columns import Array, Columns, ratio, take
from auc_spark.metrics.curve import trace
from auc_spark.metrics.groups import Groups, total_by


def unit_pairs(units: Groups, key: Array, positive: Array, mass: Array | None) -> Columns:
    """Each unit's class masses and won pairs, from rows sorted by key within it."""
    curve, _ = trace(units, key, positive, mass)
    return {
        "positive_mass": curve.positives.astype(float),
        "negative_mass": curve.negatives.astype(float),
        "wins": auc.wins(curve),
    }


def join_stretches(parts: Columns) -> Columns:
    """`unit_pairs` of whole units, from those of their rows in each score bucket."""
    stretches = total_by(parts, "series", "unit", "bucket")
    units = Groups.of(stretches["series"], stretches["unit"])
    positives, negatives = stretches["positive_mass"], stretches["negative_mass"]
    above = units.previous(units.running_sum(positives, np.zeros(len(units))), 0)
    # A tie's rows may be in several parts, each of which saw only some of its pairs.
    within = np.where(stretches["tied"] > 0, positives * negatives / 2, stretches["wins"])
    return take({"series": stretches["series"]}, units.starts) | {
        "positive_mass": units.sum(positives),
        "negative_mass": units.sum(negatives),
        "wins": units.sum(within + above * negatives),
    }


def partial(series: Groups, units: Columns) -> Columns:
    positives, negatives = units["positive_mass"], units["negative_mass"]
    used = (positives > 0) & (negatives > 0)
    unit_auc = np.nan_to_num(ratio(units["wins"], positives * negatives))
    size = (positives + negatives) * used
    return {
        "units": series.sum(used),
        "units_skipped": series.sum(~used),
        "auc_sum": series.sum(unit_auc),
        "size": series.sum(size),
        "sized_auc_sum": series.sum(size * unit_auc),
    }


def finish(groups: Groups, parts: Columns) -> Columns:
    def total(name: str) -> Array:
        return groups.sum(parts.get(name, np.empty(0, int)))

    return {
        "gauc": np.minimum(ratio(total("sized_auc_sum"), total("size")), 1),
        "gauc_unweighted": np.minimum(ratio(total("auc_sum"), total("units")), 1),
        "units": total("units"),
        "units_skipped": total("units_skipped"),
    }
