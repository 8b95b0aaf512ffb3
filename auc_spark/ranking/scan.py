"""Step 5: ranks each bucket, and reads every series' stretch of the exact curve."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from auc_spark.metrics import auc, binning, delong, dominance, hull, operating_points
from auc_spark.metrics.columns import Array, Columns, narrow, sort_by
from auc_spark.metrics.curve import Curve, trace
from auc_spark.ranking import clusters, offsets
from auc_spark.ranking.exchange import arrivals
from auc_spark.ranking.partials import Partials, Segmented, with_mass
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Record


def scan(records: Iterable[Record], plan: Plan) -> Iterator[Record]:
    for shard, parts in arrivals(offsets.decoded(records, plan)):
        yield from _scan_shard(shard, sort_by(parts.pop("rows"), "key"), parts["offsets"], plan)


def _scan_shard(shard: int, rows: Columns, all_offsets: Columns, plan: Plan) -> Iterator[Record]:
    lane, bucket, tied = plan.locate(shard)
    options, partials = plan.options, Partials(plan)
    is_clustered = clusters.needs_rows(lane, plan)
    ranked = with_mass(rows, "key", "positive", *(("weight", "count") if options.weight else ()))
    placements = {}
    for segmentation in plan.segmentations:
        part = Segmented.of(rows, ranked, segmentation, lane, plan)
        offset = offsets.look_up(all_offsets, part.series)
        curve, rows_per_point = trace(
            part.groups,
            part.rows["key"],
            part.rows["positive"],
            part.rows.get("mass"),
            above=(offset["tp_above"], offset["fp_above"]),
            totals=plan.layout.masses(part.series),
        )
        # A shard has only some rows of its tie, so the window gives the point, and one reports it.
        reports = offset["leads"] > 0
        if tied:
            curve = replace(curve, tp=offset["tp"], fp=offset["fp"])
        partials.add("sums", part.series, _sums(curve, plan), reports)
        if not plan.goal.everything:
            continue

        if not segmentation:
            # If an overall threshold lies in this bucket, it is one of these.
            overall_keys = curve.key[operating_points.best_within_fpr(curve, options)[0]]
        at = _needed_points(curve, part.series, reports, overall_keys, plan)
        points = _points(curve, part.series, at)
        partials.add("points", points.pop("series"), points)

        if is_clustered or options.weight:
            placement = delong.placements(curve, rows_per_point, part.rows["positive"])
        if is_clustered:
            placements[f"placement_{segmentation}"] = part.in_first_order(narrow(placement))
        if options.weight and not options.unit:
            partials.add("variance", part.series, delong.of_rows(part.groups, part.rows, placement))
        elif not options.unit:
            partials.add("variance", part.series, delong.of_curve(curve), reports)

    if is_clustered:
        clusters.add_heavy_units(partials, rows, lane, bucket, tied)
        yield from clusters.send_to_units(rows | placements, lane, plan)
    yield from partials.send()


def _sums(curve: Curve, plan: Plan) -> Columns:
    metrics = {metric.column: metric.partial(curve, plan.options) for metric in plan.goal.metrics}
    return auc.partial(curve) | metrics | {"distinct_scores": curve.points.sizes}


def _needed_points(
    curve: Curve, series: Array, reports: Array, overall_keys: Array, plan: Plan
) -> Array:
    """A few points, among which every table finds what it would find among them all."""
    options = plan.options
    # A series with at most `bins` distinct scores shows them all, and a short stretch may be one.
    is_long = curve.points.sizes > options.bins
    needed = curve.points.spread(~is_long & reports)
    if is_long.any():
        long = curve.only(is_long)
        given_keys, _ = plan.given_thresholds(series[is_long])
        keys = np.hstack([given_keys, np.tile(overall_keys, (len(given_keys), 1))])
        for at in (
            hull.vertices(curve),
            *binning.needed(long, options.bins),
            *operating_points.needed(long, options, keys),
            *(dominance.needed(long) if plan.layout.comparisons else ()),
        ):
            needed[at] = True
    return np.flatnonzero(needed)


def _points(curve: Curve, series: Array, at: Array) -> Columns:
    return {
        "series": curve.points.among(at).spread(series),
        "key": curve.key.take(at),
        "tp": narrow(curve.tp.take(at)),
        "fp": narrow(curve.fp.take(at)),
    }
