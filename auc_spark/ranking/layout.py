"""Numbers the series of a run, and holds their totals.

A lane is one ranking of the rows: a model's own, or, for a paired test, a model's over the rows
that another model scored too. A series is a lane within a segment, numbered segment by segment.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError, no_rows
from auc_spark.metrics.columns import Array, Columns, narrow, sum_by
from auc_spark.metrics.groups import Groups
from auc_spark.options import Options
from auc_spark.ranking import segments
from auc_spark.ranking.census import Census, check_limits
from auc_spark.ranking.tallies import TALLIES, summed
from auc_spark.schema import LEFT_OUT


class Lane(NamedTuple):
    model: str
    shared_with: str | None = None


class Comparison(NamedTuple):
    lane: int
    baseline_lane: int


@dataclass(frozen=True)
class Layout:
    # The first lanes are the models' own, in this order.
    models: tuple[str, ...]
    lanes: tuple[Lane, ...]
    comparisons: tuple[Comparison, ...]
    # `segmentation`, `segment` and `segment_values` of every segment, and which are whose.
    segments: pa.Table
    segmentations: Groups
    # For each segmentation, its carrier, and its own code for each of the carrier's.
    carriers: list[int]
    own_codes: list[Array]
    # `TALLIES` for each series. Weights are multiplied by `weight_scale`, a power of two that keeps
    # their squares within a double.
    totals: Columns
    weight_scale: float

    def series(self, segmentation: int, codes: Array, lane: Array | int) -> Array:
        segment = self.segmentations.starts[segmentation] + codes.astype(np.int64)
        return segment * len(self.lanes) + lane

    def codes(self, rows: Columns, segmentation: int) -> Array:
        carrier = self.carriers[segmentation]
        carried = rows[f"segment_{carrier}"]
        return carried if carrier == segmentation else self.own_codes[segmentation].take(carried)

    def segment_of(self, series: Array) -> Array:
        return series // len(self.lanes)

    def lane_of(self, series: Array) -> Array:
        return series % len(self.lanes)

    def masses(self, series: Array) -> tuple[Array, Array]:
        return self.totals["positive_mass"][series], self.totals["negative_mass"][series]

    def names(self, segmentation: int) -> pa.Array:
        start, end = self.segmentations.starts[segmentation], self.segmentations.ends[segmentation]
        return self.segments["segment"][start:end].combine_chunks()

    def keys(self, series: Array) -> dict[str, pa.Array]:
        """The columns that key a result table."""
        segment = self.segment_of(series)
        return {
            "model": pa.array([lane.model for lane in self.lanes]).take(self.lane_of(series)),
            "segmentation": self.segments["segmentation"].take(segment),
            "segment": self.segments["segment"].take(segment),
        }


def lay_out(census: Census, models: tuple[str, ...]) -> Layout:
    options = census.options
    if not census.input_rows:
        raise no_rows(options.where)
    models = models or tuple(sorted(census.models))
    options.check_models(models)
    crosses, carriers = options.crosses, segments.carriers(options)
    tallies = [census.tallies[carrier] for carrier in carriers]
    by_lane = summed(tallies[0], ["model", "shared"]).to_pylist()
    overall = {(row["model"], row["shared"]): row for row in by_lane}
    used = {lane: row["positives"] + row["negatives"] for lane, row in overall.items()}
    for model in models:
        if not used[model, False]:
            raise InputError(_why_unusable(overall[model, False]))

    lanes, comparisons = _lanes(models, used, options)
    described, codes = [], []
    for cross, carrier, tally in zip(crosses, carriers, tallies, strict=True):
        seen = segments.coarsened(tally, crosses[carrier], cross)
        described.append(segments.describe(cross, seen))
        names = described[-1]["segment"].combine_chunks()
        codes.append(narrow(pc.index_in(seen["segment"], names).to_numpy()))
    sizes = [len(table) for table in described]
    check_limits(options, dict(enumerate(sizes)), len(models))
    own_codes = [
        own[np.unique(codes[carrier], return_index=True)[1]]
        for own, carrier in zip(codes, carriers, strict=True)
    ]

    parts = [_totals(*each, lanes, options) for each in zip(tallies, codes, sizes, strict=True)]
    totals = {name: np.concatenate([part[name] for part in parts]) for name in TALLIES}
    scale = _weight_scale(totals, options)
    if options.weight:
        totals |= {name: totals[name] * scale for name in ("positive_mass", "negative_mass")}
    all_segments = pa.concat_tables(described).combine_chunks()
    groups = Groups.of_sizes(np.array(sizes))
    return Layout(
        models, lanes, comparisons, all_segments, groups, carriers, own_codes, totals, scale
    )


def _lanes(
    models: tuple[str, ...], used: dict[tuple[str, bool], int], options: Options
) -> tuple[tuple[Lane, ...], tuple[Comparison, ...]]:
    lanes = [Lane(model) for model in models]

    def lane_for(model: str, other: str, challenger: str) -> int:
        if not options.paired or used[challenger, True] == used[model, False]:
            return models.index(model)
        lanes.append(Lane(model, other))
        return len(lanes) - 1

    baseline = options.baseline
    comparisons = tuple(
        Comparison(lane_for(model, baseline, model), lane_for(baseline, model, model))
        for model in models
        if baseline is not None and model != baseline
    )
    return tuple(lanes), comparisons


def _totals(
    tallies: pa.Table, segment: Array, size: int, lanes: tuple[Lane, ...], options: Options
) -> Columns:
    shared = tallies["shared"].to_numpy()
    values = {name: tallies[name].to_numpy() for name in TALLIES}
    totals = {name: np.zeros((size, len(lanes)), values[name].dtype) for name in TALLIES}
    for number, (model, other) in enumerate(lanes):
        # Shared rows are tallied under the model that is not the baseline.
        owner = other if other is not None and model == options.baseline else model
        rows = pc.equal(tallies["model"], owner).to_numpy() & (shared == (other is not None))
        for name in TALLIES:
            totals[name][:, number] = sum_by(segment[rows], values[name][rows], size)
    return {name: matrix.ravel() for name, matrix in totals.items()}


def _weight_scale(totals: Columns, options: Options) -> float:
    if not options.weight:
        return 1
    heaviest = float(totals["positive_mass"].max()) + float(totals["negative_mass"].max())
    if not 1e-300 < heaviest < 1e305:
        raise InputError(f"The weights in {options.weight!r} add up to {heaviest:g}. Rescale them.")
    return 2.0 ** -int(np.log2(heaviest))


def _why_unusable(tally: dict[str, int]) -> str:
    counts = ", ".join(
        f"{tally[name]:,} with {why}" for name, why in LEFT_OUT.items() if tally[name]
    )
    return f"The model {tally['model']!r} has no usable row: {counts}."
