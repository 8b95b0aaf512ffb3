"""Files as a DataFrame. Spark scans the Parquet and ORC that it can; our readers take the rest."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.errors import InputError
from auc_spark.inputs import sql
from auc_spark.inputs.canonical import FILE
from auc_spark.inputs.expressions import WAS_TEXT
from auc_spark.inputs.files import remote, scanned, text, typed
from auc_spark.inputs.files.columnar import Columnar
from auc_spark.inputs.files.listing import Listing
from auc_spark.inputs.files.pieces import FilePiece
from auc_spark.inputs.files.pruning import pruned
from auc_spark.inputs.files.table import FileTable
from auc_spark.inputs.names import Column, Wanted, folded, role_of
from auc_spark.inputs.tasks import Step, map_tables
from auc_spark.inputs.values import is_explorable, plain


def files_in_spark(
    listing: Listing, wanted: Wanted | None
) -> tuple[DataFrame, list[Column], Sequence[FilePiece]]:
    """The table, notes on its first columns, and pieces where they give the very same rows."""
    kept = pruned(listing, wanted)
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
    types = table.types
    selection = {
        ours: at
        for ours, at in wanted.selection(known).items()
        if role_of(ours) != "id" and (role_of(ours) != "explore" or is_explorable(types[at]))
    }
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


def _by_our_readers(
    table: FileTable, positions: Sequence[int], wanted: Wanted | None
) -> tuple[DataFrame, list[Column]]:
    columns, types = table.columns, table.types
    selection = {f"raw_{at}": at for at in positions}
    declared = set(map(folded, table.listing.source.column_types))
    constants, kinds = table.reading(selection).constants, {}
    for at in positions if not isinstance(table.reader, Columnar) else ():
        kind = typed.kind_in_sql(columns[at], wanted, folded(columns[at].name) in declared)
        if kind != "text" and types[at] == pa.string() and f"raw_{at}" not in constants:
            kinds[at] = kind
    # The text stays beside the numbers, because a segment `1.10` is not the segment `1.1`.
    asked = wanted or Wanted()
    spelt = {folded(name) for _, name in asked.columns} - (asked.numbers - asked.keys)
    raw = [at for at in positions if at not in kinds or folded(columns[at].name) in spelt]
    # A value of the wrong kind fails the job only if its row and its column are used.
    is_lazy = not wanted or bool(wanted.where)
    fields = {f"raw_{at}": types[at] for at in raw}
    for at, kind in kinds.items():
        fields |= {f"typed_{at}": typed.TYPES[kind]} | (
            {f"fault_{at}": pa.string()} if is_lazy else {}
        )

    def converted(rows: pa.Table) -> pa.Table:
        found = [plain(rows[f"raw_{at}"]) for at in raw]
        found = [
            c.cast(types[at]) if types[at] == pa.string() else c
            for at, c in zip(raw, found, strict=True)
        ]
        place = f" File: {os.fsdecode(rows.schema.metadata[FILE])}"
        for at, kind in kinds.items():
            in_sql = not wanted or folded(columns[at].name) in wanted.in_sql
            values, faults = typed.typed(plain(rows[f"raw_{at}"]), columns[at], kind, in_sql)
            if faults is None:
                found += [values, pa.nulls(len(rows), pa.string())][: 1 + is_lazy]
            elif is_lazy:
                found += [values, pc.binary_join_element_wise(faults, place, "")]
            else:
                raise InputError(f"{faults.drop_null()[0]}{place}")
        return pa.table(found, list(fields))

    source, read = _transport(table, selection)
    frame = map_tables(source, lambda tables: map(converted, read(tables)), pa.schema(fields))
    values, notes = {}, []
    for at in positions:
        fault = [(f"fault_{at} IS NOT NULL", f"fault_{at}")] * is_lazy
        value = sql.unless_refused(fault, f"typed_{at}") if at in kinds else f"raw_{at}"
        values[at] = value if wanted else scanned.guarded(value, table, at, f"raw_{positions[-1]}")
        notes.append(
            replace(columns[at], spelt=f"__auc_text_{at}" if at in kinds and at in raw else None)
        )
    if wanted:
        named = (f"{value} AS {sql.quoted(columns[at].name)}" for at, value in values.items())
        twins = (f"raw_{at} AS __auc_text_{at}" for at in raw if at in kinds)
        return frame.selectExpr(*named, *twins), notes
    was_text = {
        at
        for at, kind in kinds.items()
        if kind == "number" and folded(columns[at].name) not in declared
    }
    aliased = (
        F.expr(value).alias(columns[at].name, metadata={WAS_TEXT: True} if at in was_text else {})
        for at, value in values.items()
    )
    return frame.select(*aliased), notes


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
