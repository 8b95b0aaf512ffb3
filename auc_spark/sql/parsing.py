"""Reads text as Spark's casts do, with null for what they cannot read."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.sql.expression import nulled, require
from auc_spark.sql.zones import INSTANT, WALL_TIME, as_instant

_TRIMMED = "".join(map(chr, range(33)))
_FRACTION = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[dDfF]?"
_NOT_FINITE = r"[+-]?(?i:inf|infinity)|(?i:nan)|[+-]NaN"
_DAY = r"(?P<year>[0-9]{4})(?:-(?P<month>[0-9]{1,2})(?:-(?P<day>[0-9]{1,2})%s)?)?"
_DATE = _DAY % "(?:[ T](?s:.*))?"
_TIME = _DAY % (
    r"(?:[ T](?P<hour>[0-9]{1,2})(?::(?P<minute>[0-9]{1,2})(?::(?P<second>[0-9]{1,2})"
    r"(?:\.(?P<fraction>[0-9]{0,6})[0-9]*)?"
    r"(?: ?(?P<zone>Z|UTC|(?P<ahead>[+-](?:0[0-9]|1[0-7]))(?::?(?P<minutes>[0-5][0-9]))?))?)?)?)?"
)
# Spark reads more than the patterns above do, but only text that starts like this.
_RARE_FRACTION = r"[+-]?0[xX].*[pP]"
_RARE_DATE = r"(?:[+-][0-9]{4,7}|[0-9]{5,7})(?:-|$)"
_RARE_TIME = rf"{_RARE_DATE}|[0-9]{{4}}-[0-9]+-[0-9]+[ T]|T[0-9]|[0-9]{{1,2}}:"


class UnusualSpelling(InputError):
    """Spark may be able to read this value, and no guess is made."""


def parsed(texts: pa.Array, to: pa.DataType, zone: str | None, is_strict: bool) -> pa.Array:
    texts = pc.utf8_trim(texts, _TRIMMED)
    if types.is_floating(to):
        return _fractions(texts, to)
    if types.is_integer(to):
        return _integers(texts, to, is_strict)
    if types.is_date(to):
        return _dates(texts)
    require(to == WALL_TIME or (to == INSTANT and zone))
    wall, offsets = _times(texts)
    if to == WALL_TIME:
        return wall
    assert zone
    return pc.coalesce(pc.subtract(wall, offsets).cast(INSTANT), as_instant(zone, wall))


def _fractions(texts: pa.Array, to: pa.DataType) -> pa.Array:
    is_read = pc.match_substring_regex(texts, f"^(?:{_FRACTION}|{_NOT_FINITE})$")
    _refuse_rare(texts, is_read, _RARE_FRACTION)
    bare = pc.replace_substring_regex(texts, r"([0-9.])[dDfF]$", r"\1")
    return nulled(pc.utf8_ltrim(bare, "+"), pc.invert(is_read)).cast(to)


def _integers(texts: pa.Array, to: pa.DataType, is_strict: bool) -> pa.Array:
    """Unless it is strict, the cast drops a fraction."""
    if not is_strict:
        texts = pc.replace_substring_regex(texts, r"^([+-]?)([0-9]*)\.[0-9]*$", r"\10\2")
    is_whole = pc.match_substring_regex(texts, "^[+-]?0*[0-9]{1,19}$")
    bare = pc.replace_substring_regex(texts, r"^(?:\+|(-))?0*([0-9])", r"\1\2")
    whole = nulled(bare, pc.invert(is_whole)).cast(pa.decimal128(20))
    found = whole.cast(to, safe=False)
    return nulled(found, pc.not_equal(found.cast(whole.type), whole))


def _dates(texts: pa.Array) -> pa.Array:
    # Nearly every column of dates passes one cast.
    with suppress(pa.ArrowException):
        return texts.cast(pa.date32())
    parts = pc.extract_regex(texts, f"^{_DATE}$")
    _refuse_rare(texts, parts.is_valid(), _RARE_DATE)
    days, is_real = _days(parts)
    return pa.array(days, pa.date32(), mask=~is_real)


def _times(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The times as they are written, and the offsets of those that have one."""
    parts = pc.extract_regex(texts, f"^{_TIME}$")
    _refuse_rare(texts, parts.is_valid(), _RARE_TIME)
    days, is_real = _days(parts)
    hour, minute, second = (_numbers(parts, name) for name in ("hour", "minute", "second"))
    is_real &= (hour < 24) & (minute < 60) & (second < 60)
    fraction = pc.utf8_rpad(pc.struct_field(parts, "fraction"), 6, "0").cast(pa.int64())
    micros = (3600 * hour + 60 * minute + second) * 10**6 + fraction.fill_null(0).to_numpy()
    wall = pa.array(days + micros.astype("m8[us]"), WALL_TIME, mask=~is_real)

    zones = pc.struct_field(parts, "zone")
    sign = np.where(_holds(pc.starts_with(zones, "-")), -1, 1)
    offsets = sign * (60 * _numbers(parts, "ahead") + _numbers(parts, "minutes")) * 60 * 10**6
    return wall, pa.array(offsets, pa.duration("us"), mask=~_holds(pc.not_equal(zones, "")))


def _days(parts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The days, and which of them the calendar has."""
    month = _numbers(parts, "month", absent=1)
    months = (12 * (_numbers(parts, "year") - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (_numbers(parts, "day", absent=1) - 1).astype("m8[D]")
    is_real = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return days, is_real & _holds(parts.is_valid())


def _numbers(parts: pa.Array, name: str, absent: int = 0) -> np.ndarray:
    digits = pc.utf8_ltrim(pc.struct_field(parts, name), "+-")
    return nulled(digits, pc.equal(digits, "")).cast(pa.int64()).fill_null(absent).to_numpy()


def _holds(condition: pa.Array) -> np.ndarray:
    return condition.fill_null(False).to_numpy(zero_copy_only=False)


def _refuse_rare(texts: pa.Array, is_read: pa.Array, start: str) -> None:
    unread = texts.filter(pc.invert(is_read))
    if rare := unread.filter(pc.match_substring_regex(unread, f"^(?:{start})"))[:1].to_pylist():
        raise UnusualSpelling(
            f"The SQL casts {rare[0][:80]!r}, a spelling that only Spark may read. "
            "Set `engine` to spark."
        )
