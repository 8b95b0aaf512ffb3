"""The standard error and the interval of average precision, by the delta method."""

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, State, Whole, for_row_sizes
from auc_spark.analyzers.declaration import Column, declare
from auc_spark.metrics import inference
from auc_spark.metrics.columns import Array, Columns, concat, ratio, take
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.logistic import logit, sigmoid
from auc_spark.metrics.rate_error import QUANTILES

_CLASSES = ("positive", "negative")
# A smaller standard error is only rounding.
_LEAST_ERROR = 1e-9
_SUMS = [f"{name}_{what}" for name in _CLASSES for what in ("mass", "sum", "squares", "passed_on")]


class AveragePrecisionInterval(Analyzer):
    """A row changes the precision at every positive below it, and a positive also adds its own.

    A bucket sums that influence over its own positives. What the later buckets add is the same for
    all of its rows of a class, so `finish` adds it.
    """

    def metrics(self) -> list[Column]:
        return declare("average_precision_se average_precision_low average_precision_high")

    def of_curve(self, curve: Curve, series: Array) -> Columns:
        rises, lasts = curve.rises, curve.points.lasts
        groups, positives = rises.groups, rises.positives.astype(float)
        flagged = (rises.tp + rises.fp).astype(float)
        precision, per_row = rises.tp / flagged, positives / flagged
        negatives = rises.fp - groups.previous(rises.fp, curve.fp_above)
        state = {
            "first_key": curve.key[curve.points.starts],
            "positive_mass": curve.tp[lasts] - curve.tp_above,
            "negative_mass": curve.fp[lasts] - curve.fp_above,
        }
        for name, mass, own, change in (
            ("positive", positives, precision, per_row * (1 - precision)),
            ("negative", negatives, 0, -per_row * precision),
        ):
            influence = own + change + _after(groups, change)
            state[f"{name}_passed_on"] = groups.sum(change)
            state[f"{name}_sum"] = groups.sum(mass * influence)
            state[f"{name}_squares"] = groups.sum(mass * influence**2)
        return state

    def finish(self, state: State, whole: Whole) -> Columns:
        precision, groups = whole.figures["average_precision"], state.groups
        parts = concat([state.columns, {name: np.empty(0, int) for name in ("first_key", *_SUMS)}])
        parts = take(parts, np.lexsort((parts["first_key"], groups.numbers())))
        sizes, variance = self._row_sizes(whole), np.zeros(len(groups))
        for name, centre, size in zip(_CLASSES, (precision, 0 * precision), sizes, strict=True):
            mass, first, second = (parts[f"{name}_{n}"] for n in ("mass", "sum", "squares"))
            shift = _after(groups, parts[f"{name}_passed_on"]) - groups.spread(centre)
            variance += size * groups.sum(second + 2 * shift * first + shift**2 * mass)
        positives = whole.figures["positive_mass"]
        error = ratio(np.sqrt(variance.clip(0)), positives)
        # Each positive counts in its own precision, which makes the figure a little too high.
        bias = ratio(sizes[0] * groups.sum(parts["positive_passed_on"]), positives)
        return self._interval(precision, error, bias, whole.figures["effective_positives"])

    def _interval(self, precision: Array, error: Array, bias: Array, positives: Array) -> Columns:
        """On the logit scale the interval stays within 0 to 1, and leans as the errors do."""
        is_inside = (error > _LEAST_ERROR) & (precision > 0) & (precision < 1)
        precision, error = (np.where(is_inside, values, np.nan) for values in (precision, error))
        # The error rests on the few positives near the top, so it takes Student's quantile, to the
        # first order. These degrees of freedom were chosen by simulation.
        degrees = np.maximum(positives * precision / 2, 5)
        z = inference.critical_value(self.options.confidence)
        margin = z * (1 + (z**2 + 1) / (4 * degrees)) * error
        slope, bias = 1 / (precision * (1 - precision)), np.minimum(bias, margin / 2)
        return {
            "average_precision_se": error,
            "average_precision_low": sigmoid(logit(precision) - slope * (bias + margin)),
            "average_precision_high": sigmoid(logit(precision) - slope * (bias - margin)),
        }

    def _row_sizes(self, whole: Whole) -> tuple[Array | int, Array | int]:
        """The mass of each class that is worth one row. Under weights or units it is an estimate.

        The operating points have measured it at each quantile, for TPR, FPR and precision. A
        quantile counts by its part in the variance of that class's influence.
        """
        if not for_row_sizes(self.options):
            return 1, 1
        at = whole.curve.first_at_share(np.append(QUANTILES, 1))
        tp, fp = whole.curve.tp[at].astype(float), whole.curve.fp[at].astype(float)
        positives, negatives = np.diff(tp, prepend=0), np.diff(fp, prepend=0)
        precision, per_row = (np.nan_to_num(ratio(each, tp + fp)) for each in (tp, positives))

        def mean(values: Array, weights: Array) -> Array:
            return ratio((values * weights).sum(axis=1), weights.sum(axis=1))

        def parts(influence: Array, masses: Array) -> Array:
            return np.abs(np.diff(influence, append=0) * (influence * masses).cumsum(axis=1))

        gain = precision + _from_here_on(per_row * (1 - precision))
        of_positives = parts(gain - mean(gain, positives)[:, None], positives)
        of_negatives = parts(_from_here_on(per_row * precision), negatives)
        tpr, fpr, both = (whole.figures[rate] for rate in ("tpr", "fpr", "precision"))
        # A unit's flagged positives and negatives vary together, as they do in a precision.
        # Quantiles understate how alike its rows are, so the larger of two averages is taken.
        together = both / ((1 - precision) * tpr + precision * fpr)
        factor = np.maximum(mean(together, positives), mean(together, of_negatives))
        return mean(tpr, of_positives) * factor, mean(fpr, of_negatives) * factor


def _from_here_on(values: Array) -> Array:
    return values[:, ::-1].cumsum(axis=1)[:, ::-1]


def _after(groups: Groups, values: Array) -> Array:
    """For each element, the sum of the later ones in its group."""
    so_far = np.append(0, values.cumsum())
    return groups.spread(so_far[groups.ends]) - so_far[1:]
