"""A job: the job file and the flags, merged and checked before Spark starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auc_spark.cli import job_file
from auc_spark.cli.dates import DATED
from auc_spark.errors import OptionError, did_you_mean
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.options.declare import (
    OptionGroup,
    name_value_pairs,
    one_of,
    option,
    read_option,
    refuse_unknown,
    several,
    switch,
    text,
)
from auc_spark.results.exports.files import FORMS
from auc_spark.results.layout import iso_date
from auc_spark.results.storage import is_remote, local_path

# A flag of one of these groups overrides all of that group in the job file.
_RIVALS = (("input", "table", "sql"), ("date", "from", "to"), ("label_input", "label_table"))
# A flag of one of these overrides one name, and the job file's other names stay.
_BY_NAME = ("reader_options", "derive", "only", "column_types", "bands", "reference_groups")


@dataclass(frozen=True)
class Delivery(OptionGroup):
    date: str | None = option(
        None,
        iso_date,
        "the day that was scored: names the saved folder, and fills in {date}, {date-N} and "
        f"{{date+N}} in {', '.join(DATED)}",
        value="YYYY-MM-DD",
    )
    output: str | None = option(
        None,
        text,
        f"folder to save the result in, or one file: {', '.join(FORMS)}",
        value="FOLDER|FILE",
    )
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
    columns: tuple[str, ...] = option(
        (), several(text), "column of that table to print", flag="column", value="NAME[,NAME]"
    )

    @property
    def file(self) -> str | None:
        """`output`, if it names one file to write in place of a folder."""
        path = Path(local_path(self.output or ""))
        if not self.output or self.output.endswith("/") or is_remote(self.output) or path.is_dir():
            return None
        return self.output if path.suffix.lower() in FORMS else None

    @property
    def folder(self) -> str | None:
        return None if self.file else self.output

    def check(self) -> None:
        if self.catalog and not self.folder:
            raise OptionError("`catalog` needs `output`, the folder that the result is saved in.")

    def check_table(self, tables: Mapping[str, Sequence[str]]) -> None:
        """`tables` has the columns of each table."""
        table = self.show or "metrics"
        if table not in tables:
            raise OptionError(
                f"With these options, the table to show is one of {', '.join(tables)}; "
                f"not {table!r}.{did_you_mean(table, tables)}"
            )
        for column in self.columns:
            if column not in tables[table]:
                mend = did_you_mean(column, tables[table]) or f" It has {', '.join(tables[table])}."
                raise OptionError(f"The table `{table}` has no column {column!r}.{mend}")


def merged(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The job file's keys, overridden by the flags."""
    flags = dict(flags)
    given = job_file.read(flags.pop("config")) if "config" in flags else {}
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
    job_file.refuse_missing_secrets(given | flags)
    return given | flags
