"""Applies `derive` and `where`, and finds the options' columns in the outcome."""

from collections import Counter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.inputs import casts, names, spelling, sql
from auc_spark.inputs.casts import Given
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.names import Wanted


def given_columns(frame: DataFrame, wanted: Wanted) -> tuple[DataFrame, dict[str, Given]]:
    """The rows that `where` keeps, and each column that an option names."""
    fields = frame.schema.fields
    file = sql.quoted(sql.FILE_COLUMN) if any(f.name == sql.FILE_COLUMN for f in fields) else None
    frame, stored = _with_distinct_names(frame, fields)
    frame, stored = _with_typed_text(frame, fields, stored, wanted, file)

    derived = {name.lower() for name in wanted.derive}
    kept = [(f, at) for f, at in zip(fields, stored, strict=True) if f.name.lower() not in derived]
    for name, expression in wanted.derive.items():
        with explained_failures(f"`derive` {name!r}"):
            frame = frame.withColumn(name, F.expr(expression))
            kept.append((next(f for f in frame.schema if f.name == name), name))
    if wanted.where:
        with explained_failures("`where`"):
            frame = frame.where(wanted.where)
            # Spark Connect checks a plan only when it must work out a new schema.
            frame.selectExpr("1").schema  # noqa: B018

    known = [field.name for field, _ in kept]
    columns: dict[str, Given] = {}
    for option, name in wanted.columns:
        field, at = kept[names.position_of(name, known, option)]
        if isinstance(field.dataType, T.UserDefinedType) and casts.is_vector(field.dataType):
            vector, at = sql.quoted(at), f"__auc_vector_{len(columns)}"
            frame = frame.withColumn(at, F.unwrap_udt(vector))
        decimal = field.metadata.get(spelling.DECIMAL)
        columns[name] = Given(sql.quoted(at), name, field.dataType, decimal, file)
    return frame, columns


def _with_distinct_names(
    frame: DataFrame, fields: list[T.StructField]
) -> tuple[DataFrame, list[str]]:
    """Spark cannot select `Score` beside `score`, so such columns get names of ours."""
    uses = Counter(field.name.lower() for field in fields)
    stored = [
        field.name if uses[field.name.lower()] == 1 else f"__auc_twin_{position}"
        for position, field in enumerate(fields)
    ]
    return (frame if len(uses) == len(fields) else frame.toDF(*stored)), stored


def _with_typed_text(
    frame: DataFrame,
    fields: list[T.StructField],
    stored: list[str],
    wanted: Wanted,
    file: str | None,
) -> tuple[DataFrame, list[str]]:
    """Lets SQL see a text file's numbers as numbers: as text, 9 > 10.

    The text stays beside them, because a segment `1.10` is not the segment `1.1`.
    """
    in_sql = wanted.in_sql
    fractional = {
        names.folded(name) for role, name in wanted.columns if role in ("scores", "weight")
    }
    changes, stored = {}, list(stored)
    for position, field in enumerate(fields):
        kind, name = field.metadata.get(spelling.KIND, "text"), names.folded(field.name)
        if name not in in_sql or kind == "text" or not isinstance(field.dataType, T.StringType):
            continue
        value = sql.quoted(stored[position])
        text = spelling.Text(value, field.name, field.metadata.get(spelling.DECIMAL), file)
        changes[stored[position]] = F.expr(text.typed("number" if name in fractional else kind))
        stored[position] = f"__auc_text_{position}"
        changes[stored[position]] = F.expr(value)
    return (frame.withColumns(changes) if changes else frame), stored
