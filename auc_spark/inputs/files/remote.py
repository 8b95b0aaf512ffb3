"""Files that only Spark can reach, as it has the cluster's credentials and connectors."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import groupby, pairwise, takewhile
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, DataFrameReader, SparkSession

from auc_spark.inputs.files import listing as listings
from auc_spark.inputs.files.listing import Listing, escaped, local_path
from auc_spark.inputs.files.text import HEAD_BYTES, HEAD_LINES, has_wide_newlines
from auc_spark.inputs.source_options import FILE_FORMATS, Source
from auc_spark.session import is_connect


def list_for(spark: SparkSession, source: Source) -> Listing | None:
    """None for what Spark reads with none of our checks."""
    if not source.input or source.input_format not in (None, "avro", *FILE_FORMATS):
        return None
    if _shares_our_disk(spark) and not listings.why_spark_must_list(source):
        listing = Listing.local(source)
    else:
        listing = _listed_by(spark, source)
    return replace(listing, spark=spark) if listing.format != "avro" else None


def _listed_by(spark: SparkSession, source: Source) -> Listing:
    paths = [escaped(path) if os.path.exists(path) else path for path in source.input]
    reader = spark.read.options(**source.reader_options).option("recursiveFileLookup", True)
    files = sorted(map(plain_path, reader.schema("line string").text(paths).inputFiles()))
    patterns = [pattern for path in source.input for pattern in listings.without_braces(path)]
    settings = {name: value for name, value in source.reader_options.items() if "." in name}

    def logs_in(folder: str) -> list[str]:
        # A folder above the input may be forbidden, and each store says so its own way.
        with suppress(Exception):
            logs = f"{escaped(_url(folder))}/{{{','.join(listings.TABLE_LOGS)}}}"
            return spark.read.format("binaryFile").options(**settings).load(logs).inputFiles()
        return []

    return Listing.of(source, {file: _root_of(file, patterns) for file in files}, logs_in, False)


def plain_path(url: str) -> str:
    return local_path(unquote(url))


def load(listing: Listing, reader: DataFrameReader, files: list[str] | None = None) -> DataFrame:
    """All the listing's files, or only these."""
    paths = files or (listing.roots if len(listing.roots) == 1 else listing.files)
    return reader.load([escaped(_url(path)) for path in paths])


def reader_of(listing: Listing, file_format: str) -> DataFrameReader:
    assert listing.spark
    return listing.spark.read.format(file_format).options(**listing.source.reader_options)


def bytes_of(listing: Listing, files: list[str] | None, whole: bool) -> DataFrame:
    """The files' bytes, whole or line by line, with the file and the start of their split."""
    if whole:
        frame = load(listing, reader_of(listing, "binaryFile"), files)
        return frame.selectExpr("content AS bytes", "_metadata.file_path AS file", "0L AS start")
    reader = reader_of(listing, "text").option("lineSep", "\n").schema("__line string")
    return load(listing, reader, files).selectExpr(
        "concat(binary(__line), X'0A') AS bytes",
        "_metadata.file_path AS file",
        "_metadata.file_block_start AS start",
    )


def splits(tables: Iterable[pa.Table]) -> Iterator[tuple[str, int, Iterator[bytes]]]:
    """Joins the rows of `bytes_of` again."""

    def runs() -> Iterator[tuple[tuple[str, int], bytes]]:
        for batch in (batch for table in tables for batch in table.to_batches() if len(batch)):
            data, file, start = batch.columns
            is_new = pc.or_(pc.not_equal(file[1:], file[:-1]), pc.not_equal(start[1:], start[:-1]))
            cuts = [0, *(np.flatnonzero(is_new.to_numpy(False)) + 1), len(batch)]
            data = data.cast(pa.large_binary())
            offsets = np.frombuffer(data.buffers()[1], np.int64)[data.offset :]
            for at, end in pairwise(cuts):
                chunk = data.buffers()[2][int(offsets[at]) : int(offsets[end])].to_pybytes()
                yield (file[int(at)].as_py(), start[int(at)].as_py()), chunk

    for (file, start), chunks in groupby(runs(), lambda run: run[0]):
        yield plain_path(file), start, (chunk for _, chunk in chunks)


def head_of(listing: Listing, whole: bool) -> tuple[str, bytes]:
    """The file that Spark reads first, which is the largest, and its start or all of it."""
    is_wide = has_wide_newlines(listing.source.encoding)
    frame = bytes_of(listing, None, is_wide)
    rows = frame.selectExpr(f"substring(bytes, 1, {HEAD_BYTES}) AS bytes", "file").take(HEAD_LINES)
    if whole and rows:
        rows = bytes_of(listing, [plain_path(rows[0].file)], is_wide).collect()
    own = [row.bytes for row in takewhile(lambda row: row.file == rows[0].file, rows)]
    return plain_path(rows[0].file) if rows else listing.files[0], b"".join(own)


def tail_of(listing: Listing, file: str | None) -> pa.BufferReader | None:
    """Holds a Parquet footer. Spark loads the whole file, so by default a small one is taken."""
    content = load(listing, reader_of(listing, "binaryFile"), [file] if file else None)
    small = content.where(f"length BETWEEN 1 AND {2**31 - 1 if file else 2**27}")
    rows = small.selectExpr("substring(content, -least(int(length), 16777216))").take(1)
    return pa.BufferReader(bytes(rows[0][0])) if rows else None


def _url(path: str) -> str:
    return path if re.match(r"\w\w+:/", path) else f"file:{path}"


def _shares_our_disk(spark: SparkSession) -> bool:
    """Whether a path with no scheme means a file that this process sees."""
    with suppress(Exception):
        if not is_connect(spark):
            settings = spark.sparkContext._jsc.hadoopConfiguration()
            return settings.get("fs.defaultFS", "file:").startswith("file:")
    return False


def _root_of(file: str, patterns: list[str]) -> str:
    """The part of a file's path that one of the patterns matches, relative ones too."""
    parts = file.split("/")
    absolute = [os.path.abspath(pattern) for pattern in patterns if os.path.exists(pattern)]
    for pattern in [*absolute, *patterns]:
        path = re.sub(r"^\w\w+:(//[^/]*)?", "", pattern)
        wanted = [part for part in os.path.normpath(path).split("/") if part not in ("", ".", "..")]
        top = 3 if re.match(r"\w+://", file) else 1
        for at in [top] if path.startswith("/") else range(top, len(parts)):
            found = "/".join(parts[at : at + len(wanted)])
            if found == "/".join(wanted) or fnmatchcase(found, "/".join(wanted)):
                return "/".join(parts[: at + len(wanted)])
    return file
