"""The third stage, with no JVM: applies `derive` and `where` to each piece as it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import pyarrow as pa

from auc_spark.inputs.names import InputColumn, Wanted, folded
from auc_spark.inputs.rows import LocalRows, Mapped
from auc_spark.inputs.table import FILE, Piece, Table, in_file
from auc_spark.inputs.values import is_explorable, plain, plain_type
from auc_spark.options import Options
from auc_spark.sql.expression import Batch, Expression


@dataclass(frozen=True)
class Query:
    """A `Table` as `derive` and `where` leave it."""

    table: Table
    columns: Sequence[InputColumn]
    types: Sequence[pa.DataType]
    # For each column, its position in `table` or how it is derived.
    origins: Sequence[int | Expression]
    where: Expression | None = None
    # The positions of the columns that the SQL reads, by the names that it reads them under.
    inputs: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, wanted: Wanted) -> Self:
        """Raises NeedsSpark if some of the SQL is not on the list."""
        names = [column.name for column in table.columns]
        kinds = map(plain_type, table.types)
        structs = [
            name for name, kind in zip(names, kinds, strict=True) if pa.types.is_struct(kind)
        ]
        wanted = wanted.completed(names, structs)
        if not wanted.expressions:
            return cls(table, table.columns, table.types, range(len(names)))
        # Imported here, because sqlglot takes a tenth of a second.
        from auc_spark.inputs.scope import Scope

        scope = Scope(table, wanted)
        derived = scope.derived()
        where = scope.condition()
        replaced = {folded(column.name) for column, _ in derived}
        kept = [at for at, name in enumerate(names) if folded(name) not in replaced]
        return cls(
            table,
            [*(table.columns[at] for at in kept), *(column for column, _ in derived)],
            [*(table.types[at] for at in kept), *(value.type for _, value in derived)],
            [*kept, *(value for _, value in derived)],
            where,
            scope.inputs,
        )

    @property
    def rows(self) -> int:
        """Before `where`."""
        return self.table.rows

    def can_explore(self, position: int) -> bool:
        return is_explorable(self.types[position])

    def select(self, selection: Mapping[str, int], options: Options) -> LocalRows:
        return LocalRows(self, selection, options)

    def pieces(self, selection: Mapping[str, int], cores: int) -> Sequence[Piece]:
        origins = {name: self.origins[at] for name, at in selection.items()}
        stored = {name: origin for name, origin in origins.items() if isinstance(origin, int)}
        if self.where is None and len(stored) == len(origins):
            return self.table.pieces(stored, cores)
        # Some column must be read, to tell how many rows there are.
        inputs = self.inputs or {"sql_0": 0}
        step = _Step(origins, self.where, list(self.inputs))
        return [Mapped(piece, step) for piece in self.table.pieces({**stored, **inputs}, cores)]


@dataclass(frozen=True)
class _Step:
    origins: Mapping[str, int | Expression]
    where: Expression | None
    inputs: Sequence[str]

    def __call__(self, raw: pa.Table) -> pa.Table:
        metadata = raw.schema.metadata or {}
        for name in self.inputs:
            raw = raw.set_column(raw.column_names.index(name), name, plain(raw[name]))
        rows = Batch(raw)
        with in_file(metadata.get(FILE, b"").decode()):
            if self.where:
                rows = rows.where(self.where.values(rows))
            columns = {
                name: origin.values(rows) if isinstance(origin, Expression) else rows.table[name]
                for name, origin in self.origins.items()
                if isinstance(origin, Expression) or name in raw.column_names
            }
        return pa.table(columns, metadata=metadata)
