"""The options that say where the score table is and how it is written."""

import codecs
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from auc_spark.errors import OptionError, did_you_mean
from auc_spark.inputs.formats import EXTENSIONS, SCANNED_BY_SPARK
from auc_spark.options.declare import OptionGroup, named, option, several, text
from auc_spark.secrets import remember_secrets

# The reader options that need no Spark, in lower case.
OUR_READER_OPTIONS = (
    *("header", "quote", "escape", "comment", "nullvalue", "multiline", "inferschema"),
    *("mergeschema", "recursivefilelookup", "basepath"),
)
_LISTING_OPTIONS = ("pathglobfilter", "modifiedbefore", "modifiedafter", "ignoremissingfiles")
KINDS = ("text", "whole", "number", "boolean", "date")
_DELIMITER_NAMES = {
    "space": " ",
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}
# The formats to which each option applies.
_FORMATS_OF = {
    "sheet": ("excel",),
    "encoding": ("csv", "json", "sas", "stata", "spss"),
    "delimiter": ("csv",),
    "decimal": ("csv", "json", "excel"),
    "column_types": ("csv", "json", "excel"),
}
# Options of Spark's text readers that have a name of ours.
_OUR_NAMES = {"sep": "delimiter", "delimiter": "delimiter", "encoding": "encoding"}


def _paths(value: Any) -> tuple[str, ...]:
    paths = [value] if isinstance(value, os.PathLike) else value
    return several(lambda path: os.path.expanduser(text(os.fspath(path))))(paths)


def _format(value: Any) -> str:
    return EXTENSIONS.get(text(value).lower(), value)


def _reader_value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _sheet(value: Any) -> str:
    return text(str(value) if type(value) is int else value)


def _encoding(value: Any) -> str:
    try:
        b"\n\0\0\0".decode(text(value), "ignore")
    except LookupError:
        raise ValueError(f"{value!r} is not an encoding; try cp1252, gbk or utf-16") from None
    return codecs.lookup(value).name.removesuffix("-sig")


def _delimiter(value: Any) -> str:
    delimiter = _DELIMITER_NAMES.get(str(value).lower(), str(value))
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ValueError(f"expected one character or 'tab', got {value!r}")
    return delimiter


def _decimal(value: Any) -> str:
    if value not in (".", ","):
        raise ValueError(f"expected '.' or ',', got {value!r}")
    return value


def _kind(value: Any) -> str:
    if value not in KINDS:
        expected = f"expected one of {', '.join(KINDS)}, got {value!r}"
        raise ValueError(f"{expected}.{did_you_mean(str(value), KINDS)}".rstrip(".?"))
    return value


# No repr, because it would show the passwords among the reader options.
@dataclass(frozen=True, repr=False)
class Source(OptionGroup):
    input: tuple[str, ...] = option(
        (), _paths, "file, folder or glob of scores", flag="input", value="PATH"
    )
    table: str | None = option(None, text, "catalog table of scores", value="NAME")
    sql: str | None = option(None, text, "query that gives the scores", value="QUERY")
    input_format: str | None = option(
        None,
        _format,
        "parquet, orc, feather, csv, json, excel, sas, stata, spss or any Spark source, such as "
        "delta or jdbc, where the file names do not tell",
        value="FORMAT",
    )
    reader_options: Mapping[str, str] = option(
        {},
        named(_reader_value),
        "option for Spark's reader",
        flag="reader_option",
        value="NAME=VALUE",
    )
    sheet: str | None = option(
        None, _sheet, "name or number of a workbook's sheet, if several would fit", value="NAME"
    )
    encoding: str | None = option(
        None, _encoding, "encoding of a text file, if not UTF-8", value="NAME"
    )
    delimiter: str | None = option(
        None,
        _delimiter,
        "CSV separator, if not comma, semicolon, tab, pipe or space",
        value="CHARACTER",
    )
    decimal: str | None = option(
        None, _decimal, "decimal mark of a text file, where 1.020 could be either", value="MARK"
    )
    column_types: Mapping[str, str] = option(
        {},
        named(_kind),
        f"how `where` and `derive` take a text file's column: {', '.join(KINDS)}",
        flag="column_type",
        value="COLUMN=TYPE",
    )

    def reader_option(self, name: str, default: Any = None) -> Any:
        """Spark ignores the letter case of these names, and of true and false."""
        given = {key.lower(): value for key, value in self.reader_options.items()}
        value = given.get(name.lower(), default)
        return value.lower() if str(value).lower() in ("true", "false") else value

    def check(self) -> None:
        remember_secrets(self.reader_options)
        given = [name for name in ("input", "table", "sql") if getattr(self, name)]
        if len(given) > 1:
            raise OptionError(f"Give only one of `{'` and `'.join(given)}`.")
        if not given and self.input_format in (None, *EXTENSIONS):
            raise OptionError("Say where the scores are, with `input`, `table` or `sql`.")
        if self.input_format and (self.table or self.sql):
            raise OptionError(f"`input_format` goes with `input`, not with `{given[0]}`.")
        if self.sql and self.reader_options:
            raise OptionError("`reader_options` go with `input` or `table`, not with `sql`.")
        if self.input_format or not self.input:
            self.check_fits(self.input_format or "a table or query")

    def check_fits(self, file_format: str) -> None:
        """Refuses the options that this format would silently ignore."""
        for name, formats in _FORMATS_OF.items():
            if getattr(self, name) and file_format not in formats:
                raise OptionError(f"`{name}` does not apply to {file_format}.")
        is_ours_alone = file_format in EXTENSIONS and file_format not in SCANNED_BY_SPARK
        for name in self.reader_options if is_ours_alone else ():
            if ours := _OUR_NAMES.get(name.lower()):
                raise OptionError(f"Use the option `{ours}`, not the reader option {name!r}.")
            is_mark = name.lower() in ("quote", "escape", "comment")
            if is_mark and len(self.reader_options[name].encode()) > 1:
                raise OptionError(f"The reader option {name!r} is one plain character, or none.")
            if name.lower() not in (*OUR_READER_OPTIONS, *_LISTING_OPTIONS) and "." not in name:
                raise OptionError(
                    f"The reader option {name!r} does not apply to {file_format} as auc-spark "
                    "reads it. Leave it out, or pass a DataFrame from `spark.read`."
                )
