"""`evaluate` and `roc_auc`."""

import datetime
import importlib.util
import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from auc_spark.analyzers.analyzer import Analyzer, CurveMetric
from auc_spark.analyzers.auc import Auc
from auc_spark.api import arrays
from auc_spark.errors import InputError, OptionError, run_failures_explained
from auc_spark.explore import explored, without_slices
from auc_spark.inputs.scores import Scores, is_path, open_scores, reusable
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.options import Options
from auc_spark.plan.chunks import Reader
from auc_spark.plan.profile import TooManySegments
from auc_spark.plan.reference import Reference
from auc_spark.plan.sizes import Sizes
from auc_spark.ranking import engine
from auc_spark.runtime.flow import Runtime
from auc_spark.runtime.local import LocalRuntime
from auc_spark.spark.session import pandas_warning_hidden

if TYPE_CHECKING:
    from auc_spark.results import Result


def evaluate(table: Any, **options: Any) -> "Result":
    """Exact metrics and curves for every model and segment of a table, or of the files at a path.

    Give at least `label` and `scores`. The keywords are the fields of `auc_spark.options.Options`,
    and with a path those of `read`. docs/options.md explains them. The work is done before this
    returns.
    """
    table, options = _with_source(table, options)
    earlier = options.get("reference")
    if earlier is not None and hasattr(earlier, "info"):
        # By its place, a saved reference cannot be overwritten by the run that it judges.
        name = earlier.output or f"the result of {earlier.info.computed_at or 'an earlier run'}"
        options |= {"reference": name, "reference_date": earlier.date}
        return evaluate_with(table, Options.of(options), earlier=earlier)
    return evaluate_with(table, Options.of(options))


def evaluate_with(
    table: Any,
    options: Options,
    *,
    needs_spark: bool = False,
    earlier: "Result | None" = None,
) -> "Result":
    """`table` is whatever `open_scores` takes, or what it gave."""
    from auc_spark.results import Result, RunInfo

    _refuse_without_scipy(options)
    started, now = time.perf_counter(), datetime.datetime.now(datetime.UTC)
    with run_failures_explained(), pandas_warning_hidden(), ExitStack() as copies:
        if options.reference_where:
            is_open = isinstance(table, Scores)
            table = Source.of(table.source) if is_open else reusable(table, options)
        options, reference = _with_reference(table, options, earlier)
        own = options.on_evaluated_rows()
        is_open = isinstance(table, Scores)
        scores = table if is_open else open_scores(table, own, needs_spark=needs_spark)
        job = explored(scores, own, copies)
        outcome = _run(job.scores, job.options, job.analyzers(), reference)
        tables = job.tables(outcome.tables())
        joins = tuple(scores.label_joins())
    info = RunInfo(
        replace(options, bands=scores.bands),
        outcome.models,
        outcome.positive,
        outcome.positive_rate,
        outcome.input_rows,
        {"evaluate": time.perf_counter() - started},
        engine="spark" if scores.spark else "local",
        source=scores.source,
        unexplored=job.skipped,
        label_joins=joins,
        computed_at=now.isoformat(timespec="seconds"),
    )
    return Result(scores.spark, tables, info, outcome.release)


def roc_auc(table: Any, label: Any = None, score: Any = None, **options: Any) -> float | None:
    """One model's AUC over the whole table, or None if it has only one class.

    Call it as `roc_auc(table, "label", "score")`, or with two arrays as `roc_auc(y, s)`. It also
    takes `positive`, `classes`, `lower_is_positive` (true or false), `weight`, `count`,
    `positive_count`, `derive`, `where` and `engine`, and with a path the keywords of `read`.
    """
    if score is None and label is not None and not isinstance(label, str | int):
        table, options = arrays.as_table(table, label, options)
        label, score = arrays.LABEL, arrays.SCORE
        if options.keys() <= {"positive", "classes", "lower_is_positive"}:
            return arrays.auc(table, _one_model(score, options | {"label": label}))
        options = {"engine": "local"} | options
    return one_figure(table, None, label=label, score=score, **options)


def one_figure(
    table: Any, metric: type[CurveMetric] | None, score: Any, **given: Any
) -> float | None:
    """The AUC or one other metric, computing nothing else and leaving nothing cached."""
    table, given = _with_source(table, given)
    options = _one_model(score, given)
    analyzers = [kind(options) for kind in (Auc, metric) if kind]
    with run_failures_explained(), pandas_warning_hidden():
        outcome = _run(open_scores(table, options), options, analyzers, None)
        outcome.release()
    value = float(outcome.figures[metric.column if metric else "auc"][0])
    return None if math.isnan(value) else value


def _refuse_without_scipy(options: Options) -> None:
    """The zip cannot hold SciPy, and the tests that need it come at the end of a long run."""
    for name in ("probabilities", "fold", "swaps"):
        if getattr(options, name) and not importlib.util.find_spec("scipy"):
            raise OptionError(f"`{name}` needs SciPy on the driver: pip install scipy.")


def _with_reference(
    table: Any, options: Options, earlier: "Result | None"
) -> tuple[Options, Reference | None]:
    """The options, with the reference's edges for their bands, and the reference."""
    from auc_spark.results import load

    with ExitStack() as caches:
        if options.reference_where:
            earlier = _of_reference_rows(table, options)
            caches.callback(earlier.unpersist)
        elif options.reference and not earlier:
            earlier = load(options.reference, options.reference_date)
        if not earlier:
            return options, None
        theirs = earlier.info.options
        read = without_slices(earlier.to_arrow) if theirs.explore else earlier.to_arrow
        options = options.with_bands_of(theirs)
        return options, Reference.of(read, theirs, options)


def _of_reference_rows(table: Any, options: Options) -> "Result":
    try:
        return evaluate_with(table, replace(options.on_reference_rows(), explore=()))
    except (OptionError, InputError) as error:
        # This run's `where` holds `reference_where` too, and the message would name only the first.
        raise type(error)(f"For the rows of `reference_where`: {error}") from None


def _one_model(score: Any, given: dict[str, Any]) -> Options:
    several = ("scores", "model", "segments", "bands", "every", "fold", "explore", "unit")
    for name in (*several, "baseline", "reference", "reference_where"):
        if name in given:
            raise OptionError(f"`roc_auc` gives one number. For `{name}`, use `evaluate`.")
    return Options.of(given | {"scores": None if score is None else [score]})


def _with_source(table: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A path takes the keywords of `read` with it."""
    of_source = {name: given.pop(name) for name in Source.names() if name in given}
    if of_source and not is_path(table):
        raise OptionError(f"`{next(iter(of_source))}` goes with a path, not with a table.")
    return Source.of(of_source | {"input": table}) if is_path(table) else table, given


def _run(
    scores: Scores,
    options: Options,
    analyzers: Sequence[Analyzer],
    reference: Reference | None,
) -> engine.Outcome:
    def reader(sizes: Sizes) -> Reader:
        return Reader(options, sizes, scores.models, scores.null_is_absent, scores.check)

    with ExitStack() as borrowed, explained_failures():
        runtime: Runtime
        if scores.spark:
            from auc_spark.runtime.guest import sizes_of
            from auc_spark.runtime.spark import SparkRuntime

            runtime = SparkRuntime(scores, reader(sizes_of(scores.spark)), borrowed)
        else:
            runtime = LocalRuntime(scores.pieces, reader(Sizes()))
        try:
            return engine.run(runtime, analyzers, reference)
        except TooManySegments as refusal:
            raise refusal.with_mend(scores.float_segments) from None
