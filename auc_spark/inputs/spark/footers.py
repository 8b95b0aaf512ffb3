"""The columns of remote Parquet and ORC files, learnt without fetching every file's footer."""

import re
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from auc_spark.inputs.formats import columnar, parquet
from auc_spark.inputs.formats.columnar import Footer
from auc_spark.inputs.formats.contents import not_in_format
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted, folded
from auc_spark.inputs.spark import fetch, lacking
from auc_spark.inputs.spark.types import is_in_spark
from auc_spark.inputs.table import in_file
from auc_spark.spark.arrow import arrow_schema

_TITLES = {"parquet": ("Parquet", b"PAR"), "orc": ("ORC", b"ORC")}


def by_spark(spark: SparkSession, listing: Listing, wanted: Wanted | None) -> dict[str, Footer]:
    """Of one file, and of those that a quick scan suspects of lacking a column.

    An empty file has no columns or arbitrary ones. Finding such files takes a further job, which
    is run only if there is a sign of one.
    """
    try:
        found = _footers(spark, listing, wanted)
    except Exception:
        _refuse_other_format(listing)
        if (filled := _with_rows(spark, listing)) is listing:
            raise
        return _footers(spark, filled, wanted)
    kinds = [field.type for footer in found.values() for field in footer.fields.values()]
    if any(map(pa.types.is_null, kinds)) and (filled := _with_rows(spark, listing)) is not listing:
        return _footers(spark, filled, wanted)
    return found


def _footers(spark: SparkSession, listing: Listing, wanted: Wanted | None) -> dict[str, Footer]:
    merges = listing.source.reader_option("mergeSchema") == "true"
    last = listing.files[-1]
    # The ORC reader would turn another file's 0.75 into 0 unasked, so all its footers must agree.
    footer = _footer(spark, listing, None if merges or listing.format == "orc" else last)
    known = {name for name, _ in footer.fields} | set(map(str.lower, listing.partitions))
    named = {n.lower() for _, n in wanted.columns if n not in wanted.derive} if wanted else set()
    if len(listing.files) > 1 and not named <= known:
        footer = _footer(spark, listing, None)
    footer = _with_zones(spark, listing, footer, wanted)
    if merges or len(listing.files) == 1:
        return {last: footer}
    fields = list(footer.fields.values())
    if wanted:
        needed = wanted.needed(listing.all_columns([field.name for field in fields]))
        fields = [field for at, field in enumerate(fields) if at in needed]
    else:
        fields = [field for field in fields if not pa.types.is_nested(field.type)]
    fields = [f for f in fields if f.name not in listing.partitions and is_in_spark(f.type)]
    suspects = lacking.suspects(spark, listing, fields) if fields else []
    # The empty name stands for all the files that are beyond suspicion.
    return {"": footer} | {file: _footer(spark, listing, file) for file in suspects}


def _footer(spark: SparkSession, listing: Listing, file: str | None) -> Footer:
    """Of one file, or of all merged."""
    reader = fetch.reader_of(spark, listing, listing.format).option("mergeSchema", file is None)
    try:
        schema = fetch.load(listing.of_files([file]) if file else listing, reader).schema
    except Exception as error:
        # Spark gives no schema at all for a file with one type that it lacks.
        is_type = re.search("Illegal Parquet type|PARQUET_TYPE_", str(error))
        one = listing.of_files([file or listing.files[-1]])
        if not is_type or not (footer := _by_arrow(spark, one, 2**31 - 1)):
            raise
        return replace(footer, groups=[1])
    own = StructType([field for field in schema if field.name not in listing.partitions or file])
    return Footer(columnar.by_key(arrow_schema(own)), [1], own.json().encode())


def _with_zones(
    spark: SparkSession, listing: Listing, footer: Footer, wanted: Wanted | None
) -> Footer:
    """Spark does not tell the time zone that Arrow noted in a Parquet file."""
    used = wanted.keys | wanted.in_sql if wanted and listing.format == "parquet" else ()
    timed = {
        k for k, f in footer.fields.items() if getattr(f.type, "tz", 0) and folded(k[0]) in used
    }
    if not timed or not (noted := _by_arrow(spark, listing, 2**27)):
        return footer
    zoned = {key: field for key, field in noted.fields.items() if key in timed}
    return replace(footer, fields=footer.fields | zoned)


def _by_arrow(spark: SparkSession, listing: Listing, most_bytes: int) -> Footer | None:
    """Of some Parquet file up to that size, since Spark loads all of it to give its end."""
    files = fetch.load(listing, fetch.reader_of(spark, listing, "binaryFile"))
    small = files.where(f"length BETWEEN 1 AND {most_bytes}")
    ends = small.selectExpr("substring(content, -least(int(length), 16777216))").take(1)
    return parquet.footer_in(pa.BufferReader(bytes(ends[0][0]))) if ends else None


def _with_rows(spark: SparkSession, listing: Listing) -> Listing:
    reader = fetch.reader_of(spark, listing, listing.format).schema("__no_column int")
    frame = fetch.load(listing, reader)
    filled = frame.selectExpr(fetch.file_path(frame.columns)).distinct().collect()
    return listing.of_files(sorted(row[0] for row in filled) or listing.files)


def _refuse_other_format(listing: Listing) -> None:
    """Spark says the same of a sound CSV file as of a truncated Parquet file."""
    title, signature = _TITLES[listing.format]
    file, start = listing.store.head(listing, False)
    with in_file(file):
        if start and not start.startswith(signature):
            raise not_in_format(title)
