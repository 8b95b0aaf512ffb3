"""Finds the columns that the options name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

from auc_spark.errors import InputError, did_you_mean
from auc_spark.inputs import sql
from auc_spark.options import Options

# Each is an option that names one column, and that column's canonical name.
AMOUNTS = ("weight", "count", "positive_count", "amount")
_LISTED_COLUMNS = 20


@dataclass(frozen=True)
class Column:
    """What a reader learnt about a column, beyond what its values tell."""

    name: str
    # Of a text file: what its first lines hold, and their decimal mark.
    kind: str | None = None
    decimal: str | None = None
    # The time zone in which its times are meant.
    zone: str | None = None
    # Where a DataFrame keeps its values as they were spelt, if SQL sees them as numbers.
    spelt: str | None = None


@dataclass(frozen=True)
class Wanted:
    """What a job asks of a table."""

    # Each canonical name, with the user's.
    columns: Sequence[tuple[str, str]] = ()
    derive: Mapping[str, str] = field(default_factory=dict)
    where: str | None = None

    @classmethod
    def by(cls, options: Options) -> Self:
        columns = [
            ("label", options.label),
            *((f"score_{i}", name) for i, name in enumerate(options.scores)),
            ("model", options.model),
            *((f"segment_{i}", name) for i, name in enumerate(options.segment_columns)),
            *((role, getattr(options, role)) for role in (*AMOUNTS, "unit", "id")),
        ]
        return cls([(ours, name) for ours, name in columns if name], options.derive, options.where)

    def selection(self, known: Sequence[str]) -> dict[str, int]:
        """Where each canonical column stands among `known`, unless `derive` makes it.

        The further columns of a repeated name follow as `score_0#1`, to be compared with the first.
        """
        derived = set(map(folded, self.derive))
        return {
            f"{ours}#{copy}" if copy else ours: position
            for ours, name in self.columns
            if folded(name) not in derived
            for copy, position in enumerate(positions_of(name, known, _option_of(ours)))
        }

    def needed(self, known: Sequence[str]) -> list[int]:
        """The positions of the columns that the job may read; at least one, which has the rows."""
        mentioned = {i for i, name in enumerate(known) if folded(name) in self.in_sql}
        return sorted({*self.selection(known).values(), *mentioned}) or [0]

    @cached_property
    def keys(self) -> set[str]:
        """The columns, folded, whose values name something, so that `1.10` is not `1.1`."""
        roles = ("segment", "model", "unit", "id", "by")
        return {folded(name) for ours, name in self.columns if role_of(ours) in roles}

    @cached_property
    def numbers(self) -> set[str]:
        roles = ("score", *AMOUNTS)
        return {folded(name) for ours, name in self.columns if role_of(ours) in roles}

    @cached_property
    def expressions(self) -> list[str]:
        return [*self.derive.values(), *([self.where] if self.where else [])]

    @cached_property
    def in_sql(self) -> set[str]:
        return {word for expression in self.expressions for word in words_in(expression)}


def words_in(expression: str) -> set[str]:
    """Every word that could be a column, folded. Keywords and functions are among them."""
    return {folded(sql.unquoted(token)) for token in sql.TOKEN.findall(expression)}


def role_of(canonical: str) -> str:
    return canonical.partition("#")[0].rstrip("_0123456789")


@lru_cache(2**14)
def folded(name: str) -> str:
    """The form in which two spellings of a name are the same name."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def positions_of(name: str, columns: Sequence[str], option: str) -> list[int]:
    """Where `name` stands among `columns`. The exact spelling wins, and `x#2` is the second `x`."""

    def find(name: str) -> list[int]:
        exact = [i for i, column in enumerate(columns) if column == name]
        return exact or [i for i, column in enumerate(columns) if folded(column) == folded(name)]

    nth = re.fullmatch(r"(.+)#([1-9][0-9]*)", name)
    if found := find(name) or (nth and find(nth[1])[int(nth[2]) - 1 : int(nth[2])]):
        return found
    known = [column for column in columns if column != sql.FILE_COLUMN]
    more = len(known) - _LISTED_COLUMNS
    listed = ", ".join(map(repr, known[:_LISTED_COLUMNS]))
    raise InputError(
        f"`{option}` names {name!r}, which is not a column.{did_you_mean(name, known)}\n"
        f"The columns are {listed or 'none'}{f' and {more:,} more' if more > 0 else ''}."
    )


def _option_of(canonical: str) -> str:
    return role_of(canonical) + "s" * canonical.startswith(("score_", "segment_"))
