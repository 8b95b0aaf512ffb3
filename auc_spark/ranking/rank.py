"""Step 2: sorts each score bucket, and hands its stretch of every curve to the analyzers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auc_spark.analyzers.analyzer import Need, Stretches, Units
from auc_spark.metrics import delong, hull
from auc_spark.metrics.columns import Array, Columns, narrow, sort_by, sort_unstably, take
from auc_spark.metrics.curve import Curve, trace
from auc_spark.metrics.groups import Groups
from auc_spark.metrics.rate_error import LEVELS
from auc_spark.options import Options
from auc_spark.ranking import units
from auc_spark.ranking.exchange import passed_on, pooled
from auc_spark.ranking.job import Job, source_changed
from auc_spark.ranking.send import ROWS
from auc_spark.ranking.states import DISTINCT_SCORES, POINTS, Segmented, States, with_mass
from auc_spark.runtime.flow import OFFSETS, Record


def rank(job: Job, records: list[Record]) -> Iterator[Record]:
    shard = records[0].destination
    ranking, bucket, is_tie = job.plan.locate(shard)
    arrived = pooled(records)
    rows = arrived.pop(f"{ROWS}{ranking}", None)
    offsets = arrived.pop(OFFSETS, None)
    states = States({name: [state] for name, state in arrived.items()})
    if (rows is None) != (offsets is None):
        raise source_changed()
    if rows is not None and offsets is not None:
        states.enter(rows, -1)
        rows = rows if is_tie else sort_unstably(rows, "key")
        rows |= _analyze(rows, sort_by(offsets, "series"), ranking, is_tie, states, job)
        yield from units.send(rows, ranking, bucket, is_tie, states, job)
    if job.plan.unit_splits:
        yield from passed_on(states.tables(), job.by_unit, shard)
    else:
        yield from states.to_finishers(job)


def _analyze(
    rows: Columns, offsets: Columns, ranking: int, is_tie: bool, states: States, job: Job
) -> Columns:
    """Adds the analyzers' states, and returns what each row takes along to its unit."""
    plan, places, traced = job.plan, {}, 0
    for_rows = ("weight", "count", "class") if job.needing(Need.ROWS) else ()
    ranked = with_mass(rows, "key", "positive", "amount", *for_rows)
    for segmentation in range(len(plan.segmentations)):
        part = Segmented.of(rows, ranked, segmentation, ranking, plan)
        offset = take(offsets, slice(traced, traced := traced + len(part.series)))
        curve, rows_per_point = _stretch(part, offset, is_tie, bool(plan.options.weight))
        # A shard has only some rows of its tie, so one of them reports the point for all.
        reports = None if offset["leads"].all() else offset["leads"]
        for analyzer in job.analyzers:
            states.add(analyzer.name, part.series, analyzer.of_curve(curve), reports)

        if not segmentation:
            overall, placed = curve, {}
            if job.needing(Need.OVERALL_PLACEMENTS):
                placed = {"placement": delong.placements(curve, rows_per_point, rows["positive"])}
            _add_totals(rows | placed, ranking, states, job)
        if job.needing(Need.POINTS):
            states.add(DISTINCT_SCORES, part.series, {"scores": curve.points.sizes}, reports)
            at = _needed_points(curve, part.series, overall, ranking, job)
            running = job.running(part.rows, ranking, job.analyzers)
            points = _points(curve, at, rows_per_point, running)
            states.add(POINTS, curve.points.among(at).spread(part.series), points)

        if job.needing(Need.ROWS) or units.takes(ranking, job):
            place = _places(curve, rows_per_point, part.rows["positive"], plan.options)
            for analyzer in job.needing(Need.ROWS):
                state = analyzer.of_rows(Units(part.groups, part.rows | place))
                states.add(analyzer.name, part.series, state)
            for name, values in place.items() if units.takes(ranking, job) else ():
                places[f"{name}_{segmentation}"] = part.in_first_order(narrow(values))
    if traced != len(offsets["series"]):
        raise source_changed()
    return places


def _add_totals(rows: Columns, ranking: int, states: States, job: Job) -> None:
    plan = job.plan
    for analyzer in job.analyzers:
        values = analyzer.totals(with_mass(rows, *rows), plan.rankings.each[ranking].model)
        for fine in set(plan.segmentations.finest) if values else ():
            codes = rows[f"segment_{fine}"].astype(np.intp) if fine else None
            sums = {
                name: column.sum(keepdims=True) if codes is None else np.bincount(codes, column)
                for name, column in values.items()
            }
            used = np.flatnonzero(np.any(list(sums.values()), axis=0))
            for segments in plan.segmentations.containing(fine, used):
                states.add(analyzer.name, plan.rankings.series(segments, ranking), take(sums, used))


def _places(
    curve: Curve, rows_per_point: Array | None, positive: Array, options: Options
) -> Columns:
    """Where each row stands on its series' curve."""
    places = {"placement": delong.placements(curve, rows_per_point, positive)}
    if options.weight or options.unit:
        level = curve.levels(LEVELS)
        places["level"] = level if rows_per_point is None else level.repeat(rows_per_point)
    return places


def _points(curve: Curve, at: Array, rows_per_point: Array | None, running: Columns) -> Columns:
    points = {"key": curve.key[at], "tp": narrow(curve.tp[at]), "fp": narrow(curve.fp[at])}
    if running:
        ends = at + 1 if rows_per_point is None else np.cumsum(rows_per_point)[at]
        since_the_last = Groups(np.append(0, ends[:-1]), ends)
        points |= {name: since_the_last.sum(values) for name, values in running.items()}
    return points


def _stretch(
    part: Segmented, offset: Columns, is_tie: bool, weighted: bool
) -> tuple[Curve, Array | None]:
    """The curve of these rows, which must be the very rows that the window counted."""
    if not np.array_equal(offset["series"], part.series):
        raise source_changed()
    counts = {
        name: values.astype(float if weighted else np.int64) for name, values in offset.items()
    }
    curve, rows_per_point = trace(
        part.groups,
        part.rows["key"],
        part.rows["positive"],
        part.rows.get("mass"),
        above=(counts["tp_above"], counts["fp_above"]),
        totals=(counts["positives"], counts["negatives"]),
    )
    for name, found in (("tp", curve.tp), ("fp", curve.fp)):
        expected = counts[f"{name}_above"] + counts[f"own_{name}"]
        if (np.abs(found[curve.points.lasts] - expected) > 1e-9 * weighted * expected).any():
            raise source_changed()
    if is_tie:
        return replace(curve, tp=counts["tp"], fp=counts["fp"]), part.groups.sizes
    return curve, rows_per_point


def _needed_points(curve: Curve, series: Array, overall: Curve, ranking: int, job: Job) -> Array:
    """A few points, among which every table finds what it would find among them all."""
    # A series with at most `bins` distinct scores shows them all, and a short stretch may be one.
    is_long = curve.points.sizes > job.plan.options.bins
    needed = curve.points.spread(~is_long)
    if is_long.any():
        rankings = job.plan.rankings
        model = rankings.each[ranking].model
        lower = rankings.lower_is_positive[ranking]
        stretches = Stretches(curve.only(is_long), series[is_long], curve, overall, model, lower)
        needed[hull.vertices(curve)] = True
        for analyzer in job.needing(Need.POINTS):
            for at in analyzer.points(stretches):
                needed[at] = True
    return np.flatnonzero(needed)
