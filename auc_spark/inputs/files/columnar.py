"""Reads Parquet and ORC files, and notices a file that lacks a column."""

from pyspark.sql import DataFrame
from pyspark.sql import types as T

from auc_spark.inputs import names, sql
from auc_spark.inputs.files.listing import Listing, file_column, file_path, only
from auc_spark.options import Options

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


def read_columnar(listing: Listing, options: Options | None) -> DataFrame:
    partitions = listing.partition_fields()
    fields = _data_fields(listing, partitions, options)
    # Whoever asks Spark to merge schemas wants the nulls.
    may_differ = len(listing.files) > 1 and listing.source.reader_option("mergeSchema") != "true"
    absent = {
        field.name: _ABSENT[field.dataType.simpleString()]
        for field in fields
        if may_differ and field.dataType.simpleString() in _ABSENT and _is_used(field, options)
    }
    schema = [
        T.StructField(field.name, field.dataType, metadata={"EXISTS_DEFAULT": absent[field.name]})
        if field.name in absent
        else field
        for field in fields + partitions
    ]
    frame = listing.load(listing.reader().schema(T.StructType(schema)))
    columns = [field.name for field in schema]

    def lacking(name: str) -> list[tuple[str, str]]:
        words = (
            f"A file lacks the column {name!r}. Leave it out, or set the reader option "
            "mergeSchema=true to read the column as missing there."
        )
        why = sql.message(words, file=file_path(columns))
        # Not `=`, into which Spark would substitute the 'US' of a `where country = 'US'`.
        return [(f"{sql.quoted(name)} IN ({absent[name]}, NULL)", why)]

    if options and absent:
        # A filter leaves the columns bare, so that `where` still skips row groups.
        problems = [problem for name in absent for problem in lacking(name)]
        frame = frame.where(sql.unless_refused(problems, "true"))
    own_file = [] if sql.FILE_COLUMN in columns else [file_column(columns)]
    if options or not absent:
        return frame.selectExpr("*", *own_file)
    # Which columns matter is not known yet, so each carries its check, and is pruned with it.
    checked = [
        f"{sql.unless_refused(lacking(name) if name in absent else [], sql.quoted(name))} "
        f"AS {sql.quoted(name)}"
        for name in columns
    ]
    return frame.selectExpr(*checked, *own_file)


def _is_used(field: T.StructField, options: Options | None) -> bool:
    return options is None or names.folded(field.name) in names.used_names(options)


def _data_fields(
    listing: Listing, partitions: list[T.StructField], options: Options | None
) -> list[T.StructField]:
    # The ORC reader would turn another file's 0.75 into 0 unasked, so all its footers must agree.
    merge = listing.format == "orc" or listing.source.reader_option("mergeSchema") == "true"
    fields = [] if merge else listing.reader().load(only(listing.files[-1])).schema.fields
    found = {names.folded(field.name) for field in fields + partitions}
    if merge or (len(listing.files) > 1 and not names.required_names(options) <= found):
        fields = listing.load(listing.reader(mergeSchema=True)).schema.fields
    in_folders = {field.name.lower() for field in partitions}
    return [field for field in fields if field.name.lower() not in in_folders]
