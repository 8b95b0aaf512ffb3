"""Tests the slices that `explore` found: is the AUC, on all rows, below the expected one?"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.analyzer import Analyzer, Summary
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.metrics.columns import Array, ratio, take
from auc_spark.options import Options

# Their segmentation in the other tables.
SLICE = "slice"
_NEARLY_0 = 1e-9


class Suspect(NamedTuple):
    model: str
    condition: str
    # The segment that holds its rows while the engine runs.
    segment: str
    # How many slices it was chosen among.
    choices: float


class Slices(Analyzer):
    table = "slices"
    title = "Weak slices"
    keys = ("model",)
    own_keys = ("condition",)
    option = "explore"

    def __init__(self, options: Options, suspects: Sequence[Suspect] = ()) -> None:
        super().__init__(options)
        self.suspects = suspects

    def columns(self) -> list[Column]:
        return [
            *declare("condition", Kind.TEXT),
            *declare("rows positives", Kind.WHOLE),
            Column("auc", label="AUC", better=Better.HIGHER),
            *declare("auc_low auc_high"),
            Column("expected_auc", label="Expected AUC"),
            Column(
                "p_adjusted", label="Adjusted p-value", better=Better.HIGHER, basis=Basis.NOTHING
            ),
        ]

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        """Each model's worst slice, and the others that chance alone would not be sure to give."""
        if not self.suspects:
            return {}
        models, conditions, segments, choices = zip(*self.suspects, strict=True)
        rankings = summary.rankings
        segment = pc.index_in(pa.array(segments), summary.names["segment"].combine_chunks())
        model = np.array([rankings.models.index(name) for name in models])
        rows = take(summary.figures, rankings.series(segment.fill_null(0).to_numpy(), model))

        auc, expected = rows["auc"], rows["expected_auc"]
        size = null_size(expected, rows["effective_negatives"], rows["effective_positives"])
        # The slice's own error may only weaken the evidence: in a small one it can be near 0.
        size = np.fmin(size, ratio(auc * (1 - auc), rows["auc_se"] ** 2))
        found = evidence(auc, expected, size)
        tails = np.array([math.erfc(math.copysign(abs(e) ** 0.5, e)) / 2 for e in found])
        rows["p_adjusted"] = np.minimum(tails * choices, 1)

        order = np.lexsort((np.log(choices) - found, rows["p_adjusted"]))
        order = order[(segment.is_valid().to_numpy(False) & ~np.isnan(found))[order]]
        is_listed = rows["p_adjusted"][order] < 1
        is_listed[np.unique(model[order], return_index=True)[1]] = True
        return take(rows | {"condition": np.array(conditions, object)}, order[is_listed])


def null_size(auc: Array, negatives: Array, positives: Array) -> Array:
    """The number of coin tosses whose mean varies as this AUC would.

    The variance is Hanley and McNeil's, in Newcombe's form that treats both classes alike.
    """
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return ratio(negatives * positives, 1 + ((negatives + positives) / 2 - 1) * shape)


def evidence(auc: Array, expected: Array, size: Array) -> Array:
    """The log likelihood ratio of so many tosses, or half a squared z; negative above `expected`.

    Unlike a normal curve, it knows that a high AUC has a long lower tail.
    """
    auc, expected = (np.clip(each, _NEARLY_0, 1 - _NEARLY_0) for each in (auc, expected))
    divergence = auc * np.log(auc / expected) + (1 - auc) * np.log((1 - auc) / (1 - expected))
    return np.copysign(size * divergence, expected - auc)
