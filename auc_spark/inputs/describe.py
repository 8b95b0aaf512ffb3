"""The second stage: learns a table's columns, and offers its rows in pieces."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs import partitions
from auc_spark.inputs.formats.contents import Contents, Read
from auc_spark.inputs.in_memory import MemoryTable
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import InputColumn, Wanted
from auc_spark.inputs.storage import Share
from auc_spark.inputs.table import FILE, Table, in_file
from auc_spark.inputs.values import plain
from auc_spark.sql.text import FILE_COLUMN


def describe(located: Any, wanted: Wanted | None) -> Table:
    """`located` is a `Listing`, or a table in memory. With `wanted`, only its columns are ready."""
    if not isinstance(located, Listing):
        return MemoryTable.of(located, wanted)
    file_format = import_module(f"auc_spark.inputs.formats.{located.format}")
    table = FileTable(located, file_format.describe(located, wanted))
    faults = table.contents.faults
    used = wanted.needed([column.name for column in table.columns]) if wanted and faults else ()
    for words, files in (faults[at] for at in used if at in faults):
        raise InputError(f"{words} File: {files[0]}")
    return table


@dataclass(frozen=True)
class Reading:
    """Which columns to take from each file, and under which names."""

    read: Read
    # Each name with its column's position in the files, or None if they lack it.
    positions: Mapping[str, int | None]
    # Each name that the file's path gives, with that column's own name and type.
    from_path: Mapping[str, tuple[str, str]]

    def tables(self, share: Share) -> Iterator[pa.Table]:
        positions = sorted({at for at in self.positions.values() if at is not None}) or [0]
        with in_file(share.file):
            for table in self.read(share, positions):
                held: dict[int | None, Any] = dict(zip(positions, table.columns, strict=True))
                columns = {name: held.get(at) for name, at in self.positions.items()}
                for name in self.from_path.keys() & columns.keys():
                    columns[name] = self._of_path(name, share.file, columns[name], len(table))
                yield pa.table(columns, metadata={FILE: os.fsencode(share.file)})

    def _of_path(self, name: str, file: str, own: pa.ChunkedArray | None, rows: int) -> pa.Array:
        key, kind = self.from_path[name]
        value = pa.array([file if key == FILE_COLUMN else partitions.value_in(file, key)], "string")
        for other in pc.unique(plain(own)).drop_null().cast(pa.string()) if own is not None else ():
            if other != value[0]:
                raise InputError(
                    f"A row's column {key!r} holds '{other}', but its folder says '{value[0]}'. "
                    "To take the rows' values, set the reader option recursiveFileLookup=true."
                )
        if kind != "string" or value.null_count:
            return pa.repeat(value.cast(kind)[0], rows)
        return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), rows), value)


@dataclass(frozen=True)
class FilePiece:
    reading: Reading
    share: Share

    @property
    def rows(self) -> int:
        return self.share.rows

    def read(self) -> Iterator[pa.Table]:
        return self.reading.tables(self.share)

    def without(self, names: Set[str]) -> Self:
        kept = {name: at for name, at in self.reading.positions.items() if name not in names}
        return replace(self, reading=replace(self.reading, positions=kept))


@dataclass(frozen=True)
class FileTable:
    """The files' own columns, followed by those of their folders and their path."""

    listing: Listing
    contents: Contents
    _shares: dict[int, list[Share]] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[InputColumn]:
        own = self.contents.columns
        names = self.listing.all_columns([column.name for column in own])
        return [*own, *map(InputColumn, names[len(own) :])]

    @cached_property
    def types(self) -> list[pa.DataType]:
        own = dict(enumerate(self.contents.types))
        of_folders = {key.lower(): kind for key, kind in self.listing.partitions.items()}
        return [
            of_folders.get(column.name.lower(), own.get(at, pa.string()))
            for at, column in enumerate(self.columns)
        ]

    @property
    def rows(self) -> int:
        return sum(share.rows for share in self._shares_for(pa.cpu_count()))

    def pieces(self, selection: Mapping[str, int], cores: int) -> Sequence[FilePiece]:
        reading, shares = self.reading(selection), self._shares_for(cores)
        return [FilePiece(reading, replace(s, is_alone=len(shares) == 1)) for s in shares]

    def reading(self, selection: Mapping[str, int]) -> Reading:
        own = len(self.contents.columns)
        keys = {key.lower(): key for key in self.listing.partitions}
        from_path = {
            name: (keys.get(self.columns[at].name.lower(), FILE_COLUMN), str(self.types[at]))
            for name, at in selection.items()
            if at >= own or self.columns[at].name.lower() in keys
        }
        positions = {name: at if at < own else None for name, at in selection.items()}
        return Reading(self.contents.read, positions, from_path)

    def _shares_for(self, cores: int) -> list[Share]:
        """Kept, because estimating the rows of packed files unpacks the start of each."""
        if cores not in self._shares:
            self._shares[cores] = list(self.contents.shares(cores))
        return self._shares[cores]
