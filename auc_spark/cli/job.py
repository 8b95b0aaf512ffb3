"""A job: the job file and the flags, merged and checked before Spark starts."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auc_spark.declare import OptionGroup, one_of, option, refuse_unknown, text
from auc_spark.errors import OptionError
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.results.layout import iso_date
from auc_spark.schema import TABLES

_DATED = ("input", "sql", "where", "derive")
_DATE_FIELD = re.compile(r"\{date([+-]\d{1,5})?\}")
_SOURCES = ("input", "table", "sql")


@dataclass(frozen=True)
class Delivery(OptionGroup):
    date: str | None = option(
        None,
        iso_date,
        "the day that was scored: names the saved folder, and fills in {date}, {date-N} and "
        "{date+N} in input, sql, where and derive",
        value="YYYY-MM-DD",
    )
    output: str | None = option(None, text, "folder to save the result in", value="FOLDER")
    catalog: str | None = option(
        None, text, "database that gets the tables too, partitioned by date", value="DATABASE"
    )
    run_id: str | None = option(
        None, text, "recorded, so that `gate` can tell this run from an earlier one", value="ID"
    )
    format: str = option(
        "table", one_of("table", "csv", "json"), "how to print", value="table|csv|json"
    )
    show: str = option(
        "metrics", one_of(*TABLES), f"the table to print: {', '.join(TABLES)}", value="TABLE"
    )

    def check(self) -> None:
        if self.catalog and not self.output:
            raise OptionError("`catalog` needs `output`, where the result itself is saved.")


def settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The job file's keys, overridden by the flags, with dates filled in."""
    flags = dict(flags)
    given = _read_job_file(flags.pop("config")) if "config" in flags else {}
    refuse_unknown(given, [*Source.names(), *Options.names(), *Delivery.names(), "gates"])
    if flags.keys() & _SOURCES:
        given = {name: value for name, value in given.items() if name not in _SOURCES}
    given |= flags
    date = Delivery.among(given).date
    return given | {name: _with_date(given[name], date, name) for name in _DATED if name in given}


def _read_job_file(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read the job file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise OptionError(f"The job file {path} is not valid TOML: {error}.") from None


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
