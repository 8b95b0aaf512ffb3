"""Each model's worst rows: the negatives that it scores highest, and the positives lowest."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.analyzer import Summary
from auc_spark.analyzers.declaration import Column, Kind, declare
from auc_spark.analyzers.rereading import Known, Rereading
from auc_spark.inputs import values
from auc_spark.metrics.columns import Array, Columns, boxed, concat, only, take
from auc_spark.metrics.keys import NO_SCORE
from auc_spark.plan.chunks import ABSENT, NEGATIVE, POSITIVE, Chunk
from auc_spark.plan.rankings import Ranking, Rankings

_OUTCOMES = {NEGATIVE: "negative", POSITIVE: "positive"}
_FIRST_LOOK = 2**16


class Mistakes(Rereading):
    """Its state has a row for each ranking and outcome, which holds a table of the worst `rows`."""

    table = "mistakes"
    keys = ("model", "class")
    own_keys = ("outcome", "rank")
    gated = False
    option = "mistakes"

    def columns(self) -> list[Column]:
        return [*self._fixed_columns(), *self._named_columns().values()]

    def _fixed_columns(self) -> list[Column]:
        options = self.options
        has_classes = options.is_multiclass and not options.is_multilabel
        return [
            Column("outcome", Kind.TEXT),
            Column("rank", Kind.WHOLE),
            Column("id", Kind.TEXT, "ID"),
            *declare("true_class" * has_classes, Kind.TEXT),
            Column("count", Kind.WHOLE, option="count"),
            Column("score", Kind.SCORE),
            # A long table's models are in its rows, so they cannot name columns.
            Column("scores", Kind.NUMBER_MAP, option="model"),
        ]

    def _named_columns(self) -> dict[str, Column]:
        """Those that the user's own names head, by their names in the state."""
        options = self.options
        wanted = [
            (f"key_{number}", f"score_{model}", Kind.REAL, f"Score of {model}")
            for number, model in enumerate(() if options.model else options.scores)
        ]
        wanted += [(f"keep_{n}", name, Kind.TEXT, name) for n, name in enumerate(options.keep)]
        taken = {*self.keys, "segmentation", "segment", "series", "score_rating", "date"}
        taken |= {column.name for column in self._fixed_columns()}
        columns = {}
        for source, name, kind, label in wanted:
            # Spark does not tell names apart by their case.
            unique = name
            while unique.lower() in taken:
                unique = f"kept_{unique}"
            taken.add(unique.lower())
            columns[source] = Column(unique, kind, label)
        return columns

    def of_chunk(self, chunk: Chunk, known: Known) -> Columns:
        parts = []
        for ranking, keys in chunk.keys.items():
            series = known.rankings.each.index(ranking)
            for outcome in _OUTCOMES:
                order = keys if outcome == NEGATIVE else -keys
                at = _least(order, chunk.outcomes[ranking] == outcome, self.options.mistakes)
                if len(at):
                    rows = _shown(chunk, at, ranking, known.rankings)
                    parts.append(_state(series, outcome, pa.table({"order": order[at]} | rows)))
        return concat(parts) if parts else {}

    def combined(self, stacked: Columns, have_met: bool) -> Columns:
        parts = []
        for series, outcome in sorted({*zip(stacked["series"], stacked["outcome"], strict=True)}):
            tables = stacked["rows"][
                (stacked["series"] == series) & (stacked["outcome"] == outcome)
            ]
            rows = pa.concat_tables(tables).combine_chunks()
            # Ties go by the other values, so the choice does not depend on the order of the rows.
            by_all = [(name, "ascending") for name in rows.column_names]
            rows = rows.take(pc.select_k_unstable(rows, self.options.mistakes, by_all))
            parts.append(_state(series, outcome, rows.sort_by(by_all)))
        return concat(parts)

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        state, options, rankings = summary.reread.get(self.name), self.options, summary.rankings
        if not state:
            return {}
        tables = [self._each_copy(rows) for rows in state["rows"]]
        found, sizes = pa.concat_tables(tables), [len(rows) for rows in tables]
        series, outcome = state["series"].repeat(sizes), state["outcome"].repeat(sizes)
        order = found["order"].to_numpy()
        scores = {
            f"key_{number}": rankings.scores(found[f"key_{number}"].to_numpy(), ranking)
            for number, ranking in enumerate(range(0, rankings.shown, options.rankings_of_a_model))
        }
        rows = {
            "series": series,
            "outcome": np.array([*_OUTCOMES.values()], object)[outcome],
            "rank": np.concatenate([np.arange(1, size + 1) for size in sizes]),
            "id": found["id"] if options.id else pa.nulls(len(found)),
            "count": found["count"],
            "score": np.where(outcome == NEGATIVE, order, -order),
            "scores": _by_model(np.column_stack([*scores.values()]), rankings.models),
        }
        if "class" in found.column_names:
            rows["true_class"] = pa.array(options.classes).take(found["class"])
        for source, column in self._named_columns().items():
            rows[column.name] = scores[source] if source in scores else found[source]
        return rows

    def _each_copy(self, rows: pa.Table) -> pa.Table:
        """A runtime may hand over equal rows as one. Only the user's own `count` stays a count."""
        if self.options.count:
            return rows
        most = self.options.mistakes
        copies = np.minimum(rows["count"].to_numpy(), most)
        return rows.take(np.arange(len(rows)).repeat(copies)[:most])


def _state(series: int, outcome: int, rows: pa.Table) -> Columns:
    route = rows["order"].to_numpy().sum(keepdims=True)
    where = {"series": np.array([series]), "outcome": np.array([outcome]), "route": route}
    return where | {"rows": boxed(rows)}


def _least(order: Array, is_member: Array, wanted: int) -> Array:
    """The positions of the `wanted` least members, and of those that tie with the last of them."""

    def bound(values: Array) -> int:
        return np.partition(values, wanted - 1)[wanted - 1] if len(values) > wanted else NO_SCORE

    # A bound from the first rows rules out most of the others with one comparison.
    first = slice(_FIRST_LOOK)
    at = np.flatnonzero(is_member & (order <= bound(order[first][is_member[first]])))
    return at[order[at] <= bound(order[at])]


def _shown(chunk: Chunk, at: Array, ranking: Ranking, rankings: Rankings) -> dict[str, Any]:
    assert chunk.shown is not None
    rows: dict[str, Any] = {
        name: values.as_text(values.plain(chunk.shown[name].take(at)))
        for name in chunk.shown.column_names
    }
    for number, model in enumerate(rankings.models):
        other, keys = ranking._replace(model=model), np.full(len(at), NO_SCORE)
        if other in chunk.keys:
            keys = np.where(chunk.outcomes[other][at] == ABSENT, keys, chunk.keys[other][at])
        rows[f"key_{number}"] = keys
    numbers = {"count": np.ones(len(at))} | take(only(chunk.rows, "count", "class"), at)
    return rows | {name: column.astype(np.int64) for name, column in numbers.items()}


def _by_model(scores: Array, models: tuple[str, ...]) -> pa.MapArray:
    """From a column for each model, the scores that each row has."""
    is_there = ~np.isnan(scores)
    offsets = pa.array(np.append(0, is_there.sum(axis=1).cumsum()), pa.int32())
    names = pa.array(models).take(np.nonzero(is_there)[1])
    return pa.MapArray.from_arrays(offsets, names, pa.array(scores[is_there]))
