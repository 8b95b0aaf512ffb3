"""Files of any format as one table, in pieces that pyarrow can read on their own."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Self

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs.canonical import in_file
from auc_spark.inputs.files import columnar, text
from auc_spark.inputs.files.columnar import Columnar, Footer
from auc_spark.inputs.files.delimited import Delimited
from auc_spark.inputs.files.json_lines import Json
from auc_spark.inputs.files.listing import Listing
from auc_spark.inputs.files.pieces import FilePiece, Reading
from auc_spark.inputs.in_memory import column_of
from auc_spark.inputs.names import Column, Wanted, role_of
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.sql import FILE_COLUMN

PIECE_ROWS = 2**21
SMALLEST_SPAN_BYTES = 2**22


@dataclass(frozen=True)
class FileTable:
    listing: Listing
    reader: Delimited | Json | Columnar
    # The files' own columns. Those of the folders and the path follow them in `columns`.
    own: list[Column]
    footers: dict[str, Footer] = field(default_factory=dict)
    # By a column's position: why it cannot be used, and in which files.
    faults: dict[int, tuple[str, list[str]]] = field(default_factory=dict)
    # In a text file, as it is stored.
    row_bytes: float = 1

    @classmethod
    def of(cls, listing: Listing, wanted: Wanted | None) -> Self:
        """For files that this process can open."""
        if listing.format in ("csv", "json"):
            return cls.of_text(listing, wanted, lambda whole: _head_of(listing, whole))

        def footer_of(file: str) -> Footer:
            with in_file(file):
                return columnar.footer_of(file, listing.format)

        with ThreadPoolExecutor(8) as pool:
            footers = dict(zip(listing.files, pool.map(footer_of, listing.files), strict=True))
        return cls.of_footers(listing, wanted, footers)

    @classmethod
    def of_text(
        cls, listing: Listing, wanted: Wanted | None, head_of: Callable[[bool], tuple[str, bytes]]
    ) -> Self:
        source = listing.source
        kind = Delimited if listing.format == "csv" else Json
        file, start = head_of(False)
        with in_file(file):
            lines = _decoded(start, source).splitlines(keepends=True)
            is_cut = len(lines) > 2 and len(start) >= text.HEAD_BYTES
            head = b"".join(lines[: min(text.HEAD_LINES, len(lines) - is_cut)]).decode()
            reader = kind.of(head, source, wanted)
            if not reader and head.lstrip("[ \t\r\n").startswith("{"):
                # The first object of a JSON file may be all of it.
                reader = kind.of(_decoded(head_of(True)[1], source).decode(), source, wanted)
        if not reader and head.strip("[] \t\r\n"):
            raise InputError(f"A file does not start with a JSON object. File: {file}")
        if not reader:
            raise InputError(f"The input {', '.join(source.input)} is empty.")
        has_lines = reader.can_split or kind is Delimited
        rows = len(lines) if has_lines else start.count(b",") / (len(reader.columns) or 1) + 1
        table = cls(listing, reader, reader.columns, row_bytes=len(start) / rows)
        try:
            (wanted or Wanted()).selection([column.name for column in table.columns])
        except InputError as error:
            late = (
                f" For a key that is not in the first {text.HEAD_LINES:,} lines of the largest "
                "file, give its type in `column_types`."
            )
            raise (type(error)(f"{error}{late}") if kind is Json else error) from None
        return table

    @classmethod
    def of_footers(
        cls, listing: Listing, wanted: Wanted | None, footers: dict[str, Footer]
    ) -> Self:
        merges = listing.source.reader_option("mergeSchema") == "true"
        fields, faults = columnar.merged(footers, listing.partitions, merges)
        named = wanted.columns if wanted else ()
        few = [
            name.lower() for ours, name in named if role_of(ours) in ("label", "segment", "model")
        ]
        reader = Columnar(listing.format, pa.schema(fields).serialize().to_pybytes(), few)
        # UTC is how files store instants, and says nothing of where they are meant.
        own = [replace(c, zone=None) if c.zone == "UTC" else c for c in map(column_of, fields)]
        table = cls(listing, reader, own, footers, faults)
        used = wanted.needed([column.name for column in table.columns]) if wanted else ()
        for words, files in (faults[at] for at in used if at in faults):
            raise InputError(f"{words} File: {files[0]}")
        return table

    @property
    def columns(self) -> list[Column]:
        names = {column.name.lower() for column in self.own}
        return self.own + [
            Column(name)
            for name in (*self.listing.partitions, FILE_COLUMN)
            if name.lower() not in names
        ]

    @property
    def types(self) -> list[pa.DataType]:
        """Of `columns`. A single value in a text file is text."""
        own = self.reader.schema.types
        if not isinstance(self.reader, Columnar):
            own = [kind if pa.types.is_nested(kind) else pa.string() for kind in own]
        partitions = {key.lower(): kind for key, kind in self.listing.partitions.items()}
        return [
            partitions.get(c.name.lower(), own[i] if i < len(own) else pa.string())
            for i, c in enumerate(self.columns)
        ]

    def reading(self, selection: Mapping[str, int]) -> Reading:
        columns = self.columns
        partitions = {
            key.lower(): (key, str(kind)) for key, kind in self.listing.partitions.items()
        }
        constants = {
            name: partitions.get(columns[at].name.lower(), (FILE_COLUMN, "string"))
            for name, at in selection.items()
            if at >= len(self.own) or columns[at].name.lower() in partitions
        }
        return Reading(
            self.reader,
            {name: at if at < len(self.own) else None for name, at in selection.items()},
            constants,
        )

    def pieces(self, reading: Reading, cores: int) -> list[FilePiece]:
        shares = list(
            self._row_groups(cores) if isinstance(self.reader, Columnar) else self._spans(cores)
        )
        reading = replace(reading, use_threads=len(shares) == 1)
        return [FilePiece(reading, *share) for share in shares]

    def _row_groups(self, cores: int) -> Iterable[tuple[str, list[int], int]]:
        total = sum(sum(footer.groups) for footer in self.footers.values())
        size = min(PIECE_ROWS, max(total // (2 * cores), PIECE_ROWS // 8))
        for file, footer in self.footers.items():
            groups: list[int] = []
            rows = 0
            for number, more in enumerate([*footer.groups, size]):
                if rows and rows + more > size:
                    yield file, groups, rows
                    groups, rows = [], 0
                groups, rows = [*groups, number], rows + more

    def _spans(self, cores: int) -> Iterable[tuple[str, text.Span, int]]:
        sizes = {file: os.path.getsize(file) for file in self.listing.files}
        step = max(
            min(sum(sizes.values()) / (2 * cores), PIECE_ROWS * self.row_bytes), SMALLEST_SPAN_BYTES
        )
        encoding = self.listing.source.encoding
        can_split = self.reader.can_split and not text.has_wide_newlines(encoding)
        for file, size in sizes.items():
            parts = int(-(-size // step)) if can_split and not text.codec_of(file) else 1
            for part in range(parts):
                span = (size * part // parts, size * (part + 1) // parts) if parts > 1 else None
                yield file, span, int(text.unpacked_size(file) / parts / self.row_bytes) + 1


def _decoded(start: bytes, source: Source) -> bytes:
    return b"".join(text.blocks([start], source.encoding, is_whole=False))


def _head_of(listing: Listing, whole: bool) -> tuple[str, bytes]:
    file = max(listing.files, key=os.path.getsize)
    chunks = text.chunks_of(file)
    if whole:
        return file, b"".join(chunks)
    with in_file(file):
        return file, next(chunks, b"")
