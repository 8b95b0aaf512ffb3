"""A typed expression, which computes a column from Arrow rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError

# Tells, from the arguments computed so far, which rows need the next one.
Reach = Callable[[Sequence[pa.Array]], pa.Array]
_SHOWN_CHARACTERS = 80


class NeedsSpark(Exception):
    """The SQL may be valid, but is not on the list. The message is the part that is not."""


class Mistake(Exception):
    """The SQL cannot be what the user meant. The message follows the option's name."""


@dataclass(frozen=True)
class Batch:
    table: pa.Table
    # Whether to compute each argument for only the rows that need it.
    is_careful: bool = False
    # The values of each `Named` expression that was used so far.
    known: dict["Named", pa.Array] = field(default_factory=dict)

    def where(self, is_kept: pa.Array) -> "Batch":
        known = {named: values.filter(is_kept) for named, values in self.known.items()}
        return Batch(self.table.filter(is_kept), self.is_careful, known)


@dataclass(frozen=True, eq=False)
class Expression:
    # As Arrow gets it from Spark.
    type: pa.DataType

    def values(self, rows: Batch) -> pa.Array:
        """Whole columns are quicker, but `b != 0 AND a / b > 1` must not fail where b is 0."""
        try:
            return self.on(rows)
        except InputError:
            return self.on(Batch(rows.table, True, rows.known))

    def on(self, rows: Batch) -> pa.Array:
        raise NotImplementedError

    def on_needed(self, rows: Batch, is_needed: pa.Array) -> pa.Array:
        """The other rows get any value, and cannot fail a careful batch."""
        if not rows.is_careful:
            return self.on(rows)
        needed = is_needed.fill_null(False).to_numpy(zero_copy_only=False)
        values = self.on(rows.where(pa.array(needed)))
        return values.take(pa.array(np.cumsum(needed) - 1, mask=~needed))


@dataclass(frozen=True, eq=False)
class Literal(Expression):
    value: Any
    # Whether a cast gave it. Spark treats some literals apart, and sqlglot reads `5L` as a cast.
    is_cast: bool = False

    def on(self, rows: Batch) -> pa.Array:
        return pa.repeat(pa.scalar(self.value, self.type), len(rows.table))


@dataclass(frozen=True, eq=False)
class Stored(Expression):
    name: str

    def on(self, rows: Batch) -> pa.Array:
        # Before pyarrow 24, `if_else` and its kin garble text that is a slice. This copy is none.
        column = rows.table[self.name]
        return pa.concat_arrays(column.chunks or [pa.array([], column.type)])


@dataclass(frozen=True, eq=False)
class Named(Expression):
    """A column, which is computed once however often the SQL names it."""

    expression: Expression

    def on(self, rows: Batch) -> pa.Array:
        if self not in rows.known:
            rows.known[self] = self.expression.on(rows)
        return rows.known[self]


@dataclass(frozen=True, eq=False)
class Call(Expression):
    compute: Callable[..., pa.Array]
    arguments: tuple[Expression, ...]
    reach: Reach | None

    def on(self, rows: Batch) -> pa.Array:
        found: list[pa.Array] = []
        for argument in self.arguments:
            if rows.is_careful and found and self.reach:
                found.append(argument.on_needed(rows, self.reach(found)))
            else:
                found.append(argument.on(rows))
        return self.compute(*found)


@dataclass(frozen=True, eq=False)
class Choice(Expression):
    """Each row gets the outcome of the first test that it meets. One branch is held at a time."""

    branches: tuple[tuple[Expression, Expression], ...]

    def on(self, rows: Batch) -> pa.Array:
        found = pa.nulls(len(rows.table), self.type)
        is_open = pa.repeat(True, len(rows.table))
        for test, outcome in self.branches:
            is_met = pc.and_(is_open, test.on_needed(rows, is_open).fill_null(False))
            found = pc.if_else(is_met, outcome.on_needed(rows, is_met), found)
            is_open = pc.and_not(is_open, is_met)
        return found


def _none_is_null(found: Sequence[pa.Array]) -> pa.Array:
    return reduce(pc.and_, (values.is_valid() for values in found))


def call(
    compute: Callable[..., pa.Array], *arguments: Expression, reach: Reach | None = _none_is_null
) -> Expression:
    """A trial on one row of nulls gives the type, and shows whether this pyarrow can do it."""
    try:
        trial = compute(*(pa.nulls(1, argument.type) for argument in arguments))
    except pa.ArrowException:
        raise NeedsSpark from None
    return Call(trial.type, compute, arguments, reach)


def named(expression: Expression) -> Expression:
    return Named(expression.type, expression)


def require(is_listed: object) -> None:
    if not is_listed:
        raise NeedsSpark


def nulled(values: pa.Array, is_dropped: pa.Array) -> pa.Array:
    """Null in these rows. Unlike `if_else`, it takes any type, and sliced text in any pyarrow."""
    if not pc.any(is_dropped).as_py():
        return values
    mask = is_dropped.fill_null(False).to_numpy(zero_copy_only=False)
    return values.take(pa.array(np.arange(len(values)), mask=mask))


def refuse(values: pa.Array, is_unfit: pa.Array, words: str) -> None:
    """Fails if a row is unfit, with its value in place of any `{}` in `words`."""
    if pc.any(is_unfit).as_py():
        shown = str(values.filter(is_unfit)[0].as_py())[:_SHOWN_CHARACTERS]
        raise InputError(f"An SQL expression failed on a row: {words.format(shown)}")
