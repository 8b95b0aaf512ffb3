"""Finds the columns that the options name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from auc_spark.errors import InputError, did_you_mean
from auc_spark.inputs.sql import FILE_COLUMN
from auc_spark.options import Options

_LISTED_COLUMNS = 20
_SQL_WORDS = re.compile(r"""`((?:[^`]|``)*)`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(\w+)""")


def folded(name: str) -> str:
    """The form in which two spellings of a name are the same name."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def position_of(name: str, columns: Sequence[str], option: str) -> int:
    """Where `name` stands among `columns`. The exact spelling wins over any other."""
    found = [i for i, column in enumerate(columns) if column == name]
    found = found or [i for i, column in enumerate(columns) if folded(column) == folded(name)]
    if len(found) > 1:
        raise InputError(
            f"`{option}` names {name!r}, but the table has {len(found)} such columns "
            f"({', '.join(repr(columns[i]) for i in found)}). Rename or drop all but one."
        )
    if not found:
        known = [column for column in columns if column != FILE_COLUMN]
        more = len(known) - _LISTED_COLUMNS
        listed = ", ".join(map(repr, known[:_LISTED_COLUMNS]))
        raise InputError(
            f"`{option}` names {name!r}, which is not a column.{did_you_mean(name, known)}\n"
            f"The columns are {listed or 'none'}{f' and {more:,} more' if more > 0 else ''}."
        )
    return found[0]


def named_columns(options: Options) -> list[tuple[str, str]]:
    """Each option that names a column, with that name."""
    singles = ("label", "model", "weight", "count", "positive_count", "unit", "id")
    return [
        *((option, getattr(options, option)) for option in singles if getattr(options, option)),
        *(("scores", name) for name in options.scores),
        *(("segments", name) for name in options.segment_columns),
    ]


def names_in_sql(expressions: Iterable[str | None]) -> set[str]:
    """Every word that could be a column, folded. It holds keywords and functions too."""
    return {
        folded(in_backticks.replace("``", "`") or word)
        for expression in expressions
        for in_backticks, word in _SQL_WORDS.findall(expression or "")
        if in_backticks or word
    }


def names_in_expressions(options: Options) -> set[str]:
    return names_in_sql([options.where, *options.derive.values()])


def required_names(options: Options | None) -> set[str]:
    """The columns, folded, that the source itself must have."""
    if options is None:
        return set()
    return {folded(name) for _, name in named_columns(options)} - set(map(folded, options.derive))


def used_names(options: Options) -> set[str]:
    """The columns, folded, that the job may read."""
    return required_names(options) | names_in_expressions(options)
