"""The one shape in which every score table reaches the engine."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs import values, vectors
from auc_spark.inputs.derived_segments import Cutters
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.names import AMOUNTS, InputColumn, label_column, role_of
from auc_spark.inputs.table import FILE, in_file
from auc_spark.options import Options
from auc_spark.sql.expression import nulled


@dataclass(frozen=True)
class RowCheck:
    """Converts raw columns that have these names, row for row. Any others pass untouched.

    label, label_1   boolean, a number or text; null or NaN when missing
    score_0, ...     float or double, in the order of the models; null or NaN when missing
    score_0_0, ...   instead, for each model and each of more than two classes. Raw, they may
                     be the one vector `score_0`.
    only_0, ...      boolean: for a model with a filter, whether the row is that model's
    explore_0, ...   as `where` sees the column
    model            text: in a long table, the model that `score_0` belongs to
    segment_0, ...   text, integer, boolean or date, in the order of `Options.segment_columns`
    weight           double, finite and not negative
    count            int64, not negative; so is `positive_count`, which is at most `count`
    amount           double
    unit             int64: the value if it is an integer, else its hash; null when missing
    id               as it was given, because a hash could pair two different rows
    keep_0, ...      text, a number, a boolean or a date, to be shown beside a mistake
    time             turns into the segment columns of its periods, with `tick` and `immature`

    Text may be a dictionary, and that may hold values which no row has.
    """

    options: Options
    columns: Mapping[str, InputColumn]
    cutters: Cutters | None = None

    def __call__(self, table: pa.Table) -> pa.Table:
        found: dict[str, pa.Array] = {}
        # For each label, a score column whose vectors hold a value for each of two classes.
        pairs: dict[str | None, str] = {}
        with in_file((table.schema.metadata or {}).get(FILE, b"").decode()):
            for name, raw in zip(table.column_names, table.columns, strict=True):
                first = name.partition("#")[0]
                if name not in self.columns:
                    found[name] = raw
                elif first == name:
                    found |= self._converted(name, raw, pairs)
                else:
                    for ours, copy in self._converted(first, raw, pairs).items():
                        self._compare(copy, found[ours], self.columns[name])
            for name in found if "immature" in found else ():
                if role_of(name) == "label":
                    found[name] = nulled(found[name], found["immature"])
            for label, score in pairs.items():
                labels = Labels(self.options, label)
                labels.classify(found.get(label_column(self.options, label), pa.array([], "bool")))
                labels.check_order(score)
            if found.keys() >= {"count", "positive_count"}:
                self._compare_counts(found["positive_count"], found["count"])
        return pa.table(found)

    def _converted(
        self, name: str, raw: pa.ChunkedArray, pairs: dict[str | None, str]
    ) -> dict[str, pa.Array]:
        options, column = self.options, self.columns[name]
        if self.cutters and name in self.cutters:
            return self.cutters.cut(name, raw)
        if role_of(name) != "score":
            return {name: self._other(role_of(name), raw, column)}
        if options.ratings:
            return {name: values.rating(values.plain(raw), column, options.ratings)}
        is_one_class = isinstance(options.scores, Mapping)
        if options.is_multiclass and not is_one_class:
            element, _ = values.elements(values.plain(raw), column, len(options.classes))
            return {f"{name}_{k}": element(k) for k in range(len(options.classes))}
        if raw.type in (pa.float32(), pa.float64()):
            return {name: raw}
        given = values.plain(raw)
        if is_one_class or not vectors.are_vectors(given):
            return {name: values.number(given, column, "score")}
        element, are_pairs = values.elements(given, column, 2)
        if are_pairs:
            model = tuple(options.scores)[int(name[6:])] if name[6:] else ""
            pairs[options.label_of(model)] = column.name
        return {name: element(Labels(options).element)}

    def _other(self, role: str, raw: pa.ChunkedArray, column: InputColumn) -> pa.Array:
        if role == "only":
            return raw
        given = values.plain(raw, keep_dictionary=role in ("label", "segment", "model", "explore"))
        if role == "explore":
            return values.explored(given, column)
        if role == "keep":
            return values.kept(given, column)
        if role in AMOUNTS:
            return values.amount(given, column, role)
        if role == "label":
            positive = [self.options.positive] if self.options.positive else []
            return values.label(given, column, Labels(self.options).classes or positive)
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

    def _compare(self, copy: pa.Array, first: pa.Array, column: InputColumn) -> None:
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
