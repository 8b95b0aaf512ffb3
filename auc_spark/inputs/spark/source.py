"""Any source as a DataFrame: files, a table in memory, a catalog table, a query, a Spark source."""

import os
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from auc_spark.inputs.describe import FileTable, describe
from auc_spark.inputs.in_memory import MemoryTable
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import InputColumn, Wanted
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark import parse, scan
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.inputs.spark.listing import locate_on_spark
from auc_spark.inputs.spark.types import for_spark
from auc_spark.inputs.table import Table
from auc_spark.spark.arrow import from_arrow
from auc_spark.spark.session import get_session


def read(
    input: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
    **source_options: Any,
) -> DataFrame:
    """A score table as a Spark DataFrame, read as `auc-spark run` reads it.

    The keywords are the fields of `Source`. A column of a CSV or JSON file has the type of its
    first lines, and `007` stays text.
    """
    return read_source(get_session(), Source.of({"input": input, **source_options}))


def read_source(spark: SparkSession, source: Source) -> DataFrame:
    with explained_failures("`sql`" if source.sql else "`table`" if source.table else "`input`"):
        if listing := locate_on_spark(spark, source):
            frame, _ = frame_of(spark, describe(listing, None), None)
        else:
            frame = by_spark(spark, source)
        frame.schema  # noqa: B018 - Spark Connect checks a plan only when asked about it
    vars(frame)["_auc_origin"] = source, listing
    return frame


def origin_of(frame: DataFrame) -> tuple[Source | None, Listing | None]:
    """Of a DataFrame from `read`. A job goes back to it, to read just what it needs, as spelt."""
    return vars(frame).get("_auc_origin", (None, None))


def frame_of(
    spark: SparkSession, table: Table, wanted: Wanted | None
) -> tuple[DataFrame, list[InputColumn]]:
    """With the reader's notes on its first columns. With `wanted`, it has only those it needs."""
    known = [column.name for column in table.columns]
    positions = wanted.needed(known) if wanted else range(len(known))
    notes = [table.columns[at] for at in positions]
    if isinstance(table, MemoryTable):
        # Spark trips on dots in the names of an Arrow table, so they are put back afterwards.
        columns = {f"_{at}": for_spark(table.arrow.column(at), known[at]) for at in positions}
        return from_arrow(spark, pa.table(columns)).toDF(*(note.name for note in notes)), notes
    assert isinstance(table, FileTable)
    if scan.can_scan(table, positions):
        return scan.scan(spark, table, positions), notes
    return parse.parse(spark, table, positions, wanted)


def by_spark(spark: SparkSession, source: Source) -> DataFrame:
    """For a source that has no listing."""
    if source.sql:
        return spark.sql(source.sql)
    reader = spark.read.options(**source.reader_options)
    if source.table:
        return reader.table(source.table)
    paths = source.input[0] if len(source.input) == 1 else list(source.input) or None
    return reader.format(source.input_format or "avro").load(paths)
