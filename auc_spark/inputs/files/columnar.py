"""Reads Parquet and ORC files, and notices a file that lacks a column."""

from contextlib import suppress

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.inputs import names, sql
from auc_spark.inputs.files.listing import Listing, file_column, file_path, only
from auc_spark.inputs.names import Wanted

# Where a file lacks a column, Spark fills it with null, or with the field's EXISTS_DEFAULT. A
# default that no data holds shows such a file during the one scan, with no pass over the footers.
_ABSENT = {
    "double": "-1.2718281828459045E-301D",
    "float": "-1.2718281E-37F",
    "bigint": "-9223372036854271828L",
    "int": "-2147482718",
    "smallint": "-32718S",
    "date": "DATE '9271-08-28'",
    "string": "'auc-spark: absent column'",
}


def read_columnar(listing: Listing, wanted: Wanted | None) -> DataFrame:
    partitions = listing.partition_fields()
    fields = _data_fields(listing, partitions, wanted)
    # Whoever asks Spark to merge schemas wants the nulls.
    may_differ = len(listing.files) > 1 and listing.source.reader_option("mergeSchema") != "true"
    absent = {
        field.name: _ABSENT[field.dataType.simpleString()]
        for field in fields
        if may_differ and field.dataType.simpleString() in _ABSENT and _is_used(field, wanted)
    }
    unmarked = [
        field
        for field in fields
        if may_differ and field.name not in absent and _is_used(field, wanted)
        if wanted or isinstance(field.dataType, T.AtomicType)
    ]
    schema = [
        T.StructField(field.name, field.dataType, metadata={"EXISTS_DEFAULT": absent[field.name]})
        if field.name in absent
        else field
        for field in fields + partitions
    ]
    frame = listing.load(listing.reader().schema(T.StructType(schema)))
    columns = [field.name for field in schema]

    # Not `=`, into which Spark would substitute the 'US' of a `where country = 'US'`.
    is_absent = {name: f"{sql.quoted(name)} IN ({mark}, NULL)" for name, mark in absent.items()}
    is_absent |= _absent_by_file(listing, frame, unmarked, wanted)

    def lacking(name: str) -> list[tuple[str, str]]:
        words = (
            f"A file lacks the column {name!r}. Leave it out, or set the reader option "
            "mergeSchema=true to read the column as missing there."
        )
        return [(is_absent[name], sql.message(words, file=file_path(columns)))]

    if wanted and is_absent:
        # A filter leaves the columns bare, so that `where` still skips row groups.
        problems = [problem for name in is_absent for problem in lacking(name)]
        frame = frame.where(sql.unless_refused(problems, "true"))
    own_file = [] if sql.FILE_COLUMN in columns else [file_column(columns)]
    if wanted or not is_absent:
        return frame.selectExpr("*", *own_file)
    # Which columns matter is not known yet, so each carries its check, and is pruned with it.
    checked = [
        f"{sql.unless_refused(lacking(name) if name in is_absent else [], sql.quoted(name))} "
        f"AS {sql.quoted(name)}"
        for name in columns
    ]
    return frame.selectExpr(*checked, *own_file)


def _absent_by_file(
    listing: Listing, frame: DataFrame, fields: list[T.StructField], wanted: Wanted | None
) -> dict[str, str]:
    """For types with no value to spare, such as boolean: SQL that is true in a file that lacks one.

    A file whose statistics show no null is passed over, so clean columns cost only the footers.
    """
    if not fields:
        return {}
    if wanted and wanted.where:
        # It may need `derive`, and is only here to skip partitions.
        with suppress(PySparkException):
            kept = frame.where(wanted.where)
            frame = kept if kept.schema else frame
    file, values = file_path(frame.columns), [sql.quoted(field.name) for field in fields]
    with_nulls = frame.where(" OR ".join(f"{value} IS NULL" for value in values))
    suspects = [row[0] for row in with_nulls.selectExpr(file).distinct().collect()]
    if not suspects:
        return {}
    counts = frame.where(sql.one_of(file, suspects)).groupBy(F.expr(file))
    lacking: dict[str, list[str]] = {}
    for path, *present in counts.agg(*map(F.count, values)).collect():
        if not all(present):
            held = set(map(str.lower, listing.reader().load(only(path)).columns))
            for field in fields:
                if field.name.lower() not in held:
                    lacking.setdefault(field.name, []).append(path)
    return {name: sql.one_of(file, paths) for name, paths in lacking.items()}


def _is_used(field: T.StructField, wanted: Wanted | None) -> bool:
    return wanted is None or names.folded(field.name) in wanted.used


def _data_fields(
    listing: Listing, partitions: list[T.StructField], wanted: Wanted | None
) -> list[T.StructField]:
    # The ORC reader would turn another file's 0.75 into 0 unasked, so all its footers must agree.
    merge = listing.format == "orc" or listing.source.reader_option("mergeSchema") == "true"
    fields = [] if merge else listing.reader().load(only(listing.files[-1])).schema.fields
    found = {names.folded(field.name) for field in fields + partitions}
    if merge or (len(listing.files) > 1 and wanted and not wanted.required <= found):
        fields = listing.load(listing.reader(mergeSchema=True)).schema.fields
    in_folders = {field.name.lower() for field in partitions}
    return [field for field in fields if field.name.lower() not in in_folders]
