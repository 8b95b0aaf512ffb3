"""Reads JSON: an object on each line, an array of objects, or one object of columns."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from auc_spark import limits
from auc_spark.errors import InputError
from auc_spark.inputs import spelling, vectors
from auc_spark.inputs.files import text
from auc_spark.inputs.names import Column, Wanted, folded
from auc_spark.inputs.source_options import Source
from auc_spark.secrets import redact

Record = dict[str, Any]
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")


class _Fraction(str):
    """A number as it was written."""


@dataclass(frozen=True)
class Json:
    source: Source
    columns: list[Column]
    # The types that the first lines have, as a serialised Arrow schema.
    types: bytes
    # Whether tasks can share a file, as each line is a row.
    can_split: bool

    @classmethod
    def of(cls, head: str, source: Source, wanted: Wanted | None) -> Self | None:
        records: list[Record] = []
        # The head may stop within a record. The full read reports any other fault.
        with suppress(InputError):
            records.extend(islice(_records([head]), text.HEAD_LINES))
        if not records:
            return None
        first_line = head.strip().splitlines()[0].rstrip(", ")
        can_split = first_line[0] + first_line[-1] == "{}" and not _columns_in(records[0])
        samples = _by_key(records if len(records) > 1 else _columns_in(records[0]) or records)
        seen = set(map(folded, samples))
        samples |= {name: [] for name in source.column_types if folded(name) not in seen}
        types = {name: _type_of(values) for name, values in samples.items()}
        asked = wanted or Wanted()
        for name, kind in types.items():
            if kind == pa.int64() and folded(name) in asked.numbers - asked.keys:
                types[name] = pa.float64()
            elif kind == pa.float64() and folded(name) in asked.keys:
                types[name] = pa.string()
        texts = [
            (name, spelling.present(_as_text(v, source.decimal) for v in values))
            for name, values in samples.items()
        ]
        # A JSON number has a decimal point, whatever the first lines show.
        columns = [
            replace(c, decimal=source.decimal) for c in text.columns_of(texts, source, wanted)
        ]
        return cls(source, columns, pa.schema(types).serialize().to_pybytes(), can_split)

    @property
    def schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(self.types))

    def tables(
        self, chunks: Iterable[bytes], positions: Sequence[int], at_start: bool
    ) -> Iterator[pa.Table]:
        """A column has the first lines' type, or is text in a part where some value has another."""
        schema = pa.schema(map(self.schema.field, positions))
        blocks = text.blocks(chunks, self.source.encoding, by_line=self.can_split)
        if not self.can_split:
            yield from self._of_records(_records(map(bytes.decode, blocks)), schema)
            return
        for block in blocks:
            table = _as_typed(block, schema)
            yield from (
                self._of_records(_records([block.decode()]), schema) if table is None else [table]
            )

    def _of_records(self, records: Iterator[Record], schema: pa.Schema) -> Iterator[pa.Table]:
        while some := list(islice(records, 2**14)):
            if len(some) == 1 and not self.can_split:
                some = _columns_in(some[0]) or some
            yield pa.table([self._column(some, field) for field in schema], schema.names)

    def _column(self, records: list[Record], field: pa.Field) -> pa.Array:
        others = {column.name for column in self.columns} - {field.name}
        kind = field.type if pa.types.is_nested(field.type) else pa.string()
        values = (_value(record, field.name, others) for record in records)
        try:
            return pa.array([_fitted(value, kind, self.source.decimal) for value in values], kind)
        except (ValueError, TypeError):
            raise InputError(
                f"The key {field.name!r} does not hold {kind} on every line."
            ) from None


def _as_typed(block: bytes, schema: pa.Schema) -> pa.Table | None:
    """Arrow's own read, which is far faster. None unless every key and value is as expected."""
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


def _records(parts: Iterable[str]) -> Iterator[Record]:
    """The objects of a text, which may be cut into parts anywhere."""
    decoder = json.JSONDecoder(parse_float=_Fraction, parse_constant=_Fraction)
    rest, tried, first, last = "", 0, "", ""
    for part in chain(parts, [None]):
        rest += part or ""
        first = first or rest.lstrip()[:1]
        last = (part or "").rstrip()[-1:] or last
        # An unfinished object is tried again only once the text has doubled.
        if part is not None and len(rest) < 2 * tried:
            continue
        at = 0
        with suppress(ValueError, RecursionError):
            while rest.startswith("{", at := _after_gap(rest, at)):
                record, at = decoder.raw_decode(rest, at)
                yield record
        rest = rest[at:]
        tried = len(rest)
        if rest and (part is None or rest[0] != "{"):
            line = redact(rest[:1000].partition("\n")[0])
            raise InputError(f"A line is not a JSON object: '{line[: spelling.SHOWN_CHARACTERS]}'.")
    if first == "[" and last != "]":
        raise InputError(text.CORRUPT)


def _after_gap(document: str, at: int) -> int:
    gap = _BETWEEN_RECORDS.match(document, at)
    return gap.end() if gap else at


def _columns_in(record: Record) -> list[Record]:
    """The rows of an object that holds whole columns, as pandas writes them by default."""
    if record.keys() >= {"columns", "data"} and isinstance(record["data"], list):
        return [dict(zip(map(str, record["columns"]), row, strict=False)) for row in record["data"]]
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in record.values()]
    if not all(
        isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns
    ):
        return []
    return [
        dict(zip(record, (column[row] for column in columns), strict=True))
        for row in next(iter(columns), ())
    ]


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


def _value(record: Record, name: str, others: set[str]) -> Any:
    if name in record:
        return record[name]
    return next(
        (v for k, v in record.items() if folded(k) == folded(name) and k not in others), None
    )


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
    return pa.float64() if types and types <= {int, _Fraction} and is_exact else pa.string()


def _fitted(value: Any, kind: pa.DataType, decimal: str | None) -> Any:
    if value is None or kind == pa.string():
        return value if value is None else _as_text(value, decimal)
    if pa.types.is_list(kind) and isinstance(value, list):
        return [_fitted(item, kind.value_type, None) for item in value]
    if pa.types.is_struct(kind) and isinstance(value, dict):
        return {f.name: _fitted(_value(value, f.name, set()), f.type, None) for f in kind}
    return float(value) if kind == pa.float64() else value


def _as_text(value: Any, decimal: str | None) -> str:
    if isinstance(value, _Fraction):
        return value.replace(".", decimal or ".")
    return value if isinstance(value, str) else json.dumps(value)
