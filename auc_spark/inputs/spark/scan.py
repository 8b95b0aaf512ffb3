"""Parquet and ORC files in Spark's own scan, wherever that gives the rows that pyarrow gives."""

import json
import os
import re
from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField, StructType

from auc_spark.inputs import compression, partitions
from auc_spark.inputs.describe import FileTable
from auc_spark.inputs.formats import SCANNED_BY_SPARK, columnar
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.spark import fetch
from auc_spark.inputs.spark.types import is_in_spark, schema_in_spark, spark_type
from auc_spark.sql.text import literal, one_of, quoted, unless_refused


def can_scan(table: FileTable, positions: Sequence[int]) -> bool:
    listing = table.listing.unpruned or table.listing
    if listing.format not in SCANNED_BY_SPARK or not compression.hadoop_unpacks(listing.files):
        return False
    keys = list(columnar.by_key(_own_fields(table)))
    used = [keys[at] for at in positions if at < len(keys)]
    footers = table.contents.footers.values()
    stored = {(key, f.fields[key].type) for f in footers for key in used if key in f.fields}
    in_folders = set(map(str.lower, listing.partitions))
    has_one_root = len(listing.roots) == 1 or listing.source.reader_option("basePath")
    obstacles = (
        any(not is_in_spark(kind) for _, kind in stored),
        # A narrower number in one file than in another.
        len({(key, spark_type(kind)) for key, kind in stored}) > len(used),
        # Two columns of one name, in the files or in a file and its folder.
        any((name, 1) in keys or name in in_folders for name, _ in used),
        any(re.search("^[_.]|:", os.path.basename(file)) for file in listing.files),
        # Spark would spell a folder's name otherwise, or not find it.
        any(f"/{key}=" not in listing.files[0].lower() or not has_one_root for key in in_folders),
    )
    return not any(obstacles)


def scan(spark: SparkSession, table: FileTable, positions: Sequence[int]) -> DataFrame:
    # Spark skips the folders that `where` rules out by itself.
    listing = table.listing.unpruned or table.listing
    schema = _schema(table, positions)
    reader = fetch.reader_of(spark, listing, listing.format).schema(schema)
    if listing.leaves_out and listing.partitions and not listing.source.reader_option("basePath"):
        reader = reader.option("basePath", fetch.as_url(listing.roots[0]))
    file, values = fetch.file_path(schema.names), []
    for at in positions:
        name = table.columns[at].name
        value = quoted(name) if name in schema.names else file
        value = _as_in_folder(listing, name) if name in listing.partitions else value
        values.append(f"{guarded(value, table, at, file)} AS {quoted(name)}")
    return fetch.load(listing, reader).selectExpr(*values)


def guarded(value: str, table: FileTable, position: int, file: str) -> str:
    """Fails in the files where the column cannot be read, but only if a query uses the column."""
    if position not in table.contents.faults:
        return value
    words, files = table.contents.faults[position]
    why = f"concat({literal(f'{words} File: ')}, {file})"
    return unless_refused([(f"{value} IS NULL AND {one_of(file, files)}", why)], value)


def _own_fields(table: FileTable) -> list[pa.Field]:
    names = (column.name for column in table.contents.columns)
    return list(map(pa.field, names, table.contents.types))


def _schema(table: FileTable, positions: Sequence[int]) -> StructType:
    own = [field for at, field in enumerate(_own_fields(table)) if at in positions]
    schema = schema_in_spark([*own, *pa.schema(table.listing.partitions)])
    # Only Spark's own note in the footer tells an ML vector from a struct.
    note = next(iter(table.contents.footers.values())).spark_schema
    noted = json.loads(note)["fields"] if note else []
    kept = {f["name"]: f for f in noted if '"udt"' in json.dumps(f) or f["metadata"]}
    return StructType([StructField.fromJson(kept[f.name]) if f.name in kept else f for f in schema])


def _as_in_folder(listing: Listing, key: str) -> str:
    """pandas writes `São` as `S%C3%A3o`, and Spark takes each escaped byte for a character."""
    escaped = (file for file in listing.files if "%" in file)
    spellings = {
        (partitions.value_in(f, key, "latin-1"), partitions.value_in(f, key)) for f in escaped
    }
    garbled = sorted(in_spark for in_spark, ours in spellings if in_spark and in_spark != ours)
    value = quoted(key)
    mended = f"decode(encode({value}, 'ISO-8859-1'), 'UTF-8')"
    return f"if({one_of(value, garbled)}, {mended}, {value})" if garbled else value
