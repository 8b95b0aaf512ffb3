"""A curve in a hundred steps: fine enough to stand in for its rows where a model is fitted."""

from typing import NamedTuple, Self

import numpy as np

from auc_spark.metrics.columns import Array, Columns, ratio
from auc_spark.metrics.curve import Curve

STEPS = 100
# A fit takes this many series at a time, which bounds its memory.
SERIES_AT_ONCE = 2000
# The columns of `metrics` that tell how much a series' rows are worth.
SIZE_FIGURES = ("positives", "negatives", "auc_se", "positive_rate_se")

# One array for the positives, and one for the negatives.
ByClass = tuple[Array, Array]


def ends(curve: Curve, distinct_scores: Array) -> Array:
    """The last point of each step: each score if they are few, or else equal steps of TPR + FPR.

    A step that holds nothing repeats the end before it. With few scores, the first ones are empty.
    """
    equal = curve.first_reaching(np.linspace(0, 2, STEPS + 1)[1:], *curve.rates_of_one())
    equal[:, -1] = curve.points.lasts
    each = curve.clamp(curve.points.lasts[:, None] - np.arange(STEPS)[::-1])
    return np.where((distinct_scores <= STEPS)[:, None], each, equal)


def sums(running: Array, ends: Array) -> Array:
    """How much a running sum along whole curves grows within each step."""
    return np.diff(running[ends], prepend=0).astype(float)


class Steps(NamedTuple):
    """The mass of each class, with a row for each series and a column for each step, best first."""

    positives: Array
    negatives: Array

    @classmethod
    def of(cls, curve: Curve, ends: Array) -> Self:
        return cls(sums(curve.tp, ends), sums(curve.fp, ends))

    @property
    def rows(self) -> Array:
        return self.positives + self.negatives

    @property
    def rates(self) -> Array:
        """The positive rate of each step, and 0 for an empty one."""
        return np.nan_to_num(ratio(self.positives, self.rows))

    @property
    def places(self) -> Array:
        """The middle of each step, as the mean of TPR and FPR."""
        return (_share_above(self.positives) + _share_above(self.negatives)) / 2

    def auc(self) -> Array:
        """The rows of a step tie."""
        return ratio(total(self.negatives * _share_above(self.positives)), total(self.negatives))

    def auc_gradients(self) -> ByClass:
        """What one more positive, and one more negative, in each step would add to the AUC."""
        auc = self.auc()
        return (
            ratio(1 - _share_above(self.negatives) - auc, total(self.positives)),
            ratio(_share_above(self.positives) - auc, total(self.negatives)),
        )

    def row_sizes(self, figures: Columns) -> ByClass:
        """The mass of positives, and of negatives, that is worth one independent row.

        It is the class's mean weight, scaled so that the AUC gets the standard error that it has
        in `figures`. That allows for uneven weights and for units.
        """
        weights = (
            ratio(total(self.positives), figures["positives"][:, None]),
            ratio(total(self.negatives), figures["negatives"][:, None]),
        )
        plain = self.variance(self.auc_gradients(), weights)
        design_effect = np.fmax(ratio(figures["auc_se"][:, None] ** 2, plain), 1)
        return weights[0] * design_effect, weights[1] * design_effect

    def rate_row_sizes(self, figures: Columns) -> ByClass:
        """The same from the positive rate's standard error, for a figure that moves as it does."""
        sizes = self.row_sizes(figures)
        mass = total(self.rows)
        gradients = (total(self.negatives) / mass**2, -total(self.positives) / mass**2)
        more = figures["positive_rate_se"][:, None] ** 2 / self.variance(gradients, sizes)
        return sizes[0] * np.fmax(more, 1), sizes[1] * np.fmax(more, 1)

    def class_row_sizes(self, figures: Columns) -> ByClass:
        """The same for each class alone, from its own part of the AUC's variance.

        Where that shows nothing, the rows of a unit count as copies of each other.
        """

        def size(name: str, masses: Array, gradient: Array) -> Array:
            plain = total(masses * gradient**2)[:, 0]
            mass = figures[f"{name}_mass"].astype(float)
            measured = ratio(figures[f"{name}_variance"], np.where(plain > 0, plain, np.nan))
            as_copies = ratio(mass, figures[f"effective_{name}s"])
            found = np.where(np.isnan(measured), as_copies, measured)
            return np.fmax(found, ratio(mass, figures[f"{name}s"]))[:, None]

        of_positive, of_negative = self.auc_gradients()
        return (
            size("positive", self.positives, of_positive),
            size("negative", self.negatives, of_negative),
        )

    def variance(self, gradients: ByClass, sizes: ByClass) -> Array:
        """Of a figure with these gradients, by the delta method. `sizes` are the `row_sizes`."""
        of_positives = sizes[0] * total(self.positives * gradients[0] ** 2)
        return of_positives + sizes[1] * total(self.negatives * gradients[1] ** 2)


def total(values: Array) -> Array:
    """Over the steps, as a column."""
    return values.sum(axis=1, keepdims=True)


def _share_above(masses: Array) -> Array:
    """The share that ranks above each step, with half of the step's own."""
    return ratio(masses.cumsum(axis=1) - masses / 2, total(masses))
