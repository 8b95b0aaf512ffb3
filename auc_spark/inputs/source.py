"""Any source as a DataFrame: files, a catalog table, a query, a Spark source or an Arrow table."""

import os
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from auc_spark.arrow import from_arrow
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.files.on_spark import files_in_spark
from auc_spark.inputs.files.remote import list_for
from auc_spark.inputs.in_memory import for_spark, held, is_frame
from auc_spark.inputs.names import Column, Wanted
from auc_spark.inputs.source_options import Source
from auc_spark.session import get_session


def read(
    input: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
    **source_options: Any,
) -> DataFrame:
    """A score table as a Spark DataFrame, read as `auc-spark run` reads it.

    The keywords are the fields of `Source`. A column of a CSV or JSON file has the type of its
    first lines, and `007` stays text.
    """
    return read_source(get_session(), Source.of({"input": input, **source_options}))


def read_source(spark: SparkSession, source: Source, wanted: Wanted | None = None) -> DataFrame:
    with explained_failures("`sql`" if source.sql else "`table`" if source.table else "`input`"):
        listing = list_for(spark, source)
        frame = files_in_spark(listing, None)[0] if listing else _by_spark(spark, source)
        frame.schema  # noqa: B018 - Spark Connect checks a plan only when asked about it
    # `evaluate` goes back to these, to read only what it needs and as it was spelt.
    vars(frame)["_auc_origin"] = source, listing
    return frame


def in_spark(table: Any, wanted: Wanted | None) -> tuple[DataFrame, list[Column]]:
    """A DataFrame, and a reader's notes on its columns. With `wanted`, it may have only those."""
    if is_frame(table):
        return table, []
    table, notes = held(table, wanted)
    # Spark trips on dots in the names of an Arrow table, so they are put back afterwards.
    plain = {f"_{i}": for_spark(table.column(i), note.name) for i, note in enumerate(notes)}
    return from_arrow(get_session(), pa.table(plain)).toDF(*table.column_names), notes


def _by_spark(spark: SparkSession, source: Source) -> DataFrame:
    if source.sql:
        return spark.sql(source.sql)
    reader = spark.read.options(**source.reader_options)
    if source.table:
        return reader.table(source.table)
    paths = source.input[0] if len(source.input) == 1 else list(source.input) or None
    return reader.format(source.input_format or "avro").load(paths)
