"""`{date}` in a job, and the range of dates that `from` and `to` name."""

import datetime
import re
from collections.abc import Mapping
from typing import Any

from auc_spark.errors import OptionError
from auc_spark.results.layout import iso_date

MOST_DATES = 3660

# The options in which {date} is filled in. The first of these decide which rows are evaluated.
_PICKING_ROWS = (
    *("input", "table", "sql", "label_input", "label_table"),
    *("where", "derive", "only", "reference_where"),
)
DATED = (*_PICKING_ROWS, "as_of", "title", "reference", "reference_date")
_DAY = r"date([+-]\d{1,5})?"
_DATE_FIELD = re.compile(rf"\{{{_DAY}\}}")
# In these options, a path with {date..date+6} stands for a path for each of those days.
_PATHS = ("input", "label_input")
_SPAN_FIELD = re.compile(rf"\{{{_DAY}\.\.{_DAY}\}}")


def holds_date(value: Any) -> bool:
    return any(field.search(str(value)) for field in (_DATE_FIELD, _SPAN_FIELD))


def date_range(given: Mapping[str, Any]) -> list[str]:
    """The dates of `from` and `to`, oldest first, so that each is compared with those before it."""
    ends = [iso_date(given.get(name), name) for name in ("from", "to")]
    if not any(ends):
        return []
    if not all(ends) or given.get("date"):
        raise OptionError("Give either `date`, or both `from` and `to`.")
    first, last = (datetime.date.fromisoformat(str(end)) for end in ends)
    if not 0 <= (last - first).days < MOST_DATES:
        raise OptionError(f"`to` must be `from` or one of the {MOST_DATES - 1:,} days after it.")
    if not any(holds_date(given.get(name)) for name in _PICKING_ROWS):
        raise OptionError(
            "`from` and `to` would give the same rows for every date, since the job does not pick "
            "its rows by {date}. Put it in `input`, as in scores/date={date}, or in `where`, as in "
            "day = '{date}'. For the days of one table, use --time COLUMN --every day."
        )
    return [str(first + datetime.timedelta(days)) for days in range((last - first).days + 1)]


def filled(given: Mapping[str, Any]) -> dict[str, Any]:
    date = iso_date(given.get("date"))
    return {**given, **{name: _filled(given[name], date, name) for name in DATED if name in given}}


def _filled(value: Any, date: str | None, name: str) -> Any:
    def day(field: re.Match[str]) -> str:
        if date is None:
            raise OptionError(f"`{name}` holds {field[0]}, so give the day with --date.")
        return str(datetime.date.fromisoformat(date) + datetime.timedelta(int(field[1] or 0)))

    if isinstance(value, dict):
        return {key: _filled(item, date, name) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(each, date, name) for item in value for each in _each_day(item, name)]
    if not isinstance(value, str):
        return value
    return (
        _filled([value], date, name) if _SPAN_FIELD.search(value) else _DATE_FIELD.sub(day, value)
    )


def _each_day(path: Any, name: str) -> list[Any]:
    if not (isinstance(path, str) and (span := _SPAN_FIELD.search(path))):
        return [path]
    first, last = int(span[1] or 0), int(span[2] or 0)
    if name not in _PATHS or not 0 <= last - first < MOST_DATES:
        raise OptionError(
            f"`{name}` holds {span[0]}. A span of days goes in a path, the earlier day first, "
            f"and has at most {MOST_DATES:,} days."
        )
    return [path.replace(span[0], f"{{date{days:+}}}") for days in range(first, last + 1)]
