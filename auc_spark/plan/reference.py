"""An earlier result, boiled down to what a comparison with it needs.

It stays on the driver. An analyzer takes along to the tasks only the keys that it searches for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.metrics import bands, steps
from auc_spark.metrics.columns import Array, Columns, concat, take, without
from auc_spark.metrics.curve import Curve, join
from auc_spark.metrics.keys import BEFORE_ALL, NO_SCORE, to_keys
from auc_spark.metrics.steps import Steps
from auc_spark.options import Options
from auc_spark.plan import reference_bands, reference_checks
from auc_spark.plan.rankings import Rankings
from auc_spark.plan.reference_bands import ReferenceBands
from auc_spark.plan.segments import OVERALL, segmentation_name

# The first `column=value` of a segment's name, in which a comma may stand between quotes.
_FIRST_PART = r'^((?:"[^"]*"|[^,"])*)(?:, )?(?s:(.*))$'


@dataclass(frozen=True)
class Reference:
    """It has a row for each model and segment that had scored rows, periods and folds aside."""

    metrics: pa.Table
    bands: ReferenceBands
    # True if it had unlabelled rows and did not save their scores.
    labelled_only: bool
    # For the rows that `has_steps`: the last key of each step but the last, and the steps.
    has_steps: Array
    step_edges: Array
    steps: Steps
    # Its operating points: each one's `series`, which is its row here, `rule`, `target` and `key`.
    chosen: Columns
    # The options of the reference, and of this run.
    theirs: Options
    ours: Options

    @classmethod
    def of(cls, table: Callable[[str], pa.Table], theirs: Options, ours: Options) -> Self:
        """`table` gives the tables of a result that was computed with the options `theirs`."""
        metrics = table("metrics")
        metrics = metrics.filter(~is_period_or_fold(metrics, theirs))
        saved = reference_bands.unpacked(metrics["score_bands"])
        is_saved = np.bincount(saved["series"], minlength=len(metrics)) > 0
        has_rows = is_saved | (metrics["rows"].to_numpy() > 0)
        metrics = metrics.filter(has_rows).drop_columns("score_bands")
        has_bands = bool(is_saved.any())
        reference_checks.check(metrics, theirs, ours, has_bands)

        lower = _is_lower_positive(metrics, theirs)
        chosen = _points(table("operating_points"), metrics, theirs, "rule", "target")
        # A segment with one class has no rows in `curves`, but it has its top shares.
        top_shares = without(take(chosen, chosen["rule"] == "top_share"), "rule", "target")
        points = concat([_points(table("curves"), metrics, theirs), top_shares])
        curve, _ = join(np.arange(len(metrics)), take(points, points["key"] != BEFORE_ALL))
        # A curve that was thinned has more points than there are steps.
        is_whole = curve.has_both_classes & (curve.points.sizes - 1 <= steps.STEPS)
        if has_bands:
            saved["series"] = (np.cumsum(has_rows) - 1)[saved["series"]]
            saved = reference_bands.with_keys(saved, lower)
        else:
            saved = reference_bands.from_curves(curve, is_whole)

        models = metrics["model"].to_pylist()
        given = [ours.score_edges_of(model) or theirs.score_edges_of(model) for model in models]
        has_steps = curve.has_both_classes & ~metrics["small_sample"].to_numpy().astype(bool)
        return cls(
            metrics,
            ReferenceBands.of(saved, bands.edge_keys(given, lower), lower),
            not has_bands and bool(metrics["missing_label"].to_numpy().any()),
            has_steps,
            *_steps(curve.only(has_steps), is_whole[has_steps]),
            chosen,
            theirs,
            ours,
        )

    def rows_of(self, rankings: Rankings, names: pa.Table) -> Array:
        """Each series' row, or -1. A period or a fold meets the reference's whole segment."""
        _, whole = period_and_rest(names, self.ours)
        series = np.arange(len(names) * len(rankings))
        names = pa.table({"segmentation": names["segmentation"], "segment": whole})
        found = positions(pa.table(rankings.keys_of(series, names)), self.metrics)
        return np.where(rankings.is_shown(series), found, -1).astype(np.int32)

    def figure(self, name: str) -> Array:
        """A column of its `metrics`, with a last NaN for the row -1."""
        return np.append(self.metrics[name].cast(pa.float64()).to_numpy(), np.nan)

    @cached_property
    def overall(self) -> Array:
        """For each row, that of the same model and class over the whole table."""
        place = self.metrics.schema.get_field_index("segment")
        everywhere = pa.repeat(OVERALL, len(self.metrics))
        return positions(self.metrics.set_column(place, "segment", everywhere), self.metrics)

    @cached_property
    def shares(self) -> Array:
        """Each row's share of its model's scored rows, with a last NaN for the row -1."""
        masses = self.bands.masses["scored"].sum(axis=1)
        return np.append(masses / masses[self.overall], np.nan)

    @cached_property
    def scored_rows(self) -> Array:
        """How many rows its bands hold, with a last NaN for the row -1."""
        return np.fmax(self.figure("scored_rows") * (not self.labelled_only), self.figure("rows"))

    def thresholds(self, rule: str, targets: Sequence[float]) -> Array:
        """The key that a rule chose in each row for each target, or `NO_SCORE` if it chose none.

        A rule that takes no target has the one target NaN.
        """
        keys = np.full((len(self.metrics), len(targets)), NO_SCORE)
        chosen = take(self.chosen, self.chosen["rule"] == rule)
        for column, target in enumerate(targets):
            own = take(chosen, np.isclose(chosen["target"], target, 0, 0, equal_nan=True))
            keys[own["series"], column] = own["key"]
        return keys


def is_period_or_fold(table: pa.Table, options: Options) -> Array:
    """Marks the rows whose `segmentation` is by a period or a fold, alone or crossed."""
    added = options.crosses[1 + len(options.segments) :]
    names = pa.array(map(segmentation_name, added), pa.string())
    return pc.is_in(table["segmentation"].cast(pa.string()), names).to_numpy()


def period_and_rest(names: pa.Table, options: Options) -> tuple[pa.Array, pa.Array]:
    """Splits `week=2027-01-04, country=BR` in two. A part that a name lacks is `overall`."""
    segment, is_split = names["segment"].cast(pa.string()), is_period_or_fold(names, options)
    period, rest = (
        pc.replace_substring_regex(segment, _FIRST_PART, part) for part in (r"\1", r"\2")
    )
    rest = pc.replace_substring_regex(rest, "^$", OVERALL)
    return pc.if_else(is_split, period, OVERALL), pc.if_else(is_split, rest, segment)


def positions(rows: pa.Table, among: pa.Table) -> Array:
    """Where the model, class and segment of each row stand in a table; -1 where they do not."""

    def joined(table: pa.Table) -> pa.Array:
        numbers = [
            pc.index_in(table[key], pc.unique(among[key])).cast(pa.string())
            for key in ("model", "class")
            if key in among.column_names
        ]
        return pc.binary_join_element_wise(*numbers, table["segment"].cast(pa.string()), " ")

    wanted, known = joined(rows), joined(among)
    # An earlier release spelt a whole number `2.0` if its column was of floats.
    respelt = pc.replace_substring_regex(known, r"(=-?\d+)\.0(, |$)", r"\1\2")
    found = pc.coalesce(pc.index_in(wanted, known), pc.index_in(wanted, respelt))
    return found.fill_null(-1).to_numpy().astype(int)


def _is_lower_positive(table: pa.Table, options: Options) -> Array:
    return pc.is_in(table["model"], pa.array(options.lower_is_positive, pa.string())).to_numpy()


def _points(table: pa.Table, metrics: pa.Table, options: Options, *more: str) -> Columns:
    """A table's points in the rows of `metrics`. One that flags nothing has the first key."""
    keys = to_keys(table["threshold"].to_numpy(), _is_lower_positive(table, options))
    points = {
        "series": positions(table, metrics),
        "key": np.where(keys == NO_SCORE, BEFORE_ALL, keys),
    }
    points |= {name: table[name].to_numpy() for name in ("tp", "fp", *more)}
    return take(points, points["series"] >= 0)


def _steps(curve: Curve, is_whole: Array) -> tuple[Array, Steps]:
    ends = steps.ends(curve, curve.points.sizes - 1)
    keys, next_keys = curve.key[ends], curve.key[curve.clamp(ends + 1)]
    # A grade that moves a little must stay in its step, so known neighbours part halfway.
    keys = np.where(is_whole[:, None] & (keys != BEFORE_ALL), bands.midway(keys, next_keys), keys)
    keys[ends == curve.points.lasts[:, None]] = NO_SCORE
    return keys[:, :-1], Steps.of(curve, ends)
