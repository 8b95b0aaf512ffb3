"""Step 4: merges each series' states, and joins its points into a thinned exact curve."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from auc_spark.analyzers.analyzer import Curves, Need, State, Whole
from auc_spark.metrics import hull
from auc_spark.metrics.columns import Array, Columns, boxed, narrow, sort_by, without
from auc_spark.metrics.curve import Curve, join
from auc_spark.metrics.groups import Groups
from auc_spark.plan.plan import Plan
from auc_spark.ranking import units
from auc_spark.ranking.exchange import pooled
from auc_spark.ranking.job import Job, source_changed
from auc_spark.ranking.send import Note
from auc_spark.ranking.states import (
    DISTINCT_SCORES,
    HEAVY_LEVELS,
    HEAVY_UNITS,
    LEDGER,
    NOTES,
    POINTS,
    TALLIES,
    States,
)
from auc_spark.ranking.tallies import TALLY_COLUMNS
from auc_spark.runtime.flow import Record

# The names of the records that come out: the curves, and all that goes to the driver.
CURVES, REPORT = "curves", "report"
_NO_POINTS = dict.fromkeys(("series", "key", "tp", "fp"), np.empty(0, np.int64))


class Report(NamedTuple):
    """What a finisher tells the driver. Only the first has `overall` and `notes`."""

    figures: Columns
    overall: dict[str, Columns]
    notes: list[Note]
    # The checksum of all rows that were sent, or None if other rows arrived.
    checksum: int | None


def finish(job: Job, records: list[Record]) -> Iterator[Record]:
    finisher = records[0].destination
    report, curves = finished(job, finisher, pooled(records))
    yield Record(finisher, REPORT, {REPORT: boxed(report)})
    if job.needing(Need.POINTS):
        yield Record(finisher, CURVES, _compact(curves) | {"checksum": boxed(report.checksum)})


def finished(job: Job, finisher: int, tables: dict[str, Columns]) -> tuple[Report, Curves]:
    plan, series = job.plan, series_of(finisher, job.plan)
    if HEAVY_UNITS in tables:
        states = States({name: [state] for name, state in tables.items()})
        (parts,), (levels,) = map(states.parts.pop, (HEAVY_UNITS, HEAVY_LEVELS))
        units.add_heavy(parts, levels, states, job)
        tables = states.tables()

    def state(name: str) -> State:
        rows = sort_by(tables.pop(name, {"series": series[:0]}), "series")
        return State(Groups.matching(rows["series"], series), without(rows, "series"))

    tallies = state(TALLIES)
    figures = {"series": series} | {name: tallies.sum(name) for name in TALLY_COLUMNS}
    figures["is_seen"] = tallies.groups.sizes > 0
    curve, running = join(series, tables.pop(POINTS, _NO_POINTS))
    whole = Whole(series, figures, plan.rankings, curve, running)
    for analyzer in job.analyzers:
        figures |= analyzer.finish(state(analyzer.name), whole)

    distinct = state(DISTINCT_SCORES).sum("scores")
    kept = {name: figures.pop(name) for each in job.analyzers for name in each.keeps}
    curves = Curves(series, plan.rankings, curve, hull.vertices(curve), distinct, running, kept)
    overall = {} if finisher else {a.name: a.of_overall(_overall(curves)) for a in job.analyzers}
    notes = list(state(NOTES).columns.get("note", ()))
    ledger = state(LEDGER)
    balance, sent = (int(ledger.sum(name)[0]) % 2**63 for name in ("balance", "sent"))
    return Report(figures, overall, notes, None if balance else sent), curves


def series_of(finisher: int, plan: Plan) -> Array:
    start = plan.finishers.starts[finisher]
    end = plan.finishers.ends[finisher]
    return np.arange(start * len(plan.rankings), end * len(plan.rankings))


def curves_of(record: Record, plan: Plan, checksum: int | None) -> Curves:
    """Spark computes lost curves again, from a source that may have changed since."""
    kept = record.columns
    if kept["checksum"][0] != checksum:
        raise source_changed()
    points = Groups.of_sizes(kept["sizes"])
    wide = float if plan.options.weight else np.int64
    tp, fp = kept["tp"].astype(wide), kept["fp"].astype(wide)
    ends = (counts[at] for at in (points.starts, points.lasts) for counts in (tp, fp))
    curve = Curve(points, kept["key"], tp, fp, *ends)
    series = series_of(record.destination, plan)
    vertices, more = kept["hull"].astype(int), kept["more"][0]
    return Curves(series, plan.rankings, curve, vertices, kept["distinct"], *more)


def _compact(curves: Curves) -> Columns:
    curve = curves.curve
    return {
        "sizes": curve.points.sizes,
        "key": curve.key,
        "tp": narrow(curve.tp),
        "fp": narrow(curve.fp),
        "hull": narrow(curves.hull),
        "distinct": curves.distinct_scores,
        "more": boxed((curves.running, curves.kept)),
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
    )
