"""What `describe` gives the later stages: a table that knows its columns and yields its pieces."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs.names import InputColumn

# The key under which a table's schema names the file that its rows came from.
FILE = b"auc_spark.file"


class Piece(Protocol):
    """Some rows that pyarrow can read on their own."""

    @property
    def rows(self) -> int:
        """Exact or estimated."""

    def read(self) -> Iterator[pa.Table]:
        """Raw rows, the same each time. Raises OSError if the file cannot be opened here."""


class Table(Protocol):
    """Files of any format, or a table in memory."""

    @property
    def columns(self) -> Sequence[InputColumn]: ...

    @property
    def types(self) -> Sequence[pa.DataType]:
        """Of `columns`. A single value in a text file is text, though JSON may arrive parsed."""

    @property
    def rows(self) -> int:
        """Exact or estimated."""

    def pieces(self, selection: Mapping[str, int], cores: int) -> Sequence[Piece]:
        """Enough to keep the cores busy. `selection` names the positions of the columns to read."""


@contextmanager
def in_file(path: str) -> Iterator[None]:
    """Adds the file to the message of a refusal."""
    try:
        yield
    except InputError as error:
        raise (type(error)(f"{error} File: {path}") if path else error) from None
