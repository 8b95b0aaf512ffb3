"""JSON: an object on each line, an array of objects, or one object of whole columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from auc_spark.errors import InputError
from auc_spark.inputs import spelling, vectors
from auc_spark.inputs.formats import json_records, text
from auc_spark.inputs.formats.contents import Contents
from auc_spark.inputs.formats.json_records import Fraction, Record
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted, folded
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.storage import HEAD_LINES, Share
from auc_spark.options import limits

_RECORDS_AT_ONCE = 2**14


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    source, asked = listing.source, wanted or Wanted()
    head, records = _first_records(listing)
    first_line = head.text.strip().splitlines()[0].rstrip(", ")
    within_first = json_records.rows_in(records[0])
    by_line = first_line[0] + first_line[-1] == "{}" and not within_first
    samples = _by_key(records if len(records) > 1 else within_first or records)
    seen = set(map(folded, samples))
    samples |= {name: [] for name in source.column_types if folded(name) not in seen}
    _refuse_lacking_keys(listing.all_columns(list(samples)), asked)

    schema = pa.schema((name, _type_for(name, values, asked)) for name, values in samples.items())
    texts = [
        (name, spelling.present(json_records.as_text(value, source.decimal) for value in values))
        for name, values in samples.items()
    ]
    # A JSON number has a decimal point, whatever the first lines show.
    columns = [replace(c, decimal=source.decimal) for c in text.columns_of(texts, source, wanted)]
    types = [kind if pa.types.is_nested(kind) else pa.string() for kind in schema.types]
    reader = _Reader(source, schema.serialize().to_pybytes(), asked.keys, by_line)
    rows = head.lines if by_line else head.start.count(b",") / (len(columns) or 1) + 1
    shares = partial(text.shares, listing, len(head.start) / rows, by_line)
    return Contents(columns, types, shares, reader.tables, text.needs(listing, by_line))


@dataclass(frozen=True)
class _Reader:
    source: Source
    # The types that the first lines have, as a serialised Arrow schema.
    types: bytes
    # The columns, folded, that always arrive as text, so that all parts spell a value alike.
    keys: set[str]
    has_line_for_row: bool

    def tables(self, share: Share, positions: Sequence[int]) -> Iterator[pa.Table]:
        """A column has the first lines' type, or is text in a part where some value has another."""
        every = pa.ipc.read_schema(pa.py_buffer(self.types))
        schema = pa.schema(map(every.field, positions))
        blocks = text.blocks(share.chunks(), self.source.encoding, by_line=self.has_line_for_row)
        if not self.has_line_for_row:
            yield from self._decoded(map(bytes.decode, blocks), schema, set(every.names))
            return
        arriving = pa.schema(
            f.with_type(pa.string()) if folded(f.name) in self.keys and not f.type.num_fields else f
            for f in schema
        )
        for block in blocks:
            if (table := _read_by_arrow(block, schema)) is None:
                yield from self._decoded(iter([block.decode()]), schema, set(every.names))
            else:
                yield table.cast(arriving)

    def _decoded(
        self, parts: Iterator[str], schema: pa.Schema, names: set[str]
    ) -> Iterator[pa.Table]:
        records, decimal = json_records.records(parts), self.source.decimal
        while some := list(islice(records, _RECORDS_AT_ONCE)):
            if len(some) == 1 and not self.has_line_for_row:
                some = json_records.rows_in(some[0]) or some
            columns = [json_records.column(some, f, names - {f.name}, decimal) for f in schema]
            yield pa.table(columns, schema.names)


def _first_records(listing: Listing) -> tuple[text.Head, list[Record]]:
    # The first object of a file may be all of it.
    for whole in (False, True):
        head = text.head_of(listing, whole)
        records: list[Record] = []
        # The head may stop within a record. The full read reports any other fault.
        with suppress(InputError):
            records.extend(islice(json_records.records([head.text]), HEAD_LINES))
        if records:
            return head, records
        if not head.text.lstrip("[ \t\r\n").startswith("{"):
            break
    if head.text.strip("[] \t\r\n"):
        raise InputError(f"A file does not start with a JSON object. File: {head.file}")
    raise text.empty(listing.source)


def _refuse_lacking_keys(known: list[str], wanted: Wanted) -> None:
    try:
        wanted.needed(known)
    except InputError as error:
        raise type(error)(
            f"{error} For a key that is not in the first {HEAD_LINES:,} lines of the largest file, "
            "give its type in `column_types`."
        ) from None


def _read_by_arrow(block: bytes, schema: pa.Schema) -> pa.Table | None:
    """None unless every key and value is as expected."""
    try:
        table = arrow_json.read_json(
            pa.BufferReader(block),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None
    flat = table.flatten().flatten()
    doubles = (column for column in flat.columns if column.type == pa.float64())
    if any((pc.max(pc.abs(column)).as_py() or 0) >= limits.MAX_EXACT_INTEGER for column in doubles):
        return None
    # A null may be a key that this line spells another way.
    gaps = [
        name
        for name, column in zip(flat.column_names, flat.columns, strict=True)
        if column.null_count
    ]
    if keys := {key for name in gaps for key in (name, *name.split("."))}:
        exact = "|".join(map(re.escape, keys))
        loose = "|".join(re.escape(folded(key)).replace("_", "[ _-]+") for key in keys)
        data = pa.array([block], pa.large_binary()).view(pa.large_string())
        counts = [
            pc.count_substring_regex(data, f'"{p}"\\s*:')[0]
            for p in (f"(?:{exact})", f" *(?i:{loose}|{exact}) *")
        ]
        return table if counts[0] == counts[1] else None
    return table


def _by_key(records: list[Record]) -> dict[str, list[Any]]:
    """Two spellings are one key, unless a record has both."""
    samples: dict[str, list[Any]] = {}
    spellings: dict[str, str] = {}
    for record in records:
        for key, value in record.items():
            first = spellings.setdefault(folded(key), key)
            samples.setdefault(key if first in record else first, []).extend(
                [] if value is None else [value]
            )
    return samples


def _type_for(name: str, values: list[Any], wanted: Wanted) -> pa.DataType:
    """A score that starts whole may go on in fractions, and a key keeps its spelling."""
    kind = _type_of(values)
    if kind == pa.int64() and folded(name) in wanted.numbers - wanted.keys:
        return pa.float64()
    return pa.string() if kind == pa.float64() and folded(name) in wanted.keys else kind


def _type_of(values: list[Any], is_nested: bool = False) -> pa.DataType:
    types = {type(value) for value in values if value is not None}
    if types == {list}:
        return pa.list_(_type_of([item for items in values for item in items or []], True))
    if types == {dict} and (samples := _by_key([value for value in values if value])):
        is_vector = {"type", "values"} <= samples.keys() <= vectors.FIELDS.keys()
        return pa.struct(
            vectors.FIELDS if is_vector else {k: _type_of(v, True) for k, v in samples.items()}
        )
    if types == {bool} or (types == {int} and not is_nested):
        return pa.bool_() if types == {bool} else pa.int64()
    # A double would merge long ids, and a whole number in the first lines may be a fraction later.
    is_exact = all(abs(value) <= limits.MAX_EXACT_INTEGER for value in values if type(value) is int)
    return pa.float64() if types and types <= {int, Fraction} and is_exact else pa.string()
