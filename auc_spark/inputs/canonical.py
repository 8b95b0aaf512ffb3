"""The one shape in which every score table reaches the engine."""

from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame

from auc_spark.inputs import casts, pairing, sql
from auc_spark.inputs.casts import Cast, Given
from auc_spark.inputs.expressions import given_columns
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.in_memory import to_spark
from auc_spark.inputs.names import Wanted
from auc_spark.options import Options


@dataclass(frozen=True)
class ScoreFrame:
    """A table with only these columns, each present only where the options call for it.

    label            boolean, a number or text; null or NaN when missing
    score_0, ...     float or double, in the order of `models`; null or NaN when missing
    model            text: in a long table, the model that `score_0` belongs to
    segment_0, ...   text, integer, boolean or date, in the order of `Options.segment_columns`
    weight           double
    count            double or integer
    positive_count   double or integer
    unit             long: the value if it is an integer, else its hash; null when missing
    problem          text: null, or the message that refuses the input because of this row

    The engine checks what the values mean: which label is positive, a third label, and weights
    and counts that are missing, negative, fractional or infinite.
    """

    frame: DataFrame
    # Empty where the `model` column names them.
    models: tuple[str, ...]
    # In a long table turned wide, null says that the model has no such row, and NaN that its
    # score is missing.
    null_is_absent: bool = False


def score_frame(table: Any, options: Options) -> ScoreFrame:
    """`table` is a Spark DataFrame, a pandas DataFrame or an Arrow table.

    This runs no Spark job, except to list the models of a long table whose rows must be paired.
    """
    wanted = Wanted.by(options)
    with explained_failures():
        frame, given = given_columns(to_spark(table, wanted), wanted)
    columns = _casts(given, options)
    frame = _select(frame, columns)
    if not options.model:
        return ScoreFrame(frame, options.scores)
    if not options.pairs_rows:
        return ScoreFrame(frame, ())
    models = pairing.models_in(frame, options)
    shared = {ours: theirs for ours, theirs in _sources(options).items() if _is_shared(ours)}
    return ScoreFrame(pairing.widened(frame, models, shared), models, null_is_absent=True)


def _sources(options: Options) -> dict[str, str]:
    """The user's column behind each of ours."""
    sources = {
        "label": options.label,
        **{f"score_{i}": name for i, name in enumerate(options.scores)},
        "model": options.model,
        **{f"segment_{i}": name for i, name in enumerate(options.segment_columns)},
        "weight": options.weight,
        "count": options.count,
        "positive_count": options.positive_count,
        "unit": options.unit,
        "id": options.id if options.pairs_rows else None,
    }
    return {ours: theirs for ours, theirs in sources.items() if theirs}


def _is_shared(column: str) -> bool:
    return column not in ("score_0", "model", "id")


def _casts(given: dict[str, Given], options: Options) -> dict[str, Cast]:
    by_role = {
        "label": lambda column, _: casts.label(column, options.positive),
        "score": casts.score,
        "model": casts.model,
        "segment": lambda column, _: casts.segment(column),
        "weight": casts.weight,
        "count": casts.count,
        "positive_count": casts.count,
        "unit": lambda column, _: casts.unit(column),
        "id": casts.key,
    }
    return {
        ours: by_role[ours.rstrip("_0123456789")](given[theirs], _staged(ours))
        for ours, theirs in _sources(options).items()
    }


def _staged(column: str) -> str:
    return f"__auc_{column}"


def _select(frame: DataFrame, columns: dict[str, Cast]) -> DataFrame:
    problems = [problem for cast in columns.values() for problem in cast.problems]
    if not problems:
        return frame.selectExpr(*(f"{cast.value} AS {name}" for name, cast in columns.items()))
    # Two steps, so that the checks reuse a parsed number and do not parse it again.
    staged = frame.selectExpr(
        "*", *(f"{cast.value} AS {_staged(name)}" for name, cast in columns.items())
    )
    return staged.selectExpr(
        *(f"{_staged(name)} AS {name}" for name in columns), f"{sql.first_of(problems)} AS problem"
    )
