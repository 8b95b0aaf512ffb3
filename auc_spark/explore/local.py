"""Samples the rows, and marks those of each slice, with no JVM."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pyarrow as pa

from auc_spark.explore.conditions import Slice, comparable
from auc_spark.explore.sample import Sampler
from auc_spark.inputs.names import role_of
from auc_spark.inputs.scores import Piece, Scores
from auc_spark.runtime.local import dealt, tables_of


def sample_of(scores: Scores, sampler: Sampler) -> pa.Table | None:
    shares = dealt(scores.pieces, pa.cpu_count())
    with ThreadPoolExecutor(len(shares)) as pool:
        samples = pool.map(lambda pieces: list(sampler.of_raw(tables_of(pieces))), shares)
        return next(sampler.merged(table for own in samples for table in own), None)


def marked(scores: Scores, slices: Mapping[str, Slice]) -> Scores:
    """With a column for each slice, under its key, in place of the explored ones."""
    return replace(scores, pieces=[_Marked(piece, scores.check, slices) for piece in scores.pieces])


@dataclass(frozen=True)
class _Marked:
    piece: Piece
    check: Callable[[pa.Table], pa.Table]
    slices: Mapping[str, Slice]

    @property
    def rows(self) -> int:
        return self.piece.rows

    def read(self) -> Iterator[pa.Table]:
        used = sorted({each.column for own in self.slices.values() for each in own.conditions})
        for raw in self.piece.read():
            checked = self.check(raw.select(used))
            columns = {name: comparable(checked[name]) for name in used}
            table = raw.select([name for name in raw.column_names if role_of(name) != "explore"])
            for name, own in self.slices.items():
                table = table.append_column(name, [own.holds(columns)])
            yield table
