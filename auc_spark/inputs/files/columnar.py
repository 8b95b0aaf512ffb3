"""Reads Parquet and ORC files, matching their columns by name."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyarrow import types

from auc_spark.errors import InputError
from auc_spark.inputs.files.text import CORRUPT
from auc_spark.inputs.values import plain, plain_type

_BATCH_ROWS = 2**20
_BATCH_BYTES = 2**26
_SORTS = [
    getattr(types, f"is_{sort}")
    for sort in ("integer", "floating", "decimal", "timestamp", "nested")
]
# A name in lower case, and its place among the columns of that name.
Key = tuple[str, int]


@dataclass(frozen=True)
class Footer:
    fields: dict[Key, pa.Field]
    # The rows of each row group or stripe.
    groups: list[int]
    spark_schema: bytes | None = None


def footer_of(file: Any, file_format: str) -> Footer:
    with _opened(file, file_format) as opened:
        if file_format == "orc":
            stripes = [-(-opened.nrows // opened.nstripes) for _ in range(opened.nstripes)]
            return Footer(by_key(opened.schema), stripes)
        fields, stored = list(opened.schema_arrow), opened.metadata
        if any(types.is_timestamp(field.type) for field in fields):
            # Spark and Hive store instants so, and Arrow takes them for times on a wall clock.
            instants = {column.path for column in opened.schema if column.physical_type == "INT96"}
            utc = pa.timestamp("us", "UTC")
            fields = [field.with_type(utc) if field.name in instants else field for field in fields]
        groups = [stored.row_group(i).num_rows for i in range(stored.num_row_groups)]
        noted = (stored.metadata or {}).get(b"org.apache.spark.sql.parquet.row.metadata")
        return Footer(by_key(fields), groups, noted)


def by_key(fields: Iterable[pa.Field]) -> dict[Key, pa.Field]:
    seen: Counter[str] = Counter()
    found = {}
    for field in fields:
        found[field.name.lower(), seen[field.name.lower()]] = field
        seen[field.name.lower()] += 1
    return found


def merged(
    footers: Mapping[str, Footer], in_folders: Iterable[str], allows_gaps: bool
) -> tuple[list[pa.Field], dict[int, tuple[str, list[str]]]]:
    """All the files' columns and, by position, why one cannot be used and in which files."""
    fields: dict[Key, pa.Field] = {}
    faults: dict[Key, tuple[str, list[str]]] = {}
    for file, footer in footers.items():
        for key, its in footer.fields.items():
            first = fields.setdefault(key, its)
            if kind := common_type(first.type, its.type):
                fields[key] = first.with_type(kind)
            else:
                both = f"{first.type} in one and {its.type} in another"
                words = f"The files differ in the type of column {its.name!r}: {both}."
                faults.setdefault(key, (words, []))[1].append(file)
    with_rows = {file: footer.fields for file, footer in footers.items() if any(footer.groups)}
    for key, its in fields.items():
        lacking = [file for file, held in with_rows.items() if key not in held]
        if lacking and not allows_gaps and key[0] not in map(str.lower, in_folders):
            words = (
                f"A file lacks the column {its.name!r}. Leave it out, or set the reader option "
                "mergeSchema=true to read the column as missing there."
            )
            faults[key] = words, lacking + faults.get(key, ("", []))[1]
    return list(fields.values()), {i: faults[key] for i, key in enumerate(fields) if key in faults}


def common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """A narrower number goes into a wider one of its sort. None if the types do not agree."""
    if one == other or types.is_null(one) or types.is_null(other):
        return other if types.is_null(one) else one
    one, other = plain_type(one), plain_type(other)
    with suppress(pa.ArrowException):
        if one == other or any(sort(one) and sort(other) for sort in _SORTS):
            schemas = [pa.schema({"": kind}) for kind in (one, other)]
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return None


@dataclass(frozen=True)
class Columnar:
    format: str
    # Of all the files together, serialised.
    types: bytes
    # The text columns that have few values.
    dictionaries: Sequence[str]
    can_split = True

    @property
    def schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(self.types))

    def tables(
        self, file: Any, positions: Sequence[int], groups: Sequence[int] | None, use_threads: bool
    ) -> Iterator[pa.Table]:
        """A column that the file lacks, or has in another type, is null."""
        expected = list(by_key(self.schema).items())
        with _opened(file, self.format) as opened:
            held = opened.schema if self.format == "orc" else opened.schema_arrow
            lower = {expected[position][0][0] for position in positions}
            # With no column at all, ORC would give no rows.
            names = (
                list(dict.fromkeys(name for name in held.names if name.lower() in lower))
                or held.names[:1]
            )
            if self.format == "orc":
                batches = (opened.read_stripe(i, names) for i in groups or range(opened.nstripes))
            else:
                few = [
                    f.name
                    for f in held
                    if f.name.lower() in self.dictionaries and plain_type(f.type) == pa.string()
                ]
                opened = _parquet(file, metadata=opened.metadata, read_dictionary=few)
                batches = opened.iter_batches(
                    _batch_rows(opened.metadata, groups, names), groups, names, use_threads
                )
            for batch in batches:
                found = dict(zip(by_key(batch.schema), batch.columns, strict=True))
                columns = [
                    _as(found.get(key), field.type, len(batch))
                    for key, field in map(expected.__getitem__, positions)
                ]
                yield pa.table(columns, list(map(str, positions)))


def _batch_rows(metadata: Any, groups: Sequence[int] | None, names: Sequence[str]) -> int:
    """Fewer where the rows are wide, as the first row group tells."""
    if not metadata.num_row_groups:
        return _BATCH_ROWS
    group = metadata.row_group(groups[0] if groups else 0)
    columns = map(group.column, range(group.num_columns))
    size = sum(each.total_uncompressed_size for each in columns if each.path_in_schema in names)
    return min(_BATCH_ROWS, 1 + _BATCH_BYTES * max(group.num_rows, 1) // max(size, 1))


def _as(column: pa.Array | None, kind: pa.DataType, rows: int) -> pa.Array:
    if column is None or types.is_null(column.type):
        return pa.nulls(rows, plain_type(kind))
    if plain_type(column.type) == plain_type(kind):
        return column
    is_int96 = types.is_timestamp(column.type) and types.is_timestamp(kind)
    fits = is_int96 or common_type(column.type, kind)
    return plain(column).cast(plain_type(kind)) if fits else pa.nulls(rows, plain_type(kind))


def _parquet(file: Any, **settings: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file, coerce_int96_timestamp_unit="us", **settings)


@contextmanager
def _opened(file: Any, file_format: str) -> Iterator[Any]:
    from pyarrow.orc import ORCFile

    try:
        yield ORCFile(file) if file_format == "orc" else _parquet(file)
    except (pa.ArrowInvalid, OSError) as error:
        raise error if getattr(error, "errno", None) else InputError(CORRUPT) from None
