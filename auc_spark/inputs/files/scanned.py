"""Parquet and ORC files in Spark's own scan, which would take a lacking column for nulls."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
from pyarrow import types
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.arrow import arrow_schema, spark_schema
from auc_spark.inputs import sql
from auc_spark.inputs.files import columnar, remote
from auc_spark.inputs.files.columnar import Columnar, Footer
from auc_spark.inputs.files.listing import Listing
from auc_spark.inputs.files.table import FileTable
from auc_spark.inputs.in_memory import spark_type
from auc_spark.inputs.names import Wanted, folded

# As a column's default, these find the files that may lack it: statistics rule out the others.
_UNLIKELY = {
    "double": "-1.7E308D",
    "float": "-3.4E38F",
    "bigint": "-9223372036854775807L",
    "int": "-2147483647",
    "smallint": "-32767S",
    "date": "DATE '9999-12-30'",
    "string": "'\U0010fffd'",
}
_NOT_IN_SPARK = re.compile(
    r"halffloat|time32|time64|timestamp\[ns|duration|uint64|\bnull\b(?<!not null)|extension"
)


def can_scan(listing: Listing, table: FileTable, positions: Sequence[int]) -> bool:
    """Whether Spark would read these columns, and read them as pyarrow does."""
    if not isinstance(table.reader, Columnar):
        return False
    keys = list(columnar.by_key(table.reader.schema))
    used = [keys[at] for at in positions if at < len(keys)]
    stored = {
        (key, f.fields[key].type) for f in table.footers.values() for key in used if key in f.fields
    }
    has_one_root = len(listing.roots) == 1 or listing.source.reader_option("basePath")
    return not (
        any(_NOT_IN_SPARK.search(str(kind)) for _, kind in stored)
        or len({(key, spark_type(kind)) for key, kind in stored}) > len(used)
        or any((name, 1) in keys or name in map(str.lower, listing.partitions) for name, _ in used)
        or any(re.search("^[_.]|:", os.path.basename(file)) for file in listing.files)
        or (listing.partitions and not has_one_root)
    )


def scan(listing: Listing, table: FileTable, positions: Sequence[int]) -> DataFrame:
    """`listing` has all the files: Spark skips those that `where` rules out by itself."""
    own = [field for at, field in enumerate(table.reader.schema) if at in positions]
    fields = [*own, *map(pa.field, listing.partitions, listing.partitions.values())]
    schema = spark_schema(pa.schema((field.name, spark_type(field.type)) for field in fields))
    # Only Spark's own note in the footer tells an ML vector from a struct.
    noted = json.loads(next(iter(table.footers.values())).spark_schema or '{"fields": []}')
    kept = {f["name"]: f for f in noted["fields"] if '"udt"' in json.dumps(f) or f["metadata"]}
    fields = [T.StructField.fromJson(kept[f.name]) if f.name in kept else f for f in schema]
    schema = T.StructType(fields)
    frame = remote.load(listing, remote.reader_of(listing, listing.format).schema(schema))
    file, columns, values = _file_path(schema.names), table.columns, []
    for at in positions:
        name = columns[at].name
        value = sql.quoted(name) if name in schema.names else file
        values.append(f"{guarded(value, table, at, file)} AS {sql.quoted(name)}")
    return frame.selectExpr(*values)


def guarded(value: str, table: FileTable, position: int, file: str) -> str:
    """Until it is known which columns matter, each carries its check and is pruned with it."""
    if position not in table.faults:
        return value
    words, files = table.faults[position]
    why = f"concat({sql.literal(f'{words} File: ')}, {file})"
    return sql.unless_refused([(f"{value} IS NULL AND {sql.one_of(file, files)}", why)], value)


def remote_table(listing: Listing, wanted: Wanted | None) -> FileTable:
    """From the schemas of one file, and of those that a quick scan suspects of lacking a column."""
    # The ORC reader would turn another file's 0.75 into 0 unasked, so all its footers must agree.
    merges = listing.source.reader_option("mergeSchema") == "true"
    last = listing.files[-1]
    footer = _footer(listing, None if merges or listing.format == "orc" else last)
    known = {name for name, _ in footer.fields} | set(map(str.lower, listing.partitions))
    named = {n.lower() for _, n in wanted.columns if n not in wanted.derive} if wanted else set()
    if len(listing.files) > 1 and not named <= known:
        footer = _footer(listing, None)
    footer = _with_zones(listing, footer, wanted)
    table = FileTable.of_footers(listing, wanted, {last: footer})
    names = [column.name for column in table.columns]
    positions = wanted.needed(names) if wanted else range(len(names))
    used = [f for at, f in enumerate(footer.fields.values()) if at in positions]
    used = [f for f in used if f.name not in listing.partitions]
    fields = [f for f in used if not _NOT_IN_SPARK.search(str(f.type))]
    fields = fields if wanted else [f for f in fields if not types.is_nested(f.type)]
    if merges or len(listing.files) == 1 or not fields:
        return table
    schema = spark_schema(pa.schema((f.name, spark_type(f.type)) for f in fields))
    tests = []
    for field in schema:
        default = _UNLIKELY.get(field.dataType.simpleString())
        field.metadata = {"EXISTS_DEFAULT": default} if default else {}
        tests.append(f"{sql.quoted(field.name)} <=> {default or 'NULL'}")
    frame = remote.load(listing, remote.reader_of(listing, listing.format).schema(schema))
    file = _file_path(frame.columns)
    suspected = frame.where(" OR ".join(tests)).selectExpr(file).distinct()
    suspects = [row[0] for row in suspected.collect()]
    if not suspects:
        return table
    throughout = F.expr(" OR ".join(f"every({test})" for test in tests))
    files = frame.where(sql.one_of(file, suspects)).groupBy(F.expr(file)).agg(throughout).collect()
    footers = {path: _footer(listing, path) for path, is_so in files if is_so}
    return FileTable.of_footers(listing, wanted, {"": footer} | footers)


def _with_zones(listing: Listing, footer: Footer, wanted: Wanted | None) -> Footer:
    """Spark does not tell the time zone that Arrow noted in a Parquet file."""
    used = wanted.keys | wanted.in_sql if wanted and listing.format == "parquet" else ()
    timed = {
        k for k, f in footer.fields.items() if getattr(f.type, "tz", 0) and folded(k[0]) in used
    }
    if not timed or not (tail := remote.tail_of(listing, None)):
        return footer
    noted = {k: f for k, f in columnar.footer_of(tail, "parquet").fields.items() if k in timed}
    return replace(footer, fields=footer.fields | noted)


def _footer(listing: Listing, file: str | None) -> Footer:
    """Of one file, or of all merged."""
    reader = remote.reader_of(listing, listing.format).option("mergeSchema", file is None)
    try:
        schema = remote.load(listing, reader, [file] if file else None).schema
    except Exception as error:
        is_type = re.search("Illegal Parquet type|PARQUET_TYPE_", str(error))
        if not is_type or not (tail := remote.tail_of(listing, file or listing.files[-1])):
            raise
        return replace(columnar.footer_of(tail, "parquet"), groups=[1])
    own = T.StructType([field for field in schema if file or field.name not in listing.partitions])
    return Footer(columnar.by_key(arrow_schema(own)), [1], own.json().encode())


def _file_path(columns: list[str]) -> str:
    """SQL for the plain path of a row's file. Spark's hidden column gives way to a namesake."""
    hidden = "_metadata"
    while hidden in columns:
        hidden = f"_{hidden}"
    return f"regexp_replace(url_decode(replace({hidden}.file_path, '+', '%2B')), '^file:/+', '/')"
