"""Finds the columns that the options name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Self

from auc_spark import limits
from auc_spark.errors import InputError, LimitError, did_you_mean
from auc_spark.inputs import sql
from auc_spark.inputs.labels import Labels
from auc_spark.options import Options

# Each is an option that names one column, and that column's canonical name.
AMOUNTS = ("weight", "count", "positive_count", "amount")
# The roles whose values name something.
KEYS = ("segment", "model", "unit", "id", "by")
# Starts the name of a column that we add to the user's table.
OURS = "__auc_"
_EXPLORABLE = ("segment", "amount")
_LISTED_COLUMNS = 20


@dataclass(frozen=True)
class Column:
    """What a reader learnt about a column, beyond what its values tell."""

    name: str
    # What a text file's first lines hold, and their decimal mark. Any other fractions are `number`.
    kind: str | None = None
    decimal: str | None = None
    is_in_text: bool = False
    # Whether `column_types` gave its kind.
    is_declared: bool = False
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
    # Names and patterns.
    explore: Sequence[str] = ()

    @classmethod
    def by(cls, options: Options) -> Self:
        only = {
            f"only_{i}": options.only[m] for i, m in enumerate(options.scores) if m in options.only
        }
        columns = [
            *((label_column(options, name), name) for name in options.labels),
            *_score_columns(options),
            ("model", options.model),
            *((f"segment_{i}", name) for i, name in enumerate(options.segment_columns)),
            *((role, getattr(options, role)) for role in (*AMOUNTS, "unit", "id")),
            *((ours, f"{OURS}{ours}") for ours in only),
        ]
        # The line end closes any comment.
        filters = {f"{OURS}{ours}": f"({condition}\n) IS TRUE" for ours, condition in only.items()}
        named = [(ours, name) for ours, name in columns if name]
        return cls(named, {**options.derive, **filters}, options.where, options.explore)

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
        } | {f"explore_{n}": at for n, at in enumerate(self._explored(known)) if at < len(known)}

    def _explored(self, known: Sequence[str]) -> list[int]:
        every = [*known, *(name for name in self.derive if name not in known)]
        roles = {folded(name) for ours, name in self.columns if role_of(ours) not in _EXPLORABLE}
        free = [
            (at, name.casefold())
            for at, name in enumerate(every if self.explore else ())
            if folded(name) not in roles and name != sql.FILE_COLUMN and not name.startswith(OURS)
        ]
        found: set[int] = set()
        for pattern in self.explore:
            matches = [at for at, name in free if fnmatchcase(name, pattern.casefold())]
            is_name = pattern in every or not matches
            found.update(positions_of(pattern, every, "explore")[:1] if is_name else matches)
        if len(found) > limits.MAX_EXPLORED_COLUMNS:
            raise LimitError(
                f"`explore` matches {len(found):,} columns, and the limit is "
                f"{limits.MAX_EXPLORED_COLUMNS}. Give narrower patterns."
            )
        return sorted(found)

    def needed(self, known: Sequence[str]) -> list[int]:
        """The positions of the columns that the job may read; at least one, which has the rows."""
        mentioned = {i for i, name in enumerate(known) if folded(name) in self.in_sql}
        names = {known[at] for at in {*self.selection(known).values(), *mentioned}}
        # Columns of one name stay together, so that `score#2` still finds the second.
        return [at for at, name in enumerate(known) if name in names] or [0]

    @cached_property
    def keys(self) -> set[str]:
        """The columns, folded, in which `1.10` is not `1.1`."""
        return {folded(name) for ours, name in self.columns if role_of(ours) in KEYS}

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


def label_column(options: Options, name: str | None) -> str:
    """The canonical name of one of `options.labels`."""
    number = options.labels.index(name) if name else 0
    return f"label_{number}" if number else "label"


def _score_columns(options: Options) -> list[tuple[str, str]]:
    if not isinstance(options.scores, Mapping):
        return [(f"score_{i}", name) for i, name in enumerate(options.scores)]
    models = list(enumerate(options.scores.values()))
    if not options.is_multiclass:
        return [(f"score_{i}", names[Labels(options).element]) for i, names in models]
    return [(f"score_{i}_{k}", name) for i, names in models for k, name in enumerate(names)]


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
    if found := find(name):
        return found
    if nth and len(namesakes := find(nth[1])) >= int(nth[2]):
        return [namesakes[int(nth[2]) - 1]]
    known = [column for column in columns if column != sql.FILE_COLUMN]
    more = len(known) - _LISTED_COLUMNS
    listed = ", ".join(map(repr, known[:_LISTED_COLUMNS]))
    raise InputError(
        f"`{option}` names {name!r}, which is not a column.{did_you_mean(name, known)}\n"
        f"The columns are {listed or 'none'}{f' and {more:,} more' if more > 0 else ''}."
    )


def _option_of(canonical: str) -> str:
    role = role_of(canonical)
    return f"{role}s" if canonical.startswith(("score_", "segment_")) else role
