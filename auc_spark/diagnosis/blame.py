"""Finds where a fault lies, among the many segments in which it shows.

A large country that decays pulls down the overall figure and every channel. It is still the place
to name, because it stands out among the countries and the other countries hold.
"""

import numpy as np

from auc_spark.diagnosis.check import Answer, Check
from auc_spark.diagnosis.evidence import Estimate, critical_z, of_the_others, pooled
from auc_spark.diagnosis.places import Nesting
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.metrics.columns import Array

# From this z a fault that is already proven elsewhere is taken to show in a place too.
SHOWS = 2.0
# Beside parts with a graver fault it takes this z, since many checks get that second look.
SHOWS_BESIDE_A_CAUSE = 3.0


def locate(run: Run, check: Check, answer: Answer, suspects: Array) -> Array:
    """The failures that no other accounts for. `suspects` have a graver fault already."""
    places = np.zeros(run.shape, bool)
    for sign, estimate in ((1, answer.estimate), (-1, -answer.estimate)):
        fails = answer.fails & (answer.sign == sign)
        if fails.any():
            suspected = suspects & check.asks(run) & ~(estimate.z <= SHOWS)
            search = _Search(run, estimate, check.weight(run), answer.least, fails, suspected)
            places |= search.places()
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
    """For the places of one check's failures in one direction."""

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

    def places(self) -> Array:
        nestings = self.run.nestings
        standing_out = [self._standing_out(nesting) for nesting in nestings]
        confined = np.zeros(self.run.shape, bool)
        for nesting, stands_out in zip(nestings, standing_out, strict=True):
            confined |= self._confined(nesting, stands_out | self.suspects[nesting.parts])
        has_a_place = np.any([each.any(axis=0) for each in (self.suspects, *standing_out)], axis=0)
        shows = self.fails | (has_a_place & (self.estimate.z > SHOWS))
        # A graver fault leaks into the segments of every other column, if not always overall.
        shows[OVERALL_ROW] |= self.suspects.any(axis=0)
        places = self.fails & ~confined
        for nesting, stands_out in zip(nestings, standing_out, strict=True):
            parts = nesting.parts
            places[parts] &= stands_out | self.suspects[parts] | ~shows[nesting.wholes]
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
            # Beside a rest that has the fault too, only one that is twice as large is news.
            least = self.least[parts] / 2
            least = np.where(_shows(rest, self.least[wholes]), np.fmax(4 * least, rest.size), least)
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
        # What the whole model has everywhere is no fault of this whole's own.
        everywhere = np.where(self.fails[OVERALL_ROW], self.estimate.size[OVERALL_ROW], 0)
        rest = Estimate(rest.size - everywhere * ~self.run.is_overall, rest.error)
        z = np.where(self._any_in(wholes, self.suspects[parts]), SHOWS_BESIDE_A_CAUSE, SHOWS)
        # A rest that could not be measured has not been shown to be sound.
        is_unknown = np.isnan(rest.size) & self._any_in(wholes, ~apart & self.run.judged[parts])
        return self._any_in(wholes, apart) & ~is_unknown & ~_shows(rest, self.least, z)

    def _any_in(self, wholes: Array, marked: Array) -> Array:
        found = np.zeros(self.run.shape, bool)
        part, model = np.nonzero(marked)
        found[wholes[part], model] = True
        return found


def _shows(estimate: Estimate, least: Array, z: Array | float = SHOWS) -> Array:
    return (estimate.z > z) & (estimate.size >= least)
