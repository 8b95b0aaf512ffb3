"""Turns a column of any type into numbers, labels, names or keys. Both runtimes use these rules."""

import json
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from auc_spark.errors import InputError, LimitError
from auc_spark.inputs import spelling, typed, vectors
from auc_spark.inputs.hashing import xxhash64
from auc_spark.inputs.names import InputColumn
from auc_spark.options import limits
from auc_spark.spark.arrow import in_one_piece
from auc_spark.sql.expression import nulled

_PLAIN_TYPES = {
    **dict.fromkeys(("null", "large_string", "string_view"), pa.string()),
    **dict.fromkeys(("large_binary", "binary_view", "fixed_size_binary"), pa.binary()),
    "halffloat": pa.float32(),
    "date64": pa.date32(),
}
_TIDY_TIME = (
    (r"Z$|\+0000$", ""),
    (r"([+-]\d\d)(\d\d)$", r"\1:\2"),
    (r"(?:\.0+|(\.\d*[1-9])0*)($|[+-])", r"\1\2"),
)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """One type for all the ways in which Arrow can store the same values."""
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    if types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if types.is_decimal(kind) and kind.bit_width < 128:
        return pa.decimal128(kind.precision, kind.scale)
    return _PLAIN_TYPES.get(str(kind).partition("[")[0], kind)


def plain(values: pa.Array | pa.ChunkedArray, keep_dictionary: bool = False) -> pa.Array:
    values = in_one_piece(values)
    if isinstance(values.type, pa.BaseExtensionType):
        values = values.storage
    if types.is_dictionary(values.type):
        if keep_dictionary and types.is_string(plain_type(values.type)):
            return _per_value(values, lambda distinct: distinct)
        return plain(values.dictionary).take(values.indices)
    if types.is_float16(values.type):
        # Older versions of Arrow cannot widen it.
        return pa.array(values.to_numpy(False).astype(np.float32), from_pandas=True)
    return values.cast(plain_type(values.type))


def number(values: pa.Array, column: InputColumn, role: str) -> pa.Array:
    kind, limit = values.type, limits.MAX_EXACT_INTEGER
    if types.is_floating(kind):
        return values
    if types.is_string(kind):
        found, why = spelling.numbers(values, column.decimal)
        if why is not None:
            raise InputError(spelling.faults(column.name, values, why).drop_null()[0].as_py())
        return found
    if not (types.is_integer(kind) or types.is_decimal(kind) or types.is_boolean(kind)):
        raise unfit(values, column, f"a {role} must be a number")
    for end in pc.min_max(values).as_py().values() if role == "score" else ():
        if abs(end or 0) > limit:
            raise InputError(f"Column {column.name!r} holds '{end}', {spelling.TOO_LARGE}")
    # Arrow's own cast of a decimal is not always the nearest double.
    return (values.cast(pa.string()) if types.is_decimal(kind) else values).cast("f8", safe=False)


def rating(values: pa.Array, column: InputColumn, ratings: Sequence[str]) -> pa.Array:
    """Each row's place among `ratings`, from 0. Letter case counts only if it parts two."""
    places = {name.casefold(): float(place) for place, name in enumerate(ratings)}
    if len(places) < len(ratings):
        places = {}
    places |= {name: float(place) for place, name in enumerate(ratings)}

    def place_of(text: str) -> float | None:
        text = text.strip(spelling.SPACES)
        place = places.get(text, places.get(text.casefold()))
        if place is None and text.lower() not in spelling.NO_NUMBER_WORDS:
            raise InputError(
                f"Column {column.name!r} holds {text[: spelling.SHOWN_CHARACTERS]!r}, which is "
                "not among `ratings`. Add it in its place, or leave its rows out with `where`."
            )
        return place

    encoded = plain(segment(values, column, "rating")).cast(pa.string()).dictionary_encode()
    distinct = pa.array(map(place_of, encoded.dictionary.to_pylist()), pa.float64())
    return distinct.take(encoded.indices)


def amount(values: pa.Array, column: InputColumn, role: str) -> pa.Array:
    """A count is a whole number. Any other amount, such as a weight, is a double."""
    is_count = role.endswith("count")
    found = number(values, column, role).cast(pa.float64())
    if role == "amount":
        # Only a positive needs one, and a refund is negative.
        return found
    doubles = found.to_numpy(False)
    fits = (doubles >= 0) & np.isfinite(doubles)
    if is_count:
        fits &= doubles == np.floor(doubles)
    if not fits.all():
        value = doubles[fits.argmin()]
        shown, mend = f"{value:.15g}", ""
        if np.isnan(value):
            shown = "a missing value"
            mend = f" If that means 0, `derive` coalesce(`{column.name}`, 0)."
        needs = "a whole number" if is_count else f"a finite {role}"
        raise InputError(
            f"The column {column.name!r} holds {shown}, where it needs {needs} of 0 or more.{mend}"
        )
    if is_count and doubles.max(initial=0) >= limits.MAX_EXACT_INTEGER:
        raise LimitError("The counts add up to 2^53 (9 x 10^15) rows or more, which is the limit.")
    return (values if types.is_integer(values.type) else found).cast("i8") if is_count else found


def label(values: pa.Array, column: InputColumn, classes: Sequence[str]) -> pa.Array:
    """`classes` are the labels that the options name."""
    kind = plain_type(values.type)
    if types.is_boolean(kind) or types.is_integer(kind) or types.is_floating(kind):
        return values
    if types.is_decimal(kind):
        return number(values, column, "label")
    if not types.is_string(kind):
        raise unfit(values, column, "a label must be a boolean, a number or text")
    missing = spelling.MISSING_WORDS if classes else spelling.NO_NUMBER_WORDS
    words = [word for word in missing if word not in map(str.lower, classes)]

    def cleaned(texts: pa.Array) -> pa.Array:
        texts = spelling.without(texts, words)
        mark = "," if column.decimal == "," else "[.]"
        return pc.replace_substring_regex(texts, f"^([+-]?[0-9]+){mark}(0+)$", r"\1.\2")

    return _per_value(values, cleaned)


def segment(values: pa.Array, column: InputColumn, role: str = "segment") -> pa.Array:
    """Text, unless it is an integer, a boolean or a date."""
    kind = values.type
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_date(kind):
        return values.cast(pa.string()) if role == "model" else values
    if types.is_nested(kind):
        raise unfit(values, column, f"a {role} must be a single value")
    if not types.is_string(plain_type(kind)):
        values = _per_value(values, lambda distinct: _spelt(distinct, column.zone))
    elif column.is_in_text and column.kind in ("whole", "number", "empty"):
        values = _per_value(values, lambda distinct: _as_whole(distinct, column.decimal))
    distinct = values.dictionary if types.is_dictionary(values.type) else values
    limit = limits.MAX_NAME_LENGTH
    if (pc.max(pc.binary_length(distinct)).as_py() or 0) > limit:
        too_long = pc.greater(pc.utf8_length(distinct), limit)
        if pc.any(too_long if distinct is values else too_long.take(values.indices)).as_py():
            raise LimitError(
                f"Column {column.name!r} holds a value of over {limit:,} characters, the limit for "
                f"a {role}. Shorten it with `derive`: left(`{column.name}`, 100)."
            )
    return values


def key(values: pa.Array, column: InputColumn) -> pa.Array:
    """A unit or an id, with null for a missing one."""
    if types.is_map(values.type):
        raise unfit(values, column, "a unit or an id must be a single value")
    if types.is_string(values.type):
        is_missing = spelling.without(values, spelling.MISSING_WORDS).is_null()
        return nulled(values, is_missing)
    if types.is_floating(values.type):
        return pc.if_else(pc.is_nan(values), None, pc.add(values.cast(pa.float64()), 0.0))
    if types.is_nested(values.type):
        return pa.array([None if v is None else repr(v) for v in values.to_pylist()], pa.string())
    return values


def unit(values: pa.Array, column: InputColumn) -> pa.Array:
    values = key(values, column)
    if types.is_integer(values.type):
        return values.cast(pa.int64(), safe=False)
    texts = values if types.is_binary(values.type) else values.cast(pa.string())
    return pa.array(xxhash64(texts), mask=values.is_null().to_numpy(False))


def elements(
    values: pa.Array, column: InputColumn, classes: int
) -> tuple[Callable[[int], pa.Array], bool]:
    if not vectors.are_vectors(values) and not types.is_string(values.type):
        raise unfit(values, column, f"{classes} `classes` need a vector, or a column each")
    return vectors.elements(values, classes, partial(vector_values, column), column.name)


def vector_values(column: InputColumn, flat: pa.Array) -> pa.Array:
    """Commas part the values of a vector, so its decimal mark is a point."""
    return number(plain(flat), InputColumn(column.name, decimal="."), "score")


def kept(values: pa.Array, column: InputColumn) -> pa.Array:
    """To be shown beside a mistake."""
    is_plain = _casts_to_text(values.type) or types.is_floating(values.type)
    return values if is_plain else as_text(values, column.zone)


def as_text(values: pa.Array, zone: str | None = None) -> pa.Array:
    """Any plain values as a segment would spell them, or as JSON if they are nested."""
    if types.is_nested(values.type):
        spelt = partial(json.dumps, ensure_ascii=False, default=str)
        return pa.array([None if v is None else spelt(v) for v in values.to_pylist()], pa.string())
    if not _casts_to_text(values.type):
        return plain(_per_value(values, lambda distinct: _spelt(distinct, zone)))
    return values.cast(pa.string())


def explored(values: pa.Array, column: InputColumn) -> pa.Array:
    """As `where` sees the column."""
    kind = values.type
    if column.is_in_text and column.kind in typed.TYPES:
        values, faults = typed.typed(plain(values), column, column.kind, True)
        if faults is not None:
            raise InputError(faults.drop_null()[0].as_py())
    elif column.is_in_text:
        values = plain(values).cast(pa.string())
    elif types.is_timestamp(kind):
        values = values.cast(pa.timestamp("us", kind.tz and (column.zone or "UTC")), safe=False)
    return values


def is_explorable(kind: pa.DataType) -> bool:
    kind = plain_type(kind)
    others = (types.is_nested, types.is_binary, types.is_time, types.is_duration, types.is_interval)
    return not any(is_other(kind) for is_other in others)


def unfit(values: pa.Array, column: InputColumn, rule: str) -> InputError:
    kind = str(values.type).replace("date32[day]", "date")
    return InputError(
        f"Column {column.name!r} has type {kind}, but {rule}. Convert it with `derive`."
    )


def _per_value(values: pa.Array, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """A dictionary, with no repeats or nulls in it, of each distinct value converted once."""
    values = values.dictionary_encode() if not types.is_dictionary(values.type) else values
    codes = convert(plain(values.dictionary)).dictionary_encode()
    indices = values.indices
    if len(codes.dictionary) < len(codes) or indices.type != pa.int32():
        indices = codes.indices.take(indices)
    return pa.DictionaryArray.from_arrays(indices, codes.dictionary, safe=False)


def _casts_to_text(kind: pa.DataType) -> bool:
    sorts = (types.is_string, types.is_integer, types.is_boolean, types.is_date)
    return any(is_sort(kind) for is_sort in sorts)


def _as_whole(texts: pa.Array, decimal: str | None) -> pa.Array:
    """pandas writes 2 as `2.0` once its column has a gap, and it must stay the same segment."""
    mark = "," if decimal == "," else "[.]"
    return pc.replace_substring_regex(texts, f"^(-?[0-9]+){mark}0$", r"\1")


def _spelt(values: pa.Array, zone: str | None) -> pa.Array:
    kind = values.type
    if types.is_floating(kind):
        texts = values.cast(pa.string())
        # Arrow writes a large number with an exponent, which the same integer would not have.
        is_whole = pc.and_(pc.equal(values, pc.trunc(values)), pc.less(pc.abs(values), 2.0**63))
        texts = pc.coalesce(nulled(values, pc.invert(is_whole)).cast("i8").cast(pa.string()), texts)
        return pc.replace_substring(pc.replace_substring(texts, "nan", "NaN"), "inf", "Infinity")
    if types.is_timestamp(kind):
        # With its offset, the hour that a clock change repeats stays apart from the first.
        texts = values.cast(pa.timestamp(kind.unit, kind.tz and (zone or "UTC"))).cast(pa.string())
        for pattern, kept in _TIDY_TIME:
            texts = pc.replace_substring_regex(texts, pattern, kept)
        return texts
    if types.is_binary(kind):
        return pa.array([value.hex().upper() for value in values.to_pylist()], pa.string())
    form = "{:f}" if types.is_decimal(kind) else "{!s}"
    return pa.array(map(form.format, values.to_pylist()), pa.string())
