"""Tables that keep all their columns, for `with_average_rank`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.inputs import spelling
from auc_spark.inputs.canonical import RowCheck
from auc_spark.inputs.describe import describe
from auc_spark.inputs.in_memory import is_frame
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.query import SparkQuery
from auc_spark.inputs.spark.source import frame_of, read_source
from auc_spark.inputs.spark.tasks import map_tables
from auc_spark.options import Options, limits
from auc_spark.spark.session import get_session
from auc_spark.sql import text as sql


def table_to_rank(source: Source, derive: Mapping[str, str], where: str | None) -> DataFrame:
    table = read_source(get_session(hive=bool(source.table or source.sql)), source)
    return SparkQuery.of(table, Wanted((), derive, where)).frame.drop(sql.FILE_COLUMN)


def with_score(
    table: Any, score: str, groups: Sequence[str], name: str
) -> tuple[DataFrame, DataFrame, list[str]]:
    """The table in Spark, the same with its scores as the column `name`, and each group's SQL."""
    if not is_frame(table):
        table, _ = frame_of(get_session(), describe(table, None), None)
    by = [(f"by_{i}", group) for i, group in enumerate(groups)]
    wanted = Wanted([("score", score), *by])
    query = SparkQuery.of(table, wanted)
    frame, given = query.unwrapped(wanted.selection([column.name for column in query.columns]))
    keys = [sql.quoted(given[ours].stored) for ours, _ in by]
    scores = {ours: found for ours, found in given.items() if ours.startswith("score")}
    value, kind = sql.quoted(given["score"].stored), given["score"].type
    if isinstance(kind, T.NumericType) and len(scores) == 1:
        if not isinstance(kind, T.FloatType | T.DoubleType):
            limit = limits.MAX_EXACT_INTEGER
            why = f"Column {score!r} holds {spelling.TOO_LARGE}"
            too_large = f"{value} NOT BETWEEN -{limit} AND {limit}"
            value = sql.unless_refused([(too_large, sql.literal(why))], value)
        return table, frame.withColumn(name, F.expr(value)), keys
    check = RowCheck(Options(), {ours: found.column for ours, found in scores.items()})
    raw = {ours: found.stored for ours, found in scores.items()}

    def scored(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for rows in tables:
            found = check(pa.table({ours: rows[theirs] for ours, theirs in raw.items()}))
            yield rows.append_column(name, found["score"].cast(pa.float64()))

    return table, map_tables(frame, scored, T.StructType([*frame.schema]).add(name, "double")), keys
