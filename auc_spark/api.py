"""`evaluate` and `roc_auc`."""

import datetime
import math
import time
from contextlib import ExitStack
from typing import Any

from auc_spark.errors import OptionError, run_failures_explained
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.scores import Scores, is_path, open_scores
from auc_spark.inputs.source_options import Source
from auc_spark.metrics.metric import Metric
from auc_spark.metrics.registry import METRICS
from auc_spark.options import Options
from auc_spark.ranking import engine
from auc_spark.ranking.chunks import Reading
from auc_spark.ranking.flow import DriverFlow, SparkFlow, input_records
from auc_spark.ranking.plan import Goal
from auc_spark.ranking.spark_setup import prepared
from auc_spark.ranking.tuning import Tuning
from auc_spark.results import Result, RunInfo
from auc_spark.session import pandas_warning_hidden


def evaluate(table: Any, **options: Any) -> Result:
    """Exact metrics and curves for every model and segment of a table, or of files by their path.

    Give at least `label` and `scores`. The keywords are the fields of `auc_spark.options.Options`,
    which docs/options.md explains, and with a path those of `read`. The work is done before this
    returns.
    """
    return evaluate_with(*_source_and_options(table, options))


def evaluate_with(table: Any, options: Options, *, needs_spark: bool = False) -> Result:
    """`table` is whatever `open_scores` takes, or what it gave."""
    started = time.perf_counter()
    scores = (
        table if isinstance(table, Scores) else open_scores(table, options, needs_spark=needs_spark)
    )
    with ExitStack() as caches:
        outcome = _run(scores, options, Goal(METRICS, everything=True), caches)
        release = caches.pop_all().close
    masses = ("positive_mass", "negative_mass") if options.weight else ("positives", "negatives")
    positives, negatives = (outcome.figures[name][: len(outcome.models)].sum() for name in masses)
    info = RunInfo(
        options,
        outcome.models,
        outcome.positive,
        float(positives / (positives + negatives)),
        outcome.input_rows,
        {"evaluate": time.perf_counter() - started},
        engine="spark" if scores.spark else "local",
        source=scores.source,
        computed_at=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
    )
    return Result(scores.spark, outcome.tables, info, release)


def roc_auc(table: Any, label: Any = None, score: Any = None, **options: Any) -> float | None:
    """One model's AUC over the whole table, or None if it has only one class.

    Also takes `positive`, `classes`, `lower_is_positive` (true or false), `weight`, `count`,
    `positive_count`, `derive`, `where` and `engine`, and with a path the keywords of `read`.
    """
    return one_figure(table, None, label=label, score=score, **options)


def one_figure(table: Any, metric: Metric | None, score: Any, **given: Any) -> float | None:
    """The AUC or one other metric, computing nothing else and leaving nothing cached."""
    for name in ("scores", "model", "segments", "unit", "baseline"):
        if name in given:
            raise OptionError(f"`roc_auc` gives one number. For `{name}`, use `evaluate`.")
    table, options = _source_and_options(
        table, given | {"scores": None if score is None else [score]}
    )
    with ExitStack() as caches:
        goal = Goal((metric,) if metric else (), False)
        outcome = _run(open_scores(table, options), options, goal, caches)
    value = float(outcome.figures[metric.column if metric else "auc"][0])
    return None if math.isnan(value) else value


def _source_and_options(table: Any, given: dict[str, Any]) -> tuple[Any, Options]:
    of_source = {name: given.pop(name) for name in Source.names() if name in given}
    if of_source and not is_path(table):
        raise OptionError(f"`{next(iter(of_source))}` goes with a path, not with a table.")
    return Source.of(of_source | {"input": table}) if is_path(table) else table, Options.of(given)


@pandas_warning_hidden()
@run_failures_explained()
def _run(scores: Scores, options: Options, goal: Goal, caches: ExitStack) -> engine.Outcome:
    if scores.spark is None or scores.frame is None:
        reading = Reading(options, scores.models, scores.null_is_absent, Tuning(), scores.check)
        tables = (table for piece in scores.pieces for table in piece.read())
        return engine.run(DriverFlow([input_records(tables, 0)]), reading, goal, caches)  # type: ignore[list-item]
    with prepared(scores.spark) as tuning, explained_failures():
        reading = Reading(options, scores.models, scores.null_is_absent, tuning, scores.check)
        return engine.run(SparkFlow.of_rows(scores.frame, tuning), reading, goal, caches)
