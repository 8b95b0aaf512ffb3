"""The third stage, in Spark: applies `derive` and `where` to a DataFrame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.errors import InputError
from auc_spark.inputs import vectors
from auc_spark.inputs.names import InputColumn, Wanted, folded, option_of_derived
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.inputs.spark.rows import REALS, TEXTS, SameRows, SparkRows
from auc_spark.inputs.table import Table
from auc_spark.options import OURS, Options
from auc_spark.spark.session import setting
from auc_spark.sql.text import literal, quoted

if TYPE_CHECKING:
    from auc_spark.inputs.views import Sort

# In a column's metadata: `auc_spark.read` made these fractions out of text.
WAS_TEXT = "auc_spark.was_text"
_SINGLE_VALUES = (T.NumericType, T.BooleanType, T.DateType, T.TimestampType, T.TimestampNTZType)
# Each is the SQL of a `View` of the value {0}.
_UTC_WALL = "TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '0.000001' SECOND * unix_micros({0})"
_SPARSE_VALUE = "coalesce(get({0}.values, int(array_position({0}.indices, i)) - 1), 0D)"
_DENSE = f"transform(sequence(0, {{0}}.size - 1), i -> {_SPARSE_VALUE})"
_VECTOR_AS_LIST = f"if({{0}}.type = 1, {{0}}.values, {_DENSE})"
_TEXT_AS_LIST = "CAST(split(btrim({0}, '[] '), ' *, *| +') AS ARRAY<DOUBLE>)"


@dataclass(frozen=True)
class Given:
    """A column of the user's table."""

    column: InputColumn
    # The frame's column that has its values as they were written, and the type of that.
    stored: str
    type: T.DataType


@dataclass(frozen=True)
class SparkQuery:
    frame: DataFrame
    given: Sequence[Given]
    files: SameRows | None

    @classmethod
    def of(
        cls,
        frame: DataFrame,
        wanted: Wanted,
        notes: Sequence[InputColumn] = (),
        files: Table | None = None,
    ) -> Self:
        """`notes` are a reader's, on the first columns. Tasks can open any `files` themselves."""
        frame, given = _own_columns(frame, wanted, notes)
        structs = [g.column.name for g in given if isinstance(g.type, T.StructType | T.MapType)]
        wanted = wanted.completed([g.column.name for g in given], structs)
        noted = {note.name.lower(): note for note in notes}
        for name, text in wanted.derive.items():
            with explained_failures(option_of_derived(name)):
                frame, text, views = _with_views(frame, text, noted)
                frame = frame.withColumn(name, F.expr(text)).drop(*views)
                field = next(field for field in frame.schema if field.name == name)
            noted.pop(name.lower(), None)
            given = [g for g in given if folded(g.column.name) != folded(name)]
            given.append(Given(_column(frame, field), name, field.dataType))
        if wanted.where:
            with explained_failures("`where`"):
                frame, text, views = _with_views(frame, wanted.where, noted)
                frame = frame.where(text).drop(*views)
                # Spark Connect checks a plan only when it must work out a new schema.
                frame.selectExpr("1").schema  # noqa: B018
        if files is None or wanted.expressions:
            return cls(frame, given, None)
        return cls(frame, given, SameRows(files, wanted.selection([c.name for c in files.columns])))

    @property
    def columns(self) -> list[InputColumn]:
        return [each.column for each in self.given]

    def can_explore(self, position: int) -> bool:
        return isinstance(self.given[position].type, (*_SINGLE_VALUES, *TEXTS))

    def unwrapped(self, selection: Mapping[str, int]) -> tuple[DataFrame, dict[str, Given]]:
        """The frame, and these of its columns in types that SQL and Arrow can look into."""
        frame, found = self.frame, {}
        for ours, at in selection.items():
            found[ours] = given = self.given[at]
            if isinstance(given.type, T.UserDefinedType):
                found[ours] = Given(given.column, f"{OURS}vector_{at}", given.type.sqlType())
                frame = frame.withColumn(found[ours].stored, _bare(given.stored, given.type))
        return frame, found

    def select(self, selection: Mapping[str, int], options: Options) -> SparkRows:
        frame, found = self.unwrapped(selection)
        values = {ours: (quoted(each.stored), each.type) for ours, each in found.items()}
        return SparkRows.of(frame, values, options, self.files)


def _own_columns(
    frame: DataFrame, wanted: Wanted, notes: Sequence[InputColumn]
) -> tuple[DataFrame, list[Given]]:
    fields = frame.schema.fields
    # Spark cannot select `Score` beside `score`, so such columns get names of ours.
    uses = Counter(field.name.lower() for field in fields)
    stored = [
        f.name if uses[f.name.lower()] == 1 else f"{OURS}twin_{i}" for i, f in enumerate(fields)
    ]
    frame = frame if len(uses) == len(fields) else frame.toDF(*stored)
    given = []
    for field, name, note in zip(
        fields, stored, notes or map(partial(_column, frame), fields), strict=False
    ):
        if field.metadata.get(WAS_TEXT) and folded(field.name) in wanted.keys:
            raise InputError(
                f"`auc_spark.read` took the column {field.name!r} as numbers, so 1.10 and 1.1 "
                f"would be one value. Give it column_types={{{field.name!r}: 'text'}}."
            )
        kind = T.StringType() if note.spelt else field.dataType
        given.append(Given(note, note.spelt or name, kind))
    return frame, given


def _column(frame: DataFrame, field: T.StructField) -> InputColumn:
    column = InputColumn(field.name, "number" if isinstance(field.dataType, REALS) else None)
    if isinstance(field.dataType, T.TimestampType):
        zone = setting(frame.sparkSession, "spark.sql.session.timeZone")
        # Java knows names of zones that Arrow does not. Such times are shown in UTC.
        with suppress(pa.ArrowInvalid):
            pa.array([0], pa.timestamp("us", zone)).cast(pa.string())
            return replace(column, zone=zone)
    return column


def _with_views(
    frame: DataFrame, text: str, notes: Mapping[str, InputColumn]
) -> tuple[DataFrame, str, list[str]]:
    """The frame with the views that this SQL needs, the SQL that names them, and their names."""
    # Imported here, because sqlglot takes a tenth of a second.
    from auc_spark.inputs.views import with_views

    fields = {field.name.lower(): field for field in frame.schema}
    sorts = {name: _sort_of(field.dataType) for name, field in fields.items()}
    text, views = with_views(text, sorts, notes)
    for name, view in views.items():
        field = fields[view.column]
        if view.zone:
            form = f"convert_timezone('UTC', {literal(view.zone)}, {_UTC_WALL})"
        else:
            form = _VECTOR_AS_LIST if _is_vector(field.dataType) else _TEXT_AS_LIST
        frame = frame.withColumn(name, _bare(field.name, field.dataType))
        frame = frame.withColumn(name, F.expr(form.format(quoted(name))))
    return frame, text, list(views)


def _sort_of(kind: T.DataType) -> "Sort | None":
    if _is_vector(kind):
        return "vector"
    is_instant = isinstance(kind, T.TimestampType)
    return "instant" if is_instant else "text" if isinstance(kind, TEXTS) else None


def _is_vector(kind: T.DataType) -> bool:
    stored = kind.sqlType() if isinstance(kind, T.UserDefinedType) else kind
    return isinstance(stored, T.StructType) and set(stored.names) == vectors.FIELDS.keys()


def _bare(name: str, kind: T.DataType) -> "F.Column":
    if not isinstance(kind, T.UserDefinedType):
        return F.expr(quoted(name))
    # The cast lets its fields be null, as they are in a missing vector.
    return F.unwrap_udt(quoted(name)).cast(kind.sqlType().simpleString())
