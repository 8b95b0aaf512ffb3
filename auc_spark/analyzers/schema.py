"""The result tables and their columns, as the analyzers declare them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pyarrow as pa

from auc_spark.analyzers import ANALYZERS, analyzers_for
from auc_spark.analyzers.analyzer import Analyzer
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, completed, declare
from auc_spark.analyzers.slices import SLICE
from auc_spark.options import Options
from auc_spark.plan.segments import OVERALL

__all__ = [
    "KEYS",
    "LEFT_OUT",
    "OVERALL",
    "SLICE",
    "TABLES",
    "Basis",
    "Better",
    "Column",
    "DeclaredTable",
    "Kind",
    "arrow_type",
    "declared_tables",
    "keys_of",
    "option_that_adds",
    "table_columns",
    "table_schemas",
]

KEYS = ("model", "segmentation", "segment")
# The columns that count unused rows, and what such a row has.
LEFT_OUT = {"missing_label": "no label", "missing_score": "no score", "zero_weight": "weight 0"}


@dataclass(frozen=True)
class DeclaredTable:
    name: str
    title: str
    # Those of `model`, `segmentation`, `segment` and `class` that it has.
    keys: tuple[str, ...]
    # The columns that tell apart the rows with the same `keys`, such as `rule` and `target`.
    own_keys: tuple[str, ...]
    columns: dict[str, Column]

    @property
    def gated(self) -> dict[str, Column]:
        """The columns that a gate can judge."""
        return {name: column for name, column in self.columns.items() if column.gated}


def keys_of(options: Options) -> tuple[str, ...]:
    return (*KEYS, "class") if options.is_multiclass else KEYS


def declared_tables(options: Options) -> dict[str, DeclaredTable]:
    """The tables of a run with these options, by name."""
    analyzers, keys = analyzers_for(options), keys_of(options)
    figures = [column for analyzer in analyzers for column in analyzer.metrics()]
    columns = [Column("segment_values", Kind.MAP), *_present(figures, options)]
    tables = {"metrics": _table("metrics", "Metrics", keys, (), columns)}
    for name in dict.fromkeys(
        each.table for each in analyzers if each.table not in ("", "metrics")
    ):
        authors = [analyzer for analyzer in analyzers if analyzer.table == name]
        first = authors[0]
        columns = [column for analyzer in authors for column in _own_columns(analyzer)]
        title = first.title or name.replace("_", " ").capitalize()
        shared = tuple(key for key in keys if key in first.keys)
        tables[name] = _table(name, title, shared, first.own_keys, _present(columns, options))
    return tables


def table_columns(options: Options) -> dict[str, list[Column]]:
    return {name: list(table.columns.values()) for name, table in declared_tables(options).items()}


def table_schemas(options: Options) -> dict[str, pa.Schema]:
    return {
        table: pa.schema([(column.name, arrow_type(column, options)) for column in columns])
        for table, columns in table_columns(options).items()
    }


def arrow_type(column: Column, options: Options) -> pa.DataType:
    if column.kind == Kind.MASS:
        return pa.float64() if options.weight else pa.int64()
    return pa.float64() if column.kind in (Kind.SCORE, Kind.WEIGHTED) else column.kind.value


def option_that_adds(name: str, options: Options, table: str | None = None) -> str | None:
    """The option that this run lacks to have a column of this name, in `table` or in any."""
    for analyzer in (kind(options) for kind in ANALYZERS):
        for place, columns in (("metrics", analyzer.metrics), (analyzer.table, analyzer.columns)):
            for column in columns() if table in (None, place) else ():
                if column.name == name and not analyzer.applies:
                    return analyzer.option or None
                if column.name == name and not _present([column], options):
                    return column.option
    return None


def _table(
    name: str, title: str, keys: tuple[str, ...], own_keys: tuple[str, ...], columns: list[Column]
) -> DeclaredTable:
    return DeclaredTable(
        name,
        title,
        keys,
        own_keys,
        dict(completed((*declare(" ".join(keys), Kind.TEXT), *columns))),
    )


def _own_columns(analyzer: Analyzer) -> list[Column]:
    return [
        column
        if analyzer.gated and column.name not in analyzer.own_keys
        else replace(column, gated=False)
        for column in analyzer.columns()
    ]


def _present(columns: Iterable[Column], options: Options) -> list[Column]:
    present = []
    for column in columns:
        if not column.option or getattr(options, column.option):
            present.append(column)
            if options.ratings and column.kind == Kind.SCORE:
                present.append(Column(f"{column.name}_rating", Kind.TEXT, rating_of=column.name))
    return present


# Those of every run.
TABLES = tuple(declared_tables(Options()))
