"""The thresholds that a reference chose, to be confirmed on today's rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from auc_spark.analyzers.analyzer import Curves, Setting, Stretches
from auc_spark.analyzers.rules import Pick, Rules, at_keys
from auc_spark.metrics.columns import Array
from auc_spark.metrics.keys import NO_SCORE


class _Chosen(NamedTuple):
    targets: Array
    # A row for each row of the reference, and a last one that holds no threshold.
    keys: Array


@dataclass(frozen=True)
class ReferenceRules:
    # Each series' row in the reference, or -1.
    rows: Array
    rankings: int
    chosen: dict[str, _Chosen]

    @classmethod
    def of(cls, setting: Setting, rules: Rules) -> Self:
        reference, targets = setting.reference, rules.targets()
        assert reference is not None
        ours, theirs = rules.options, reference.theirs
        if (ours.cost_fp, ours.cost_fn) != (theirs.cost_fp, theirs.cost_fn):
            del targets["min_cost"]
        chosen = {}
        for rule, wanted in targets.items():
            keys = reference.thresholds(rule, wanted.tolist())
            chosen[rule] = _Chosen(wanted, np.vstack([keys, np.full(len(wanted), NO_SCORE)]))
        rows = reference.rows_of(setting.rankings, setting.names)
        return cls(rows, len(setting.rankings), chosen)

    def points(self, stretches: Stretches) -> Array:
        keys = np.hstack([keys for _, _, keys in self._thresholds(stretches.series)])
        return stretches.curve.last_flagged_by(keys)

    def picks(self, curves: Curves) -> Iterator[Pick]:
        for rule, targets, keys in self._thresholds(curves.series):
            yield at_keys(f"reference_{rule}", targets, keys, curves)

    def _thresholds(self, series: Array) -> Iterator[tuple[str, Array, Array]]:
        own, overall = self.rows[series], self.rows[series % self.rankings]
        for rule, (targets, keys) in self.chosen.items():
            yield rule, targets, keys[own]
            if rule in ("fpr", "top_count"):
                # The overall choice applies even in a segment that the reference did not have.
                yield f"overall_{rule}", targets, keys[overall]
