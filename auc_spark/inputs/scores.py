"""Opens any source for the engine, and chooses where the engine runs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from auc_spark import limits, session
from auc_spark.errors import LimitError, OptionError, no_rows
from auc_spark.inputs import memory, pairing
from auc_spark.inputs.canonical import Check
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.files.listing import Listing, why_spark_must_list
from auc_spark.inputs.files.table import FileTable
from auc_spark.inputs.in_memory import held, is_frame, slices
from auc_spark.inputs.names import Column, Wanted, role_of
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.values import is_explorable
from auc_spark.options import Options

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class Piece(Protocol):
    """Some rows that pyarrow can read on their own."""

    @property
    def rows(self) -> int:
        """Exact or estimated."""

    def read(self) -> Iterator[pa.Table]:
        """Raw rows, the same each time. Raises OSError if the file cannot be opened here."""


@dataclass(frozen=True)
class Scores:
    """Raw rows under the canonical names, in `frame`, in `pieces` or in both."""

    # Empty where the `model` column names them.
    models: tuple[str, ...]
    # In a long table turned wide, null says that the model has no such row, and NaN that its
    # score is missing.
    null_is_absent: bool
    check: Callable[[pa.Table], pa.Table]
    # None for the local runtime.
    spark: SparkSession | None = None
    frame: DataFrame | None = None
    pieces: Sequence[Piece] = ()
    # The options of `read`.
    source: Mapping[str, Any] = field(default_factory=dict)
    # The segment columns that hold fractions.
    float_segments: frozenset[str] = frozenset()
    # The user's name of each `explore_N`, and why not for the matches that cannot be searched.
    explored: Mapping[str, str] = field(default_factory=dict)
    unexplored: Mapping[str, str] = field(default_factory=dict)


def open_scores(table: Any, options: Options, *, needs_spark: bool = False) -> Scores:
    """`table` is a DataFrame, a table in memory, a `Source`, or one or more paths."""
    if is_path(table):
        table = Source.of({"input": table})
    # A DataFrame from `auc_spark.read` remembers its files.
    source, listing = (
        vars(table).get("_auc_origin", (None, None)) if is_frame(table) else (None, None)
    )
    if isinstance(table, Source):
        source = table
    elif source and options.engine == "local":
        table = source
    reasons = {
        "a Spark DataFrame": is_frame(table),
        "`where`": options.where,
        "`derive`": options.derive,
        "`only`": options.only,
        "`catalog`": needs_spark,
    }
    reason = next(filter(reasons.get, reasons), source and why_spark_must_list(source))
    if options.engine == "local" and reason:
        raise OptionError(f"`engine` is local, but {reason} needs Spark. Leave `engine` out.")
    wanted, scores = Wanted.by(options), None
    if not source and not is_frame(table):
        # A stream can be read only once, whichever engine then takes it.
        table, _ = held(table, wanted)
    if options.engine == "local" or (options.engine == "auto" and not reason and not _has_spark()):
        with explained_failures():
            scores = _locally(table, options, wanted)
    if not scores:
        from auc_spark.inputs.files.remote import list_for
        from auc_spark.inputs.source import read_source

        if isinstance(table, Source):
            spark = session.get_session(hive=bool(table.table or table.sql or needs_spark))
            with explained_failures("`input`"):
                table = list_for(spark, table) or read_source(spark, table)
        elif listing and not table.is_cached:
            table = listing
        scores = _in_spark(table, options, wanted)
    given = {f.name: getattr(source, f.name) for f in fields(Source)} if source else {}
    return replace(scores, source={name: value for name, value in given.items() if value})


def is_path(table: Any) -> bool:
    paths = table if isinstance(table, list | tuple) and table else [table]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def _has_spark() -> bool:
    return bool(session.running_session() or session.is_set_up_by_user())


def _locally(table: Any, options: Options, wanted: Wanted) -> Scores | None:
    """None if the rows would not fit in memory, and Spark may take them."""
    files = FileTable.of(Listing.local(table), wanted) if isinstance(table, Source) else None
    columns = files.columns if files else held(table, None)[1]
    selection = wanted.selection([column.name for column in columns])
    kinds = files.types if files else table.schema.types
    skipped = [
        ours
        for ours, at in selection.items()
        if role_of(ours) == "explore" and not is_explorable(kinds[at])
    ]
    scores, check = _scores(options, {ours: columns[at] for ours, at in selection.items()}, skipped)

    def pieces_of(is_read: Callable[[str], bool]) -> Sequence[Piece]:
        chosen = {
            ours: at
            for ours, at in selection.items()
            if is_read(role_of(ours)) and ours not in skipped
        }
        if files:
            return files.pieces(files.reading(chosen), pa.cpu_count())
        return slices(pa.table({ours: table.column(at) for ours, at in chosen.items()}))

    is_paired = bool(options.model and options.pairs_rows)
    pieces = pieces_of(lambda role: is_paired or role != "id")
    rows = sum(piece.rows for piece in pieces)
    if shortage := memory.shortage(rows, options, len(scores.explored)):
        if options.engine == "auto" and memory.has_java():
            return None
        mend = "Leave `engine` out" if memory.has_java() else "Install Java 17 or later"
        raise LimitError(f"{shortage} {mend}, and Spark will rank them on disk.")
    if not pieces:
        raise no_rows(None)
    if options.id and not options.model:
        ids = pieces_of(lambda role: role == "id")
        pairing.refuse_repeats(lambda: (raw for piece in ids for raw in piece.read()), check)
    if not is_paired:
        return replace(scores, pieces=pieces)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        parts = pool.map(lambda piece: list(map(check, piece.read())), pieces)
        long = pairing.joined([table for part in parts for table in part])
    models = pairing.models_in(long["model"], options)
    return _paired(scores, models, pieces=slices(pairing.widened(long, models, check)))


def _in_spark(table: Any, options: Options, wanted: Wanted) -> Scores:
    from auc_spark.arrow import to_arrow
    from auc_spark.inputs.files.on_spark import files_in_spark
    from auc_spark.inputs.source import in_spark
    from auc_spark.inputs.spark.query import can_explore, given_columns, is_no_key, raw_rows
    from auc_spark.inputs.spark.tasks import map_tables, no_rows_of

    with explained_failures("`input`"):
        pieces: Sequence[Piece] = ()
        if isinstance(table, Listing):
            frame, notes, pieces = files_in_spark(table, wanted)
        else:
            frame, notes = in_spark(table, wanted)
    with explained_failures():
        frame, given = given_columns(frame, wanted, notes)
        skipped = [
            n for n, g in given.items() if role_of(n) == "explore" and not can_explore(g.type)
        ]
        scores, check = _scores(options, {n: g.column for n, g in given.items()}, skipped)
        frame = raw_rows(frame, {n: g for n, g in given.items() if n not in skipped}, options)
        scores = replace(scores, spark=frame.sparkSession)
        empty = check(no_rows_of(frame))
        if options.id and not options.model:
            unfit = f"count > 1 OR {is_no_key('id', given['id'].type)}"
            found = to_arrow(frame.groupBy("id").count().where(unfit).limit(1))
            for row in check(found.rename_columns(["id", "rows"])).to_pylist():
                raise pairing.repeated(row["id"], row["rows"], check.columns["id"])
        if not (options.model and options.pairs_rows):
            unused = (name for name in given if role_of(name) == "id")
            return replace(
                scores, frame=frame.drop(*unused) if options.id else frame, pieces=pieces
            )
        named = to_arrow(frame.select("model").distinct().limit(limits.MAX_MODELS + 1))
        models = pairing.models_in(check(named)["model"], options)
        widen = partial(pairing.widened_in_order, models=models, check=check)
        by_id = frame.repartition("id").sortWithinPartitions("id")
        wide = map_tables(by_id, widen, pairing.widened(empty, models, check).schema)
        return _paired(scores, models, frame=wide)


def _scores(
    options: Options, columns: dict[str, Column], skipped: list[str]
) -> tuple[Scores, Check]:
    check = Check(options, columns)
    segments = enumerate(options.segment_columns)
    explored = {n: c.name for n, c in columns.items() if role_of(n) == "explore"}
    scores = Scores(
        () if options.model else tuple(options.scores),
        False,
        check,
        float_segments=frozenset(
            n for i, n in segments if columns[f"segment_{i}"].kind == "number"
        ),
        explored={ours: name for ours, name in explored.items() if ours not in skipped},
        unexplored={explored[ours]: "not a number, a date or text" for ours in skipped},
    )
    return scores, check


def _paired(scores: Scores, models: tuple[str, ...], **rows: Any) -> Scores:
    """Its rows are checked already."""
    return replace(scores, models=models, null_is_absent=True, check=Check(Options(), {}), **rows)
