"""The columns of the result tables, as the analyzers declare them."""

import pyarrow as pa

from auc_spark.analyzers import analyzers_for
from auc_spark.analyzers.analyzer import Column, Kind, declare
from auc_spark.analyzers.slices import SLICE
from auc_spark.options import Options
from auc_spark.plan.segments import OVERALL

__all__ = [
    "KEYS",
    "LEFT_OUT",
    "OVERALL",
    "SLICE",
    "TABLES",
    "arrow_type",
    "keys_of",
    "table_columns",
    "table_schemas",
]

KEYS = ("model", "segmentation", "segment")
# The columns that count unused rows, and what such a row has.
LEFT_OUT = {"missing_label": "no label", "missing_score": "no score", "zero_weight": "weight 0"}


def keys_of(options: Options) -> tuple[str, ...]:
    return (*KEYS, "class") if options.is_multiclass else KEYS


def table_columns(options: Options) -> dict[str, list[Column]]:
    """The tables of a run with these options."""
    analyzers = analyzers_for(options)
    metrics = [column for analyzer in analyzers for column in analyzer.metrics()]
    tables = {
        "metrics": [
            *declare(" ".join(keys_of(options)), Kind.TEXT),
            Column("segment_values", Kind.MAP),
            *metrics,
        ]
    }
    for analyzer in analyzers:
        if analyzer.table:
            keys = " ".join(key for key in keys_of(options) if key in analyzer.keys)
            tables.setdefault(analyzer.table, declare(keys, Kind.TEXT)).extend(analyzer.columns())
    return tables


def table_schemas(options: Options) -> dict[str, pa.Schema]:
    return {
        table: pa.schema([(column.name, arrow_type(column, options)) for column in columns])
        for table, columns in table_columns(options).items()
    }


def arrow_type(column: Column, options: Options) -> pa.DataType:
    if column.kind == Kind.MASS:
        return pa.float64() if options.weight else pa.int64()
    return pa.float64() if column.kind in (Kind.SCORE, Kind.WEIGHTED) else column.kind.value


# Those of every run.
TABLES = tuple(table_columns(Options()))
