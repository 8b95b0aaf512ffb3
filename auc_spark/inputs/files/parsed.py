"""Files that our own readers parse in Spark's tasks: all text, and columns that Spark lacks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.errors import InputError
from auc_spark.inputs import sql
from auc_spark.inputs.canonical import FILE
from auc_spark.inputs.expressions import WAS_TEXT
from auc_spark.inputs.files import remote, scanned, text, typed
from auc_spark.inputs.files.columnar import Columnar
from auc_spark.inputs.files.pieces import Reading
from auc_spark.inputs.files.table import FileTable
from auc_spark.inputs.names import OURS, Column, Wanted, folded
from auc_spark.inputs.tasks import Step, map_tables
from auc_spark.inputs.values import plain

_TASK_ROWS = 2**22


@dataclass(frozen=True)
class _Handover:
    """How one column goes from a task to Spark: as it is stored, as a kind of `typed`, or both."""

    number: int
    column: Column
    stored: pa.DataType | None
    kind: str | None
    in_sql: bool
    # With this, a value of the wrong kind fails the job only if its row and its column are used.
    defers_faults: bool

    @property
    def fields(self) -> dict[str, pa.DataType]:
        fields = {f"raw_{self.number}": self.stored} if self.stored else {}
        if self.kind:
            fields[f"typed_{self.number}"] = typed.TYPES[self.kind]
        if self.kind and self.defers_faults:
            fields[f"fault_{self.number}"] = pa.string()
        return fields

    @property
    def value(self) -> str:
        """SQL over `fields`."""
        fault = f"fault_{self.number}"
        problems = [(f"{fault} IS NOT NULL", fault)] if fault in self.fields else []
        return sql.unless_refused(problems, f"{'typed' if self.kind else 'raw'}_{self.number}")

    def arrays(self, rows: pa.Table) -> Iterator[pa.Array]:
        raw = plain(rows[f"raw_{self.number}"])
        if self.stored:
            yield raw.cast(self.stored) if self.stored == pa.string() else raw
        if not self.kind:
            return
        values, faults = typed.typed(raw, self.column, self.kind, self.in_sql)
        faults = pa.nulls(len(raw), pa.string()) if faults is None else faults
        file = os.fsdecode(rows.schema.metadata[FILE])
        yield values
        if self.defers_faults:
            yield pc.binary_join_element_wise(faults, file, " File: ")
        elif faults.null_count < len(faults):
            raise InputError(f"{faults.drop_null()[0]} File: {file}")


def parse(
    table: FileTable, positions: Sequence[int], wanted: Wanted | None
) -> tuple[DataFrame, list[Column]]:
    columns, types, asked = table.columns, table.types, wanted or Wanted()
    reading = table.reading({f"raw_{at}": at for at in positions})
    declared = set(map(folded, table.listing.source.column_types))
    # The text stays beside the numbers, because a segment `1.10` is not the segment `1.1`.
    spelt = {folded(name) for _, name in asked.columns} - (asked.numbers - asked.keys)
    handovers = []
    for at in positions:
        column, name, kind = columns[at], folded(columns[at].name), None
        if column.is_in_text and types[at] == pa.string() and f"raw_{at}" not in reading.constants:
            kind = typed.kind_in_sql(column, wanted, name in declared)
        stored = types[at] if not kind or name in spelt else None
        in_sql = not wanted or name in wanted.in_sql
        defers = not wanted or bool(wanted.where)
        handovers.append(_Handover(at, column, stored, kind, in_sql, defers))
    source, read = _transport(table, reading)
    fields = {name: kind for handover in handovers for name, kind in handover.fields.items()}
    names = list(fields)

    def step(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for rows in read(tables):
            yield pa.table([array for each in handovers for array in each.arrays(rows)], names)

    frame = map_tables(source, step, pa.schema(fields))
    if not wanted:
        return _whole(frame, table, handovers, declared), columns
    twins = {h.number: f"{OURS}text_{h.number}" for h in handovers if h.stored and h.kind}
    frame = frame.selectExpr(
        *(f"{each.value} AS {sql.quoted(each.column.name)}" for each in handovers),
        *(f"raw_{at} AS {twin}" for at, twin in twins.items()),
    )
    return frame, [replace(each.column, spelt=twins.get(each.number)) for each in handovers]


def _whole(
    frame: DataFrame, table: FileTable, handovers: list[_Handover], declared: set[str]
) -> DataFrame:
    """For `auc_spark.read`, which cannot know the columns that will be used."""
    selected = []
    for each in handovers:
        value = scanned.guarded(each.value, table, each.number, file=handovers[-1].value)
        was_text = each.kind == "number" and folded(each.column.name) not in declared
        metadata = {WAS_TEXT: True} if was_text else {}
        selected.append(F.expr(value).alias(each.column.name, metadata=metadata))
    return frame.select(*selected)


def _transport(table: FileTable, reading: Reading) -> tuple[DataFrame, Step]:
    """What Spark hands to the tasks, and how they get the files' rows from it."""
    listing = table.listing
    assert listing.spark
    if listing.is_local:
        cores = listing.spark.sparkContext.defaultParallelism
        pieces = table.pieces(reading, cores)
        tasks = min(len(pieces), max(cores, sum(piece.rows for piece in pieces) // _TASK_ROWS))

        def read_pieces(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
            for number in (n for numbers in tables for n in numbers["id"].to_pylist()):
                yield from pieces[number].read()

        return listing.spark.range(len(pieces), numPartitions=max(tasks, 1)), read_pieces

    is_columnar = isinstance(table.reader, Columnar)
    is_whole = is_columnar or text.has_wide_newlines(listing.source.encoding)
    frame = remote.bytes_of(listing, None, is_whole)
    if not is_whole and not table.reader.can_split:
        # Spark may have cut the file, so its lines are brought back together in their order.
        numbered = frame.withColumn("line", F.monotonically_increasing_id()).repartition("file")
        in_order = numbered.sortWithinPartitions("file", "start", "line")
        frame = in_order.selectExpr("bytes", "file", "0L")

    def read_splits(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for file, start, chunks in remote.splits(tables):
            if not is_whole:
                yield from reading.tables(file, chunks, start)
                continue
            content = pa.input_stream(pa.py_buffer(b"".join(chunks)), text.codec_of(file))
            yield from reading.tables(file, content if is_columnar else [content.read()], None)

    return frame, read_splits
