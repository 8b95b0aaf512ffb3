"""The functions of text, of dates and times, and of structs and arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from auc_spark.errors import did_you_mean
from auc_spark.sql.casts import cast
from auc_spark.sql.expression import Expression, Literal, Mistake, NeedsSpark, call, refuse, require
from auc_spark.sql.settings import Settings
from auc_spark.sql.zones import INSTANT, WALL_TIME, as_instant, on_wall

_LONGEST_TEXT = 2**31 - 1
_UNITS = {
    **{unit: unit for unit in ("year", "quarter", "month", "week", "day")},
    **{unit: unit for unit in ("hour", "minute", "second")},
    **{"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day"},
}


def recased(name: str, settings: Settings, value: Expression) -> Expression:
    """`name` is lower or upper."""
    return call(partial(_recase, name), _text(value))


def trimmed(name: str, settings: Settings, value: Expression) -> Expression:
    """`name` is trim, ltrim or rtrim. They take spaces, and no tabs."""
    return call(partial(getattr(pc, f"utf8_{name}"), characters=" "), _text(value))


def length(settings: Settings, value: Expression) -> Expression:
    return call(pc.utf8_length, _text(value))


def substring(
    settings: Settings, value: Expression, position: Expression, size: Expression | None = None
) -> Expression:
    """Positions count from 1, or from the end if they are negative."""
    first = _written(position, pa.int32())
    most = _LONGEST_TEXT if size is None else max(_written(size, pa.int32()), 0)
    start = first - 1 if first > 0 else first
    stop = _LONGEST_TEXT if start < 0 <= start + most else start + most
    return call(partial(_slice, start, stop), cast(settings, value, pa.string()))


def left(settings: Settings, value: Expression, size: Expression) -> Expression:
    return substring(settings, value, Literal(pa.int32(), 1), size)


def concat(settings: Settings, first: Expression, *others: Expression) -> Expression:
    parts = [cast(settings, part, pa.string()) for part in (first, *others)]
    return call(pc.binary_join_element_wise, *parts, Literal(pa.string(), ""), reach=None)


def character(settings: Settings, code: Expression) -> Expression:
    require(0 <= (number := _written(code, pa.int32())) < 256)
    return Literal(pa.string(), chr(number))


def like(settings: Settings, value: Expression, pattern: Expression) -> Expression:
    written = _written(pattern, pa.string())
    require("\\" not in written)
    return call(partial(pc.match_like, pattern=written), _text(value))


def like_in_any_case(settings: Settings, value: Expression, pattern: Expression) -> Expression:
    lower = Literal(pa.string(), _written(pattern, pa.string()).lower())
    return like(settings, recased("lower", settings, value), lower)


def of_date(name: str, settings: Settings, value: Expression) -> Expression:
    """`name` is Arrow's, such as year."""
    return call(partial(_part, name), cast(settings, value, pa.date32()))


def of_time(name: str, settings: Settings, value: Expression) -> Expression:
    """`name` is hour, minute or second."""
    time = value if value.type == WALL_TIME else cast(settings, value, INSTANT)
    return call(partial(_part, name), cast(settings, time, WALL_TIME))


def date_trunc(settings: Settings, unit: Expression, value: Expression) -> Expression:
    name = _written(unit, pa.string()).lower()
    if name not in _UNITS or settings.zone is None:
        raise NeedsSpark
    return call(partial(_truncate, settings.zone, _UNITS[name]), cast(settings, value, INSTANT))


def field(value: Expression, name: str) -> Expression:
    require(types.is_struct(value.type))
    names = [each.name for each in value.type]
    places = [at for at, each in enumerate(names) if each.lower() == name.lower()]
    if not places:
        listed = ", ".join(map(repr, names))
        raise Mistake(f"{name!r} is not among the fields {listed}.{did_you_mean(name, names)}")
    require(len(places) == 1)
    return call(partial(pc.struct_field, indices=places), value)


def element(settings: Settings, value: Expression, index: Expression) -> Expression:
    """`value[index]`: an array's element, counting from 0, or a struct's field."""
    if types.is_struct(value.type):
        return field(value, _written(index, pa.string()))
    require(types.is_list(value.type))
    return call(partial(_element, _written(index, pa.int32()), settings.ansi), value)


def _text(value: Expression) -> Expression:
    require(types.is_string(value.type))
    return value


def _written(value: Expression, kind: pa.DataType) -> Any:
    """The value of an argument that must be written out."""
    found = value.value if isinstance(value, Literal) and value.type == kind else None
    require(found is not None)
    return found


def _recase(name: str, texts: pa.Array) -> pa.Array:
    """Beyond ASCII a letter may turn into two, as Python and Java know and Arrow does not."""
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return getattr(pc, f"ascii_{name}")(texts)
    encoded = texts.dictionary_encode()
    convert: Callable[[str], str] = getattr(str, name)
    distinct = pa.array(map(convert, encoded.dictionary.to_pylist()), pa.string())
    return distinct.take(encoded.indices)


def _slice(start: int, stop: int, texts: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(texts, start, stop)


def _part(name: str, times: pa.Array) -> pa.Array:
    if name == "day_of_week":
        # To Spark, Sunday is 1.
        return pc.day_of_week(times, count_from_zero=False, week_start=7).cast(pa.int32())
    return getattr(pc, name)(times).cast(pa.int32())


def _truncate(zone: str, unit: str, instants: pa.Array) -> pa.Array:
    wall = on_wall(zone, instants)
    start = pc.floor_temporal(wall, unit=unit)
    if unit in ("hour", "minute", "second"):
        # The hour that a clock change repeats stays two hours.
        return pc.subtract(instants, pc.subtract(wall, start))
    return as_instant(zone, start)


def _element(index: int, is_strict: bool, lists: pa.Array) -> pa.Array:
    sizes = pc.list_value_length(lists)
    is_outside = pc.or_(pc.less_equal(sizes, index), index < 0)
    if is_strict:
        refuse(sizes, is_outside, f"An array of {{}} has no element [{index}], counting from 0.")
    is_absent = is_outside.fill_null(True).to_numpy(zero_copy_only=False)
    places = lists.offsets.to_numpy()[:-1].astype(np.int64) + index
    return lists.values.take(pa.array(places, mask=is_absent))
