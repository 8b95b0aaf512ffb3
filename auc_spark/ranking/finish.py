"""Step 4: merges each series' states, and joins its points into a thinned exact curve."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from auc_spark.analyzers.analyzer import Curves, Need, State, Whole
from auc_spark.metrics import hull
from auc_spark.metrics.columns import (
    Array,
    Columns,
    boxed,
    concat,
    narrow,
    only,
    sort_by,
    take,
    without,
)
from auc_spark.metrics.curve import Curve, join, whole_curve
from auc_spark.metrics.groups import Groups
from auc_spark.plan.plan import Plan
from auc_spark.ranking import units
from auc_spark.ranking.context import Context, source_changed
from auc_spark.ranking.exchange import pooled
from auc_spark.ranking.send import Note
from auc_spark.ranking.states import (
    CHECKSUMS,
    DROPPED,
    HEAVY_QUANTILES,
    HEAVY_UNITS,
    NOTES,
    POINTS,
    SCORED_POINTS,
    TALLIES,
    States,
)
from auc_spark.ranking.tallies import TALLY_COLUMNS
from auc_spark.runtime.flow import Record

# The names of the records that come out: the curves, and all that goes to the driver.
CURVES, REDUCED = "curves", "reduced"
_NO_POINTS = dict.fromkeys(("series", "key", "tp", "fp"), np.empty(0, np.int64))


class Reduced(NamedTuple):
    """What a reducer tells the driver. Only the first has `overall` and `notes`."""

    figures: Columns
    overall: dict[str, Columns]
    notes: list[Note]
    # The checksum of all rows that were sent, or None if other rows arrived.
    checksum: int | None


def finish(context: Context, records: list[Record]) -> Iterator[Record]:
    reducer = records[0].destination
    part, curves = finished(context, reducer, pooled(records))
    yield Record(reducer, REDUCED, {REDUCED: boxed(part)})
    if context.needing(Need.POINTS):
        yield Record(reducer, CURVES, _compact(curves) | {"checksum": boxed(part.checksum)})


def finished(context: Context, reducer: int, tables: dict[str, Columns]) -> tuple[Reduced, Curves]:
    plan, series = context.plan, series_of(reducer, context.plan)
    if HEAVY_UNITS in tables:
        states = States({name: [state] for name, state in tables.items()})
        (parts,), (quantiles,) = map(states.parts.pop, (HEAVY_UNITS, HEAVY_QUANTILES))
        units.add_heavy(parts, quantiles, states, context)
        tables = states.tables()

    def state(name: str) -> State:
        rows = sort_by(tables.pop(name, {"series": series[:0]}), "series")
        return State(Groups.matching(rows["series"], series), without(rows, "series"))

    tallies = state(TALLIES)
    figures = {"series": series} | {name: tallies.sum(name) for name in TALLY_COLUMNS}
    figures["is_seen"] = tallies.groups.sizes > 0
    points = tables.pop(POINTS, _NO_POINTS)
    curve, running = join(series, points)
    scored, dropped = curve, state(DROPPED)
    distinct = distinct_scored = curve.points.sizes - 1 + dropped.sum(POINTS)
    if SCORED_POINTS in tables:
        scored, has_own = _scored_curve(series, tables.pop(SCORED_POINTS), points)
        found = scored.points.sizes - 1 + dropped.sum(SCORED_POINTS)
        distinct_scored = np.where(has_own, found, distinct)
    whole = Whole(series, figures, plan.rankings, curve, running, scored)
    for analyzer in context.analyzers:
        figures |= analyzer.finish(state(analyzer.name), whole)

    kept = {name: figures.pop(name) for each in context.analyzers for name in each.keeps}
    vertices = hull.vertices(curve)
    curves = Curves(
        series, plan.rankings, curve, vertices, distinct, running, kept, scored, distinct_scored
    )
    overall = {} if reducer else {a.name: a.of_overall(_overall(curves)) for a in context.analyzers}
    notes = list(state(NOTES).columns.get("note", ()))
    checksums = state(CHECKSUMS)
    balance, sent = (int(checksums.sum(name)[0]) % 2**63 for name in ("balance", "sent"))
    return Reduced(figures, overall, notes, None if balance else sent), curves


def _scored_curve(series: Array, scored: Columns, labelled: Columns) -> tuple[Curve, Array]:
    """A ranking with no unlabelled rows sends only its labelled points, which serve for both."""
    has_own = np.isin(series, scored["series"])
    labelled = only(labelled, *_NO_POINTS)
    others = take(labelled, ~has_own[labelled["series"].astype(int) - series[0]])
    return join(series, concat([scored, others]))[0], has_own


def series_of(reducer: int, plan: Plan) -> Array:
    start = plan.reducers.starts[reducer]
    end = plan.reducers.ends[reducer]
    return np.arange(start * len(plan.rankings), end * len(plan.rankings))


def curves_of(record: Record, plan: Plan, checksum: int | None) -> Curves:
    """Spark computes lost curves again, from a source that may have changed since."""
    kept = record.columns
    if kept["checksum"][0] != checksum:
        raise source_changed()
    wide = float if plan.options.weight else np.int64
    counts = {name: kept[name].astype(wide) for name in ("tp", "fp")}
    curve = whole_curve(Groups.of_sizes(kept["sizes"]), kept["key"], counts)
    series = series_of(record.destination, plan)
    more = {"scored": curve, "distinct_scored": kept["distinct"]} | kept["more"][0]
    return Curves(series, plan.rankings, curve, kept["hull"].astype(int), kept["distinct"], **more)


def _compact(curves: Curves) -> Columns:
    curve = curves.curve
    more: dict[str, object] = {"running": curves.running, "kept": curves.kept}
    if curves.scored is not curve:
        # A copy, without the searches that the curve has remembered.
        more |= {"scored": replace(curves.scored), "distinct_scored": curves.distinct_scored}
    return {
        "sizes": curve.points.sizes,
        "key": curve.key,
        "tp": narrow(curve.tp),
        "fp": narrow(curve.fp),
        "hull": narrow(curves.hull),
        "distinct": curves.distinct_scores,
        "more": boxed(more),
    }


def _overall(curves: Curves) -> Curves:
    """The first series, which are the rankings overall."""
    first = slice(len(curves.rankings))
    curve = curves.curve.only(np.arange(len(curves.rankings)))
    within = curves.hull[curves.hull < curve.points.ends[-1]]
    return curves._replace(
        series=curves.series[first],
        curve=curve,
        hull=within,
        distinct_scores=curves.distinct_scores[first],
        scored=curves.scored.only(np.arange(len(curves.rankings))),
        distinct_scored=curves.distinct_scored[first],
    )
