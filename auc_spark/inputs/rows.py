"""Raw rows under the canonical names, with no JVM. `spark/rows.py` has the same for Spark."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import no_rows
from auc_spark.inputs import pairing
from auc_spark.inputs.canonical import RowCheck
from auc_spark.inputs.in_memory import slices
from auc_spark.inputs.names import role_of
from auc_spark.inputs.roles import filters_of
from auc_spark.inputs.table import FILE, Piece, Table, in_file
from auc_spark.inputs.values import plain
from auc_spark.options import Options
from auc_spark.sql.expression import nulled


@dataclass(frozen=True)
class Mapped:
    """A piece whose tables pass through a step."""

    piece: Piece
    step: Callable[[pa.Table], pa.Table]

    @property
    def rows(self) -> int:
        return self.piece.rows

    def read(self) -> Iterator[pa.Table]:
        return map(self.step, self.piece.read())

    def without(self, names: Set[str]) -> Self:
        return replace(self, piece=without(self.piece, names))


def without(piece: Piece, names: Set[str]) -> Piece:
    """Saves reading these columns, if the piece is one that can."""
    return piece.without(names) if hasattr(piece, "without") else piece


@dataclass(frozen=True)
class LocalRows:
    table: Table
    selection: Mapping[str, int]
    options: Options

    @property
    def types(self) -> dict[str, pa.DataType]:
        return {name: self.table.types[at] for name, at in self.selection.items()}

    def survey(self, name: str, step: Callable[[pa.ChunkedArray], pa.Table]) -> pa.Table:
        """Sums the `rows` of the small tables that `step` makes of one column's batches."""

        def of_table(raw: pa.Table) -> pa.Table:
            with in_file((raw.schema.metadata or {}).get(FILE, b"").decode()):
                return step(raw[name])

        found = pa.concat_tables(self._collected(self._pieces({name}), of_table))
        keys = [column for column in found.column_names if column != "rows"]
        sums = found.group_by(keys, use_threads=False).aggregate([("rows", "sum")])
        return sums.select([*keys, "rows_sum"]).rename_columns([*keys, "rows"])

    def refuse_repeats(self, check: RowCheck) -> None:
        ids = self._pieces({name for name in self.selection if role_of(name) == "id"})
        pairing.refuse_repeats(lambda: (raw for piece in ids for raw in piece.read()), check)

    def widened(self, check: RowCheck) -> tuple[tuple[str, ...], None, Sequence[Piece]]:
        """The models of a long table, and its checked rows with a score column for each."""
        long = pairing.joined(self._collected(self._pieces(self.selection.keys()), check))
        models = pairing.models_in(long["model"], self.options)
        return models, None, slices(pairing.widened(long, models, check))

    def for_engine(self, names: Set[str], check: RowCheck) -> tuple[None, Sequence[Piece]]:
        return None, self._pieces(names)

    def _pieces(self, names: Set[str]) -> Sequence[Piece]:
        chosen = {name: at for name, at in self.selection.items() if name in names}
        pieces = self.table.pieces(chosen, pa.cpu_count())
        if not pieces:
            raise no_rows(None)
        filters = {name: own for name in chosen if (own := filters_of(name, self.options))}
        return (
            [Mapped(p, partial(_unless_ruled_out, filters)) for p in pieces] if filters else pieces
        )

    def _collected(
        self, pieces: Sequence[Piece], step: Callable[[pa.Table], pa.Table]
    ) -> list[pa.Table]:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            parts = pool.map(lambda piece: list(map(step, piece.read())), pieces)
            tables = [table for part in parts for table in part]
        if not tables:
            raise no_rows(None)
        return tables


def _unless_ruled_out(filters: Mapping[str, Sequence[str]], raw: pa.Table) -> pa.Table:
    for name, own in filters.items():
        is_used = reduce(pc.or_, (plain(raw[each]) for each in own))
        kept = nulled(plain(raw[name], keep_dictionary=True), pc.invert(is_used))
        raw = raw.set_column(raw.column_names.index(name), name, kept)
    return raw
