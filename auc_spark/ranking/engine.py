"""The steps of a run, in the order in which the data flows."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.analyzer import Analyzer, Setting
from auc_spark.analyzers.schema import LEFT_OUT
from auc_spark.errors import InputError, no_rows
from auc_spark.inputs.labels import Labels
from auc_spark.metrics.columns import Columns, concat
from auc_spark.plan.chunks import labels_of
from auc_spark.plan.plan import Plan, make_plan
from auc_spark.plan.profile import check_total
from auc_spark.plan.reference import Reference
from auc_spark.plan.segmentations import numbered
from auc_spark.ranking import send, units
from auc_spark.ranking.context import Context, source_changed
from auc_spark.ranking.finish import REDUCED, Reduced, finish, finished
from auc_spark.ranking.rank import rank
from auc_spark.ranking.reread import reread
from auc_spark.ranking.shards import relay
from auc_spark.ranking.tables import Finished, tables_of
from auc_spark.runtime.flow import Flow, Runtime
from auc_spark.runtime.local import LocalFlow

_WHY_UNUSED = LEFT_OUT | {"immature": "a label that is not due yet (`label_delay`)"}


@dataclass(frozen=True)
class Outcome:
    models: tuple[str, ...]
    positive: str
    positive_rate: float | None
    input_rows: int
    # By series. The first ones are the models overall.
    figures: Columns
    tables: Callable[[], dict[str, Any]]
    # Frees what large tables keep cached in Spark.
    release: Callable[[], None]


def run(runtime: Runtime, analyzers: Sequence[Analyzer], reference: Reference | None) -> Outcome:
    reader = runtime.reader
    options, profile = reader.options, runtime.profile()
    models = reader.models or profile.models
    if not models or (options.segment_columns and not profile.segments):
        raise no_rows(options.where)
    options.check_models(models)
    segments = numbered(profile)
    plan = make_plan(profile, models, segments, reader.sizes, runtime.cores)
    for analyzer in analyzers:
        analyzer.prepare(Setting(plan.rankings, segments.names, plan.weight_scale, reference))
    context = Context(plan, tuple(analyzers))

    hashes = segments.hashes()
    sending = partial(send.send, context.calling(), hashes)
    runs = runtime.read(sending, last=not context.rereading, unused={"keep"})
    cells = int(np.minimum(segments.rows[:, None], plan.shards.sizes).sum())
    if any(plan.rankings.followers):
        runs = _ranked(runs, cells, context, is_last_round=False)
    states = _ranked(runs, cells, context, is_last_round=True)
    if plan.unit_splits:
        gather = partial(units.gather, context.calling("running", "of_units", "of_pairs"))
        states = context.by_unit.deliver(states, gather)
    if plan.fits_the_driver:
        states = LocalFlow(states.collect())
    merge = partial(finish, context.calling("of_units", "of_pairs", "finish", "of_overall"))
    done = context.by_segment.deliver(states, merge).kept(len(plan.reducers))
    with ExitStack() as on_failure:
        on_failure.callback(done.release)
        outcome = _outcome(done, segments.names, context, partial(reread, runtime, context, hashes))
        on_failure.pop_all()
    return outcome


def _ranked(runs: Flow, cells: int, context: Context, is_last_round: bool) -> Flow:
    runs = context.by_score.relayed(runs, partial(relay, context.calling()))
    return runs.with_offsets(
        context.by_score.destinations, cells, partial(rank, context, is_last_round)
    )


def _outcome(
    done: Flow,
    names: pa.Table,
    context: Context,
    read_again: Callable[[dict[str, Columns], int], dict[str, Columns]],
) -> Outcome:
    plan = context.plan
    found = {record.destination: record.columns[REDUCED][0] for record in done.collect(REDUCED)}
    notes = found[0].notes if 0 in found else []
    labels, input_rows = _checked_notes(notes, plan)
    # If no row was usable, there is no checksum, and a reducer may have heard of nothing.
    parts: list[Reduced] = [
        found.get(number) or finished(context, number, {})[0]
        for number in range(len(plan.reducers))
    ]
    checksum = parts[0].checksum
    if checksum is None or any(part.checksum != checksum for part in found.values()):
        raise source_changed()
    figures = concat([part.figures for part in parts])
    _check_models(figures, plan)
    rate = _positive_rate(figures, plan)
    ticks = np.unique(np.concatenate([note.ticks for note in notes]))
    overall, first_read = parts[0].overall, sum(note.checksum for note in notes) % 2**63
    states = read_again(overall, first_read) if context.rereading else {}
    all_series = Finished(figures, overall, checksum, done, ticks, states)
    tables = partial(tables_of, all_series, names, context)
    return Outcome(
        plan.rankings.models, labels.positive, rate, input_rows, figures, tables, done.release
    )


def _positive_rate(figures: Columns, plan: Plan) -> float | None:
    """The one rate that stands for the table. None if no row has a label.

    Models that share a label mostly share their rows too, so it is the rate of the model that
    has the most. The arms of an A/B test are pooled. With several labels, it is the first one's.
    """
    options = plan.options
    is_shared = len(options.labels) <= 1 and not options.is_multiclass and not options.only
    first = slice(plan.rankings.shown if is_shared else 1)
    positives = figures["positive_mass"][first].astype(float)
    mass = positives + figures["negative_mass"][first]
    used = slice(None) if not options.paired else [mass.argmax()]
    return float(positives[used].sum() / mass[used].sum()) if mass.any() else None


def _checked_notes(notes: Sequence[send.Note], plan: Plan) -> tuple[Labels, int]:
    """Returns the first label's values, and the rows that were read."""
    all_labels = labels_of(plan.options)
    rows = sum(note.rows for note in notes)
    for column, labels in all_labels.items():
        for note in notes:
            labels.seen |= note.labels[column].seen if note.labels else {}
        # A third label is the cause, even if a task that saw only two refused those.
        labels.check(final=False)
    for note in notes:
        if note.refusal:
            raise note.refusal
    if not rows:
        raise no_rows(plan.options.where)
    check_total(rows)
    for labels in all_labels.values():
        labels.check(final=True)
    return next(iter(all_labels.values())), rows


def _check_models(figures: Columns, plan: Plan) -> None:
    for number, (model, *_) in enumerate(plan.rankings.each[: plan.rankings.shown]):
        # The scores alone can be held against a reference.
        unlabelled = ("unlabelled",) if plan.options.has_reference else ()
        if not any(figures[name][number] for name in ("positives", "negatives", *unlabelled)):
            counts = ((figures[name][number], why) for name, why in _WHY_UNUSED.items())
            found = ", ".join(f"{count:,} with {why}" for count, why in counts if count)
            raise InputError(f"The model {model!r} has no usable row: {found or 'it has none'}.")
        masses = ("positive_mass", "negative_mass", "unlabelled_mass")
        scaled = sum(float(figures[name][number]) for name in masses)
        total = scaled / plan.weight_scale
        if plan.options.weight and not (1e-300 < total < 1e305 and 1e-60 < scaled < 1e60):
            raise InputError(
                f"The weights in {plan.options.weight!r} add up to {total:g} for {model!r}. "
                "Rescale them."
            )
