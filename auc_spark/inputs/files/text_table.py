"""What the CSV and JSON Lines readers share: row checks, and notes on each column's spelling."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pyspark.sql import DataFrame, DataFrameReader
from pyspark.sql import types as T

from auc_spark.errors import InputError
from auc_spark.inputs import names, spelling, sql
from auc_spark.inputs.files.head import undecodable
from auc_spark.inputs.files.listing import Listing, file_path
from auc_spark.inputs.names import Wanted
from auc_spark.secrets import redact

# Spark puts the text of a row that it cannot parse here.
MALFORMED = "__auc_malformed"
_REPLACEMENT = sql.literal("\ufffd")


@dataclass(frozen=True)
class TextColumn:
    name: str
    # The name in the reader's schema, and the SQL that cleans its value.
    stored: str
    value: str
    kind: str = "text"
    decimal: str | None = None
    type: T.DataType = field(default_factory=T.StringType)


def empty_input(listing: Listing) -> InputError:
    return InputError(redact(f"The input {', '.join(listing.source.input)} is empty."))


def text_table(
    listing: Listing,
    reader: DataFrameReader,
    columns: Sequence[TextColumn],
    wanted: Wanted | None,
    *,
    malformed: str,
    skipped: str = "false",
    problems: Sequence[tuple[str, str]] = (),
) -> DataFrame:
    """The files' rows without the `skipped` ones. `malformed` words the refusal of a bad row."""
    in_files = {column.stored.lower() for column in columns}
    partitions = [f for f in listing.partition_fields() if f.name.lower() not in in_files]
    schema = [T.StructField(column.stored, column.type) for column in columns]
    schema += [T.StructField(MALFORMED, T.StringType()), *partitions]
    file = file_path([field.name for field in schema])
    frame = listing.load(
        reader.option("columnNameOfCorruptRecord", MALFORMED).schema(T.StructType(schema))
    )

    texts = [column for column in columns if column.type == T.StringType()]
    used = wanted and wanted.used
    shown = [sql.quoted(c.stored) for c in texts if not used or names.folded(c.name) in used]
    joined = f"concat_ws('', {', '.join(['NULL', *shown])})"
    refusals = [
        (
            # The JSON reader leaves bad bytes as they are, and RLIKE decodes them.
            f"contains({joined}, {_REPLACEMENT}) OR {MALFORMED} RLIKE {_REPLACEMENT}",
            sql.message(undecodable(listing.source.encoding), file=file),
        ),
        (
            f"{MALFORMED} IS NOT NULL",
            sql.message(malformed, f"btrim({MALFORMED}, '\r\n')", file=file),
        ),
        *((found, sql.message(words, file=file)) for found, words in problems),
    ]
    frame = frame.where(f"if({skipped}, false, {sql.unless_refused(refusals, 'true')})")

    # From `country = 'US'`, Spark would infer `country IS NOT NULL` and test that first, so
    # dropping a malformed row before it is refused. It infers nothing through `greatest`.
    values = [f"greatest({column.value}, NULL)" for column in columns]
    values += [sql.quoted(partition.name) for partition in partitions]
    fields = [
        T.StructField(column.name, column.type, metadata=notes)
        for column, notes in zip(columns, _notes(listing, columns), strict=True)
    ] + partitions
    if sql.FILE_COLUMN not in in_files:
        values.append(file)
        fields.append(T.StructField(sql.FILE_COLUMN, T.StringType()))
    # `to` attaches all the notes in one call, but needs names that do not repeat.
    numbered = [
        T.StructField(f"_{i}", f.dataType, metadata=f.metadata) for i, f in enumerate(fields)
    ]
    frame = frame.selectExpr(*(f"{value} AS _{i}" for i, value in enumerate(values)))
    return frame.to(T.StructType(numbered)).toDF(*(field.name for field in fields))


def _notes(listing: Listing, columns: Sequence[TextColumn]) -> list[dict[str, str]]:
    known = [column.name for column in columns]
    kinds = {
        names.position_of(name, known, "column_types"): kind
        for name, kind in listing.source.column_types.items()
    }
    notes = [{spelling.KIND: kinds.get(i, column.kind)} for i, column in enumerate(columns)]
    for note, column in zip(notes, columns, strict=True):
        if decimal := listing.source.decimal or column.decimal:
            note[spelling.DECIMAL] = decimal
    return notes
