"""Applies `derive` and `where` in Spark, and selects the options' columns from the outcome."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark import limits
from auc_spark.errors import InputError
from auc_spark.inputs import spelling, sql, vectors
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.names import OURS, Column, Wanted, folded, label_column, role_of
from auc_spark.options import Options
from auc_spark.session import setting

# In a column's metadata: `auc_spark.read` made these fractions out of text.
WAS_TEXT = "auc_spark.was_text"
_TEXTS = (T.StringType, T.VarcharType, T.CharType)
_EXACT = "UTF8_BINARY"
_REALS = (T.FloatType, T.DoubleType)
# SQL that minds time zones itself.
_ABOUT_INSTANTS = re.compile(
    r"unix_|utc_timestamp|convert_timezone|current_timestamp|\bnow\b|\bAS\s+(?:long|bigint|double)"
    r"|:\d\d(?:\.\d+)?\s*(?:Z|[+-]\d\d|[A-Z]{3})",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Given:
    """A column of the user's table, and the SQL that selects it."""

    column: Column
    value: str
    type: T.DataType


def given_columns(
    frame: DataFrame, wanted: Wanted, notes: Sequence[Column] = ()
) -> tuple[DataFrame, dict[str, Given]]:
    """The rows that `where` keeps, and what stands behind each canonical column.

    `notes` are a reader's, on the first columns.
    """
    frame, given = _own_columns(frame, wanted, notes)
    # Only a reader's notes say that times are meant in a zone other than the session's.
    zones = {folded(note.name): note.zone for note in notes if note.zone}
    for name, expression in wanted.derive.items():
        with explained_failures("`only`" if name.startswith(OURS) else f"`derive` {name!r}"):
            frame = _with_column(frame, name, expression, given, zones)
            field = next(field for field in frame.schema if field.name == name)
        zones.pop(folded(name), None)
        given = [g for g in given if folded(g.column.name) != folded(name)]
        given.append(Given(_column(frame, field), sql.quoted(name), field.dataType))
    if wanted.where:
        with explained_failures("`where`"):
            if _views(wanted.where, given, zones):
                frame = _with_column(frame, "__auc_kept", wanted.where, given, zones)
                frame = frame.where("__auc_kept").drop("__auc_kept")
            else:
                frame = frame.where(wanted.where)
            # Spark Connect checks a plan only when it must work out a new schema.
            frame.selectExpr("1").schema  # noqa: B018

    found = {}
    for ours, place in replace(wanted, derive={}).selection([g.column.name for g in given]).items():
        frame, found[ours] = _unwrapped(frame, given[place], f"__auc_vector_{place}")
    return frame, found


def _own_columns(
    frame: DataFrame, wanted: Wanted, notes: Sequence[Column]
) -> tuple[DataFrame, list[Given]]:
    fields = frame.schema.fields
    # Spark cannot select `Score` beside `score`, so such columns get names of ours.
    uses = Counter(field.name.lower() for field in fields)
    stored = [
        f.name if uses[f.name.lower()] == 1 else f"__auc_twin_{i}" for i, f in enumerate(fields)
    ]
    frame = frame if len(uses) == len(fields) else frame.toDF(*stored)
    given = []
    for field, at, note in zip(
        fields, stored, notes or map(partial(_column, frame), fields), strict=False
    ):
        if field.metadata.get(WAS_TEXT) and folded(field.name) in wanted.keys:
            raise InputError(
                f"`auc_spark.read` took the column {field.name!r} as numbers, so 1.10 and 1.1 "
                f"would be one value. Give it column_types={{{field.name!r}: 'text'}}."
            )
        kind = T.StringType() if note.spelt else field.dataType
        given.append(Given(note, sql.quoted(note.spelt or at), kind))
    return frame, given


def raw_rows(frame: DataFrame, given: dict[str, Given], options: Options) -> DataFrame:
    """A score or a label is null in the rows that `only` keeps from every model that uses it."""
    users: dict[str, list[str]] = {}
    for i, model in enumerate(options.scores if options.only else ()):
        condition = given[f"only_{i}"].value if model in options.only else "true"
        for ours in (f"score_{i}", label_column(options, options.label_of(model))):
            users.setdefault(ours, []).append(condition)
    values = []
    for name, found in given.items():
        value = _raw(role_of(name), found)
        own = re.sub(r"(score_\d+)_\d+|#.*", r"\1", name)
        value = f"if({' OR '.join(users[own])}, {value}, NULL)" if own in users else value
        values.append(f"{value} AS {sql.quoted(name)}")
    return frame.selectExpr(*values)


def can_explore(kind: T.DataType) -> bool:
    single = (T.NumericType, T.BooleanType, T.DateType, T.TimestampType, T.TimestampNTZType)
    return isinstance(kind, (*single, *_TEXTS))


def _raw(role: str, given: Given) -> str:
    value, kind = given.value, given.type
    if getattr(kind, "collation", _EXACT) != _EXACT:
        # Spark would group `US` with `us`, where the tasks tell them apart.
        value, kind = f"collate({value}, '{_EXACT}')", T.StringType()
    is_text = isinstance(kind, (*_TEXTS, T.BinaryType))
    if is_text and role in ("segment", "model", "label", "explore"):
        # Long enough to be refused, and too short to fill the heap before that.
        most = limits.MAX_NAME_LENGTH + 1
        # `substring` alone would copy every value.
        return f"if(octet_length({value}) > {most}, substring({value}, 1, {most}), {value})"
    if role != "unit" or isinstance(kind, T.IntegralType | T.MapType):
        return value
    # Hashed here, a unit reaches Python as 8 bytes. A hash would pass over nulls inside it.
    whole = f"to_json(array({value}))" if isinstance(kind, T.ArrayType | T.StructType) else value
    return f"if({is_no_key(value, kind)}, NULL, xxhash64({whole}))"


def is_no_key(value: str, kind: T.DataType) -> str:
    if isinstance(kind, _TEXTS):
        bare = f"lower(btrim({value}, {sql.literal(spelling.SPACES)}))"
        return f"{value} IS NULL OR {sql.one_of(bare, spelling.MISSING_WORDS)}"
    return f"{value} IS NULL OR isnan({value})" if isinstance(kind, _REALS) else f"{value} IS NULL"


def _column(frame: DataFrame, field: T.StructField) -> Column:
    column = Column(field.name, "number" if isinstance(field.dataType, _REALS) else None)
    if isinstance(field.dataType, T.TimestampType):
        zone = setting(frame.sparkSession, "spark.sql.session.timeZone")
        # Java knows names of zones that Arrow does not. Such times are shown in UTC.
        with suppress(pa.ArrowInvalid):
            pa.array([0], pa.timestamp("us", zone)).cast(pa.string())
            return replace(column, zone=zone)
    return column


def _is_vector(kind: T.DataType) -> bool:
    stored = kind.sqlType() if isinstance(kind, T.UserDefinedType) else kind
    return isinstance(stored, T.StructType) and set(stored.names) == vectors.FIELDS.keys()


def _unwrapped(frame: DataFrame, given: Given, name: str) -> tuple[DataFrame, Given]:
    if not isinstance(given.type, T.UserDefinedType):
        return frame, given
    # The cast lets its fields be null, as they are in a missing vector.
    stored = given.type.sqlType()
    frame = frame.withColumn(name, F.unwrap_udt(given.value).cast(stored.simpleString()))
    return frame, Given(given.column, name, stored)


def _views(expression: str, given: list[Given], zones: dict[str, str]) -> list[tuple[Given, str]]:
    """The columns that this SQL should see in another form, and that form of the value `{0}`."""
    tokens = [folded(sql.unquoted(token)) for token in sql.TOKEN.findall(expression)]
    indexed = {token for token, after in pairwise(tokens) if after == "["}
    named = [g for g in given if folded(g.column.name) in tokens]
    timed = [g for g in named if isinstance(g.type, T.TimestampType)]
    own_zones = {zones.get(folded(g.column.name)) for g in timed}
    views = []
    if len(own_zones) == 1 and (zone := own_zones.pop()) and not _ABOUT_INSTANTS.search(expression):
        # The clock on the wall where the times are meant, as pandas shows them.
        utc = "TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '0.000001' SECOND * unix_micros({0})"
        views += [(g, f"convert_timezone('UTC', {sql.literal(zone)}, {utc})") for g in timed]
    sparse = "coalesce(get({0}.values, int(array_position({0}.indices, i)) - 1), 0D)"
    dense = (
        f"if({{0}}.type = 1, {{0}}.values, transform(sequence(0, {{0}}.size - 1), i -> {sparse}))"
    )
    for g in (g for g in given if folded(g.column.name) in indexed):
        if _is_vector(g.type) or isinstance(g.type, _TEXTS):
            split = "CAST(split(btrim({0}, '[] '), ' *, *| +') AS ARRAY<DOUBLE>)"
            views.append((g, dense if _is_vector(g.type) else split))
    return views


def _with_column(
    frame: DataFrame, name: str, expression: str, given: list[Given], zones: dict[str, str]
) -> DataFrame:
    originals = {}
    for number, (g, view) in enumerate(_views(expression, given, zones)):
        kept = originals[g.column.name] = f"__auc_original_{number}"
        frame = frame.withColumn(kept, F.expr(sql.quoted(g.column.name)))
        frame, bare = _unwrapped(frame, replace(g, value=kept), "__auc_bare")
        frame = frame.withColumn(g.column.name, F.expr(view.format(bare.value)))
    frame = frame.withColumn(name, F.expr(expression))
    for column, kept in originals.items():
        frame = frame if column.lower() == name.lower() else frame.withColumn(column, F.col(kept))
    return frame.drop("__auc_bare", *originals.values()) if originals else frame
