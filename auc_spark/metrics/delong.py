"""The variance of an AUC, or of a difference of two: DeLong's, and Obuchowski's for clusters.

A placement here is twice the weight of the other class that a row is correctly ordered against,
which keeps it a whole number. Each part of the data sums its deviations about its own mean, since
the AUC is not known yet and raw squares would cancel; `finish` moves the sums to the true centre.
"""

from collections.abc import Sequence

import numpy as np

from auc_spark.metrics.columns import Array, Columns, concat, ratio, take
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups

CLASSES = ("positive", "negative")
# A standard error below the first is only rounding. So is a variance whose terms have cancelled
# to less than the second, relative to their size.
_LEAST_ERROR = 1e-14
_CANCELLED = 1e-12


def placements(curve: Curve, rows_per_point: Array | None, positive: Array) -> Array:
    """For each of the rows that the curve was traced from."""
    if rows_per_point is None:
        # Without ties, a negative leaves TP as it was, and a positive FP.
        placement, at = 2 * curve.tp, np.flatnonzero(positive)
        placement[at] = 2 * (curve.points.among(at).spread(curve.negatives) - curve.fp.take(at))
        return placement
    points = curve.points
    of_negative = curve.tp + points.previous(curve.tp, curve.tp_above)
    of_positive = points.spread(2 * curve.negatives) - curve.fp
    of_positive -= points.previous(curve.fp, curve.fp_above)
    return np.where(
        positive, of_positive.repeat(rows_per_point), of_negative.repeat(rows_per_point)
    )


def of_curve(curve: Curve) -> Columns:
    """The sums for unweighted, independent rows, from the rises alone."""
    rises, lasts = curve.rises, curve.points.lasts
    # Negatives come in the flat before a rise, tied with it, or in the flat after the last rise.
    flats = rises.fp_before - rises.groups.previous(rises.fp, curve.fp_above)
    final_flat = curve.fp[lasts] - curve.fp_above - rises.groups.sum(flats + rises.tied_negatives)
    negatives = [
        (rises.groups, 2 * rises.tp_before, flats),
        (Groups.of_sizes(np.ones(len(lasts), int)), 2 * curve.tp[lasts], final_flat),
    ]
    if rises.tied_negatives.any():
        negatives.append((rises.groups, rises.tp + rises.tp_before, rises.tied_negatives))
    beaten = rises.groups.spread(2 * curve.negatives) - rises.fp - rises.fp_before
    positives = [(rises.groups, beaten, rises.positives)]
    return _independent("positive", positives) | _independent("negative", negatives)


def of_rows(series: Groups, rows: Columns) -> Columns:
    """The sums for rows that are each a cluster of their own (or `count` clusters)."""
    sums: Columns = {}
    for name, member in zip(CLASSES, (rows["positive"], ~rows["positive"]), strict=True):
        at = np.flatnonzero(member)
        groups = series.among(at)
        squares = count = rows["count"].take(at).astype(float) if "count" in rows else None
        if "weight" in rows:
            squares = rows["weight"].take(at) ** 2 * (1 if count is None else count)
        sums |= _independent(name, [(groups, rows["placement"].take(at), squares)])
        sums[f"{name}_clusters"] = groups.sizes if count is None else groups.sum(count)
    return sums | {"clusters": sums["positive_clusters"] + sums["negative_clusters"]}


def of_units(series: Groups, units: Columns) -> Columns:
    """The sums for whole units, from the `_mass` and summed `_placement` of each class."""
    sums, terms = {"clusters": series.sizes}, {}
    # Most units have no positive, and add nothing to the positives' sums.
    at = np.flatnonzero(units["positive_mass"] > 0)
    with_positives = series.among(at)
    for name, groups, used in (("positive", with_positives, at), ("negative", series, slice(None))):
        mass, placement = units[f"{name}_mass"][used], units[f"{name}_placement"][used]
        centre = np.nan_to_num(ratio(groups.sum(placement), groups.sum(mass)))
        deviation = placement - groups.spread(centre) * mass
        terms[name] = {"d": deviation, "m": mass}
        sums[f"{name}_centre"] = centre
        sums[f"{name}_clusters"] = groups.sum(mass > 0)
        sums |= _products(name, groups, terms[name], terms[name])
    return sums | _products("both", with_positives, terms["positive"], take(terms["negative"], at))


def finish(groups: Groups, parts: Columns, mean: Array, totals: Columns) -> Columns:
    """The standard error of `mean`, an AUC or a difference, from the sums of each series' parts.

    It is NaN with fewer than two clusters of a class. `totals` holds the series' `_mass` and rows.
    """
    positives, negatives = (totals[f"{name}_mass"].astype(float) for name in CLASSES)
    parts = concat([parts, {name: np.empty(0) for name in _ALL_SUMS}])
    shift = {
        name: parts[f"{name}_centre"] - groups.spread(2 * mean * other_class)
        for name, other_class in zip(CLASSES, (negatives, positives), strict=True)
    }

    def about_mean(name: str, left: Array, right: Array) -> Array:
        moved = parts[f"{name}_dd"] + right * parts[f"{name}_dm"] + left * parts[f"{name}_md"]
        total = groups.sum(moved + left * right * parts[f"{name}_mm"])
        return ratio(total, (2 * positives * negatives) ** 2)

    def corrected(clusters: Array, total: Array) -> Array:
        return np.where(clusters > 1, ratio(clusters, clusters - 1), np.nan) * total

    clustered = groups.sum(parts["clusters"]) > 0
    summary = {}
    own = np.zeros(len(groups))
    for name, mass in zip(CLASSES, (positives, negatives), strict=True):
        clusters = np.where(clustered, groups.sum(parts[f"{name}_clusters"]), totals[f"{name}s"])
        summary[f"{name}_variance"] = corrected(
            clusters, about_mean(name, shift[name], shift[name])
        )
        own += summary[f"{name}_variance"]
        summary[f"{name}_clusters"] = clusters
        # Kish's effective size, as if the rows of a cluster were copies of each other.
        summary[f"effective_{name}s"] = ratio(mass**2, groups.sum(parts[f"{name}_mm"]))
    shared = corrected(groups.sum(parts["clusters"]), about_mean("both", *shift.values()))
    variance = own + 2 * np.where(clustered, shared, 0)
    is_zero = variance <= np.maximum(_LEAST_ERROR**2, _CANCELLED * own)
    return summary | {"se": np.sqrt(np.where(is_zero, 0, variance))}


# In the name of a sum of products, d stands for a cluster's deviation and m for its mass.
_ALL_SUMS = [
    "clusters",
    *(f"{name}_{what}" for name in CLASSES for what in ("centre", "clusters")),
    *(f"{name}_{left}{right}" for name in (*CLASSES, "both") for left in "dm" for right in "dm"),
]


def _products(name: str, series: Groups, left: Columns, right: Columns) -> Columns:
    return {
        f"{name}_{left_name}{right_name}": series.sum(a * b)
        for left_name, a in left.items()
        for right_name, b in right.items()
    }


def _independent(name: str, parts: Sequence[tuple[Groups, Array, Array | None]]) -> Columns:
    """Each part holds placements, and the sum of the squared weights of the rows at each.

    None stands for one row of weight 1 at each.
    """
    total, centre, first, second = np.zeros((4, len(parts[0][0])))
    for groups, at, squares in parts:
        total += groups.sizes if squares is None else groups.sum(squares)
        centre += groups.sum(np.multiply(at, 1 if squares is None else squares, dtype=float))
    centre = np.nan_to_num(ratio(centre, total))
    for groups, at, squares in parts:
        deviation = at - groups.spread(centre)
        weighted = deviation if squares is None else squares * deviation
        first += groups.sum(weighted)
        second += groups.sum(weighted * deviation)
    sums = {"centre": centre, "dd": second, "dm": first, "md": first, "mm": total}
    return {f"{name}_{what}": values for what, values in sums.items()}
