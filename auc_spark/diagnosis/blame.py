"""Finds where a fault lies, among the many segments in which it shows.

A large country that decays pulls down the overall figure and every channel. It is still the place
to name, because it stands out among the countries and the other countries hold.
"""

import numpy as np

from auc_spark.diagnosis.check import Answer, Check
from auc_spark.diagnosis.evidence import Estimate, critical_z, of_the_others, pooled
from auc_spark.diagnosis.places import Nesting
from auc_spark.diagnosis.run import Run
from auc_spark.metrics.columns import Array

# From this z a fault that is already proven elsewhere is taken to show in a place too.
SHOWS = 2.0
# From this z it shows even without the parts that are to blame, and so is the whole's as well.
REMAINS = 3.0


def locate(run: Run, check: Check, answer: Answer, suspects: Array) -> Array:
    """The failures that no other accounts for. `suspects` have a graver fault already."""
    places = np.zeros(run.shape, bool)
    for sign, estimate in ((1, answer.estimate), (-1, -answer.estimate)):
        fails = answer.fails & (answer.sign == sign)
        if fails.any():
            suspected = suspects & check.asks(run) & ~(estimate.z <= SHOWS)
            places |= _Search(
                run, estimate, check.weight(run), answer.least, fails, suspected
            ).places
    return places & ~_in_longer_periods(run, places | suspects)


def _in_longer_periods(run: Run, places: Array) -> Array:
    """A fault that is found on some days shows in their weeks too, and is told by the days."""
    echoes = np.zeros(run.shape, bool)
    is_told = np.zeros(len(run.models), bool)
    for every in run.lengths_of_period:
        is_of_length = run.starts_with([every])
        echoes |= is_of_length & is_told
        is_told |= (places & is_of_length).any(axis=0)
    return echoes


class _Search:
    def __init__(
        self,
        run: Run,
        estimate: Estimate,
        weight: Array,
        least: Array,
        fails: Array,
        suspects: Array,
    ) -> None:
        self.run, self.estimate, self.weight = run, estimate, np.broadcast_to(weight, run.shape)
        self.least, self.fails, self.suspects = least, fails, suspects

    @property
    def places(self) -> Array:
        nestings = self.run.nestings
        standing_out = [self._standing_out(nesting) for nesting in nestings]
        confined = np.zeros(self.run.shape, bool)
        for nesting, stands_out in zip(nestings, standing_out, strict=True):
            confined |= self._confined(nesting, stands_out | self.suspects[nesting.parts])
        has_a_place = np.any([each.any(axis=0) for each in (self.suspects, *standing_out)], axis=0)
        shows = self.fails | (has_a_place & (self.estimate.z > SHOWS))
        places = self.fails & ~confined
        for nesting, stands_out in zip(nestings, standing_out, strict=True):
            places[nesting.parts] &= stands_out | ~shows[nesting.wholes]
        # Segments that each put the fault down to another must not make it vanish.
        for model in np.flatnonzero(self.fails.any(0) & ~(places | self.suspects).any(0)):
            clearest = np.where(self.fails[:, model], self.estimate.z[:, model], 0).argmax()
            places[clearest, model] = True
        return places

    def _standing_out(self, nesting: Nesting) -> Array:
        """The parts that fail, and are clearly further off than the rest of their whole."""
        parts, wholes = nesting.parts, nesting.wholes
        fails, own, weight = self.fails[parts], self.estimate[parts], self.weight[parts]
        if not fails.any():
            return fails
        looks = len(parts) / len(np.unique(wholes))
        critical = critical_z((1 - self.run.options.confidence) / 2 / looks)

        def beyond(rest: Estimate) -> Array:
            # Beside a rest that has the fault too, only a much larger one is news.
            least = self.least[parts] * np.where(_remains(rest, self.least[wholes]), 2, 0.5)
            gap = own - rest
            return fails & (gap.z > critical) & (gap.size >= least)

        first = beyond(of_the_others(own, weight, wholes))
        # A second faulty part must not hide behind the first.
        return first | beyond(of_the_others(own, weight * ~first, wholes))

    def _confined(self, nesting: Nesting, apart: Array) -> Array:
        """The wholes that would not have the fault without these parts."""
        if not apart.any():
            return np.zeros(self.run.shape, bool)
        parts, wholes = nesting.parts, nesting.wholes
        rest = pooled(self.estimate[parts], self.weight[parts] * ~apart, wholes, len(self.fails))
        return self._any_in(wholes, apart) & ~_remains(rest, self.least)

    def _any_in(self, wholes: Array, marked: Array) -> Array:
        found = np.zeros(self.run.shape, bool)
        part, model = np.nonzero(marked)
        found[wholes[part], model] = True
        return found


def _remains(rest: Estimate, least: Array) -> Array:
    return (rest.z > REMAINS) & (rest.size >= least)
