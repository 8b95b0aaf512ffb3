"""Step 2: sorts each score bucket, and hands its stretch of every curve to the analyzers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from auc_spark.analyzers.analyzer import Need, Units
from auc_spark.metrics import delong
from auc_spark.metrics.columns import (
    Array,
    Columns,
    narrow,
    only,
    sort_by,
    sort_unstably,
    take,
)
from auc_spark.metrics.curve import trace
from auc_spark.metrics.rate_error import QUANTILES
from auc_spark.ranking import units
from auc_spark.ranking.context import Context, source_changed
from auc_spark.ranking.exchange import passed_on, pooled, stacked
from auc_spark.ranking.shards import ROWS, UNLABELLED_ROWS, WAITING_ROWS, Sender
from auc_spark.ranking.states import BASELINE_PLACEMENT, FOLLOWER_KEY, Segmented, States, with_mass
from auc_spark.ranking.thinning import Traced, add_points
from auc_spark.runtime.flow import OFFSETS, Record


def rank(context: Context, is_last_round: bool, records: list[Record]) -> Iterator[Record]:
    """There are two rounds if challengers follow their baselines, and otherwise one."""
    shard = records[0].destination
    ranking, bucket, is_tie = context.plan.locate(shard)
    arrived = pooled(records)
    rows, unlabelled, waiting = (
        arrived.pop(f"{name}{ranking}", {}) for name in (ROWS, UNLABELLED_ROWS, WAITING_ROWS)
    )
    offsets = arrived.pop(OFFSETS, {})
    states = States({name: [state] for name, state in arrived.items()})
    if bool(rows or unlabelled) != bool(offsets):
        raise source_changed()
    for received in filter(None, (rows, unlabelled, waiting)):
        states.add_checksum(received, -1)
    if offsets:
        rows = sort_unstably(rows, "key") if rows and not is_tie else rows
        ranker = _Ranker(context, ranking, is_tie, sort_by(offsets, "series"), states)
        rows |= ranker.analyze(rows, unlabelled)

    if not is_last_round:
        yield from _to_followers(rows, waiting, ranking, states, context)
        yield from passed_on(states.tables(), context.by_score, shard)
    elif context.plan.options.unit:
        yield from units.send(rows, ranking, bucket, is_tie, states, context) if rows else ()
        yield from passed_on(states.tables(), context.by_unit, shard)
    else:
        yield from states.to_reducers(context)


def _to_followers(
    rows: Columns, waiting: Columns, ranking: int, states: States, context: Context
) -> Iterator[Record]:
    """Sends a baseline's rows on by each challenger's score, with their placements here."""
    sender = Sender(context, states)
    if waiting:
        yield from sender.send(UNLABELLED_ROWS, ranking, waiting)
    followers = context.plan.rankings.followers[ranking] if rows else ()
    keys = {follower: rows.pop(f"{FOLLOWER_KEY}{follower}") for follower in followers}
    for segmentation in range(len(context.plan.segmentations)) if keys else ():
        rows[f"{BASELINE_PLACEMENT}{segmentation}"] = rows.pop(f"placement_{segmentation}")
    for follower, key in keys.items():
        yield from sender.send(ROWS, follower, rows | {"key": key}, identity=rows["key"])
    yield from sender.counts()


@dataclass
class _Ranker:
    """Traces the curves of one shard's rows."""

    context: Context
    ranking: int
    is_tie: bool
    offsets: Columns
    states: States
    # What each labelled row takes along to its unit, or to a challenger.
    places: Columns = field(default_factory=dict)

    def analyze(self, rows: Columns, unlabelled: Columns) -> Columns:
        """Adds the analyzers' states. `rows` are the labelled ones, sorted by key."""
        context = self.context
        follows = context.plan.rankings.follows(self.ranking)
        has_unlabelled = "all_unlabelled" in self.offsets and self.offsets["all_unlabelled"].any()
        all_rows = _merged(rows, unlabelled) if has_unlabelled or unlabelled else {}
        for_rows = ("weight", "count", "class") if context.needing(Need.ROWS) or follows else ()
        ranked = with_mass(rows, "key", "positive", "amount", *for_rows)
        all_ranked = with_mass(all_rows, "key", "positive", "unlabelled")
        labelled = scored = None
        for segmentation in range(len(context.plan.segmentations)):
            offset = self._offsets_in(segmentation)
            if all_rows:
                part = Segmented.of(all_rows, all_ranked, segmentation, self.ranking, context.plan)
                scored = self._traced(part, offset, scored)
            if rows:
                if follows:
                    ranked[BASELINE_PLACEMENT] = rows[f"{BASELINE_PLACEMENT}{segmentation}"]
                part = Segmented.of(rows, ranked, segmentation, self.ranking, context.plan)
                if all_rows:
                    offset = take(offset, np.isin(offset["series"], part.series))
                labelled = self._traced(part, offset, labelled)
                self._add_curve_states(labelled, offset["leads"])
                self._place_rows(labelled, part, segmentation)
                if not segmentation:
                    self._add_totals(rows)
            if context.needing(Need.POINTS):
                add_points(labelled, scored, self.ranking, self.states, context)
        return self.places

    def _offsets_in(self, segmentation: int) -> Columns:
        plan = self.context.plan
        ranges = plan.segmentations.ranges
        segments = np.array([ranges.starts[segmentation], ranges.ends[segmentation]])
        bounds = self.offsets["series"].searchsorted(plan.rankings.series(segments, 0))
        return take(self.offsets, slice(*bounds))

    def _traced(self, part: Segmented, offset: Columns, earlier: Traced | None) -> Traced:
        """The curve of these rows, which must be the very rows that the window counted.

        `earlier` is that of the segmentation before. The first one is the whole table.
        """
        if not np.array_equal(offset["series"], part.series):
            raise source_changed()
        is_weighted = bool(self.context.plan.options.weight)
        counts = {name: v.astype(float if is_weighted else np.int64) for name, v in offset.items()}
        rows = part.rows
        curve, rows_per_point = trace(
            part.groups,
            rows["key"],
            rows["positive"],
            rows.get("mass"),
            counts,
            rows.get("unlabelled"),
        )
        for name, found in curve.counts.items():
            expected = counts[f"{name}_above"] + counts[f"own_{name}"]
            if (np.abs(found[curve.points.lasts] - expected) > 1e-9 * is_weighted * expected).any():
                raise source_changed()
        if self.is_tie:
            # The tie's one point counts the rows of all its shards.
            curve = replace(curve, **only(counts, *curve.counts))  # type: ignore[arg-type]
            rows_per_point = part.groups.sizes
        overall = earlier.overall if earlier else curve
        return Traced(part.series, curve, part.rows, rows_per_point, overall)

    def _add_curve_states(self, traced: Traced, leads: Array) -> None:
        # A shard has only some rows of its tie, so one of them reports the point for all.
        reports = None if leads.all() else leads
        for analyzer in self.context.analyzers:
            state = analyzer.of_curve(traced.curve, traced.series)
            self.states.add(analyzer.name, traced.series, state, reports)

    def _place_rows(self, traced: Traced, part: Segmented, segmentation: int) -> None:
        """Finds where each row stands on its series' curve, for whatever looks at single rows."""
        context, options, rows = self.context, self.context.plan.options, part.rows
        is_baseline = bool(context.plan.rankings.followers[self.ranking])
        if not (
            options.unit or is_baseline or context.needing(Need.ROWS) or BASELINE_PLACEMENT in rows
        ):
            return
        curve, rows_per_point = traced.curve, traced.rows_per_point
        places = {"placement": delong.placements(curve, rows_per_point, rows["positive"])}
        if options.weight or options.unit:
            quantile = curve.quantiles(QUANTILES)
            places["quantile"] = (
                quantile if rows_per_point is None else quantile.repeat(rows_per_point)
            )
        placed = Units(part.groups, rows | places)
        for analyzer in context.needing(Need.ROWS):
            self.states.add(analyzer.name, part.series, analyzer.of_units(placed))
        if BASELINE_PLACEMENT in rows:
            baseline = {"placement": rows[BASELINE_PLACEMENT]}
            units.add_pairs(self.states, part.series, placed, baseline, context)
        for name in places if options.unit else ["placement"] if is_baseline else ():
            self.places[f"{name}_{segmentation}"] = part.in_first_order(narrow(places[name]))

    def _add_totals(self, rows: Columns) -> None:
        plan, ranking = self.context.plan, self.ranking
        rows = with_mass(rows, *rows)
        for analyzer in self.context.analyzers:
            values = analyzer.totals(rows, plan.rankings.each[ranking].model)
            for fine in set(plan.segmentations.finest) if values else ():
                sums = _sums_by(rows[f"segment_{fine}"] if fine else None, values)
                used = np.flatnonzero(np.any(list(sums.values()), axis=0))
                for segments in plan.segmentations.containing(fine, used):
                    series = plan.rankings.series(segments, ranking)
                    self.states.add(analyzer.name, series, take(sums, used))


def _sums_by(codes: Array | None, values: Columns) -> Columns:
    if codes is None:
        return {name: column.sum(keepdims=True) for name, column in values.items()}
    codes = codes.astype(np.intp)
    return {name: np.bincount(codes, column) for name, column in values.items()}


def _merged(rows: Columns, unlabelled: Columns) -> Columns:
    """All scored rows, sorted by key, with the flag `unlabelled`."""
    parts = []
    if rows:
        segments = (name for name in rows if name.startswith("segment_"))
        rows = only(rows, "key", "positive", "weight", "count", *segments)
        parts.append(rows | {"unlabelled": np.zeros(len(rows["key"]), bool)})
    if unlabelled:
        flags = np.ones(len(unlabelled["key"]), bool)
        parts.append(unlabelled | {"positive": ~flags, "unlabelled": flags})
    return sort_unstably(stacked(parts), "key") if unlabelled else parts[0]
