"""Finds the columns that the options name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from auc_spark.errors import InputError, did_you_mean
from auc_spark.inputs.sql import FILE_COLUMN
from auc_spark.options import Options

_LISTED_COLUMNS = 20
_SQL_WORDS = re.compile(r"""`((?:[^`]|``)*)`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(\w+)""")


@dataclass(frozen=True)
class Wanted:
    """What a job asks of a table."""

    # Each option that names a column, with that name.
    columns: Sequence[tuple[str, str]] = ()
    derive: Mapping[str, str] = field(default_factory=dict)
    where: str | None = None

    @classmethod
    def by(cls, options: Options) -> Self:
        singles = ("label", "model", "weight", "count", "positive_count", "unit", "id")
        columns = [
            *((option, getattr(options, option)) for option in singles if getattr(options, option)),
            *(("scores", name) for name in options.scores),
            *(("segments", name) for name in options.segment_columns),
        ]
        return cls(columns, options.derive, options.where)

    def positions_in(self, known: Sequence[str]) -> set[int]:
        """Where the required columns stand among the source's. One that is lacking is an error."""
        return {
            position_of(name, known, option)
            for option, name in self.columns
            if folded(name) in self.required
        }

    @cached_property
    def required(self) -> set[str]:
        """The columns, folded, that the source itself must have."""
        return {folded(name) for _, name in self.columns} - set(map(folded, self.derive))

    @cached_property
    def used(self) -> set[str]:
        """The columns, folded, that the job may read."""
        return self.required | self.in_sql

    @cached_property
    def in_sql(self) -> set[str]:
        """Every word that could be a column, folded. It holds keywords and functions too."""
        return {
            folded(in_backticks.replace("``", "`") or word)
            for expression in (self.where or "", *self.derive.values())
            for in_backticks, word in _SQL_WORDS.findall(expression)
            if in_backticks or word
        }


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
