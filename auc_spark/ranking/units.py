"""Step 3, with `unit`: brings each unit's rows together, with their placements in every ranking.

A unit too heavy for one task does not travel. Each score bucket sums its own part of it, and the
parts are joined when their series is finished.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auc_spark.analyzers.analyzer import Need, Units
from auc_spark.metrics.columns import Array, Columns, length, only, sort_by, take, without
from auc_spark.metrics.curve import Curve, trace
from auc_spark.metrics.groups import Groups, total_by
from auc_spark.plan.chunks import NO_UNIT
from auc_spark.plan.plan import Plan
from auc_spark.ranking.context import Context, source_changed
from auc_spark.ranking.exchange import pooled
from auc_spark.ranking.states import HEAVY_QUANTILES, HEAVY_UNITS, Segmented, States, with_mass
from auc_spark.runtime.flow import Record

_IN_UNITS, _ALONE = "units ", "alone "
_NONE = np.empty(0, np.int64)


def send(
    rows: Columns, ranking: int, bucket: int, is_tie: bool, states: States, context: Context
) -> Iterator[Record]:
    """`rows` are those of one score shard, sorted by key, with their placements."""
    splits = context.plan.unit_splits
    assert splits is not None
    alone, rows = _split(rows, rows["unit"] == NO_UNIT)
    if length(alone):
        yield from _send_alone(alone, ranking, states, context)
    if not length(rows):
        return

    shard = splits.buckets_of(rows["unit"])
    rows = without(rows, "row", "amount", "class")
    if splits.tied.any():
        is_heavy = splits.tied.take(shard)
        heavy, rows = _split(rows, is_heavy)
        shard = splits.shards.starts.take(shard[~is_heavy])
        for series, each in _units_by_segment(heavy, ranking, context) if length(heavy) else ():
            size = length(each.columns)
            where = {"bucket": np.full(size, bucket), "is_tie": np.full(size, is_tie)}
            states.add(HEAVY_UNITS, each.groups.spread(series), each.columns | where)
            states.add(HEAVY_QUANTILES, *_by_quantile(series, each))
    if length(rows):
        states.add_checksum(rows, 1)
        yield from context.by_unit.send(f"{_IN_UNITS}{ranking}", rows, shard)


def _send_alone(rows: Columns, ranking: int, states: States, context: Context) -> Iterator[Record]:
    """A row with no unit is a unit already. It travels only to meet its pair."""
    plan = context.plan
    for series, each in _rows_by_segment(rows, ranking, plan):
        _add_units(states, series, each, context)
    if not _is_paired(ranking, plan):
        return
    # A challenger sends only its placements. The baseline's copy of the row has the other columns.
    if all(ranking != pair.baseline for pair in plan.rankings.pairs):
        rows = only(rows, "row", "count") | _placements(rows)
    rows = without(rows, "key", "unit", "amount", "class")
    states.add_checksum(rows, 1)
    shard = rows["row"].astype(np.uint32) % np.uint32(context.by_unit.destinations)
    yield from context.by_unit.send(f"{_ALONE}{ranking}", rows, shard)


def gather(context: Context, records: list[Record]) -> Iterator[Record]:
    plan, states = context.plan, States()
    in_units: dict[int, list[tuple[Array, Units]]] = {}
    alone: dict[int, Columns] = {}
    for name, rows in pooled(records).items():
        if not name.startswith((_IN_UNITS, _ALONE)):
            states.parts.setdefault(name, []).append(rows)
            continue
        states.add_checksum(rows, -1)
        ranking = int(name.split()[1])
        if name.startswith(_ALONE):
            alone[ranking] = _by_row(rows)
            continue
        for series, each in _units_by_segment(rows, ranking, context):
            _add_units(states, series, each, context)
            if _is_paired(ranking, plan):
                in_units.setdefault(ranking, []).append((series, each._replace(curves=None)))

    if plan.options.paired:
        _compare(in_units, alone, states, context)
    yield from states.to_reducers(context)


def _compare(
    in_units: dict[int, list[tuple[Array, Units]]],
    alone: dict[int, Columns],
    states: States,
    context: Context,
) -> None:
    """Both are by ranking: its units in each segmentation, and its rows that have no unit."""
    plan = context.plan
    for challenger, baseline in plan.rankings.pairs:
        ours, theirs = (list(in_units.get(side, ())) for side in (challenger, baseline))
        our_rows, their_rows = (alone.get(side, {"row": _NONE}) for side in (challenger, baseline))
        if len(ours) != len(theirs) or not np.array_equal(our_rows["row"], their_rows["row"]):
            raise source_changed()
        if challenger in alone:
            ours += _rows_by_segment(their_rows | our_rows, challenger, plan)
            theirs += _rows_by_segment(their_rows, baseline, plan)
        for (series, each), (_, same) in zip(ours, theirs, strict=True):
            add_pairs(states, series, each, same.columns, context)


def add_heavy(parts: Columns, quantiles: Columns, states: States, context: Context) -> None:
    """Joins each heavy unit's parts in the score buckets, and analyzes the whole units."""
    stretches = total_by(parts, "series", "unit", "bucket")
    each = Groups.of(stretches["series"], stretches["unit"])
    positives = stretches["positive_mass"]
    negatives = stretches["negative_mass"]
    above = each.previous(each.running_sum(positives, np.zeros(len(each))), 0)
    # A tie's rows may be in several parts, each of which saw only some of its pairs.
    within = np.where(stretches["is_tie"] > 0, positives * negatives / 2, stretches["wins"])
    sums = without(stretches, "series", "unit", "bucket", "is_tie")
    whole = {name: each.sum(v) for name, v in (sums | {"wins": within + above * negatives}).items()}
    whole |= take(only(stretches, "series", "unit"), each.starts)
    ranking = context.plan.rankings.ranking_of(whole["series"].astype(int))

    def of(columns: Columns) -> tuple[Array, Units]:
        groups = Groups.of(columns["series"])
        return columns["series"][groups.starts], Units(groups, without(columns, "series"))

    quantiles = sort_by(quantiles, "series", "unit", "quantile")
    by_unit = Groups.of(quantiles["series"], quantiles["unit"])
    curves, _ = trace(by_unit, quantiles["quantile"], quantiles["positive"], quantiles["mass"])
    series, all_units = of(whole)
    _add_units(states, series, all_units._replace(curves=curves), context)
    for challenger, baseline in context.plan.rankings.pairs if context.plan.options.paired else ():
        if (ranking == challenger).any():
            ours, theirs = (take(whole, ranking == side) for side in (challenger, baseline))
            add_pairs(states, *of(ours), theirs, context)


def _by_quantile(series: Array, units: Units) -> tuple[Array, Columns]:
    """The units' curves as rows: one for each quantile and class."""
    curves = units.curves
    assert curves is not None
    masses = [counts - curves.points.previous(counts, 0) for counts in (curves.tp, curves.fp)]
    return np.tile(curves.points.spread(units.groups.spread(series)), 2), {
        "unit": np.tile(curves.points.spread(units.columns["unit"]), 2),
        "quantile": np.tile(curves.key, 2),
        "positive": np.repeat([True, False], len(curves.key)),
        "mass": np.concatenate(masses),
    }


def _is_paired(ranking: int, plan: Plan) -> bool:
    return plan.options.paired and any(ranking in pair for pair in plan.rankings.pairs)


def _split(rows: Columns, chosen: Array) -> tuple[Columns, Columns]:
    return (take(rows, chosen), take(rows, ~chosen)) if chosen.any() else ({}, rows)


def _placements(rows: Columns) -> Columns:
    return {name: values for name, values in rows.items() if name.startswith("placement_")}


def _add_units(states: States, series: Array, units: Units, context: Context) -> None:
    for analyzer in context.needing(Need.UNITS):
        states.add(analyzer.name, series, analyzer.of_units(units))


def add_pairs(
    states: States, series: Array, ours: Units, theirs: Columns, context: Context
) -> None:
    """`theirs` are the columns of the same units or rows under the baseline."""
    if not np.array_equal(ours.columns.get("unit", ()), theirs.get("unit", ())):
        raise source_changed()
    differences = {
        name: np.subtract(ours.columns[name], values, dtype=float)
        for name, values in theirs.items()
        if name.endswith(("placement", "wins"))
    }
    both = Units(ours.groups, ours.columns | differences)
    for analyzer in context.needing(Need.PAIRS):
        states.add(analyzer.name, series, analyzer.of_pairs(both))


def _by_row(rows: Columns) -> Columns:
    """Sorted by `row`, with equal rows as one: two rankings may have counted them differently."""
    rows = sort_by(rows, "row")
    equal = Groups.of(rows["row"])
    if len(equal) == length(rows):
        return rows
    count = equal.sum(rows["count"].astype(np.int64)) if "count" in rows else equal.sizes
    return take(rows, equal.starts) | {"count": count}


def _places_in(rows: Columns, segmentation: int) -> Columns:
    names = {f"{name}_{segmentation}": name for name in ("placement", "quantile")}
    return {name: rows[stored] for stored, name in names.items() if stored in rows}


def _rows_by_segment(rows: Columns, ranking: int, plan: Plan) -> Iterator[tuple[Array, Units]]:
    for segmentation in range(len(plan.segmentations)):
        wanted = only(rows, "positive", "weight", "count") | _places_in(rows, segmentation)
        part = Segmented.of(rows, wanted, segmentation, ranking, plan)
        yield part.series, Units(part.groups, part.rows)


def _units_by_segment(
    rows: Columns, ranking: int, context: Context
) -> Iterator[tuple[Array, Units]]:
    is_sorted = not (rows["key"][1:] < rows["key"][:-1]).any()
    rows = sort_by(rows, "unit", *([] if is_sorted else ["key"]))
    common = with_mass(rows, "unit", "key", "positive")
    for segmentation in range(len(context.plan.segmentations)):
        wanted = common | _places_in(rows, segmentation)
        part = Segmented.of(rows, wanted, segmentation, ranking, context.plan)
        each = part.groups.split_by(part.rows["unit"])
        sums, curves = _sums(each, part.rows)
        running = context.running(part.rows, ranking, context.needing(Need.UNITS))
        sums |= {name: each.sum(values) for name, values in running.items()}
        yield part.series, Units(part.groups.among(each.starts), sums, curves)


def _sums(units: Groups, rows: Columns) -> tuple[Columns, Curve]:
    """What `Units` holds, from rows that are sorted by key within each unit."""
    positive = rows["positive"]
    curve, rows_per_point = trace(units, rows["key"], positive, rows.get("mass"))
    quantile = rows["quantile"]
    curve = replace(
        curve, key=quantile if rows_per_point is None else quantile[rows_per_point.cumsum() - 1]
    )
    placed = np.multiply(rows["placement"], rows.get("mass", 1), dtype=float)
    at = np.flatnonzero(positive)
    of_positives = units.among(at).sum(placed[at])
    placed[at] = 0
    sums = {
        "unit": rows["unit"][units.starts],
        "positive_mass": curve.positives.astype(float),
        "negative_mass": curve.negatives.astype(float),
        "positive_placement": of_positives,
        "negative_placement": units.sum(placed),
        "wins": curve.wins().astype(float),
    }
    return sums, curve
