"""Turns a column of any type into a score, a label, a segment, an amount or a unit."""

from dataclasses import dataclass, field

from pyspark.sql import types as T

from auc_spark import limits
from auc_spark.errors import InputError
from auc_spark.inputs import spelling, sql
from auc_spark.inputs.spelling import Problems, Text

_REALS = (T.FloatType, T.DoubleType)
_TEXTS = (T.StringType, T.VarcharType, T.CharType)
# What Spark ML stores for a vector; type 1 is dense and type 0 sparse.
_VECTOR_FIELDS = ["type", "size", "indices", "values"]


@dataclass(frozen=True)
class Given:
    """A column of the user's table: its SQL, and the name by which the user knows it."""

    value: str
    name: str
    type: T.DataType
    decimal: str | None = None
    file: str | None = None

    @property
    def text(self) -> Text:
        return Text(self.value, self.name, self.decimal, self.file)

    def cast(self, to: str) -> str:
        # Unlike CAST, this does not depend on ANSI mode.
        return f"try_cast({self.value} AS {to})"

    def unfit(self, role: str, expected: str) -> InputError:
        return InputError(
            f"Column {self.name!r} has type {self.type.simpleString()}, but {role} must be "
            f"{expected}. Convert it with `derive`."
        )


@dataclass(frozen=True)
class Cast:
    value: str
    # Pairs of a condition and a message. They may refer to the result by its name.
    problems: Problems = field(default_factory=list)


def is_vector(kind: T.DataType) -> bool:
    stored = kind.sqlType() if isinstance(kind, T.UserDefinedType) else kind
    return isinstance(stored, T.StructType) and stored.fieldNames() == _VECTOR_FIELDS


def score(column: Given, result: str) -> Cast:
    if is_vector(column.type):
        return _from_vector(column)
    if isinstance(column.type, T.ArrayType):
        length = f"size({column.value})"
        element = f"get({column.value}, {length} - 1)"
        last = Given(element, column.name, column.type.elementType, column.decimal, column.file)
        inner = _number(last, result, "a score")
        return Cast(inner.value, [_wrong_length(column, length), *inner.problems])
    return _number(column, result, "a score")


def weight(column: Given, result: str) -> Cast:
    if isinstance(column.type, T.NumericType) and not isinstance(column.type, T.DoubleType):
        return Cast(column.cast("DOUBLE"))
    return _number(column, result, "a weight")


def count(column: Given, result: str) -> Cast:
    if isinstance(column.type, T.IntegralType):
        return Cast(column.value)
    if isinstance(column.type, T.NumericType):
        return Cast(column.cast("DOUBLE"))
    return _number(column, result, "a count")


def label(column: Given, positive: str | None) -> Cast:
    if isinstance(column.type, (T.BooleanType, T.IntegralType, *_REALS)):
        return Cast(column.value)
    if isinstance(column.type, T.DecimalType | T.NullType):
        return Cast(column.cast("DOUBLE"))
    if not isinstance(column.type, _TEXTS):
        raise column.unfit("a label", "a boolean, a number or text")
    words: tuple[str, ...] = spelling.NO_NUMBER_WORDS
    if positive is not None:
        words = tuple(word for word in spelling.MISSING_WORDS if word != positive.lower())
    value = column.text.without(words)
    if column.decimal == ",":
        value = f"regexp_replace({value}, '^([+-]?[0-9]+),(0+)$', '$1.$2')"
    # Trimming and folding the usual labels would add a quarter to the scan of a CSV file.
    return Cast(f"if({column.value} IN ('0', '1', 'false', 'true'), {column.value}, {value})")


def segment(column: Given) -> Cast:
    if isinstance(column.type, (T.IntegralType, T.BooleanType, T.DateType)):
        return Cast(column.value)
    return Cast(_as_text(column, "a segment"))


def model(column: Given, result: str) -> Cast:
    unnamed = sql.message(f"A row has no model name in column {column.name!r}.", file=column.file)
    return Cast(_as_text(column, "a model's name"), [(f"coalesce({result}, '') = ''", unnamed)])


def unit(column: Given) -> Cast:
    if isinstance(column.type, T.IntegralType):
        return Cast(column.value if column.type == T.LongType() else column.cast("BIGINT"))
    return Cast(f"if({_is_no_key(column)}, NULL, xxhash64({column.value}))")


def key(column: Given, result: str) -> Cast:
    """The `id` of a long table, kept as it is because a hash could pair two different rows."""
    words = f"A row has no id in column {column.name!r}, so it cannot be paired across models."
    problem = (f"{result} IS NULL", sql.message(words, file=column.file))
    return Cast(f"if({_is_no_key(column)}, NULL, {column.value})", [problem])


def _is_no_key(column: Given) -> str:
    if isinstance(column.type, T.MapType):
        raise column.unfit("a unit or an id", "a single value")
    if isinstance(column.type, _TEXTS):
        return column.text.is_missing(spelling.MISSING_WORDS)
    is_nan = f" OR isnan({column.value})" if isinstance(column.type, _REALS) else ""
    return f"{column.value} IS NULL{is_nan}"


def _as_text(column: Given, role: str) -> str:
    if isinstance(column.type, T.StringType):
        return column.value
    if isinstance(column.type, _REALS):
        return f"if({column.value} = 0, '0.0', {column.cast('STRING')})"
    if isinstance(column.type, T.BinaryType):
        return f"hex({column.value})"
    if not isinstance(column.type, T.AtomicType | T.NullType):
        raise column.unfit(role, "a single value")
    return column.cast("STRING")


def _number(column: Given, result: str, role: str) -> Cast:
    kind = column.type
    if isinstance(kind, _REALS):
        return Cast(column.value)
    if isinstance(kind, _TEXTS):
        return Cast(column.text.number(), column.text.number_problems(result))
    if not isinstance(kind, T.NumericType | T.BooleanType | T.NullType):
        raise column.unfit(role, "a number")
    limit = limits.MAX_EXACT_INTEGER
    whole_digits = kind.precision - kind.scale if isinstance(kind, T.DecimalType) else 0
    if isinstance(kind, T.LongType) or 10**whole_digits > limit:
        too_large = f"{column.value} NOT BETWEEN -{limit} AND {limit}"
        return Cast(column.cast("DOUBLE"), [(too_large, column.text.fault(spelling.TOO_LARGE))])
    return Cast(column.cast("DOUBLE"))


def _from_vector(column: Given) -> Cast:
    kind, size, indices, values = (f"{column.value}.`{name}`" for name in _VECTOR_FIELDS)
    length = f"if({kind} = 1, size({values}), {size})"
    stored_at = f"CAST(array_position({indices}, {size} - 1) AS INT) - 1"
    cases = [
        (f"{kind} = 1", f"get({values}, size({values}) - 1)"),
        (f"{kind} = 0", f"coalesce(get({values}, {stored_at}), 0D)"),
    ]
    return Cast(sql.first_of(cases), [_wrong_length(column, length)])


def _wrong_length(column: Given, length: str) -> tuple[str, str]:
    words = (
        f"Column {column.name!r} holds a vector of \0 values, but a score has 1 or 2. "
        "Pick the positive class's value with `derive`."
    )
    found = f"{column.value} IS NOT NULL AND {length} NOT IN (1, 2)"
    return found, sql.message(words, length, file=column.file)
