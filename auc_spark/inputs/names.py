"""Finds the columns that the options name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Self

from auc_spark.errors import InputError, LimitError, OptionError, did_you_mean
from auc_spark.inputs.labels import Labels
from auc_spark.options import OURS, Options, limits
from auc_spark.secrets import is_secret_name
from auc_spark.sql.text import FILE_COLUMN, quoted

# Each is an option that names one column, and that column's canonical name.
AMOUNTS = ("weight", "count", "positive_count", "amount")
# The roles whose values name something.
KEYS = ("segment", "model", "unit", "id", "by")
_EXPLORABLE = ("segment", "amount", "time", "keep")
_LISTED_COLUMNS = 20
_NTH = re.compile(r"(.+)#([1-9][0-9]*)")


@dataclass(frozen=True)
class InputColumn:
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
    # The labels that may not have arrived yet, so that the table can lack their columns.
    optional: Collection[str] = ()
    has_ratings: bool = False

    @classmethod
    def by(cls, options: Options) -> Self:
        only = {
            f"only_{i}": options.only[m] for i, m in enumerate(options.scores) if m in options.only
        }
        segments = enumerate(options.segment_columns)
        columns = [
            *((label_column(options, name), name) for name in options.labels),
            *_score_columns(options),
            ("model", options.model),
            *((f"segment_{i}", name) for i, name in segments if name not in options.every),
            *((role, getattr(options, role)) for role in (*AMOUNTS, "unit", "id", "time")),
            *((f"keep_{i}", name) for i, name in enumerate(options.keep)),
            *((ours, f"{OURS}{ours}") for ours in only),
        ]
        _refuse_secrets(options)
        # The line end closes any comment.
        filters = {f"{OURS}{ours}": f"({condition}\n) IS TRUE" for ours, condition in only.items()}
        return cls(
            [(ours, name) for ours, name in columns if name],
            {**options.derive, **filters},
            options.where,
            options.explore,
            optional=options.labels if options.reference else (),
            has_ratings=bool(options.ratings),
        )

    def completed(self, known: Sequence[str], nested: Collection[str]) -> Self:
        """Derives what an option names and the table lacks: `instance.y`, or a label to come."""
        present = set(map(folded, [*known, *self.derive]))
        holders = {folded(name): name for name in nested}
        more = {}
        for name in (name for _, name in self.columns if folded(name) not in present):
            first, *fields = name.split(".")
            if fields and folded(first) in holders:
                more[name] = ".".join(map(quoted, [holders[folded(first)], *fields]))
            elif name in self.optional and not _NTH.fullmatch(name):
                more[name] = "CAST(NULL AS BOOLEAN)"
        return replace(self, derive={**more, **self.derive}) if more else self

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
            if folded(name) not in roles and name != FILE_COLUMN and not name.startswith(OURS)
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
        whole = self.completed(known, nested=known)
        holders = {folded(name.partition(".")[0]) for name in whole.derive.keys() - self.derive}
        used = self.in_sql | holders
        mentioned = {i for i, name in enumerate(known) if folded(name) in used}
        names = {known[at] for at in {*whole.selection(known).values(), *mentioned}}
        # Columns of one name stay together, so that `score#2` still finds the second.
        return [at for at, name in enumerate(known) if name in names] or [0]

    @cached_property
    def keys(self) -> set[str]:
        """The columns, folded, in which `1.10` is not `1.1`."""
        return {folded(name) for ours, name in self.columns if role_of(ours) in KEYS}

    @cached_property
    def numbers(self) -> set[str]:
        roles = AMOUNTS if self.has_ratings else ("score", *AMOUNTS)
        return {folded(name) for ours, name in self.columns if role_of(ours) in roles}

    @cached_property
    def expressions(self) -> list[str]:
        return [*self.derive.values(), *([self.where] if self.where else [])]

    @cached_property
    def in_sql(self) -> set[str]:
        """Every word of the SQL that could be a column, folded."""
        if not self.expressions:
            return set()
        from auc_spark.sql.tree import words_in

        return {folded(word) for text in self.expressions for word in words_in(text)}

    @cached_property
    def uses(self) -> Mapping[str, set[str]]:
        """By folded column: each `Mention.use` of it, and of its copies in `derive`."""
        from auc_spark.sql.mentions import mentions_in

        found: defaultdict[str, set[str]] = defaultdict(set)
        for name, text in reversed([*self.derive.items(), ("", self.where or "true")]):
            later = {"any", *found[folded(name)]}
            for mention in mentions_in(text):
                found[folded(mention.name)] |= later if mention.use == "outcome" else {mention.use}
        return found


def option_of_derived(name: str) -> str:
    """For a message about the SQL of this one of `Wanted.derive`."""
    return "`only`" if name.startswith(OURS) else f"`derive` {name!r}"


def label_column(options: Options, name: str | None) -> str:
    """The canonical name of one of `options.labels`."""
    number = options.labels.index(name) if name else 0
    return f"label_{number}" if number else "label"


def _score_columns(options: Options) -> list[tuple[str, str]]:
    if not isinstance(options.scores, Mapping):
        return [(f"score_{i}", name) for i, name in enumerate(options.scores)]
    models = [_in_order(names, options.classes) for names in options.scores.values()]
    if not options.is_multiclass:
        return [(f"score_{i}", names[Labels(options).element]) for i, names in enumerate(models)]
    return [
        (f"score_{i}_{k}", name) for i, names in enumerate(models) for k, name in enumerate(names)
    ]


def _in_order(columns: Sequence[str], classes: Sequence[str]) -> Sequence[str]:
    """That of the classes, if the columns are named as they are, such as `p_yes` and `p_no`."""
    by_name = {folded(column): column for column in columns}
    for name in by_name:
        for found in re.finditer(f"(?={re.escape(first := folded(classes[0]))})", name):
            before, after = name[: found.start()], name[found.start() + len(first) :]
            expected = [f"{before}{folded(each)}{after}" for each in classes]
            if sorted(expected) == sorted(by_name):
                return [by_name[each] for each in expected]
    return columns


def _refuse_secrets(options: Options) -> None:
    shown = [("keep", name) for name in options.keep] + [("id", options.id or "")]
    for option, name in shown if options.mistakes else ():
        if is_secret_name(name):
            raise OptionError(
                f"`{option}` names {name!r}, which is named like a secret, and `mistakes` would "
                "save its values. If it is none, give it another name with `derive`."
            )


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

    nth = _NTH.fullmatch(name)
    if found := find(name):
        return found
    if nth and len(namesakes := find(nth[1])) >= int(nth[2]):
        return [namesakes[int(nth[2]) - 1]]
    known = [column for column in columns if column != FILE_COLUMN]
    more = len(known) - _LISTED_COLUMNS
    listed = ", ".join(map(repr, known[:_LISTED_COLUMNS]))
    raise InputError(
        f"`{option}` names {name!r}, which is not a column.{did_you_mean(name, known)}\n"
        f"The columns are {listed or 'none'}{f' and {more:,} more' if more > 0 else ''}."
    )


def _option_of(canonical: str) -> str:
    role = role_of(canonical)
    return f"{role}s" if canonical.startswith(("score_", "segment_")) else role
