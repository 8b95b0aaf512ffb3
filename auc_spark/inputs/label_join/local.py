"""The join with no JVM. The labels are held, and each piece of scores takes its own when read."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from auc_spark.errors import SourceChangedError, no_rows
from auc_spark.inputs.label_join import matching, plan, tables
from auc_spark.inputs.label_join.plan import Counts, Join
from auc_spark.inputs.locate import locate
from auc_spark.inputs.names import InputColumn, Wanted, folded, positions_of
from auc_spark.inputs.query import Query
from auc_spark.inputs.rows import without
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.table import Piece, Table
from auc_spark.inputs.values import plain, plain_type
from auc_spark.metrics.columns import Array
from auc_spark.options import Options


def queried_with_labels(
    scores: Table, wanted: Wanted, options: Options, source: Source | None
) -> tuple[Query, Counts]:
    """No row is read until the pieces or the counts are asked for."""
    held = {folded(column.name) for column in scores.columns}
    joins = []
    for each in tables.label_tables(options, source):
        with each.blamed():
            located = locate(each.table) if isinstance(each.table, Source) else each.table
            labels = each.described(located, tables.of_labels(wanted, options))
            known = [column.name for column in labels.columns]
            join = Join.of(each, labels.columns, known, held, wanted, options)
        held |= {folded(column.name) for column in join.added}
        joins.append((join, labels))
    added = {folded(column.name) for join, _ in joins for column in join.added}
    before, after = tables.around_join(wanted, added)
    table: Table = Query.of(scores, before)
    steps = [table := JoinedTable(table, labels, join) for join, labels in joins]
    return Query.of(table, after), lambda: [step.outcome.counts for step in steps]


class Matches(NamedTuple):
    # The added columns. Their last row is for the scores that have no match.
    columns: list[pa.Array]
    # For each piece of the scores, its rows' numbers in those.
    rows: list[Array]
    counts: dict[str, Any]


@dataclass(frozen=True)
class JoinedTable:
    """The scores' columns, followed by those that the join adds."""

    scores: Table
    labels: Table
    join: Join

    @cached_property
    def columns(self) -> list[InputColumn]:
        return [*(self.scores.columns[at] for at in self._kept), *self.join.added]

    @cached_property
    def types(self) -> list[pa.DataType]:
        taken = (plain_type(self.labels.types[at]) for at in self.join.taken)
        event = [self.join.event_labels.type] if self.join.event else []
        return [*(self.scores.types[at] for at in self._kept), *taken, *event]

    @property
    def rows(self) -> int:
        """Of both tables, since both take memory."""
        return self.scores.rows + self.labels.rows

    def pieces(self, selection: Mapping[str, int], cores: int) -> Sequence[Piece]:
        first_added, outcome = len(self._kept), self.outcome
        own = {name: self._kept[at] for name, at in selection.items() if at < first_added}
        added = {
            n: outcome.columns[at - first_added] for n, at in selection.items() if n not in own
        }
        pieces = self._pieces_of_scores(own or {"id": self._key})
        return [
            _JoinedPiece(piece, list(selection), added, rows)
            for piece, rows in zip(pieces, outcome.rows, strict=True)
        ]

    @cached_property
    def outcome(self) -> Matches:
        join, id_column = self.join, self.scores.columns[self._key]
        pieces = self._pieces_of_scores({"id": self._key})
        by_piece = _read(pieces, lambda raw: matching.keys_of(raw["id"], id_column))
        sizes = [sum(map(len, parts)) for parts in by_piece]
        if not sum(sizes):
            raise no_rows(join.options.where)
        with join.source.blamed():
            label_ids, columns = self._read_labels()
            ids, label_ids = matching.of_one_type([p for own in by_piece for p in own], label_ids)
            rows, copies = matching.matches(ids, label_ids)
            if copies.max(initial=0) > 1:
                join.refuse_repeat(label_ids[int(copies.argmax())], int(copies.max()))
            is_used = np.zeros(len(label_ids) + 1, bool)
            is_used[rows] = True
            unmatched = int(np.count_nonzero(rows == len(label_ids)))
            if unmatched == len(rows):
                shown = (
                    each.drop_null()[: plan.SHOWN_IDS].to_pylist() for each in (ids, label_ids)
                )
                raise join.no_match(*shown)
            left_over = len(label_ids) - int(copies.sum(where=is_used[:-1]))
            if left_over and join.labels_the_absent and ids.type == pa.string():
                join.refuse_near_misses(*matching.alike_but_for_padding(ids, label_ids))
            counts = join.counts(len(rows) - unmatched, unmatched, left_over)
        if join.event:
            is_last = np.arange(len(label_ids) + 1) == len(label_ids)
            columns.append(join.event_labels.take(is_last.view(np.int8)))
        return Matches(list(map(_compact, columns)), np.split(rows, np.cumsum(sizes)[:-1]), counts)

    @cached_property
    def _kept(self) -> list[int]:
        replaced = {folded(column.name) for column in self.join.added}
        return [at for at, c in enumerate(self.scores.columns) if folded(c.name) not in replaced]

    @cached_property
    def _key(self) -> int:
        names = [column.name for column in self.scores.columns]
        return positions_of(self.join.options.id or "", names, "id")[0]

    def _pieces_of_scores(self, selection: Mapping[str, int]) -> Sequence[Piece]:
        """Always cut alike, so that each piece meets the rows that were matched for it."""
        return self.scores.pieces(selection, pa.cpu_count())

    def _read_labels(self) -> tuple[list[pa.Array], list[pa.ChunkedArray]]:
        join, labels = self.join, self.labels
        kinds = {at: plain_type(labels.types[at]) for at in join.taken}

        def converted(raw: pa.Table) -> list[pa.Array]:
            taken = (plain(raw[str(at)]).cast(kind) for at, kind in kinds.items())
            return [matching.keys_of(raw["id"], labels.columns[join.key]), *taken]

        selection = {"id": join.key} | {str(at): at for at in join.taken}
        by_piece = _read(labels.pieces(selection, pa.cpu_count()), converted)
        parts = [part for own in by_piece for part in own]
        columns = []
        for place, (at, kind) in enumerate(kinds.items(), 1):
            absent = pa.array([join.if_absent(labels.columns[at], kind)], kind)
            columns.append(pa.chunked_array([*(part[place] for part in parts), absent]))
        return [part[0] for part in parts], columns


@dataclass(frozen=True)
class _JoinedPiece:
    piece: Piece
    names: Sequence[str]
    added: Mapping[str, pa.Array]
    label_rows: Array

    @property
    def rows(self) -> int:
        return len(self.label_rows)

    def read(self) -> Iterator[pa.Table]:
        end = 0
        for raw in self.piece.read():
            rows = self.label_rows[end : (end := end + len(raw))]
            if len(rows) < len(raw):
                break
            columns = {
                n: self.added[n].take(rows) if n in self.added else raw[n] for n in self.names
            }
            yield pa.table(columns, metadata=raw.schema.metadata)
        if end != self.rows:
            raise SourceChangedError("The scores changed while their labels were being joined.")

    def without(self, names: Set[str]) -> Self:
        kept = [name for name in self.names if name not in names]
        return replace(self, piece=without(self.piece, names), names=kept)


def _read(pieces: Sequence[Piece], step: Callable[[pa.Table], Any]) -> list[list[Any]]:
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(lambda piece: list(map(step, piece.read())), pieces))


def _compact(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """In one piece, and text as a dictionary, since every score takes a value from it."""
    return plain(column.dictionary_encode() if column.type == pa.string() else column, True)
