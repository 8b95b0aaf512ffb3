"""Sums, products, quotients and rounding, with Spark's types, overflows and divisions by zero."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.sql.casts import cast, decimal, digits_of, is_number, name_of, saturated, unified
from auc_spark.sql.expression import Expression, Literal, call, nulled, refuse, require
from auc_spark.sql.settings import Settings

_LEAST_QUOTIENT_SCALE = 6


def number(spelling: str) -> Expression:
    """`7` is an integer, `0.7` a decimal, and only `7e-1` a double."""
    if "e" in spelling.lower():
        require(np.isfinite(float(spelling)))
        return Literal(pa.float64(), float(spelling))
    value = Decimal(spelling)
    if "." not in spelling and -(2**63) <= value < 2**63:
        return Literal(pa.int32() if -(2**31) <= value < 2**31 else pa.int64(), int(value))
    return _decimal_constant(value)


def combined(name: str, settings: Settings, left: Expression, right: Expression) -> Expression:
    """`name` is Arrow's: add, subtract or multiply. Its decimals grow as Spark's do."""
    if _are_decimal(left, right):
        left, right = _as_decimal(settings, left), _as_decimal(settings, right)
        return call(getattr(pc, name), left, right)
    return _checked(name, settings, *unified(settings, [left, right]))


def divided(settings: Settings, left: Expression, right: Expression) -> Expression:
    if not _are_decimal(left, right):
        left, right = (cast(settings, v, pa.float64()) for v in (left, right))
        return _with_divisor(pc.divide, settings, left, right)
    left, right = _as_decimal(settings, left), _as_decimal(settings, right)
    scale = max(_LEAST_QUOTIENT_SCALE, left.type.scale + right.type.precision + 1)
    to = decimal(digits_of(left.type)[0] + right.type.scale, scale)
    return _with_divisor(partial(_decimal_quotient, to), settings, left, right)


def remainder(settings: Settings, left: Expression, right: Expression) -> Expression:
    require(not _are_decimal(left, right))
    return _with_divisor(_remainder, settings, *unified(settings, [left, right]))


def signed(name: str, settings: Settings, value: Expression) -> Expression:
    """`name` is Arrow's: negate or abs."""
    return _checked(name, settings, value)


def rounded(name: str, settings: Settings, value: Expression) -> Expression:
    """`name` is floor or ceil. Both give whole numbers, so that a segment is not named 3.0."""
    require(is_number(value.type))
    if types.is_integer(value.type):
        return cast(settings, value, pa.int64())
    if types.is_floating(value.type):
        return call(partial(_as_bigint, settings.ansi), call(getattr(pc, name), value))
    before, after = digits_of(value.type)
    if not after:
        return value
    roomy = cast(settings, value, decimal(before + 1, after))
    return cast(settings, call(getattr(pc, name), roomy), decimal(before + 1, 0))


def _are_decimal(left: Expression, right: Expression) -> bool:
    kinds = (left.type, right.type)
    require(all(map(is_number, kinds)))
    return any(map(types.is_decimal, kinds)) and not any(map(types.is_floating, kinds))


def _as_decimal(settings: Settings, value: Expression) -> Expression:
    """A whole number that is written out takes no more digits than it has."""
    if isinstance(value, Literal) and isinstance(value.value, int):
        require(not value.is_cast)
        return _decimal_constant(Decimal(value.value))
    return cast(settings, value, decimal(*digits_of(value.type)))


def _decimal_constant(value: Decimal) -> Expression:
    _, digits, exponent = value.as_tuple()
    scale = -int(exponent)
    return Literal(decimal(max(len(digits) - scale, 0), scale), value)


def _checked(name: str, settings: Settings, *values: Expression) -> Expression:
    require(is_number(values[0].type))
    if settings.ansi and types.is_integer(values[0].type):
        return call(partial(_without_overflow, name), *values)
    return call(getattr(pc, name), *values)


def _without_overflow(name: str, *values: pa.Array) -> pa.Array:
    try:
        return getattr(pc, f"{name}_checked")(*values)
    except pa.ArrowInvalid:
        raise InputError(
            f"An SQL expression failed on a row: {name_of(values[0].type)} overflow. "
            "Cast a value to double first."
        ) from None


def _as_bigint(is_strict: bool, whole: pa.Array) -> pa.Array:
    if is_strict:
        is_too_large = pc.or_(pc.greater_equal(whole, 2.0**63), pc.less(whole, -(2.0**63)))
        refuse(whole, is_too_large, "{} does not fit in bigint.")
    return saturated(pa.int64(), whole)


def _with_divisor(
    compute: Callable[..., pa.Array], settings: Settings, left: Expression, right: Expression
) -> Expression:
    # The divisor comes first, since Spark does not look at the other side where it is null.
    return call(partial(_unless_by_zero, compute, settings.ansi), right, left)


def _unless_by_zero(
    compute: Callable[..., pa.Array], is_strict: bool, right: pa.Array, left: pa.Array
) -> pa.Array:
    is_zero = pc.equal(right, pa.scalar(0, right.type))
    if is_strict:
        words = "Division by zero. To get null instead, divide by nullif(..., 0)."
        refuse(left, pc.and_(is_zero, left.is_valid()), words)
    return compute(left, nulled(right, is_zero))


def _decimal_quotient(to: pa.DataType, left: pa.Array, right: pa.Array) -> pa.Array:
    """Arrow cuts a quotient off where Spark rounds it, so it is given a digit more."""
    longer = pa.decimal256(digits_of(left.type)[0] + to.scale + 2, to.scale + 1)
    exact = pc.divide(left.cast(longer), right)
    return pc.round(exact, to.scale, "half_towards_infinity").cast(to)


def _remainder(left: pa.Array, right: pa.Array) -> pa.Array:
    """With the sign of the left side."""
    is_missing = pc.or_(left.is_null(), right.is_null()).to_numpy(zero_copy_only=False)
    with np.errstate(all="ignore"):
        found = np.fmod(left.fill_null(0).to_numpy(), right.fill_null(1).to_numpy())
    return pa.array(found, mask=is_missing)
