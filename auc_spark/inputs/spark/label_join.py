"""The label join in Spark. Its outcome is kept on the executors' disks, so it is computed once."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.errors import no_rows
from auc_spark.inputs import spelling
from auc_spark.inputs.in_memory import is_frame
from auc_spark.inputs.label_join import plan, tables
from auc_spark.inputs.label_join.plan import Counts, Join
from auc_spark.inputs.label_join.tables import LabelTable
from auc_spark.inputs.names import InputColumn, Wanted, folded, positions_of
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.listing import locate_on_spark
from auc_spark.inputs.spark.query import Given, SparkQuery
from auc_spark.inputs.spark.rows import REALS, TEXTS
from auc_spark.inputs.spark.source import by_spark, frame_of
from auc_spark.options import OURS, Options
from auc_spark.spark.arrow import arrow_schema
from auc_spark.spark.copies import cached_on_disk, told_apart
from auc_spark.spark.session import is_connect, setting
from auc_spark.sql.text import literal, one_of, quoted, unless_refused

# A score's id as it is matched, a label's, and the number of label rows that have it.
_KEY, _LABEL_KEY, _COPIES = (f"{OURS}{name}" for name in ("key", "label_key", "copies"))
# A partition of this size is sorted within the processor's cache.
_PARTITION_BYTES = 2**24


def queried_with_labels(
    frame: DataFrame,
    notes: Sequence[InputColumn],
    wanted: Wanted,
    options: Options,
    source: Source | None,
) -> tuple[SparkQuery, Counts]:
    """The copy on the executors' disks is dropped when the counts are."""
    held = set(map(folded, frame.columns))
    joins = []
    for each in tables.label_tables(options, source):
        with each.blamed():
            labels, known = _opened(frame.sparkSession, each, tables.of_labels(wanted, options))
            join = Join.of(each, labels.columns, known, held, wanted, options)
        held |= {folded(column.name) for column in join.added}
        joins.append((join, labels))
    added = {folded(column.name) for join, _ in joins for column in join.added}
    before, after = tables.around_join(wanted, added)
    scores = SparkQuery.of(frame, before, notes)
    found = []
    with ExitStack() as copies:
        for join, labels in joins:
            asked = after if join is joins[-1][0] else tables.of_scores(after, options)
            frame, notes, counted = _joined(scores, labels, join, asked, copies)
            scores = SparkQuery.of(frame, Wanted(), notes)
            found.append(counted)
        query = SparkQuery.of(frame, after, notes)

        def counts() -> Sequence[Mapping[str, Any]]:
            return found

        weakref.finalize(counts, copies.pop_all().close).atexit = False
    return query, counts


def _opened(
    spark: SparkSession, source: LabelTable, wanted: Wanted
) -> tuple[SparkQuery, list[str]]:
    """With the names of all its columns, of which only those that are needed may be open."""
    table = source.table
    if isinstance(table, Source):
        table = locate_on_spark(spark, table) or by_spark(spark, table)
    if is_frame(table):
        return SparkQuery.of(table, Wanted()), table.columns
    described = source.described(table, wanted)
    frame, notes = frame_of(spark, described, wanted)
    return SparkQuery.of(frame, Wanted(), notes), [column.name for column in described.columns]


def _joined(
    scores: SparkQuery, labels: SparkQuery, join: Join, wanted: Wanted, copies: ExitStack
) -> tuple[DataFrame, list[InputColumn], dict[str, Any]]:
    """With only the columns that the job needs, and a reader's notes on them."""
    names = [column.name for column in scores.columns]
    ids = scores.given[positions_of(join.options.id or "", names, "id")[0]], labels.given[join.key]
    are_whole = all(isinstance(each.type, T.IntegralType) for each in ids)
    key, label_key = (_key_of(each, are_whole) for each in ids)
    added = {folded(column.name) for column in join.added}
    needed = wanted.needed([*names, *(column.name for column in join.added)])
    kept = [scores.given[at] for at in needed if at < len(names) and folded(names[at]) not in added]
    own, taken = _forms(kept), _forms([labels.given[at] for at in join.taken])
    # A whole id is its own key. Spark then knows that a later search for repeats needs no shuffle.
    places = [
        _KEY if are_whole and given is ids[0] else f"own_{i}" for i, (given, _) in enumerate(own)
    ]
    carried = (f"{quoted(n)} AS {at}" for at, (_, n) in zip(places, own, strict=True) if at != _KEY)
    left = scores.frame.selectExpr(f"{key} AS {_KEY}", *carried)
    keyed = labels.frame.withColumn(_LABEL_KEY, F.expr(label_key))
    partitions = _partitions(left, keyed)
    left, keyed = _dealt(left, _KEY, partitions), _dealt(keyed, _LABEL_KEY, partitions)
    with ExitStack() as briefly:
        with join.source.blamed():
            right = keyed.groupBy(_LABEL_KEY).agg(
                F.count("*").alias(_COPIES),
                *(F.first(quoted(name)).alias(f"taken_{i}") for i, (_, name) in enumerate(taken)),
            )
            right = _copied(right, briefly)
            label_rows = _checked_rows(right, join)
        joined = _copied(left.join(right, F.col(_KEY) == F.col(_LABEL_KEY), "left"), copies)
        rows, matched, used = _counted(joined, join)
        with join.source.blamed():
            if not matched:
                raise join.no_match(_some(joined, _KEY), _some(right, _LABEL_KEY))
            if label_rows > used and join.labels_the_absent and not are_whole:
                join.refuse_near_misses(*_alike_but_for_padding(joined, right))
            counts = join.counts(matched, rows - matched, label_rows - used)

    has_match = F.col(_COPIES).isNotNull()
    values = list(map(F.col, places))
    for i, (given, _) in enumerate(taken):
        field = joined.schema[f"taken_{i}"]
        absent = join.if_absent(given.column, _arrow_type(field))
        value = F.col(field.name)
        filled = F.when(has_match, value).otherwise(F.lit(absent).cast(field.dataType))
        values.append(value if absent is None else filled)
    forms = [(given.column, name == given.column.spelt) for given, name in (*own, *taken)]
    if join.event:
        positive, negative = join.event_labels.to_pylist()
        values.append(F.when(has_match, F.lit(positive)).otherwise(F.lit(negative)))
        forms.append((join.added[-1], False))
    return *_named(joined, values, forms), counts


def _forms(columns: Sequence[Given]) -> list[tuple[Given, str]]:
    """Each column's name in its frame. One that SQL sees as numbers is followed by its text."""
    return [
        (given, name)
        for given in columns
        for name in ([given.column.name] if given.column.spelt else []) + [given.stored]
    ]


def _named(
    frame: DataFrame, values: Sequence["F.Column"], forms: Sequence[tuple[InputColumn, bool]]
) -> tuple[DataFrame, list[InputColumn]]:
    """As a reader gives them: the user's columns, and then the texts that their notes name."""
    columns, texts = [], []
    notes: list[InputColumn] = []
    for value, (column, is_text) in zip(values, forms, strict=True):
        if is_text:
            notes[-1] = replace(column, spelt=(name := f"{OURS}text_{len(notes)}"))
            texts.append(value.alias(name))
        else:
            columns.append(value.alias(column.name))
            notes.append(column)
    return frame.select(*columns, *texts), notes


def _key_of(given: Given, are_whole: bool) -> str:
    """The SQL of `matching.keys_of`."""
    value, kind = quoted(given.stored), given.type
    if isinstance(kind, T.ArrayType | T.MapType | T.StructType | T.UserDefinedType):
        raise plan.unfit_key(given.column, kind.simpleString())
    if are_whole:
        return f"CAST({value} AS BIGINT)"
    if isinstance(kind, REALS):
        exact = 2 ** (53 if isinstance(kind, T.DoubleType) else 24)
        too_long = f"abs({value}) >= {exact} AND NOT isnan({value})"
        spelt = (
            f"CASE WHEN isnan({value}) THEN NULL WHEN {value} = rint({value}) "
            f"THEN string(bigint({value})) ELSE string({value}) END"
        )
        return unless_refused([(too_long, literal(plan.inexact_key(given.column)))], spelt)
    text = f"hex({value})" if isinstance(kind, T.BinaryType) else f"string({value})"
    if not isinstance(kind, (*TEXTS, T.DecimalType)):
        return text
    if getattr(kind, "collation", "UTF8_BINARY") != "UTF8_BINARY":
        text = f"collate({text}, 'UTF8_BINARY')"
    is_missing = one_of(f"lower(btrim({text}, {literal(spelling.SPACES)}))", spelling.MISSING_WORDS)
    return (
        f"CASE WHEN {is_missing} THEN NULL WHEN NOT contains({text}, '.0') THEN {text} "
        f"ELSE regexp_replace({text}, {literal(plan.WHOLE_WITH_POINT)}, {literal('$1')}) END"
    )


def _partitions(*frames: DataFrame) -> int | None:
    """Fewer than Spark's usual 200 for a small join, or None to leave it to Spark.

    A copy keeps all of its partitions, and each later read pays for every one.
    """
    spark = frames[0].sparkSession
    usual = setting(spark, "spark.sql.shuffle.partitions") or ""
    is_elastic = setting(spark, "spark.dynamicAllocation.enabled", "false") != "false"
    if is_connect(spark) or is_elastic or not usual.isdigit():
        return None
    plans = (frame._jdf.queryExecution().optimizedPlan() for frame in frames)
    size = sum(int(each.stats().sizeInBytes()) for each in plans)
    # Spark takes a size that it does not know for a huge one.
    size = size if size < 2**62 else 0
    enough = max(4 * spark.sparkContext.defaultParallelism, size // _PARTITION_BYTES)
    return enough if enough < int(usual) else None


def _dealt(frame: DataFrame, key: str, partitions: int | None) -> DataFrame:
    return frame.repartition(partitions, key) if partitions else frame


def _copied(frame: DataFrame, until: ExitStack) -> DataFrame:
    """A platform that allows no copy computes the frame for each use."""
    if copy := cached_on_disk(told_apart(frame)):
        until.callback(_dropped, copy)
    return copy or frame


def _dropped(copy: DataFrame) -> None:
    # The session may have stopped meanwhile.
    with suppress(Exception):
        copy.unpersist()


def _checked_rows(labels: DataFrame, join: Join) -> int:
    is_repeat = f"{_COPIES} > 1 AND {_LABEL_KEY} IS NOT NULL"
    most = f"max(if({is_repeat}, {_COPIES}, NULL))"
    ((rows, copies),) = labels.selectExpr(f"sum({_COPIES})", most).collect()
    if copies and join.taken:
        (key,) = _some(labels.where(f"{is_repeat} AND {_COPIES} = {copies}"), _LABEL_KEY)[:1]
        join.refuse_repeat(key, copies)
    return rows or 0


def _counted(joined: DataFrame, join: Join) -> tuple[int, int, int]:
    """The scored rows, those that have a match, and the label rows that they use."""
    by_id = joined.groupBy(_KEY).agg(F.count("*").alias("rows"), F.max(_COPIES).alias("copies"))
    sums = "sum(rows)", "sum(if(copies IS NULL, 0, rows))", "sum(coalesce(copies, 0))"
    ((rows, matched, used),) = by_id.selectExpr(*sums).collect()
    if not rows:
        raise no_rows(join.options.where)
    return rows, matched, used


def _alike_but_for_padding(joined: DataFrame, labels: DataFrame) -> tuple[list[str], list[str]]:
    sample = _some(labels, _LABEL_KEY, plan.SAMPLED_IDS)
    core = f"rtrim(trim(LEADING {literal(plan.PADDING)} FROM {_KEY}))"
    alike = joined.where(one_of(core, map(plan.unpadded, sample))).select(_KEY).distinct()
    return sample, [row[0] for row in alike.collect()]


def _some(frame: DataFrame, key: str, most: int = plan.SHOWN_IDS) -> list[Any]:
    return [row[0] for row in frame.select(key).dropna().take(most)]


def _arrow_type(field: T.StructField) -> pa.DataType:
    return arrow_schema(T.StructType([field])).types[0]
