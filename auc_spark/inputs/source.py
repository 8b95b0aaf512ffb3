"""Where the score table comes from: files, a catalog table, a query or any Spark source."""

import os
from collections.abc import Iterable
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.files.columnar import read_columnar
from auc_spark.inputs.files.delimited import read_delimited
from auc_spark.inputs.files.json_lines import read_json_lines
from auc_spark.inputs.files.listing import Listing
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.source_options import FILE_FORMATS, Source
from auc_spark.session import get_session

__all__ = ["Source", "read", "read_source"]

_READERS = {
    "parquet": read_columnar,
    "orc": read_columnar,
    "csv": read_delimited,
    "json": read_json_lines,
}


def read(
    input: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
    **source_options: Any,
) -> DataFrame:
    """A score table for `evaluate`, read as `auc-spark run` reads it.

    The keywords are the fields of `Source`. The columns of a CSV or JSON Lines file stay text,
    so that `007` is not 7; `evaluate` and its `where` and `derive` read the numbers in them.
    """
    source = Source.of({"input": input, **source_options})
    return read_source(get_session(), source)


def read_source(spark: SparkSession, source: Source, wanted: Wanted | None = None) -> DataFrame:
    """The table, before `derive` and `where`. `wanted` tells the reader which columns matter."""
    subject = "`sql`" if source.sql else "`table`" if source.table else "`input`"
    with explained_failures(subject):
        frame = _open(spark, source, wanted)
        frame.schema  # noqa: B018 - Spark Connect checks a plan only when asked about it
    return frame


def _open(spark: SparkSession, source: Source, wanted: Wanted | None) -> DataFrame:
    if source.sql:
        return spark.sql(source.sql)
    reader = spark.read.options(**source.reader_options)
    if source.table:
        return reader.table(source.table)
    file_format = source.input_format
    if file_format is None or file_format in FILE_FORMATS:
        listing = Listing.of(spark, source)
        source.check_fits(listing.format)
        if listing.format in _READERS:
            return _READERS[listing.format](listing, wanted)
        file_format = listing.format
    paths = source.input[0] if len(source.input) == 1 else list(source.input) or None
    return reader.format(file_format).load(paths)
