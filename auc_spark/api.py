"""`evaluate` and `roc_auc`."""

import math
import time
from contextlib import ExitStack
from typing import Any

from pyspark.sql import SparkSession

from auc_spark.errors import OptionError
from auc_spark.inputs.canonical import score_frame
from auc_spark.inputs.failures import explained_failures, source_changes_explained
from auc_spark.metrics.metric import Metric
from auc_spark.metrics.registry import METRICS
from auc_spark.options import Options
from auc_spark.ranking import engine
from auc_spark.ranking.chunks import Reading
from auc_spark.ranking.flow import SparkFlow
from auc_spark.ranking.plan import Goal
from auc_spark.ranking.spark_setup import prepared
from auc_spark.results import Result, RunInfo


def evaluate(table: Any, **options: Any) -> Result:
    """Exact metrics and curves for every model and segment of a Spark, pandas or Arrow table.

    Give at least `label` and `scores`. The keywords are the fields of `auc_spark.options.Options`,
    and docs/options.md explains them. The work is done before this returns.
    """
    return evaluate_with(table, Options.of(options))


def evaluate_with(table: Any, options: Options) -> Result:
    started = time.perf_counter()
    with ExitStack() as caches:
        spark, outcome = _run(table, options, Goal(METRICS, everything=True), caches)
        release = caches.pop_all().close
    masses = ("positive_mass", "negative_mass") if options.weight else ("positives", "negatives")
    positives, negatives = (outcome.figures[name][: len(outcome.models)].sum() for name in masses)
    rate = float(positives / (positives + negatives))
    seconds = {"evaluate": time.perf_counter() - started}
    info = RunInfo(options, outcome.models, outcome.positive, rate, outcome.input_rows, seconds)
    return Result(spark, outcome.tables, info, release)


def roc_auc(
    table: Any, label: str | None = None, score: str | None = None, **options: Any
) -> float | None:
    """One model's AUC over the whole table, or None if it has only one class.

    Also takes `positive`, `lower_is_positive` (true or false), `weight`, `count`,
    `positive_count`, `derive` and `where`.
    """
    return one_figure(table, None, label=label, score=score, **options)


def one_figure(table: Any, metric: Metric | None, score: str | None, **given: Any) -> float | None:
    """The AUC or one other metric, computing nothing else and leaving nothing cached."""
    for name in ("scores", "model", "segments", "unit", "baseline"):
        if name in given:
            raise OptionError(f"`roc_auc` gives one number. For `{name}`, use `evaluate`.")
    if isinstance(given.get("lower_is_positive"), bool):
        given["lower_is_positive"] = [score] * given["lower_is_positive"]
    options = Options.of(given | {"scores": None if score is None else [score]})
    with ExitStack() as caches:
        _, outcome = _run(table, options, Goal((metric,) if metric else (), False), caches)
    value = float(outcome.figures[metric.column if metric else "auc"][0])
    return None if math.isnan(value) else value


def _run(
    table: Any, options: Options, goal: Goal, caches: ExitStack
) -> tuple[SparkSession, engine.Outcome]:
    scores = score_frame(table, options)
    spark = scores.frame.sparkSession
    with prepared(spark) as tuning, explained_failures(), source_changes_explained():
        reading = Reading(options, scores.models, scores.null_is_absent, tuning)
        return spark, engine.run(SparkFlow.of_rows(scores.frame, tuning), reading, goal, caches)
