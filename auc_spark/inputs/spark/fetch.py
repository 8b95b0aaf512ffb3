"""Has Spark fetch a listing's files, as it has the cluster's credentials and connectors."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F

from auc_spark.inputs.formats.contents import Needs
from auc_spark.inputs.locate import Listing, is_url, local_path
from auc_spark.inputs.storage import Share


def reader_of(spark: SparkSession, listing: Listing, file_format: str) -> DataFrameReader:
    # Unasked, Spark too would read a damaged page as scores, if no `.crc` file lies beside it.
    reader = spark.read.format(file_format).option("parquet.page.verify-checksum.enabled", True)
    return reader.options(**listing.source.reader_options)


def load(listing: Listing, reader: DataFrameReader) -> DataFrame:
    """Spark lists one folder much faster than it looks up each of its files."""
    is_one_folder = len(listing.roots) == 1 and not listing.leaves_out
    return reader.load(list(map(as_pattern, listing.roots if is_one_folder else listing.files)))


def bytes_of(spark: SparkSession, listing: Listing, needs: Needs) -> DataFrame:
    """The files' bytes, whole or line by line, with the file and the start of their split."""
    if needs is Needs.WHOLE_FILE:
        frame = load(listing, reader_of(spark, listing, "binaryFile"))
        return frame.selectExpr("content AS bytes", "_metadata.file_path AS file", "0L AS start")
    reader = reader_of(spark, listing, "text").option("lineSep", "\n").schema("__line string")
    frame = load(listing, reader).selectExpr(
        "concat(binary(__line), X'0A') AS bytes",
        "_metadata.file_path AS file",
        "_metadata.file_block_start AS start",
    )
    if needs is Needs.ANY_LINES:
        return frame
    # Spark may have cut the file, so its lines are brought back together in their order.
    numbered = frame.withColumn("line", F.monotonically_increasing_id()).repartition("file")
    return numbered.sortWithinPartitions("file", "start", "line").selectExpr("bytes", "file", "0L")


def shares_in(tables: Iterable[pa.Table], needs: Needs) -> Iterator[Share]:
    """Joins the rows of `bytes_of` again, in a task."""
    for (url, start), runs in groupby(_runs(tables), lambda run: run[0]):
        chunks = (chunk for _, chunk in runs)
        if needs is Needs.WHOLE_FILE:
            yield Share(plain_path(url), content=b"".join(chunks))
        else:
            yield Share(plain_path(url), span=(start, start), lines=chunks)


def plain_path(url: str) -> str:
    return local_path(unquote(url))


def file_path(columns: list[str]) -> str:
    """SQL for the plain path of a row's file. Spark's hidden column gives way to a namesake."""
    hidden = "_metadata"
    while hidden in columns:
        hidden = f"_{hidden}"
    return f"regexp_replace(url_decode(replace({hidden}.file_path, '+', '%2B')), '^file:/+', '/')"


def as_url(path: str) -> str:
    return path if is_url(path) else f"file:{path}"


def as_pattern(path: str) -> str:
    """One that matches only this path."""
    return escaped(as_url(path))


def escaped(path: str) -> str:
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path)


def _runs(tables: Iterable[pa.Table]) -> Iterator[tuple[tuple[str, int], bytes]]:
    """The bytes of consecutive rows from one split, taken from Arrow's buffer in one copy."""
    for batch in (batch for table in tables for batch in table.to_batches() if len(batch)):
        data, file, start = batch.columns
        is_new = pc.or_(pc.not_equal(file[1:], file[:-1]), pc.not_equal(start[1:], start[:-1]))
        cuts = [0, *(np.flatnonzero(is_new.to_numpy(False)) + 1), len(batch)]
        data = data.cast(pa.large_binary())
        offsets = np.frombuffer(data.buffers()[1], np.int64)[data.offset :]
        for at, end in pairwise(cuts):
            chunk = data.buffers()[2][int(offsets[at]) : int(offsets[end])].to_pybytes()
            yield (file[int(at)].as_py(), start[int(at)].as_py()), chunk
