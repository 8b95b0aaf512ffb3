"""Samples the rows, and marks those of each slice, with no JVM."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pyarrow as pa

from auc_spark.explore.conditions import Slice, comparable
from auc_spark.explore.sample import Sampler
from auc_spark.inputs.names import role_of
from auc_spark.inputs.rows import Mapped, without
from auc_spark.inputs.scores import Scores
from auc_spark.runtime.local import dealt, tables_of
from auc_spark.sql.expression import Batch, Expression


def sample_of(scores: Scores, sampler: Sampler) -> pa.Table | None:
    shares = dealt(scores.pieces, pa.cpu_count())
    with ThreadPoolExecutor(len(shares)) as pool:
        samples = pool.map(lambda pieces: list(sampler.of_raw(tables_of(pieces))), shares)
        return next(sampler.merged(table for own in samples for table in own), None)


@dataclass(frozen=True)
class Marker:
    """Gives raw rows a column for each slice, under its key, in place of the explored ones."""

    tests: Mapping[str, Expression]
    used: Mapping[str, pa.DataType]
    check: Callable[[pa.Table], pa.Table]

    @classmethod
    def of(cls, slices: Mapping[str, Slice], scores: Scores) -> "Marker":
        used = {each.column: each.type for own in slices.values() for each in own.conditions}
        return cls({name: own.test() for name, own in slices.items()}, used, scores.check)

    def __call__(self, raw: pa.Table) -> pa.Table:
        checked = self.check(raw.select(list(self.used)))
        rows = Batch(pa.table({name: comparable(checked[name]) for name in self.used}))
        table = raw.select([name for name in raw.column_names if role_of(name) != "explore"])
        for name, test in self.tests.items():
            table = table.append_column(name, test.values(rows).fill_null(False))
        return table


def marked(scores: Scores, slices: Mapping[str, Slice]) -> Scores:
    marker = Marker.of(slices, scores)
    unused = scores.explored.keys() - marker.used.keys()
    return replace(scores, pieces=[Mapped(without(p, unused), marker) for p in scores.pieces])
