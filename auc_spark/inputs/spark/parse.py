"""Files that our own formats read in Spark's tasks: all but the Parquet and ORC that it scans."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from auc_spark.errors import InputError
from auc_spark.inputs import typed
from auc_spark.inputs.describe import FileTable
from auc_spark.inputs.formats.contents import Needs
from auc_spark.inputs.names import OURS, InputColumn, Wanted, folded
from auc_spark.inputs.spark import fetch, scan
from auc_spark.inputs.spark.query import WAS_TEXT
from auc_spark.inputs.spark.tasks import Step, map_tables
from auc_spark.inputs.table import FILE
from auc_spark.inputs.values import plain
from auc_spark.spark.session import is_connect
from auc_spark.sql.text import quoted, unless_refused

_TASK_ROWS = 2**22


@dataclass(frozen=True)
class _Handover:
    """How one column goes from a task to Spark: as it is stored, as a kind of `typed`, or both."""

    number: int
    column: InputColumn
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
        return unless_refused(problems, f"{'typed' if self.kind else 'raw'}_{self.number}")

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
    spark: SparkSession, table: FileTable, positions: Sequence[int], wanted: Wanted | None
) -> tuple[DataFrame, list[InputColumn]]:
    selection = {f"raw_{at}": at for at in positions}
    handovers = [_handover(table, at, wanted) for at in positions]
    source, read = _transport(spark, table, selection)
    fields = {name: kind for handover in handovers for name, kind in handover.fields.items()}
    names = list(fields)

    def step(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for rows in read(tables):
            yield pa.table([array for each in handovers for array in each.arrays(rows)], names)

    frame = map_tables(source, step, pa.schema(fields))
    if not wanted:
        return _whole(frame, table, handovers), table.columns
    twins = {h.number: f"{OURS}text_{h.number}" for h in handovers if h.stored and h.kind}
    frame = frame.selectExpr(
        *(f"{each.value} AS {quoted(each.column.name)}" for each in handovers),
        *(f"raw_{at} AS {twin}" for at, twin in twins.items()),
    )
    return frame, [replace(each.column, spelt=twins.get(each.number)) for each in handovers]


def _handover(table: FileTable, at: int, wanted: Wanted | None) -> _Handover:
    column, stored, asked = table.columns[at], table.types[at], wanted or Wanted()
    name = folded(column.name)
    in_folder = column.name.lower() in map(str.lower, table.listing.partitions)
    is_text = column.is_in_text and stored == pa.string() and not in_folder
    kind = typed.kind_in_sql(column, wanted) if is_text else None
    # The text stays beside the numbers, because a segment `1.10` is not the segment `1.1`.
    spelt = {folded(name) for _, name in asked.columns} - (asked.numbers - asked.keys)
    kept = stored if not kind or name in spelt else None
    in_sql, defers_faults = not wanted or name in wanted.in_sql, not wanted or bool(wanted.where)
    return _Handover(at, column, kept, kind, in_sql, defers_faults)


def _whole(frame: DataFrame, table: FileTable, handovers: list[_Handover]) -> DataFrame:
    """For `auc_spark.read`, which cannot know the columns that will be used."""
    selected = []
    for each in handovers:
        value = scan.guarded(each.value, table, each.number, file=handovers[-1].value)
        was_text = each.kind == "number" and not each.column.is_declared
        metadata = {WAS_TEXT: True} if was_text else {}
        selected.append(F.expr(value).alias(each.column.name, metadata=metadata))
    return frame.select(*selected)


def _transport(
    spark: SparkSession, table: FileTable, selection: dict[str, int]
) -> tuple[DataFrame, Step]:
    """What Spark hands to the tasks, and how they get the files' rows from it."""
    needs = table.contents.needs
    if table.listing.is_local or needs is Needs.NOTHING:
        cores = 1 if is_connect(spark) else spark.sparkContext.defaultParallelism
        pieces = table.pieces(selection, cores)
        tasks = min(len(pieces), max(cores, sum(piece.rows for piece in pieces) // _TASK_ROWS))

        def read_pieces(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
            for number in (n for numbers in tables for n in numbers["id"].to_pylist()):
                yield from pieces[number].read()

        return spark.range(len(pieces), numPartitions=max(tasks, 1)), read_pieces

    reading = table.reading(selection)

    def read_fetched(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for share in fetch.shares_in(tables, needs):
            yield from reading.tables(share)

    return fetch.bytes_of(spark, table.listing, needs), read_fetched
