"""Comparisons, AND, OR and NOT, and the choices: `CASE`, `if`, `coalesce` and `nullif`."""

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from auc_spark.sql.casts import cast, is_number, is_time, unified
from auc_spark.sql.expression import Choice, Expression, Literal, Mistake, call, require
from auc_spark.sql.settings import Settings

Comparison = Callable[[pa.Array, pa.Array], pa.Array]


def compared(
    test: Comparison, settings: Settings, left: Expression, right: Expression
) -> Expression:
    return call(partial(_compare, test), *_comparable(settings, left, right))


def same(settings: Settings, left: Expression, right: Expression) -> Expression:
    """`<=>`, to which null equals null."""
    return call(_are_same, *_comparable(settings, left, right), reach=None)


def different(settings: Settings, left: Expression, right: Expression) -> Expression:
    return negated(settings, same(settings, left, right))


def is_so(settings: Settings, value: Expression, truth: Expression) -> Expression:
    """`IS TRUE` or `IS FALSE`, which with ANSI off Spark also asks of 1 and 0."""
    require(settings.ansi or not is_number(value.type))
    return same(settings, condition(value), truth)


def between(settings: Settings, value: Expression, low: Expression, high: Expression) -> Expression:
    above = compared(pc.greater_equal, settings, value, low)
    return both(settings, above, compared(pc.less_equal, settings, value, high))


def among(settings: Settings, value: Expression, *items: Expression) -> Expression:
    require(items)
    if types.is_date(value.type) or types.is_integer(value.type):
        # With ANSI off Spark compares these as text, which is the same for this spelling alone.
        texts = [item for item in items if types.is_string(item.type)]
        plain = r"\d{4}-\d\d-\d\d" if types.is_date(value.type) else r"0|-?[1-9]\d?"
        require(all(_is_written(text, plain) for text in texts))
        items = tuple(cast(settings, item, value.type) if item in texts else item for item in items)
    value, *others = unified(settings, [value, *items])
    constants = [other.value for other in others if isinstance(other, Literal)]
    require(len(constants) == len(others))
    return call(partial(_is_among, constants), value)


def both(settings: Settings, left: Expression, right: Expression) -> Expression:
    return call(pc.and_kleene, condition(left), condition(right), reach=_is_not_false)


def either(settings: Settings, left: Expression, right: Expression) -> Expression:
    return call(pc.or_kleene, condition(left), condition(right), reach=_is_not_true)


def negated(settings: Settings, value: Expression) -> Expression:
    return call(pc.invert, condition(value))


def is_null(settings: Settings, value: Expression) -> Expression:
    return call(pc.is_null, value)


def is_not_null(settings: Settings, value: Expression) -> Expression:
    return call(pc.is_valid, value)


def is_nan(settings: Settings, value: Expression) -> Expression:
    require(types.is_floating(value.type))
    return call(_is_nan, value)


def case(
    settings: Settings, tests: Sequence[Expression], outcomes: Sequence[Expression]
) -> Expression:
    """The last outcome is that of the rows which meet no test."""
    outcomes = unified(settings, outcomes)
    tests = [*map(condition, tests), Literal(pa.bool_(), True)]
    return Choice(outcomes[0].type, tuple(zip(tests, outcomes, strict=True)))


def if_else(settings: Settings, test: Expression, yes: Expression, no: Expression) -> Expression:
    return case(settings, [test], [yes, no])


def coalesce(settings: Settings, first: Expression, *others: Expression) -> Expression:
    return call(pc.coalesce, *unified(settings, [first, *others]), reach=_all_are_null)


def null_if(settings: Settings, value: Expression, other: Expression) -> Expression:
    is_equal = compared(pc.equal, settings, value, other)
    return if_else(settings, is_equal, Literal(value.type, None), value)


def condition(value: Expression) -> Expression:
    if types.is_null(value.type):
        return Literal(pa.bool_(), None)
    if is_number(value.type):
        raise Mistake("a number stands where true or false is needed. Compare it, as in `x = 1`.")
    require(types.is_boolean(value.type))
    return value


def _comparable(settings: Settings, left: Expression, right: Expression) -> list[Expression]:
    """Text is read as the date or time that it is compared with, and `'7'` as the whole number."""

    def read(value: Expression, kind: pa.DataType) -> Expression:
        is_time_text = is_time(kind) and types.is_string(value.type)
        is_whole_text = kind in (pa.int32(), pa.int64()) and _is_written(value, r"-?[0-9]{1,9}")
        return cast(settings, value, kind) if is_time_text or is_whole_text else value

    return unified(settings, [read(left, right.type), read(right, left.type)])


def _is_written(value: Expression, pattern: str) -> bool:
    written = value.value if isinstance(value, Literal) else None
    return isinstance(written, str) and bool(re.fullmatch(pattern, written))


def _compare(test: Comparison, left: pa.Array, right: pa.Array) -> pa.Array:
    """To Spark, NaN equals NaN and is greater than any number."""
    found = test(left, right)
    if not types.is_floating(left.type):
        return found
    nans = pc.is_nan(left), pc.is_nan(right)
    return pc.if_else(pc.or_(*nans), test(*(nan.cast(pa.int8()) for nan in nans)), found)


def _are_same(left: pa.Array, right: pa.Array) -> pa.Array:
    return pc.coalesce(_compare(pc.equal, left, right), pc.and_(left.is_null(), right.is_null()))


def _is_among(items: Sequence[object], values: pa.Array) -> pa.Array:
    listed = pa.array(items, values.type)
    if types.is_floating(values.type):
        # Adding zero turns -0.0 into 0.0, which a set would keep apart.
        values, listed = (pc.add(each, pa.scalar(0, each.type)) for each in (values, listed))
    is_found = pc.is_in(values, listed, skip_nulls=True)
    is_unknown = pc.invert(is_found) if listed.null_count else values.is_null()
    return pc.if_else(is_unknown, pa.scalar(None, pa.bool_()), is_found)


def _is_nan(values: pa.Array) -> pa.Array:
    return pc.is_nan(values).fill_null(False)


def _is_not_true(found: Sequence[pa.Array]) -> pa.Array:
    return pc.invert(found[0].fill_null(False))


def _is_not_false(found: Sequence[pa.Array]) -> pa.Array:
    return found[0].fill_null(True)


def _all_are_null(found: Sequence[pa.Array]) -> pa.Array:
    return reduce(pc.and_, (values.is_null() for values in found))
