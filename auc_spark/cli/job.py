"""A job: the job file and the flags, merged and checked before Spark starts."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auc_spark.declare import (
    OptionGroup,
    name_value_pairs,
    one_of,
    option,
    read_option,
    refuse_unknown,
    switch,
    text,
)
from auc_spark.errors import OptionError, did_you_mean
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.results.errors import cause_of
from auc_spark.results.layout import iso_date
from auc_spark.results.storage import is_remote, local_path
from auc_spark.results.stored import no_pattern
from auc_spark.schema import table_schemas
from auc_spark.session import get_session

MOST_DATES = 3660

# The options in which {date} is filled in. The first of these decide which rows are evaluated.
_PICKING_ROWS = ("input", "sql", "where", "derive", "only", "reference_where")
_DATED = (*_PICKING_ROWS, "title", "reference", "reference_date")
_DATE_FIELD = re.compile(r"\{date([+-]\d{1,5})?\}")
# A flag of one of these groups overrides all of that group in the job file.
_RIVALS = (("input", "table", "sql"), ("date", "from", "to"))
# A flag of one of these overrides one name, and the job file's other names stay.
_BY_NAME = ("reader_options", "derive", "only", "column_types")


@dataclass(frozen=True)
class Delivery(OptionGroup):
    date: str | None = option(
        None,
        iso_date,
        "the day that was scored: names the saved folder, and fills in {date}, {date-N} and "
        f"{{date+N}} in {', '.join(_DATED)}",
        value="YYYY-MM-DD",
    )
    output: str | None = option(None, text, "folder to save the result in", value="FOLDER")
    catalog: str | None = option(
        None, text, "database that gets the tables too, partitioned by date", value="DATABASE"
    )
    replace: bool = option(
        False, switch, "erase another job's result in that folder or catalog", value="BOOL"
    )
    run_id: str | None = option(
        None, text, "recorded, so that `gate` can tell this run from an earlier one", value="ID"
    )
    format: str = option(
        "table", one_of("table", "csv", "json"), "how to print", value="table|csv|json"
    )
    show: str | None = option(
        None,
        text,
        "the table to print whole, such as metrics, curves or operating_points",
        value="TABLE",
    )

    def check(self) -> None:
        if self.catalog and not self.output:
            raise OptionError("`catalog` needs `output`, where the result itself is saved.")

    def check_against(self, options: Options) -> None:
        tables = list(table_schemas(options))
        if self.show and self.show not in tables:
            raise OptionError(
                f"With these options, `show` is one of {', '.join(tables)}; not {self.show!r}."
                + did_you_mean(self.show, tables)
            )


def merged(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The job file's keys, overridden by the flags."""
    flags = dict(flags)
    given = _read_job_file(flags.pop("config")) if "config" in flags else {}
    groups = [*Source.names(), *Options.names(), *Delivery.names()]
    refuse_unknown(given, [*groups, "from", "to", "gates"])
    for rivals in _RIVALS:
        if flags.keys() & rivals:
            given = {name: value for name, value in given.items() if name not in rivals}
    for name in _BY_NAME:
        if name in flags and isinstance(given.get(name), dict):
            pairs = read_option(name, name_value_pairs, flags[name])
            again = {key.lower() for key, _ in pairs}
            kept = {key: item for key, item in given[name].items() if key.lower() not in again}
            group = Source if name in Source.names() else Options
            flags[name] = kept | group.read({name: flags[name]})[name]
    return given | flags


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
    if not any(_DATE_FIELD.search(str(given.get(name))) for name in _PICKING_ROWS):
        raise OptionError(
            "`from` and `to` would give the same rows for every date, since the job does not pick "
            "its rows by {date}. Put it in `input`, as in scores/date={date}, or in `where`, as in "
            "day = '{date}'."
        )
    return [str(first + datetime.timedelta(days)) for days in range((last - first).days + 1)]


def with_dates_filled(given: Mapping[str, Any]) -> dict[str, Any]:
    date = Delivery.among(given).date
    filled = {name: _with_date(given[name], date, name) for name in _DATED if name in given}
    return {**given, **filled}


def _read_job_file(path: str) -> dict[str, Any]:
    try:
        content = _remote_bytes(path) if is_remote(path) else Path(local_path(path)).read_bytes()
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read the job file {path}: {cause_of(error)}.") from None
    except ValueError as error:
        raise OptionError(f"The job file {path} is not valid TOML: {error}.") from None


def _remote_bytes(path: str) -> bytes:
    """Through Spark, which has the connectors and the credentials, also behind Connect."""
    # The job may turn out to name a table, and Hive cannot be turned on later.
    reader = get_session(hive=True).read.format("binaryFile")
    try:
        files = reader.load(no_pattern(path)).select("content").take(2)
    except Exception as error:
        said = re.search(r"\[[A-Z_]+\] (.+)|Exception: (.+)", str(error))
        raise OSError((said[1] or said[2]).partition(" SQLSTATE")[0] if said else error) from None
    if len(files) != 1:
        raise OSError("it is empty, hidden or a folder")
    return bytes(files[0].content)


def _with_date(value: Any, date: str | None, name: str) -> Any:
    def day(field: re.Match[str]) -> str:
        if date is None:
            raise OptionError(f"`{name}` holds {field[0]}, so give the day with --date.")
        return str(datetime.date.fromisoformat(date) + datetime.timedelta(int(field[1] or 0)))

    if isinstance(value, dict):
        return {key: _with_date(item, date, name) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_date(item, date, name) for item in value]
    return _DATE_FIELD.sub(day, value) if isinstance(value, str) else value
