"""Reads the `time` column: dates and times as they are stored, or as people write them."""

import datetime
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.inputs import spelling

_MICROSECONDS = pa.timestamp("us")
_DATE_AND_CLOCK = (
    r"(?i)^(?P<date>.+?)(?:(?:T|,? +(?:at )?|:)(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? *(?P<half>[ap]m)?"
    r" *(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<offset_hours>\d\d):?(?P<offset_minutes>\d\d)?)?)?$"
)
# Such as 04/01/2027. With hyphens the year must be whole, since 27-01-04 may start with it.
_YEAR_LAST = r"^(?P<first>\d{1,2})(?:[./](?P<second>\d{1,2})[./]\d\d|-(?P<also>\d{1,2})-\d{4})"
_YEAR_FIRST = r"((?:19|20)\d\d)(\d\d)(\d\d)?|(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?"
# Seconds or milliseconds since 1970, for the years 2001 to 2030.
_UNIX_TIME = r"1[0-8]\d{8}(?:\d{3})?(?:\.\d+)?"


def day_orders(values: pa.Array) -> pa.Table:
    """Which `order` of day and month the texts such as 04/01/2027 allow, with their `rows`."""
    found = pc.extract_regex(pc.utf8_ltrim(values, spelling.SPACES), _YEAR_LAST).drop_null()
    first = _numbers(found.field("first"))
    second = _numbers(found.field("second")) + _numbers(found.field("also"))
    rows = {
        "day first": first > 12,
        "month first": second > 12,
        "either": (first <= 12) & (second <= 12) & (first != second),
    }
    return pa.table({"order": list(rows), "rows": [int(each.sum()) for each in rows.values()]})


def is_day_first(orders: pa.Table, name: str) -> bool:
    """`orders` is what `day_orders` gave for the whole column."""
    seen = set(orders.filter(pc.field("rows") > 0)["order"].to_pylist())
    mend = f"Say which with `derive`, such as to_date(`{name}`, 'dd/MM/yyyy')."
    if seen >= {"day first", "month first"}:
        raise InputError(
            f"Some dates in column {name!r} have the day first, and others the month. "
            "Write them all in one way, such as 2027-01-04."
        )
    if seen == {"either"}:
        raise InputError(
            f"The dates in column {name!r} can be read with the day first or the month first, "
            f"as 04/01/2027 can. {mend}"
        )
    return "day first" in seen


def timestamps(values: pa.Array, name: str, day_first: bool) -> pa.Array:
    """Microseconds, with no zone attached: UTC for an instant, and otherwise as it was given."""
    if types.is_timestamp(values.type) or types.is_date(values.type):
        return values.cast(_MICROSECONDS, safe=False)
    if types.is_nested(values.type) or types.is_temporal(values.type):
        raise InputError(
            f"Column {name!r} has type {values.type}, but `time` must be a date, or a date with "
            "its time. Convert it with `derive`."
        )
    texts = _texts(values)
    # Nearly every column is in ISO 8601, with or without offsets, and passes one cast.
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.timestamp("us", zone)).cast(_MICROSECONDS)
    is_unix = spelling.matches(texts, _UNIX_TIME).fill_null(False).to_numpy(False)
    is_written = texts.is_valid().to_numpy(False) & ~is_unix
    micros = np.zeros(len(texts), np.int64)
    unix = _numbers(texts.filter(pa.array(is_unix)))
    micros[is_unix] = unix * np.where(unix < 1e11, 1e6, 1e3)
    micros[is_written] = _written(texts.filter(pa.array(is_written)), name, day_first)
    return pa.array(micros, _MICROSECONDS, mask=~(is_unix | is_written))


def _texts(values: pa.Array) -> pa.Array:
    if types.is_floating(values.type):
        # pandas stores 20270104 as a fraction once a value is missing.
        values = pc.floor(pa.array(values.to_numpy(False), from_pandas=True)).cast("i8", safe=False)
    return spelling.without(values.cast(pa.string()), (*spelling.NO_NUMBER_WORDS, "nat"))


def _written(texts: pa.Array, name: str, day_first: bool) -> np.ndarray:
    parts = pc.extract_regex(texts, _DATE_AND_CLOCK)
    dates = parts.field("date").dictionary_encode()
    days = [_date(text, day_first) for text in dates.dictionary.to_pylist()]
    midnights = pa.array(days, pa.date32()).take(dates.indices)
    hour, half = _numbers(parts.field("hour")), pc.utf8_lower(parts.field("half")).to_numpy(False)
    is_unread = midnights.is_null().to_numpy(False) | (hour > np.where(half == "", 24, 12))
    if is_unread.any():
        shown = texts[int(is_unread.argmax())].as_py()[: spelling.SHOWN_CHARACTERS]
        raise InputError(
            f"Column {name!r} holds {shown!r}, which is not a date or a time as auc-spark reads "
            "them. Write it as 2027-01-04 or 2027-01-04 13:30+01:00, or convert it with `derive`."
        )
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    offset = 60 * _numbers(parts.field("offset_hours")) + _numbers(parts.field("offset_minutes"))
    offset[parts.field("sign").to_numpy(False) == "-"] *= -1
    minutes = 60 * hour + _numbers(parts.field("minute")) - offset
    seconds = 60 * minutes + _numbers(pc.replace_substring(parts.field("second"), ",", "."))
    return midnights.cast(_MICROSECONDS).cast("i8").to_numpy() + (seconds * 1e6).astype(np.int64)


def _date(text: str, day_first: bool) -> datetime.date | None:
    """A month or a year alone is its first day. None if the text is no date."""
    with suppress(ValueError, OverflowError):
        if found := re.fullmatch(_YEAR_FIRST, text):
            year, month, day = (*(int(part) for part in found.groups() if part), 1, 1)[:3]
            return datetime.date(year, month, day)
        is_year_last = re.fullmatch(_YEAR_LAST + r"(?:\d\d)?", text)
        names_its_month = re.search("[A-Za-z]{3}", text) and ":" not in text
        if is_year_last or names_its_month:
            # Whatever the text leaves out comes from the default, so two defaults expose that.
            one, other = (
                parser.parse(text, dayfirst=day_first, default=datetime.datetime(n, n, 1))
                for n in (1, 2)
            )
            return one.date() if one == other else None
    return None


def _numbers(texts: pa.Array) -> np.ndarray:
    """0 for a part that the text left out."""
    return pc.utf8_lpad(texts, 1, "0").cast(pa.float64()).to_numpy(False, writable=True)
