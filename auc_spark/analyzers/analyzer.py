"""The shape of an analyzer, and what the engine hands to it.

An analyzer turns each part of the data into a state: columns with a row for each series, or with
a column `at` that says which of them a row is for. States merge by being stacked, in any order, and
`finish` reduces each series' rows to its figures.
"""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.declaration import Better, Column
from auc_spark.metrics.columns import Array, Columns, take
from auc_spark.metrics.curve import Curve
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.inference import holm
from auc_spark.options import Options
from auc_spark.plan.rankings import Rankings
from auc_spark.plan.reference import Reference


class Need(enum.Flag):
    """Which of an analyzer's methods the engine calls, beside `of_curve` and `finish`."""

    NOTHING = 0
    POINTS = enum.auto()
    # Where there are unlabelled rows, `points` is called for the curves of all scored rows too.
    SCORED = enum.auto()
    # `of_units` sees each row as a unit of its own, or the whole units of `unit`.
    ROWS = enum.auto()
    UNITS = enum.auto()
    PAIRS = enum.auto()
    REVIEW = enum.auto()


def for_row_sizes(options: Options) -> Need:
    """What a variance must see. For equal and independent rows, the curve is enough."""
    if options.unit:
        return Need.UNITS
    return Need.ROWS if options.weight else Need.NOTHING


class Stretches(NamedTuple):
    """One score bucket's long stretches of one ranking's curves. Short ones are kept whole."""

    curve: Curve
    series: Array
    # The same with the short ones, and the same bucket's stretch of the overall curve.
    all_series: Curve
    overall: Curve
    model: str
    lower_is_positive: bool


class Units(NamedTuple):
    """Whole units, grouped by series.

    Their columns are the `_mass` and the summed `_placement` of each class, the pairs that
    positives `wins` within the unit, and the sums of `Analyzer.running`. Rows that stand alone
    have `positive`, `placement` and `quantile` instead, and any `weight`, `count` and `class`.
    """

    groups: Groups
    columns: Columns
    # Each unit's own curve, whose keys are quantiles. None for rows.
    curves: Curve | None = None

    @property
    def are_rows(self) -> bool:
        return "positive" in self.columns


class Setting(NamedTuple):
    """What the driver knows once the source is profiled."""

    rankings: Rankings
    # `segmentation` and `segment` of every segment.
    names: pa.Table
    # Masses are weights times this.
    weight_scale: float
    reference: Reference | None


@dataclass(frozen=True)
class State:
    """An analyzer's stacked states, grouped by series."""

    groups: Groups
    columns: Columns

    def reduce(self, combine: np.ufunc, name: str) -> Array:
        if name not in self.columns:
            return np.zeros(len(self.groups), int)
        return self.groups.reduce(combine, self.columns[name])

    def sum(self, name: str) -> Array:
        return self.reduce(np.add, name)


class Whole(NamedTuple):
    """Some series, whole: the figures of the analyzers so far, and the thinned exact curves."""

    series: Array
    figures: Columns
    rankings: Rankings
    curve: Curve
    # At each point, the sums of `Analyzer.running` over the flagged rows.
    running: Columns
    # The same curves with the points of the unlabelled rows, or `curve` itself if there are none.
    scored: Curve


class Curves(NamedTuple):
    """Some series' thinned exact curves, once every series is finished."""

    series: Array
    rankings: Rankings
    curve: Curve
    hull: Array
    distinct_scores: Array
    running: Columns
    # The figures that analyzers name in `keeps`.
    kept: Columns
    # The same curves with the points of the unlabelled rows, or `curve` itself if there are none.
    scored: Curve
    distinct_scored: Array


class Summary(NamedTuple):
    """The figures of every series of the run."""

    figures: Columns
    rankings: Rankings
    segmentations: Groups
    names: pa.Table
    # With `time`, the distinct minutes in which rows fell.
    ticks: Array = np.empty(0, np.int64)
    # By analyzer: what its `of_overall` gave, and its state from a second read of the rows.
    overall: Mapping[str, Columns] = {}
    reread: Mapping[str, Columns] = {}

    def compared(self) -> tuple[Columns, Columns]:
        """The figures of the challengers and of their baselines, segment by segment."""
        firsts = self.figures["series"][:: len(self.rankings), None]
        challengers, baselines = np.transpose(self.rankings.pairs)
        return (
            take(self.figures, (firsts + challengers).ravel()),
            take(self.figures, (firsts + baselines).ravel()),
        )

    def adjusted(self, p_values: Array) -> Array:
        """Holm's adjustment within each model and segmentation, over its segments and classes."""
        adjusted = p_values.reshape(self.segmentations.ends[-1], -1).copy()
        classes = len(self.rankings.classes) or 1
        for segmentation in np.split(adjusted, self.segmentations.ends[:-1]):
            for first in range(0, adjusted.shape[1], classes):
                family = segmentation[:, first : first + classes]
                family[:] = holm(family.ravel()).reshape(family.shape)
        return adjusted.ravel()


class Analyzer:
    """Override what the analysis needs. Analyzers run in the order of `ANALYZERS`."""

    # Its own table, if it has one: from `Curves` in the tasks, or from the `Summary`.
    table = ""
    title = ""
    reads_curves = False
    # `class` is a key only where there are more than two.
    keys: tuple[str, ...] = ("model", "segmentation", "segment", "class")
    # The columns that tell apart its table's rows with the same `keys`.
    own_keys: tuple[str, ...] = ()
    # False for a table whose rows have no names that a gate could give, such as points or bands.
    gated = True
    # The option that asks for it, unless every run has it.
    option = ""
    # Those of its figures that go with the curves, and not to the driver.
    keeps: tuple[str, ...] = ()

    def __init__(self, options: Options) -> None:
        self.options = options

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def applies(self) -> bool:
        return not self.option or bool(getattr(self.options, self.option))

    @property
    def needs(self) -> Need:
        return Need.POINTS if self.reads_curves else Need.NOTHING

    def metrics(self) -> list[Column]:
        """The figures that it adds to the `metrics` table."""
        return []

    def columns(self) -> list[Column]:
        """The columns of its own table."""
        return []

    def prepare(self, setting: Setting) -> None:
        """Called on the driver, before the analyzer is sent to the tasks."""

    def totals(self, rows: Columns, model: str) -> Columns:
        """Values for each row of a bucket. Their sums by series become part of the state."""
        return {}

    def running(self, rows: Columns, model: str) -> Columns:
        """Values for each row of a bucket, to be summed along the curve and within units."""
        return {}

    def of_curve(self, curve: Curve, series: Array) -> Columns:
        """The state of one bucket's stretch of each curve."""
        return {}

    def points(self, stretches: Stretches) -> Iterable[Array]:
        """The positions that the thinned curves must keep, beside the hull."""
        return ()

    def of_units(self, units: Units) -> Columns:
        """The state of some whole units, or of some rows that stand alone."""
        raise NotImplementedError

    def of_pairs(self, differences: Units) -> Columns:
        """The challenger's state, from its units' placements and wins less the baseline's."""
        raise NotImplementedError

    def finish(self, state: State, whole: Whole) -> Columns:
        """A value for each series, NaN where there is none."""
        return {}

    def of_overall(self, overall: Curves) -> Columns:
        """What every segment must know of the overall curves, with a row for each ranking."""
        return {}

    def review(self, curves: Curves, overall: Columns) -> Columns:
        """More figures for each series, which need the overall curve."""
        raise NotImplementedError

    def curve_rows(self, curves: Curves, overall: Columns) -> Columns:
        """Its table's rows for these curves. `series` is a position among them."""
        raise NotImplementedError

    def summary_rows(self, summary: Summary) -> Mapping[str, Any]:
        """Its table's rows, with their `series`; nothing if it has none."""
        raise NotImplementedError


class CurveMetric(Analyzer):
    """One column of `metrics` that is a sum or a maximum along the curve, from 0 to 1."""

    column: str
    label = ""
    combine: np.ufunc = np.add

    def part(self, curve: Curve) -> Array:
        """A value for each series of a stretch. Where a class is absent it may be anything."""
        raise NotImplementedError

    def scaled(self, total: Array) -> Array:
        return total

    def metrics(self) -> list[Column]:
        return [Column(self.column, label=self.label, better=Better.HIGHER)]

    def of_curve(self, curve: Curve, series: Array) -> Columns:
        return {self.column: self.part(curve)}

    def finish(self, state: State, whole: Whole) -> Columns:
        value = np.clip(self.scaled(state.reduce(self.combine, self.column)), 0, 1)
        return {self.column: np.where(np.isnan(whole.figures["auc"]), np.nan, value)}
