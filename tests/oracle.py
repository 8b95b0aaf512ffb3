"""Every figure by brute force, straight from its definition, in exact fractions.

It shares no code with the engine. A row is a Row; `count` is expanded before it gets here.
"""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

HALF = Fraction(1, 2)


class Row(NamedTuple):
    score: float
    positive: bool
    weight: Fraction = Fraction(1)
    unit: object = None


class Point(NamedTuple):
    threshold: float | None
    tp: Fraction
    fp: Fraction


def exact(number):
    """The decimal that the user wrote."""
    return Fraction(repr(number))


def mass(rows, positive):
    return sum((row.weight for row in rows if row.positive == positive), Fraction(0))


def is_defined(rows):
    return bool(mass(rows, True) and mass(rows, False))


def _credit(positive, negative):
    return 1 if positive.score > negative.score else HALF * (positive.score == negative.score)


def placements(rows):
    return [
        sum(
            other.weight * (_credit(row, other) if row.positive else _credit(other, row))
            for other in rows
            if other.positive != row.positive
        )
        / mass(rows, not row.positive)
        for row in rows
    ]


def auc(rows):
    if not is_defined(rows):
        return None
    won = sum(
        row.weight * v for row, v in zip(rows, placements(rows), strict=False) if row.positive
    )
    return won / mass(rows, True)


def average_rank(score, rows):
    below = sum(row.score < score for row in rows)
    return below + Fraction(sum(row.score == score for row in rows) + 1, 2)


def pair_counts(rows):
    """The rank sum of the positives, the concordant pairs and the tied pairs."""
    credits = [_credit(p, n) for p in rows if p.positive for n in rows if not n.positive]
    rank_sum = sum(average_rank(row.score, rows) for row in rows if row.positive)
    return rank_sum, credits.count(1), credits.count(HALF)


def variance(rows, baseline_rows=None):
    """Obuchowski's, of the AUC or of its paired difference from the baseline's."""
    if not is_defined(rows):
        return None
    deviations = [v - auc(rows) for v in placements(rows)]
    if baseline_rows is not None:
        centre = auc(baseline_rows)
        deviations = [
            d - (v - centre) for d, v in zip(deviations, placements(baseline_rows), strict=False)
        ]
    terms = {True: defaultdict(Fraction), False: defaultdict(Fraction)}
    for i, (row, deviation) in enumerate(zip(rows, deviations, strict=False)):
        cluster = ("row", i) if row.unit is None else row.unit
        terms[row.positive][cluster] += row.weight * deviation / mass(rows, row.positive)
    a, b = terms[True], terms[False]
    if len(a) < 2 or len(b) < 2:
        return None
    clusters = len(a.keys() | b.keys())
    own = sum(Fraction(len(t), len(t) - 1) * sum(x * x for x in t.values()) for t in (a, b))
    return own + 2 * Fraction(clusters, clusters - 1) * sum(
        a[k] * b[k] for k in a.keys() & b.keys()
    )


def gauc(rows):
    """Weighted, unweighted, the units used and the units skipped."""
    units = defaultdict(list)
    for row in rows:
        if row.unit is not None:
            units[row.unit].append(row)
    used = [(auc(u), sum(row.weight for row in u)) for u in units.values() if is_defined(u)]
    if not used:
        return None, None, 0, len(units)
    weighted = sum(value * size for value, size in used) / sum(size for _, size in used)
    return weighted, sum(value for value, _ in used) / len(used), len(used), len(units) - len(used)


def point_at(rows, threshold):
    flagged = [row for row in rows if threshold is not None and row.score >= threshold]
    return Point(threshold, mass(flagged, True), mass(flagged, False))


def curve(rows):
    scores = sorted({row.score for row in rows}, reverse=True)
    return [point_at(rows, threshold) for threshold in (None, *scores)]


def rates(rows):
    """FPR and TPR."""
    return [(p.fp / mass(rows, False), p.tp / mass(rows, True)) for p in curve(rows)]


def ks(rows):
    return max(abs(tpr - fpr) for fpr, tpr in rates(rows))


def average_precision(rows):
    steps = pairwise(curve(rows))
    return sum((b.tp - a.tp) * b.tp / (b.tp + b.fp) for a, b in steps) / mass(rows, True)


def partial_auc(rows, max_fpr):
    limit, area = exact(max_fpr), 0
    for (x0, y0), (x1, y1) in pairwise(rates(rows)):
        if x0 < min(x1, limit):
            end = min(x1, limit)
            area += (end - x0) * (2 * y0 + (y1 - y0) * (end - x0) / (x1 - x0)) / 2
    return (1 + (area - limit**2 / 2) / (limit - limit**2 / 2)) / 2


def pick(rows, rule, target=None, cost_fp=1, cost_fn=1):
    """`max` returns the first of equals, which flags the fewest rows."""
    m, n, points = mass(rows, True), mass(rows, False), curve(rows)
    target = None if target is None else exact(target)
    merit = {
        "youden": lambda p: p.tp / m - p.fp / n,
        "max_f1": lambda p: 2 * p.tp / (p.tp + p.fp + m),
        "min_cost": lambda p: -exact(cost_fp) * p.fp - exact(cost_fn) * (m - p.tp),
        "fpr": lambda p: p.tp if p.fp <= target * n else -math.inf,
        "tpr": lambda p: -p.fp if p.tp >= target * m else -math.inf,
        "precision": lambda p: p.tp if p.tp >= target * (p.tp + p.fp) else -math.inf,
        "top_count": lambda p: p.tp + p.fp if p.tp + p.fp <= target else -math.inf,
        "top_share": lambda p: p.tp + p.fp >= target * (m + n),
    }
    return max(points, key=merit[rule])


def top_count(rows, unlabelled, target):
    """The lowest threshold that flags at most so many rows, with a label or not."""
    return point_at(rows, pick(rows + unlabelled, "top_count", target).threshold)


def least_cost(rows, x):
    return min((1 - tpr) * x + fpr * (1 - x) for fpr, tpr in rates(rows))


def bands(rows):
    """The lowest score of each band, best first. The last band is open."""
    points = curve(rows)[1:]
    if len(points) > 100:
        m, n = mass(rows, True), mass(rows, False)
        levels = (Fraction(step, 50) for step in range(1, 101))
        points = [next(p for p in points if p.tp / m + p.fp / n >= level) for level in levels]
    return sorted({point.threshold for point in points}, reverse=True)


def in_bands(rows, lowest):
    def band(row):
        return next((i for i, end in enumerate(lowest) if row.score >= end), len(lowest) - 1)

    numbers = [band(row) for row in rows]
    return [[r for r, n in zip(rows, numbers, strict=True) if n == i] for i in range(len(lowest))]


def total(rows):
    return mass(rows, True) + mass(rows, False)


def expected_auc(rows, overall):
    lowest, tied = bands(overall), []
    for i, (own, all_) in enumerate(
        zip(*(in_bands(r, lowest) for r in (rows, overall)), strict=True)
    ):
        rate = mass(all_, True) / total(all_)
        tied += [Row(-i, True, total(own) * rate), Row(-i, False, total(own) * (1 - rate))]
    return auc(tied)


def clusters(rows):
    found = defaultdict(list)
    for i, row in enumerate(rows):
        found[("row", i) if row.unit is None else row.unit].append(row)
    return list(found.values())


def gauc_variance(rows, baseline_rows=None):
    """Of the GAUC, or of its paired difference from the baseline's."""
    sizes, values = [], []
    for own, other in zip(clusters(rows), clusters(baseline_rows or rows), strict=True):
        if is_defined(own):
            sizes.append(total(own))
            values.append(auc(own) - (auc(other) if baseline_rows else 0))
    if len(sizes) < 2:
        return None
    mean = sum(w * a for w, a in zip(sizes, values, strict=True)) / sum(sizes)
    squares = sum((w * (a - mean)) ** 2 for w, a in zip(sizes, values, strict=True))
    return Fraction(len(sizes), len(sizes) - 1) * squares / sum(sizes) ** 2


def rate_variance(rows, counts, among):
    """Of the share of the rows `among` that `counts`, with each unit a cluster."""
    sums = [
        (total([r for r in unit if among(r) and counts(r)]), total([r for r in unit if among(r)]))
        for unit in clusters(rows)
    ]
    whole = sum(m for _, m in sums)
    rate = sum(x for x, _ in sums) / whole
    return rate, sum((x - rate * m) ** 2 for x, m in sums) / whole**2
