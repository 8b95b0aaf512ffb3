"""McNemar's test that two models flag equally many of the same rows. Both forms are two-sided."""

import numpy as np

from auc_spark.metrics.columns import Array, ratio


def exact(only_one: Array, only_other: Array) -> Array:
    """If neither flags more, each row on which they differ is the toss of a coin."""
    from scipy.special import betainc

    fewer, more = np.minimum(only_one, only_other), np.maximum(only_one, only_other)
    return np.minimum(2 * betainc(np.maximum(more, 1), fewer + 1, 0.5), 1)


def normal(net: Array, squares: Array) -> Array:
    """`net` is the sum of each independent cluster's signed difference, and `squares` of theirs."""
    from scipy.special import ndtr

    return 2 * ndtr(-np.abs(np.nan_to_num(ratio(net, np.sqrt(squares)))))
