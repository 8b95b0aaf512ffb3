"""What the formats that store their types share: the files' columns are matched by name."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
from pyarrow import types

from auc_spark.inputs.formats.contents import PIECE_ROWS, Contents, Needs
from auc_spark.inputs.in_memory import column_of
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.storage import Share
from auc_spark.inputs.values import plain, plain_type

_SORTS = [
    getattr(types, f"is_{sort}")
    for sort in ("integer", "floating", "decimal", "timestamp", "nested")
]
# A name in lower case, and its place among the columns of that name.
Key = tuple[str, int]
# Gives a share's rows, with at least the columns that have these names in lower case.
Batches = Callable[[Share, Set[str]], Iterable[pa.RecordBatch | pa.Table]]


@dataclass(frozen=True)
class Footer:
    """What a file says of itself."""

    fields: dict[Key, pa.Field]
    # The rows of each part that can be read alone, such as a row group.
    groups: list[int]
    spark_schema: bytes | None = None


def contents(
    listing: Listing,
    footers: Mapping[str, Footer],
    batches: Batches,
    needs: Needs = Needs.WHOLE_FILE,
) -> Contents:
    # A file with no rows has no say, as pandas gives its columns arbitrary types.
    footers = {file: footer for file, footer in footers.items() if any(footer.groups)} or footers
    fields, faults = _merged(footers)
    if listing.source.reader_option("mergeSchema") != "true":
        faults |= _gaps(footers, fields, set(map(str.lower, listing.partitions)))
    # UTC is how files store instants, and says nothing of where they are meant.
    columns = [
        replace(column, zone=None) if column.zone == "UTC" else column
        for column in map(column_of, fields.values())
    ]
    schema = pa.schema(fields.values())
    # Serialised, the schema reaches tasks that have another version of pyarrow.
    read = partial(_read, batches, schema.serialize().to_pybytes())
    by_position = {at: faults[key] for at, key in enumerate(fields) if key in faults}
    shares = partial(_shares, footers)
    return Contents(columns, schema.types, shares, read, needs, footers, by_position)


def by_key(fields: Iterable[pa.Field]) -> dict[Key, pa.Field]:
    seen: Counter[str] = Counter()
    found = {}
    for field in fields:
        found[field.name.lower(), seen[field.name.lower()]] = field
        seen[field.name.lower()] += 1
    return found


def stored_names(schema: pa.Schema, lower: Set[str]) -> list[str]:
    """As one file spells them. At least one, since a reader of no columns may give no rows."""
    return list(dict.fromkeys(n for n in schema.names if n.lower() in lower)) or schema.names[:1]


def _merged(
    footers: Mapping[str, Footer],
) -> tuple[dict[Key, pa.Field], dict[Key, tuple[str, list[str]]]]:
    """All the files' columns, and those whose types do not agree."""
    fields: dict[Key, pa.Field] = {}
    faults: dict[Key, tuple[str, list[str]]] = {}
    for file, footer in footers.items():
        for key, its in footer.fields.items():
            first = fields.setdefault(key, its)
            if kind := _common_type(first.type, its.type):
                fields[key] = first.with_type(kind)
            else:
                both = f"{first.type} in one and {its.type} in another"
                words = f"The files differ in the type of column {its.name!r}: {both}."
                faults.setdefault(key, (words, []))[1].append(file)
    return fields, faults


def _gaps(
    footers: Mapping[str, Footer], fields: Mapping[Key, pa.Field], in_folders: Set[str]
) -> dict[Key, tuple[str, list[str]]]:
    """The columns that some file lacks, with all the files in which they cannot be read."""
    gaps = {}
    for key, field in fields.items():
        lacking = [f for f, its in footers.items() if key not in its.fields and any(its.groups)]
        if lacking and key[0] not in in_folders:
            unfit = [
                file
                for file, its in footers.items()
                if key in its.fields and not _common_type(field.type, its.fields[key].type)
            ]
            words = (
                f"A file lacks the column {field.name!r}. Leave it out, or set the reader option "
                "mergeSchema=true to read the column as missing there."
            )
            gaps[key] = words, lacking + unfit
    return gaps


def _common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """A narrower number goes into a wider one of its sort. None if the types do not agree."""
    if one == other or types.is_null(one) or types.is_null(other):
        return other if types.is_null(one) else one
    one, other = plain_type(one), plain_type(other)
    with suppress(pa.ArrowException):
        if one == other or any(sort(one) and sort(other) for sort in _SORTS):
            schemas = [pa.schema({"": kind}) for kind in (one, other)]
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return None


def _shares(footers: Mapping[str, Footer], cores: int) -> Iterator[Share]:
    total = sum(sum(footer.groups) for footer in footers.values())
    size = min(PIECE_ROWS, max(total // (2 * cores), PIECE_ROWS // 8))
    for file, footer in footers.items():
        groups: list[int] = []
        rows = 0
        for number, more in enumerate(footer.groups):
            if rows and rows + more > size:
                yield Share(file, rows, groups=groups)
                groups, rows = [], 0
            groups.append(number)
            rows += more
        if rows:
            yield Share(file, rows, groups=groups)


def _read(
    batches: Batches, schema: bytes, share: Share, positions: Sequence[int]
) -> Iterator[pa.Table]:
    """A column that the file lacks, or has in another type, is null."""
    fields = list(by_key(pa.ipc.read_schema(pa.py_buffer(schema))).items())
    chosen = [fields[position] for position in positions]
    for batch in batches(share, {name for (name, _), _ in chosen}):
        found = dict(zip(by_key(batch.schema), batch.columns, strict=True))
        columns = [_as(found.get(key), field.type, len(batch)) for key, field in chosen]
        yield pa.table(columns, list(map(str, positions)))


def _as(column: pa.Array | None, kind: pa.DataType, rows: int) -> pa.Array:
    if column is None or types.is_null(column.type):
        return pa.nulls(rows, plain_type(kind))
    if plain_type(column.type) == plain_type(kind):
        return column
    # Parquet's old INT96 instants come with no zone, which the footer has supplied.
    is_int96 = types.is_timestamp(column.type) and types.is_timestamp(kind)
    fits = is_int96 or _common_type(column.type, kind)
    return plain(column).cast(plain_type(kind)) if fits else pa.nulls(rows, plain_type(kind))
