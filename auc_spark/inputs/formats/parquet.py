"""Parquet. A share is some row groups."""

from collections.abc import Iterator, Sequence, Set
from functools import partial
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from auc_spark.inputs.formats import columnar, julian
from auc_spark.inputs.formats.columnar import Footer
from auc_spark.inputs.formats.contents import Contents, opened_as
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted, role_of
from auc_spark.inputs.storage import Share
from auc_spark.inputs.values import plain_type

_SIGNATURES = (b"PAR1", b"PARE")
_BATCH_ROWS, _BATCH_BYTES = 2**20, 2**26
_SETTINGS: dict[str, Any] = {"coerce_int96_timestamp_unit": "us"}
if int(pa.__version__.partition(".")[0]) >= 15:
    # Unasked, Arrow ignores the checksums, and reads a damaged page as scores.
    _SETTINGS["page_checksum_verification"] = True


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    named = wanted.columns if wanted else ()
    few = {name.lower() for ours, name in named if role_of(ours) in ("label", "segment", "model")}
    footers = listing.store.footers(listing, _footer, wanted)
    return columnar.contents(listing, footers, partial(_batches, few))


def footer_in(file: pa.NativeFile) -> Footer:
    """`file` need hold only the end of the Parquet file."""
    opened = _opened(file)
    fields, stored = list(opened.schema_arrow), opened.metadata
    if any(pa.types.is_timestamp(field.type) for field in fields):
        # Spark and Hive store instants as INT96, and Arrow takes them for times on a wall clock.
        instants = {column.path for column in opened.schema if column.physical_type == "INT96"}
        utc = pa.timestamp("us", "UTC")
        fields = [field.with_type(utc) if field.name in instants else field for field in fields]
    groups = [stored.row_group(i).num_rows for i in range(stored.num_row_groups)]
    noted = (stored.metadata or {}).get(b"org.apache.spark.sql.parquet.row.metadata")
    return Footer(columnar.by_key(fields), groups, noted)


def _footer(share: Share) -> Footer:
    with opened_as(share, "Parquet", *_SIGNATURES) as file:
        return footer_in(file)


def _batches(few: Set[str], share: Share, lower: Set[str]) -> Iterator[pa.RecordBatch]:
    """`few` are the columns that have few values, whose text is read as a dictionary."""
    with opened_as(share, "Parquet", *_SIGNATURES) as file:
        opened = _opened(file)
        schema, stored = opened.schema_arrow, opened.metadata
        names = columnar.stored_names(schema, lower)
        texts = [field.name for field in schema if plain_type(field.type) == pa.string()]
        encoded = [name for name in texts if name.lower() in few]
        opened = parquet.ParquetFile(file, metadata=stored, read_dictionary=encoded, **_SETTINGS)
        rows = _batch_rows(stored, share.groups, names)
        batches = opened.iter_batches(rows, share.groups, names, use_threads=share.is_alone)
        yield from map(julian.rebased, batches) if _is_julian(stored.metadata or {}) else batches


def _opened(file: pa.NativeFile) -> parquet.ParquetFile:
    try:
        return parquet.ParquetFile(file, **_SETTINGS)
    except pa.ArrowNotImplementedError:
        # Polars notes types that Arrow lacks, such as Int128. Parquet's own types then serve.
        length = int.from_bytes(file.read_at(4, file.size() - 8), "little") + 8
        footer = file.read_at(length, file.size() - length)
        without_note = pa.BufferReader(footer.replace(b"ARROW:schema", b"other:schema"))
        return parquet.ParquetFile(file, metadata=parquet.read_metadata(without_note), **_SETTINGS)


def _is_julian(notes: dict[bytes, bytes]) -> bool:
    is_spark_2 = notes.get(b"org.apache.spark.version", b"").startswith(b"2.")
    return is_spark_2 or b"org.apache.spark.legacyDateTime" in notes


def _batch_rows(metadata: Any, groups: Sequence[int] | None, names: Sequence[str]) -> int:
    """Fewer where the rows are wide, as the first row group tells."""
    if not metadata.num_row_groups:
        return _BATCH_ROWS
    group = metadata.row_group(groups[0] if groups else 0)
    columns = map(group.column, range(group.num_columns))
    size = sum(each.total_uncompressed_size for each in columns if each.path_in_schema in names)
    return min(_BATCH_ROWS, 1 + _BATCH_BYTES * max(group.num_rows, 1) // max(size, 1))
