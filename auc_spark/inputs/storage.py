"""The bytes of a file, unpacked, whether this process opens it or Spark fetches it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from auc_spark.inputs import compression
from auc_spark.inputs.table import in_file

if TYPE_CHECKING:
    from auc_spark.inputs.formats.columnar import Footer
    from auc_spark.inputs.locate import Listing
    from auc_spark.inputs.names import Wanted

CHUNK_BYTES = 2**22
# The start of a text file, from which its columns are learnt, ends at the first of these.
HEAD_LINES, HEAD_BYTES = 1_000, 2**22


@dataclass(frozen=True)
class Share:
    """A file, or the part of it that one task reads."""

    file: str
    rows: int = 0
    # Of plain text, the bytes within which the share's lines start.
    span: tuple[int, int] | None = None
    # Of a columnar file, the numbers of the share's row groups.
    groups: Sequence[int] | None = None
    # A share that has no others beside it may use all the cores.
    is_alone: bool = False
    # What Spark fetched for us: the file as it is stored, or else its lines, unpacked.
    content: bytes | None = None
    lines: Iterable[bytes] | None = None

    @property
    def starts_file(self) -> bool:
        return not self.span or not self.span[0]

    def chunks(self) -> Iterator[bytes]:
        """The share's text, in order."""
        if self.lines is not None:
            yield from self.lines
        elif self.span:
            yield from _lines_within(self.file, *self.span)
        else:
            with self._stored() as stored, compression.unpacked(stored, self.file) as stream:
                yield from iter(lambda: stream.read(CHUNK_BYTES), b"")

    def head(self, whole: bool) -> tuple[str, bytes]:
        """The file, and the start of its text or all of it."""
        with in_file(self.file):
            return self.file, b"".join(self.chunks()) if whole else next(self.chunks(), b"")

    @contextmanager
    def opened(self) -> Iterator[pa.NativeFile]:
        """The whole file, for a reader that jumps about in it."""
        with self._stored() as stored, compression.unpacked(stored, self.file) as stream:
            yield stored if stream is stored else pa.BufferReader(stream.read())

    def _stored(self) -> Any:
        return pa.OSFile(self.file) if self.content is None else pa.BufferReader(self.content)


class Store(Protocol):
    """Where a listing's files are, and how a format learns what is in them."""

    def head(self, listing: Listing, whole: bool) -> tuple[str, bytes]:
        """The largest file, and the start of its text or all of it."""

    def footers(
        self, listing: Listing, footer_of: Callable[[Share], Footer], wanted: Wanted | None
    ) -> dict[str, Footer]:
        """By file."""

    def files(self, listing: Listing) -> Iterable[Share]:
        """Each file in turn, for this process to read whole."""


class Disk:
    """The store of files that this process can open."""

    def head(self, listing: Listing, whole: bool) -> tuple[str, bytes]:
        return Share(max(listing.files, key=os.path.getsize)).head(whole)

    def footers(
        self, listing: Listing, footer_of: Callable[[Share], Footer], wanted: Wanted | None
    ) -> dict[str, Footer]:
        def read(file: str) -> Footer:
            with in_file(file):
                return footer_of(Share(file))

        with ThreadPoolExecutor(8) as pool:
            return dict(zip(listing.files, pool.map(read, listing.files), strict=True))

    def files(self, listing: Listing) -> Iterable[Share]:
        return map(Share, listing.files)


def _lines_within(file: str, start: int, end: int) -> Iterator[bytes]:
    with open(file, "rb") as stored:
        if start:
            # The line that runs across the start belongs to the share before.
            stored.seek(start - 1)
            stored.readline()
        while stored.tell() < end and (chunk := stored.read(min(CHUNK_BYTES, end - stored.tell()))):
            yield chunk if chunk.endswith(b"\n") else chunk + stored.readline()
