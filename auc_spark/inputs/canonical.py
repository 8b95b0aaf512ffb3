"""The one shape in which every score table reaches the engine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs import values
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.names import AMOUNTS, Column, role_of
from auc_spark.options import Options

# The key under which a table's schema names the file that its rows came from.
FILE = b"auc_spark.file"


@dataclass(frozen=True)
class Check:
    """Converts raw columns that have these names, row for row. Any others pass untouched.

    label            boolean, a number or text; null or NaN when missing
    score_0, ...     float or double, in the order of the models; null or NaN when missing
    model            text: in a long table, the model that `score_0` belongs to
    segment_0, ...   text, integer, boolean or date, in the order of `Options.segment_columns`
    weight           double, finite and not negative
    count            int64, not negative; so is `positive_count`, which is at most `count`
    amount           double
    unit             int64: the value if it is an integer, else its hash; null when missing
    id               as it was given, because a hash could pair two different rows

    Text may be a dictionary, and that may hold values which no row has.
    """

    options: Options
    columns: Mapping[str, Column]

    def __call__(self, table: pa.Table) -> pa.Table:
        paired: list[str] = []
        with in_file((table.schema.metadata or {}).get(FILE, b"").decode()):
            found = {
                name: self._convert(name, raw, paired) if name in self.columns else raw
                for name, raw in zip(table.column_names, table.columns, strict=True)
            }
            for copy in [name for name in found if "#" in name]:
                self._compare(found.pop(copy), found[copy.partition("#")[0]], self.columns[copy])
            if paired:
                labels = Labels(self.options)
                labels.classify(found.get("label", pa.array([], pa.bool_())))
                labels.check_order(paired[0])
            if found.keys() >= {"count", "positive_count"}:
                self._compare_counts(found["positive_count"], found["count"])
        return pa.table(found)

    def _convert(self, name: str, raw: pa.ChunkedArray, paired: list[str]) -> pa.Array:
        role, column = role_of(name), self.columns[name]
        if role == "score" and raw.type in (pa.float32(), pa.float64()):
            return raw
        given = values.plain(raw, keep_dictionary=role in ("label", "segment", "model"))
        if role == "score":
            scores, are_pairs = values.score(given, column, Labels(self.options).element)
            paired += [column.name] * are_pairs
            return scores
        if role in AMOUNTS:
            return values.amount(given, column, role)
        if role == "label":
            return values.label(given, column, self.options.positive)
        if role == "unit":
            return values.unit(given, column)
        found = values.key(given, column) if role == "id" else values.segment(given, column, role)
        if role == "model" and (
            found.null_count or pc.any(pc.is_in(found, pa.array([""]))).as_py()
        ):
            raise InputError(f"A row has no model name in column {column.name!r}.")
        if role == "id" and found.null_count:
            raise InputError(f"A row has no id in column {column.name!r}.")
        return found

    def _compare(self, copy: pa.Array, first: pa.Array, column: Column) -> None:
        if not values.plain(copy).cast("string").equals(values.plain(first).cast("string")):
            name = column.name
            raise InputError(
                f"The table has several columns named {name!r}, and their values differ. "
                f"Choose one by its place among them: '{name}#1' or '{name}#2'."
            )

    def _compare_counts(self, positives: pa.Array, counts: pa.Array) -> None:
        if len(over := positives.filter(pc.greater(positives, counts))):
            raise InputError(
                f"The column {self.options.positive_count!r} holds {over[0]}, where it needs a "
                f"whole number up to {self.options.count!r}."
            )


@contextmanager
def in_file(path: str) -> Iterator[None]:
    """Adds the file to the message of a refusal."""
    try:
        yield
    except InputError as error:
        raise (type(error)(f"{error} File: {path}") if path else error) from None
