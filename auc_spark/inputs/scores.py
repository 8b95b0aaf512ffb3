"""Opens any source for the engine: locate, describe, query, choose roles, check."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from auc_spark.errors import LimitError, OptionError
from auc_spark.inputs import memory
from auc_spark.inputs.canonical import RowCheck
from auc_spark.inputs.derived_segments import cutters_for
from auc_spark.inputs.describe import describe
from auc_spark.inputs.in_memory import MemoryTable, is_frame
from auc_spark.inputs.label_join import local as label_join
from auc_spark.inputs.label_join.plan import Counts
from auc_spark.inputs.label_join.tables import has_label_tables, of_scores, why_labels_need_spark
from auc_spark.inputs.locate import Listing, locate, why_spark_must_list
from auc_spark.inputs.names import InputColumn, Wanted, role_of
from auc_spark.inputs.pruning import pruned
from auc_spark.inputs.query import Query
from auc_spark.inputs.roles import Roles, choose_roles
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.inputs.table import Piece, Table
from auc_spark.log import log
from auc_spark.options import Options
from auc_spark.spark import session
from auc_spark.sql.expression import NeedsSpark

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from auc_spark.inputs.rows import LocalRows
    from auc_spark.inputs.spark.query import SparkQuery
    from auc_spark.inputs.spark.rows import SparkRows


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
    frame: DataFrame | None = None
    pieces: Sequence[Piece] = ()
    # The options of `read`.
    source: Mapping[str, Any] = field(default_factory=dict)
    # The segment columns that hold fractions.
    float_segments: frozenset[str] = frozenset()
    # The user's name of each `explore_N`, and why not for the matches that cannot be searched.
    explored: Mapping[str, str] = field(default_factory=dict)
    unexplored: Mapping[str, str] = field(default_factory=dict)
    # The edges in use, by the user's name of the column.
    bands: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # How the rows of each label table matched. In Spark, the joined copy lives as long as this.
    label_joins: Counts = tuple

    @property
    def spark(self) -> SparkSession | None:
        return None if self.frame is None else self.frame.sparkSession


def open_scores(table: Any, options: Options, *, needs_spark: bool = False) -> Scores:
    """`table` is a DataFrame, a table in memory, a `Source`, or one or more paths.

    The first three stages run with no JVM if they can. They read no more than the start of a file,
    so little is lost if the SQL or the size then turns out to need Spark.
    """
    wanted = Wanted.by(options)
    table, source = _with_source(table, options, wanted)
    with explained_failures():
        local = None
        if _may_run_locally(table, options, needs_spark):
            local = _query_locally(table, source, options, wanted)
        query, joins = local or _query_in_spark(table, source, options, wanted, needs_spark)
        roles = choose_roles(query, wanted)
        scores = _checked(query.select(roles.positions, options), roles, options)
    given = {f.name: getattr(source, f.name) for f in fields(Source)} if source else {}
    given = {name: value for name, value in given.items() if value}
    return replace(scores, source=given, label_joins=joins)


def reusable(table: Any, options: Options) -> Any:
    """For a job that opens its table twice, which an Arrow stream does not allow."""
    if is_path(table) or is_frame(table) or isinstance(table, Source):
        return table
    return MemoryTable.of(table, of_scores(Wanted.by(options.on_evaluated_rows()), options)).arrow


def is_path(table: Any) -> bool:
    paths = table if isinstance(table, list | tuple) and table else [table]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def _with_source(table: Any, options: Options, wanted: Wanted) -> tuple[Any, Source | None]:
    """A `Source`, a `Listing`, a DataFrame or a `MemoryTable`, and where its rows come from."""
    if is_path(table):
        table = Source.of({"input": table})
    if isinstance(table, Source):
        return table, table
    if not is_frame(table):
        # A stream can be read only once, whichever runtime then takes it.
        return describe(table, of_scores(wanted, options)), None
    from auc_spark.inputs.spark.source import origin_of

    # A DataFrame from `auc_spark.read` remembers its files, of which less may need to be read.
    source, listing = origin_of(table)
    if source and options.engine == "local":
        return source, source
    return listing if listing and not table.is_cached else table, source


def _may_run_locally(table: Any, options: Options, needs_spark: bool) -> bool:
    if isinstance(table, Source):
        reason = why_spark_must_list(table)
    else:
        reason = None if isinstance(table, MemoryTable) else "a Spark DataFrame"
    reason = reason or why_labels_need_spark(options) or ("`catalog`" if needs_spark else None)
    if options.engine == "local" and reason:
        raise OptionError(f"`engine` is local, but {reason} needs Spark. Leave `engine` out.")
    return options.engine == "local" or (options.engine == "auto" and not (reason or _has_spark()))


def _has_spark() -> bool:
    return bool(session.running_session() or session.is_set_up_by_user())


def _query_locally(
    table: Source | MemoryTable, source: Source | None, options: Options, wanted: Wanted
) -> tuple[Query, Counts] | None:
    """None if the SQL, or the number of rows, turns out to need Spark."""
    must_stay = options.engine == "local" or not memory.has_java()
    mend = "Leave `engine` out" if memory.has_java() else "Install Java 17 or later"
    try:
        located = locate(table) if isinstance(table, Source) else table
        described = _described(located, options, wanted)
        if has_label_tables(options):
            query, joins = label_join.queried_with_labels(described, wanted, options, source)
        else:
            query, joins = Query.of(described, wanted), tuple
    except NeedsSpark as part:
        if must_stay:
            raise OptionError(
                f"The SQL {part} needs Spark. {mend}, or keep to the SQL that runs with no JVM."
            ) from None
        log.warning(f"The SQL {part} needs Spark, which takes some seconds to start.")
        return None
    roles = choose_roles(query, wanted)
    segment_columns = partial(_segment_columns, query, roles, options)
    shortage = memory.shortage(query.rows, options, len(roles.explored), segment_columns)
    if shortage and must_stay:
        raise LimitError(f"{shortage} {mend}, and Spark will rank them on disk.")
    return None if shortage else (query, joins)


def _segment_columns(query: Query, roles: Roles, options: Options) -> Iterator[pa.Table]:
    rows = query.select(roles.positions, options)
    check = _row_check(rows, roles, options)
    names = {name for name in roles.positions if role_of(name) in ("segment", "time")}
    _, pieces = rows.for_engine(names, check)
    return (check(raw) for piece in pieces for raw in piece.read())


def _query_in_spark(
    table: Any, source: Source | None, options: Options, wanted: Wanted, needs_hive: bool
) -> tuple[SparkQuery, Counts]:
    from auc_spark.inputs.spark.label_join import queried_with_labels
    from auc_spark.inputs.spark.listing import locate_on_spark
    from auc_spark.inputs.spark.query import SparkQuery
    from auc_spark.inputs.spark.source import frame_of, read_source

    frame, files = table, None
    notes: list[InputColumn] = []
    if not is_frame(table):
        is_in_catalog = options.label_table or (source and (source.table or source.sql))
        spark = session.get_session(hive=needs_hive or bool(is_in_catalog))
        with explained_failures("`input`"):
            located = locate_on_spark(spark, table) if isinstance(table, Source) else table
            if located is None:
                frame = read_source(spark, table)
            else:
                described = _described(located, options, wanted, spark)
                frame, notes = frame_of(spark, described, of_scores(wanted, options))
                files = described if isinstance(located, Listing) and located.is_local else None
    if has_label_tables(options):
        return queried_with_labels(frame, notes, wanted, options, source)
    return SparkQuery.of(frame, wanted, notes, files), tuple


def _described(
    located: Listing | MemoryTable,
    options: Options,
    wanted: Wanted,
    spark: SparkSession | None = None,
) -> Table:
    if isinstance(located, MemoryTable):
        return located
    return describe(pruned(located, wanted, spark), of_scores(wanted, options))


def _row_check(rows: LocalRows | SparkRows, roles: Roles, options: Options) -> RowCheck:
    cutters = cutters_for(options, roles.columns, rows.types, rows.survey)
    return RowCheck(options, roles.columns, cutters)


def _checked(rows: LocalRows | SparkRows, roles: Roles, options: Options) -> Scores:
    """The last stage. Each task checks its own values; what takes all rows to see is done here."""
    check = _row_check(rows, roles, options)
    if options.id and not options.model:
        rows.refuse_repeats(check)
    fractions = frozenset(
        name
        for i, name in enumerate(options.segment_columns)
        if (column := roles.columns.get(f"segment_{i}")) and column.kind == "number"
    )
    scores = Scores(
        models=() if options.model else tuple(options.scores),
        null_is_absent=False,
        check=check,
        float_segments=fractions.difference(options.bands),
        explored=roles.explored,
        unexplored=roles.unexplored,
        bands=check.cutters.bands if check.cutters else {},
    )
    if options.model and options.pairs_rows:
        models, frame, pieces = rows.widened(check)
        scores = replace(scores, models=models, null_is_absent=True, check=RowCheck(Options(), {}))
    else:
        needed = {name for name in roles.positions if role_of(name) != "id" or options.mistakes}
        frame, pieces = rows.for_engine(needed, check)
    return replace(scores, frame=frame, pieces=pieces)
