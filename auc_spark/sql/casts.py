"""Spark's casts, and the common type to which it brings the values that meet in one operation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.sql import parsing
from auc_spark.sql.expression import (
    Batch,
    Expression,
    Literal,
    Mistake,
    NeedsSpark,
    call,
    nulled,
    refuse,
    require,
)
from auc_spark.sql.settings import Settings
from auc_spark.sql.zones import INSTANT, WALL_TIME, as_instant, on_wall

MOST_DIGITS = 38
_DIGITS_OF_INTEGER = {8: 3, 16: 5, 32: 10, 64: 20}
# Each of these holds all values of those before it.
_TIMES = (pa.date32(), WALL_TIME, INSTANT)
# Spark reads these as dates, though only where they are written into the SQL.
_NAMED_TIMES = ("epoch", "now", "today", "yesterday", "tomorrow")


def is_number(kind: pa.DataType) -> bool:
    return types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)


def is_time(kind: pa.DataType) -> bool:
    return kind in _TIMES


def digits_of(kind: pa.DataType) -> tuple[int, int]:
    """Before and after the point, for an integer or a decimal."""
    if types.is_integer(kind):
        return _DIGITS_OF_INTEGER[kind.bit_width], 0
    return kind.precision - kind.scale, kind.scale


def decimal(before: int, after: int) -> pa.DataType:
    """With more digits, Spark would round in ways of its own."""
    require(before + after <= MOST_DIGITS)
    return pa.decimal128(before + after, after)


def unified(settings: Settings, values: Sequence[Expression]) -> list[Expression]:
    common = reduce(partial(_common_type, settings), (value.type for value in values))
    require(not types.is_nested(common) and not types.is_null(common))
    return [cast(settings, value, common) for value in values]


def _common_type(settings: Settings, one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if one == other or types.is_null(one) or types.is_null(other):
        return other if types.is_null(one) else one
    if is_time(one) and is_time(other):
        return max(one, other, key=_TIMES.index)
    # Text that meets another type becomes one thing with ANSI on, and another with it off.
    require(is_number(one) and is_number(other))
    both = (one, other)
    if all(map(types.is_integer, both)):
        return max(both, key=lambda kind: kind.bit_width)
    if any(map(types.is_floating, both)):
        stays_narrow = pa.float32() in both and any(map(types.is_integer, both))
        return pa.float32() if stays_narrow and not settings.ansi else pa.float64()
    return decimal(*map(max, digits_of(one), digits_of(other)))


def written_cast(
    to: pa.DataType, is_try: bool, settings: Settings, value: Expression
) -> Expression:
    # Spark's optimiser may drop the rounding of an integer to a float, if a double follows.
    require(to != pa.float32() or not types.is_integer(value.type))
    return cast(settings, value, to, is_try)


def cast(
    settings: Settings, value: Expression, to: pa.DataType, is_try: bool = False
) -> Expression:
    if value.type == to:
        return value
    if types.is_null(value.type):
        return Literal(to, None)
    converted = _converted(settings, value, to, is_try)
    if not isinstance(value, Literal):
        return converted
    require(str(value.value).strip().lower().split(" ")[0] not in _NAMED_TIMES)
    one_row = Batch(pa.table({"row": [0]}))
    if types.is_string(value.type) and not is_try:
        # With ANSI off, a misspelt date would silently be null and match no row.
        try:
            _converted(replace(settings, ansi=True), value, to, is_try).on(one_row)
        except parsing.UnusualSpelling:
            raise NeedsSpark from None
        except InputError:
            require(is_time(to))
            raise Mistake(
                f"{value.value!r} is no date or time. Write it as '2027-01-31 18:30:00'."
            ) from None
    with suppress(InputError):
        (found,) = converted.on(one_row)
        return Literal(to, found.value if is_time(to) else found.as_py(), is_cast=True)
    return converted


def _converted(settings: Settings, value: Expression, to: pa.DataType, is_try: bool) -> Expression:
    given = value.type
    if types.is_string(given):
        return call(partial(_from_text, settings, to, is_try), value)
    if types.is_string(to):
        # Java writes fractions and times in ways of its own.
        require(types.is_integer(given) or types.is_boolean(given) or types.is_date(given))
        return call(partial(pc.cast, target_type=to), value)
    if is_time(given) and is_time(to):
        require(settings.zone or INSTANT not in (given, to))
        return call(partial(_to_time, settings.zone or "UTC", to), value)
    require(is_number(given) or types.is_boolean(given))
    if types.is_integer(to):
        require(types.is_integer(given) or to.bit_width >= 32)
        return call(partial(_to_integer, settings, to, is_try), value)
    require(is_number(to) or (types.is_boolean(to) and not types.is_decimal(given)))
    return call(partial(_widened, to), value)


def _widened(to: pa.DataType, values: pa.Array) -> pa.Array:
    if types.is_decimal(values.type) and types.is_floating(to):
        # Arrow's own cast of a decimal is not always the nearest float.
        values = values.cast(pa.string())
    return values.cast(to, safe=False)


def _to_time(zone: str, to: pa.DataType, values: pa.Array) -> pa.Array:
    wall = on_wall(zone, values) if values.type == INSTANT else values.cast(WALL_TIME)
    if to == INSTANT:
        return as_instant(zone, wall)
    return wall if to == WALL_TIME else pc.floor_temporal(wall, unit="day").cast(to)


def _from_text(settings: Settings, to: pa.DataType, is_try: bool, texts: pa.Array) -> pa.Array:
    found = parsing.parsed(texts, to, settings.zone, is_strict=settings.ansi or is_try)
    if settings.ansi and not is_try:
        words = f"'{{}}' cannot be cast to {name_of(to)}. `try_cast` would give null."
        refuse(texts, pc.and_(found.is_null(), texts.is_valid()), words)
    return found


def _to_integer(settings: Settings, to: pa.DataType, is_try: bool, values: pa.Array) -> pa.Array:
    if types.is_boolean(values.type):
        return values.cast(to)
    limits = np.iinfo(to.to_pandas_dtype())
    if types.is_floating(values.type):
        whole, found = pc.trunc(values.cast(pa.float64())), saturated(to, values)
        fits = pc.and_(
            pc.greater_equal(whole, float(limits.min)), pc.less_equal(whole, float(limits.max))
        )
    else:
        is_decimal = types.is_decimal(values.type)
        whole = values.cast(pa.decimal128(MOST_DIGITS), safe=False) if is_decimal else values
        found = whole.cast(to, safe=False)
        fits = pc.equal(found.cast(whole.type), whole)
    if is_try:
        return nulled(found, pc.invert(fits))
    if settings.ansi:
        refuse(values, pc.invert(fits), f"{{}} does not fit in {name_of(to)}.")
    return found


def saturated(to: pa.DataType, floats: pa.Array) -> pa.Array:
    """As Java turns a float into an integer: NaN is 0, and what is too large is the largest."""
    limits = np.iinfo(to.to_pandas_dtype())
    numbers = np.nan_to_num(floats.cast(pa.float64()).to_numpy(zero_copy_only=False))
    is_above = numbers >= float(limits.max)
    found = np.where(is_above, 0, np.maximum(numbers, limits.min)).astype(limits.dtype)
    found[is_above] = limits.max
    return pa.array(found, mask=floats.is_null().to_numpy(zero_copy_only=False))


def name_of(kind: pa.DataType) -> str:
    """A type in Spark's words."""
    names = {
        pa.int8(): "tinyint",
        pa.int16(): "smallint",
        pa.int32(): "int",
        pa.int64(): "bigint",
        pa.bool_(): "boolean",
        pa.date32(): "date",
        INSTANT: "timestamp",
        WALL_TIME: "timestamp_ntz",
    }
    return names.get(kind, str(kind).replace("128(", "("))
