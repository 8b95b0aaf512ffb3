"""The columns as SQL sees them with no JVM, to which each `derive` adds one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pyarrow as pa

from auc_spark.errors import InputError, OptionError
from auc_spark.inputs import typed, values, vectors
from auc_spark.inputs.names import InputColumn, Wanted, folded, option_of_derived
from auc_spark.inputs.spark.types import for_spark
from auc_spark.inputs.table import Table
from auc_spark.inputs.views import Sort, View, with_views
from auc_spark.sql import casts, tree
from auc_spark.sql.expression import Expression, Mistake, NeedsSpark, Stored, call, named, require
from auc_spark.sql.settings import Settings
from auc_spark.sql.translate import translate
from auc_spark.sql.zones import INSTANT, on_wall


class Scope:
    def __init__(self, table: Table, wanted: Wanted) -> None:
        self._wanted, self._settings = wanted, Settings.of_this_machine()
        self._find_mistakes([column.name for column in table.columns])
        # The positions of the columns that the SQL reads, by their names in `Stored`.
        self.inputs: dict[str, int] = {}
        # By their names in lower case, as Spark finds them.
        self._values: dict[str, Expression] = {}
        self._notes: dict[str, InputColumn] = {}
        for at, (column, kind) in enumerate(zip(table.columns, table.types, strict=True)):
            if wanted.uses.get(folded(column.name)):
                self._add_stored(column, values.plain_type(kind), at)

    def derived(self) -> list[tuple[InputColumn, Expression]]:
        found = {}
        for name, text in self._wanted.derive.items():
            with _blamed_on(option_of_derived(name)):
                value = named(self._translated(text))
            self._values[name.lower()] = value
            self._notes.pop(name.lower(), None)
            zone = self._settings.zone if value.type == INSTANT else None
            kind = "number" if pa.types.is_floating(value.type) else None
            found[folded(name)] = InputColumn(name, kind, zone=zone), value
        return list(found.values())

    def condition(self) -> Expression | None:
        if not self._wanted.where:
            return None
        with _blamed_on("`where`"):
            value = self._translated(self._wanted.where)
            if not pa.types.is_boolean(value.type):
                raise Mistake(f"it gives {casts.name_of(value.type)}, and not true or false.")
        return value

    def _find_mistakes(self, names: list[str]) -> None:
        """In all the SQL at once, since a part that needs Spark would end the translation."""
        for name, text in self._wanted.derive.items():
            with _blamed_on(option_of_derived(name)):
                tree.find_mistakes(text, names)
            names = [*names, name]
        with _blamed_on("`where`"):
            tree.find_mistakes(self._wanted.where or "true", names)

    def _add_stored(self, column: InputColumn, kind: pa.DataType, position: int) -> None:
        if column.name.lower() in self._values:
            raise OptionError(f"The SQL names {column.name!r}, and several columns have that name.")
        is_text = column.is_in_text and pa.types.is_string(kind)
        in_sql = typed.kind_in_sql(column, self._wanted) if is_text else None
        stored = Stored(kind, f"sql_{position}")
        self.inputs[stored.name] = position
        read = (
            partial(_as_kind, column, in_sql) if is_text else partial(for_spark, name=column.name)
        )
        self._values[column.name.lower()] = named(call(read, stored))
        self._notes[column.name.lower()] = column

    def _translated(self, text: str) -> Expression:
        sorts = {name: _sort_of(value.type) for name, value in self._values.items()}
        text, views = with_views(text, sorts, self._notes)

        def column(name: str) -> Expression:
            if name in views:
                return self._viewed(views[name])
            require(name.lower() in self._values)
            return self._values[name.lower()]

        return translate(text, column, self._settings)

    def _viewed(self, view: View) -> Expression:
        value = self._values[view.column]
        if view.zone:
            return call(partial(on_wall, view.zone), value)
        to_numbers = partial(values.vector_values, InputColumn(view.column))
        return call(partial(vectors.as_lists, to_numbers), value)


def _sort_of(kind: pa.DataType) -> Sort | None:
    if vectors.is_ml_vector(kind):
        return "vector"
    return "instant" if kind == INSTANT else "text" if pa.types.is_string(kind) else None


def _as_kind(column: InputColumn, kind: str | None, texts: pa.Array) -> pa.Array:
    if kind is None:
        return texts.cast(pa.string())
    found, faults = typed.typed(texts, column, kind, in_sql=True)
    if faults is not None:
        raise InputError(faults.drop_null()[0].as_py())
    return found


@contextmanager
def _blamed_on(option: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise OptionError(f"{option}: {mistake}") from None
    except NeedsSpark as part:
        raise NeedsSpark(f"{part}, in {option},") from None
