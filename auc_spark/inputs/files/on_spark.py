"""Files as a DataFrame. Spark scans the Parquet and ORC that it can; our readers take the rest."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.arrow import from_arrow
from auc_spark.errors import no_rows
from auc_spark.inputs import sql
from auc_spark.inputs.expressions import WAS_TEXT
from auc_spark.inputs.files import remote, scanned, text, typed
from auc_spark.inputs.files.columnar import Columnar
from auc_spark.inputs.files.listing import Listing, folder_value
from auc_spark.inputs.files.table import FilePiece, FileTable
from auc_spark.inputs.names import Column, Wanted, folded, words_in
from auc_spark.inputs.tasks import Step, map_tables
from auc_spark.inputs.values import plain

_CHANGING = {"rand", "randn", "random", "uuid", "spark_partition_id", "input_file_name"}


def files_in_spark(
    listing: Listing, wanted: Wanted | None
) -> tuple[DataFrame, list[Column], Sequence[FilePiece]]:
    """The table, notes on its first columns, and pieces where they give the very same rows."""
    kept = _pruned(listing, wanted)
    if listing.is_local:
        table = FileTable.of(kept, wanted)
    elif listing.format in ("csv", "json"):
        table = FileTable.of_text(kept, wanted, lambda whole: remote.head_of(kept, whole))
    else:
        table = scanned.remote_table(kept, wanted)
    known = [column.name for column in table.columns]
    positions = wanted.needed(known) if wanted else range(len(known))
    # Columns of one name stay together, so that `score#2` still finds the second.
    positions = [i for i, name in enumerate(known) if name in {known[at] for at in positions}]
    if not scanned.can_scan(listing, table, positions):
        return *_by_our_readers(table, positions, wanted), ()
    frame, notes = scanned.scan(listing, table, positions), [table.columns[i] for i in positions]
    if not wanted or wanted.expressions or not listing.is_local:
        return frame, notes, ()
    selection = wanted.selection(known)
    # Of the units that need a hash, only text has the same one in Spark and in Arrow.
    unit = (
        frame.schema[positions.index(selection["unit"])].dataType
        if "unit" in selection
        else T.LongType()
    )
    cores = frame.sparkSession.sparkContext.defaultParallelism
    return (
        frame,
        notes,
        table.pieces(selection, cores) if isinstance(unit, T.IntegralType | T.StringType) else (),
    )


def _pruned(listing: Listing, wanted: Wanted | None) -> Listing:
    """Without the folders that `where` rules out, whose files are then never opened."""
    if not (wanted and wanted.where and listing.partitions and listing.spark):
        return listing
    keys = set(map(folded, listing.partitions))
    barred = _CHANGING | set(map(folded, wanted.derive))
    parts = [
        p for p in sql.conjuncts(wanted.where) if words_in(p) & keys and not words_in(p) & barred
    ]
    if not parts:
        return listing
    folders = sorted({os.path.dirname(file) for file in listing.files})
    values = {
        key: pa.array([folder_value(f"{f}/", key) for f in folders], "string").cast(kind)
        for key, kind in listing.partitions.items()
    }
    frame = from_arrow(listing.spark, pa.table({"__auc_folder": folders, **values}))
    for part in parts:
        # A part that names another column is left to the scan.
        with suppress(PySparkException):
            narrowed = frame.where(part)
            frame = narrowed if narrowed.selectExpr("1").schema else frame
    kept = {row[0] for row in frame.select("__auc_folder").collect()}
    if not (files := [file for file in listing.files if os.path.dirname(file) in kept]):
        raise no_rows(wanted.where)
    return listing if files == listing.files else replace(listing, files=files, roots=files)


def _by_our_readers(
    table: FileTable, positions: Sequence[int], wanted: Wanted | None
) -> tuple[DataFrame, list[Column]]:
    """A value of the wrong kind fails the job only if its row and its column are used."""
    listing, columns = table.listing, table.columns
    selection = {f"raw_{at}": at for at in positions} | (
        {} if wanted else {"file": len(columns) - 1}
    )
    reading, types = table.reading(selection), _types(table)
    declared = set(map(folded, listing.source.column_types))
    kinds = {
        at: typed.kind_in_sql(columns[at], wanted, folded(columns[at].name) in declared)
        for at in positions
        if not isinstance(table.reader, Columnar)
        and f"raw_{at}" not in reading.constants
        and types[at] == pa.string()
    }
    kinds = {at: kind for at, kind in kinds.items() if kind != "text"}
    # The text stays beside the numbers, because a segment `1.10` is not the segment `1.1`.
    named = (
        {folded(name) for _, name in wanted.columns} - (wanted.numbers - wanted.keys)
        if wanted
        else set()
    )
    fields = {
        f"raw_{at}": types[at]
        for at in positions
        if at not in kinds or folded(columns[at].name) in named
    }
    fields |= {"file": pa.string()} if table.faults and not wanted else {}
    raw = dict(fields)
    for at, kind in kinds.items():
        fields |= {f"typed_{at}": typed.TYPES[kind], f"fault_{at}": pa.string()}
    in_sql = {at for at in kinds if not wanted or folded(columns[at].name) in wanted.in_sql}

    def converted(rows: pa.Table) -> pa.Table:
        found = [
            plain(rows[name]).cast(kind) if kind == pa.string() else rows[name]
            for name, kind in raw.items()
        ]
        place = f" File: {os.fsdecode(next(iter(rows.schema.metadata.values())))}"
        for at, kind in kinds.items():
            values, faults = typed.typed(plain(rows[f"raw_{at}"]), columns[at], kind, at in in_sql)
            found += [
                values,
                pa.nulls(len(rows), pa.string())
                if faults is None
                else pc.binary_join_element_wise(faults, place, ""),
            ]
        return pa.table(found, list(fields))

    source, read = _transport(table, selection)
    frame = map_tables(source, lambda tables: map(converted, read(tables)), pa.schema(fields))
    values: list[Any] = []
    notes = []
    for at in positions:
        value = (
            sql.unless_refused([(f"fault_{at} IS NOT NULL", f"fault_{at}")], f"typed_{at}")
            if at in kinds
            else f"raw_{at}"
        )
        value = scanned.guarded(value, table, at, "file")
        is_fraction = (
            not wanted and kinds.get(at) == "number" and folded(columns[at].name) not in declared
        )
        name = sql.quoted(columns[at].name)
        values.append(
            F.expr(value).alias(columns[at].name, metadata={WAS_TEXT: True})
            if is_fraction
            else f"{value} AS {name}"
        )
        notes.append(
            replace(columns[at], spelt=f"__auc_text_{at}")
            if at in kinds and f"raw_{at}" in raw
            else columns[at]
        )
    values += [f"raw_{at} AS __auc_text_{at}" for at in kinds if f"raw_{at}" in raw]
    if wanted:
        return frame.selectExpr(*values), notes
    return frame.select(
        *(F.expr(value) if isinstance(value, str) else value for value in values)
    ), notes


def _types(table: FileTable) -> list[pa.DataType]:
    own = table.reader.schema.types
    if not isinstance(table.reader, Columnar):
        own = [kind if pa.types.is_nested(kind) else pa.string() for kind in own]
    partitions = {key.lower(): kind for key, kind in table.listing.partitions.items()}
    return [
        partitions.get(c.name.lower(), own[i] if i < len(own) else pa.string())
        for i, c in enumerate(table.columns)
    ]


def _transport(table: FileTable, selection: dict[str, int]) -> tuple[DataFrame, Step]:
    """What Spark hands to the tasks, and how they get the files' rows from it."""
    listing, reading = table.listing, table.reading(selection)
    assert listing.spark
    if listing.is_local:
        cores = listing.spark.sparkContext.defaultParallelism
        pieces = table.pieces(selection, cores)
        tasks = min(len(pieces), max(cores, sum(piece.rows for piece in pieces) // 2**22))

        def read_pieces(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
            for number in (n for numbers in tables for n in numbers["id"].to_pylist()):
                yield from pieces[number].read()

        return listing.spark.range(len(pieces), numPartitions=max(tasks, 1)), read_pieces

    is_columnar = isinstance(table.reader, Columnar)
    is_whole = is_columnar or text.has_wide_newlines(listing.source.encoding)
    frame = remote.bytes_of(listing, None, is_whole)
    if not is_whole and not table.reader.can_split:
        in_order = frame.withColumn("line", F.monotonically_increasing_id()).repartition("file")
        frame = in_order.sortWithinPartitions("file", "start", "line").selectExpr(
            "bytes", "file", "0L"
        )

    def read_splits(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for file, start, chunks in remote.splits(tables):
            if is_whole and text.codec_of(file) and not is_columnar:
                chunks = iter(
                    [
                        pa.CompressedInputStream(
                            pa.BufferReader(b"".join(chunks)), text.codec_of(file)
                        ).read()
                    ]
                )
            yield from reading.tables(
                file,
                *((pa.BufferReader(b"".join(chunks)), None) if is_columnar else (chunks, start)),
            )

    return frame, read_splits
