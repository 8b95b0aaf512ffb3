"""Exact counts of the pairs that each group forms with a pool of groups.

A score bucket counts the pairs inside it. Those across buckets follow from the buckets' totals.
"""

import numpy as np

from auc_spark.metrics.columns import Array, Columns
from auc_spark.metrics.curve import Curve

# What a bucket reports for each group, beside its own first key.
COUNTS = ("is_tie", "positives", "negatives", "won", "lost")


def in_bucket(stretch: Curve, in_pool: Array) -> Columns:
    """From one bucket's stretch of every group's curve.

    `won` are the rightly ordered pairs of a group's positives with the pool's negatives, and `lost`
    those of the pool's positives with the group's negatives. Ties count half.
    """
    points, rises = stretch.points, stretch.rises
    negatives = (stretch.fp - points.previous(stretch.fp, stretch.fp_above)).astype(float)
    positives = rises.positives.astype(float)
    # Only the positives' scores matter. Cell 2i + 1 is at the i-th of them, and 2i just above it.
    scores = np.unique(stretch.key[rises.at])
    cell = np.column_stack([scores - 1, scores]).ravel().searchsorted(stretch.key)
    cells = 2 * len(scores) + 1
    pool_positives = np.bincount(cell[rises.at], positives * rises.groups.spread(in_pool), cells)
    pool_negatives = np.bincount(cell, negatives * points.spread(in_pool), cells)
    first, last = stretch.key[points.starts].min(), stretch.key[points.lasts].max()
    return {
        "bucket": np.full(len(points), first),
        "is_tie": np.full(len(points), first == last),
        "positives": rises.groups.sum(positives),
        "negatives": points.sum(negatives),
        "won": rises.groups.sum(positives * _before(pool_negatives[::-1])[::-1][cell[rises.at]]),
        "lost": points.sum(negatives * _before(pool_positives)[cell]),
    }


def over_buckets(parts: Columns, group: Array, in_pool: Array) -> tuple[Array, Array]:
    """Each group's `won` and `lost`, from what `in_bucket` gave. `group` numbers its rows."""
    _, bucket = np.unique(parts["bucket"], return_inverse=True)
    is_tie = parts["is_tie"] > 0

    def pairs(own: str, other: str, inside: str, direction: int) -> Array:
        pool = np.bincount(bucket, parts[other] * in_pool[group])
        beyond = _before(pool[::direction])[::direction] - pool / 2
        # A large tie may be split among tasks, none of which sees every group.
        within = np.where(is_tie, parts[own] * pool[bucket] / 2, parts[inside])
        return np.bincount(group, parts[own] * beyond[bucket] + within, len(in_pool))

    return pairs("positives", "negatives", "won", -1), pairs("negatives", "positives", "lost", 1)


def _before(masses: Array) -> Array:
    """The mass before each cell, and half of its own."""
    return masses.cumsum() - masses / 2
