"""Reads JSON Lines. The keys come from the first lines, because Spark's inference is a scan."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.errors import InputError
from auc_spark.inputs import names, sql
from auc_spark.inputs.files.head import HEAD_LINES, head_of, java_encoding
from auc_spark.inputs.files.listing import LINE, Listing, file_path
from auc_spark.inputs.files.text_table import TextColumn, empty_input, text_table
from auc_spark.inputs.names import Wanted
from auc_spark.secrets import redact

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_AROUND_A_RECORD = " \t\r,\ufeff"
# Spark reads an array whole, and ends a line at a carriage return too.
_OBJECT_AFTER_OBJECT = r"^\{[^\r]*\}[ \t,\ufeff]*\{[^\r]*$"
_KINDS: list[tuple[set[type], str]] = [
    ({bool}, "boolean"),
    ({int}, "whole"),
    ({int, float}, "number"),
]


def read_json_lines(listing: Listing, wanted: Wanted | None) -> DataFrame:
    source = listing.source
    head = head_of(listing.lines, source.encoding)
    if not head or not head.text.strip("[] \t\r\n"):
        raise empty_input(listing)
    samples = _by_key(list(_records(head.text)))
    if not samples:
        start = head.text.strip().partition("\n")[0][: sql.SHOWN_CHARACTERS]
        raise InputError(redact(f"A line is not a JSON object: {start!r}. File: {head.file}"))
    seen = set(map(names.folded, samples))
    samples |= {name: [] for name in source.column_types if names.folded(name) not in seen}
    if wanted and not (head.is_whole_file and len(listing.files) == 1):
        _check_keys([*samples, *(field.name for field in listing.partition_fields())], wanted)

    is_one_array = head.text.lstrip().startswith("[")
    reader = listing.reader(multiLine=is_one_array)
    if source.encoding not in (None, "utf-8"):
        if source.encoding in ("utf-16", "utf-32") and not is_one_array:
            raise InputError(f"Spark cannot split {source.encoding} into lines. Save it as UTF-8.")
        reader = reader.options(
            encoding=java_encoding(listing.spark, source.encoding), lineSep="\n"
        )
    columns = [_column(name, values) for name, values in samples.items()]
    malformed = "A line is not a JSON object like the first ones: '\0'."
    table = text_table(listing, reader, columns, wanted, malformed=malformed)
    return table if is_one_array else table.union(_refusing_joined_lines(listing, table))


def _refusing_joined_lines(listing: Listing, table: DataFrame) -> DataFrame:
    """No rows, and a failure if a line has a second object, which Spark would drop unsaid."""
    line = f"btrim({LINE}, {sql.literal(_AROUND_A_RECORD)})"
    records = f"from_json(concat('[', {line}, ']'), 'array<struct<__auc: string>>')"
    past_first_byte = f"string(substring(binary({LINE}), 2))"
    is_joined = (
        f"contains({past_first_byte}, '{{') AND {line} RLIKE {sql.literal(_OBJECT_AFTER_OBJECT)} "
        f"AND NOT size({records}) <=> 1"
    )
    words = "A line holds more than one JSON object: '\0'. Put each on a line of its own."
    problem = is_joined, sql.message(words, line, file=file_path(listing.lines.columns))
    lines = listing.lines.where(sql.unless_refused([problem], "false"))
    # Partition columns let `where` skip files. Constants for the rest would let it skip the check.
    partitions = {field.name for field in listing.partition_fields()}
    return lines.select(
        *(
            F.col(sql.quoted(field.name)).cast(field.dataType)
            if field.name in partitions
            else F.from_json(LINE, T.StructType().add("value", field.dataType))["value"]
            for field in table.schema
        )
    )


def _records(text: str) -> Iterator[dict[str, Any]]:
    """The objects up to the first fault, which the scan reports if it is not the head's end."""
    decoder, end = json.JSONDecoder(), 0
    while gap := _BETWEEN_RECORDS.match(text, end):
        try:
            record, end = decoder.raw_decode(text, gap.end())
        except ValueError:
            return
        if isinstance(record, dict):
            yield record


def _by_key(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    samples: dict[str, list[Any]] = defaultdict(list)
    for record in records:
        for key, value in record.items():
            samples[key] += [] if value is None else [value]
    return dict(samples)


def _check_keys(keys: list[str], wanted: Wanted) -> None:
    try:
        wanted.positions_in(keys)
    except InputError as error:
        raise InputError(
            f"{error} For a key that is not in the first {HEAD_LINES:,} lines of the largest "
            "file, give its type in `column_types`."
        ) from None


def _column(name: str, values: list[Any]) -> TextColumn:
    value = sql.quoted(name)
    if _types(values) in ({list}, {dict}):
        return TextColumn(name, name, value, type=_nested_type(values))
    # Any value can be read as text, so a stray "n/a" or 0.5 further down is judged like a CSV's.
    kind = next((kind for types, kind in _KINDS if values and _types(values) <= types), "text")
    # Spark 3.5 puts quotes around the NaN and Infinity that Python writes.
    in_quotes = sql.one_of(value, ('"NaN"', '"Infinity"', '"-Infinity"'))
    return TextColumn(name, name, f"""if({in_quotes}, btrim({value}, '"'), {value})""", kind)


def _types(values: list[Any]) -> set[type]:
    return {type(value) for value in values if value is not None}


def _nested_type(values: list[Any]) -> T.DataType:
    types = _types(values)
    if types == {list}:
        return T.ArrayType(_nested_type([item for items in values for item in items or []]))
    if types == {dict} and (samples := _by_key([value for value in values if value])):
        return T.StructType([T.StructField(key, _nested_type(v)) for key, v in samples.items()])
    if types == {bool}:
        return T.BooleanType()
    # A double would merge long ids, and a whole number in the first lines may be a fraction later.
    is_number = types and types <= {int, float} and not any(_is_long(value) for value in values)
    return T.DoubleType() if is_number else T.StringType()


def _is_long(value: Any) -> bool:
    return isinstance(value, int) and float(value) != value
