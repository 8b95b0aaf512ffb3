"""Samples the rows, and marks those of each slice, with no JVM."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pyarrow as pa

from auc_spark.explore.conditions import Slice, comparable
from auc_spark.explore.sample import Sampler
from auc_spark.inputs.files.pieces import FilePiece
from auc_spark.inputs.names import role_of
from auc_spark.inputs.scores import Piece, Scores
from auc_spark.runtime.local import dealt, tables_of


def sample_of(scores: Scores, sampler: Sampler) -> pa.Table | None:
    shares = dealt(scores.pieces, pa.cpu_count())
    with ThreadPoolExecutor(len(shares)) as pool:
        samples = pool.map(lambda pieces: list(sampler.of_raw(tables_of(pieces))), shares)
        return next(sampler.merged(table for own in samples for table in own), None)


@dataclass(frozen=True)
class Marker:
    """Gives raw rows a column for each slice, under its key, in place of the explored ones."""

    slices: Mapping[str, Slice]
    check: Callable[[pa.Table], pa.Table]

    @property
    def used(self) -> dict[str, pa.DataType]:
        return {each.column: each.type for own in self.slices.values() for each in own.conditions}

    def __call__(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for raw in tables:
            checked = self.check(raw.select(list(self.used)))
            columns = {name: comparable(checked[name]) for name in self.used}
            table = raw.select([name for name in raw.column_names if role_of(name) != "explore"])
            for name, own in self.slices.items():
                table = table.append_column(name, [own.holds(columns)])
            yield table


def marked(scores: Scores, marker: Marker) -> Scores:
    unused = scores.explored.keys() - marker.used
    return replace(scores, pieces=[_Marked(_without(p, unused), marker) for p in scores.pieces])


def _without(piece: Piece, columns: set[str]) -> Piece:
    if not isinstance(piece, FilePiece):
        return piece
    kept = {name: at for name, at in piece.reading.positions.items() if name not in columns}
    return replace(piece, reading=replace(piece.reading, positions=kept))


@dataclass(frozen=True)
class _Marked:
    piece: Piece
    marker: Marker

    @property
    def rows(self) -> int:
        return self.piece.rows

    def read(self) -> Iterator[pa.Table]:
        return self.marker(self.piece.read())
