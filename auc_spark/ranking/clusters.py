"""Step 6, with `unit` or a paired `baseline`: brings the placements of a unit or a row together.

A unit too heavy for one task is spread over several, which report plain sums for it, and its pairs
are counted in the score buckets.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from auc_spark.metrics import delong, gauc
from auc_spark.metrics.columns import Array, Columns, length, sort_by, take
from auc_spark.metrics.groups import Groups
from auc_spark.ranking.exchange import arrivals
from auc_spark.ranking.partials import Partials, Segmented, with_mass
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Record
from auc_spark.ranking.tallies import NO_UNIT


def needs_rows(lane: int, plan: Plan) -> bool:
    is_paired = plan.options.paired and any(lane in pair for pair in plan.layout.comparisons)
    return is_paired or _has_gauc(lane, plan)


def send_to_units(rows: Columns, lane: int, plan: Plan) -> Iterator[Record]:
    assert plan.unit_splits is not None
    shard = plan.unit_splits.shard_of(rows.get("unit", rows["key"]), rows.get("row"))
    if not _has_gauc(lane, plan):
        # The baseline's copy of a row carries all else that a paired test needs.
        is_baseline = plan.layout.lanes[lane].model == plan.options.baseline
        rows = {
            name: values
            for name, values in rows.items()
            if name.startswith(("row", "placement")) or (is_baseline and name != "key")
        }
    return plan.by_unit.send(lane, rows, shard)


def add_heavy_units(partials: Partials, rows: Columns, lane: int, bucket: int, tied: bool) -> None:
    """Counts the pairs of heavy units within one score shard, whose rows are sorted by key."""
    plan = partials.plan
    assert plan.unit_splits is not None
    heavy = np.setdiff1d(plan.unit_splits.heavy_keys, [NO_UNIT])
    if not _has_gauc(lane, plan) or not len(heavy):
        return
    rows = sort_by(take(rows, np.isin(rows["unit"], heavy)), "unit")
    for segmentation in plan.segmentations if length(rows) else ():
        part, units = _units(
            rows, with_mass(rows, "unit", "key", "positive"), segmentation, lane, plan
        )
        where = {"bucket": np.full(len(units), bucket), "tied": np.full(len(units), tied)}
        _add_by_unit(partials, "heavy_pairs", part, units, _pairs(part, units) | where)


def sum_clusters(records: Iterable[Record], plan: Plan) -> Iterator[Record]:
    assert plan.unit_splits is not None
    for shard, lanes in arrivals(records):
        partials = Partials(plan)
        is_heavy = bool(plan.unit_splits.tied[plan.unit_splits.bucket_of(shard)])
        for lane, rows in lanes.items():
            if _has_gauc(lane, plan):
                _add_sums(partials, "variance", rows, lane, is_heavy)
        if plan.options.pairs_rows:
            aligned = {lane: sort_by(rows, "row") for lane, rows in lanes.items()}
            for lane, baseline in plan.layout.comparisons:
                if lane in aligned:
                    rows = _differences(aligned[lane], aligned[baseline])
                    _add_sums(partials, "paired_variance", rows, lane, is_heavy)
        yield from partials.send()


def _has_gauc(lane: int, plan: Plan) -> bool:
    return bool(plan.options.unit) and lane < len(plan.layout.models)


def _differences(model: Columns, baseline: Columns) -> Columns:
    return {
        name: np.subtract(model[name], values, dtype=float)
        if name.startswith("placement")
        else values
        for name, values in baseline.items()
        if name not in ("row", "key")
    }


def _add_sums(partials: Partials, name: str, rows: Columns, lane: int, is_heavy: bool) -> None:
    is_alone = rows["unit"] == NO_UNIT if "unit" in rows else np.array([True])
    if is_alone.any():
        _add_row_sums(partials, name, rows if is_alone.all() else take(rows, is_alone), lane)
    if not is_alone.all():
        rows = take(rows, ~is_alone) if is_alone.any() else rows
        _add_unit_sums(partials, name, rows, lane, is_heavy)


def _add_row_sums(partials: Partials, name: str, rows: Columns, lane: int) -> None:
    wanted: Columns = {key: rows[key] for key in ("positive", "weight", "count") if key in rows}
    for segmentation in partials.plan.segmentations:
        wanted["placement"] = rows[f"placement_{segmentation}"]
        part = Segmented.of(rows, wanted, segmentation, lane, partials.plan)
        partials.add(
            name, part.series, delong.of_rows(part.groups, part.rows, part.rows["placement"])
        )


def _add_unit_sums(partials: Partials, name: str, rows: Columns, lane: int, is_heavy: bool) -> None:
    ranks_units = "key" in rows and not is_heavy
    rows = sort_by(rows, "unit", *(["key"] if ranks_units else []))
    wanted = with_mass(rows, "unit", "positive", *(["key"] if ranks_units else []))
    for segmentation in partials.plan.segmentations:
        wanted["placement"] = rows[f"placement_{segmentation}"]
        part, units = _units(rows, wanted, segmentation, lane, partials.plan)
        sums = delong.unit_sums(units, part.rows)
        if is_heavy:
            _add_by_unit(partials, f"heavy_{name}", part, units, sums)
            continue
        series = part.groups.among(units.starts)
        partials.add(name, part.series, delong.of_units(series, sums))
        if ranks_units:
            partials.add("gauc", part.series, gauc.partial(series, _pairs(part, units)))


def _units(
    rows: Columns, wanted: Columns, segmentation: int, lane: int, plan: Plan
) -> tuple[Segmented, Groups]:
    """Rows that are sorted by unit, grouped by segment and within it by unit."""
    part = Segmented.of(rows, wanted, segmentation, lane, plan)
    return part, part.groups.split_by(part.rows["unit"])


def _pairs(part: Segmented, units: Groups) -> Columns:
    return gauc.unit_pairs(units, part.rows["key"], part.rows["positive"], part.rows.get("mass"))


def _add_by_unit(
    partials: Partials, name: str, part: Segmented, units: Groups, values: Columns
) -> None:
    series: Array = part.groups.among(units.starts).spread(part.series)
    partials.add(name, series, values | {"unit": part.rows["unit"][units.starts]})
