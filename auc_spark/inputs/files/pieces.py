"""A share of one file, with the columns that its folders give."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs.canonical import FILE, in_file
from auc_spark.inputs.files import text
from auc_spark.inputs.files.columnar import Columnar
from auc_spark.inputs.files.delimited import Delimited
from auc_spark.inputs.files.json_lines import Json
from auc_spark.inputs.files.listing import folder_value
from auc_spark.inputs.names import KEYS, role_of
from auc_spark.inputs.sql import FILE_COLUMN
from auc_spark.inputs.values import plain


@dataclass(frozen=True)
class Reading:
    """Which columns to take from each file, and under which names."""

    reader: Delimited | Json | Columnar
    # Each name with its column's position in the files, or None if they lack it.
    positions: Mapping[str, int | None]
    # Each name that a folder or the file's path gives, with that column's name and type.
    constants: Mapping[str, tuple[str, str]]
    use_threads: bool = False

    def tables(self, file: str, content: Any, share: Any) -> Iterator[pa.Table]:
        """`content` and `share` are chunks of text and their start, or a file and row groups."""
        positions = sorted({at for at in self.positions.values() if at is not None}) or [0]
        with in_file(file):
            if isinstance(self.reader, Columnar):
                tables = self.reader.tables(content, positions, share, self.use_threads)
            else:
                tables = self.reader.tables(content, positions, not share)
            for table in tables:
                held = dict(zip(positions, table.columns, strict=True))
                columns = {
                    name: self._column(name, file, held, len(table)) for name in self.positions
                }
                yield pa.table(columns, metadata={FILE: os.fsencode(file)})

    def _column(
        self, name: str, file: str, held: dict[Any, pa.ChunkedArray], rows: int
    ) -> pa.Array:
        own: Any = held.get(self.positions[name])
        if name not in self.constants:
            is_key = isinstance(self.reader, Json) and role_of(name) in KEYS
            return own.cast(pa.string()) if is_key and not pa.types.is_nested(own.type) else own
        key, kind = self.constants[name]
        value = pa.array([file if key == FILE_COLUMN else folder_value(file, key)], pa.string())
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
    file: str
    # Row groups, or the span of a text file.
    share: Any
    rows: int

    def read(self) -> Iterator[pa.Table]:
        if isinstance(self.reading.reader, Columnar):
            return self.reading.tables(self.file, self.file, self.share)
        chunks = text.chunks_of(self.file, self.share)
        return self.reading.tables(self.file, chunks, self.share and self.share[0])
