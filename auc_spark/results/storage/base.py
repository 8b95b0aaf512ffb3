"""The few file operations that saving needs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@dataclass(frozen=True)
class Entry:
    is_folder: bool
    size: int
    modified: float


class Storage(ABC):
    """One output folder. Names are relative to it, and every failure is an OSError."""

    root: str
    # The session whose executors can read and write here, if there is one.
    spark: SparkSession | None = None

    def path(self, name: str) -> str:
        return f"{self.root.rstrip('/')}/{name}" if name else self.root

    def url(self, name: str) -> str:
        """The path as Spark must be given it."""
        return self.path(name)

    def files(self, folder: str) -> dict[str, int]:
        """The size of each file at any depth, by its name within `folder`."""
        sizes = {}
        for name, entry in self.entries(folder).items():
            if entry.is_folder:
                inner = self.files(f"{folder}/{name}")
                sizes.update({f"{name}/{file}": size for file, size in inner.items()})
            else:
                sizes[name] = entry.size
        return sizes

    def probe(self) -> None:
        """Fails if nothing can be written here."""
        name = f".probe-{uuid4().hex}"
        self.write(name, b"")
        self.remove(name)

    @abstractmethod
    def entries(self, folder: str = "") -> dict[str, Entry]:
        """What a folder holds; nothing if it does not exist."""

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError if there is no such file."""

    @abstractmethod
    def write(self, name: str, content: bytes) -> None:
        """Makes the folders above the file too."""

    @abstractmethod
    def rename(self, name: str, new_name: str) -> None:
        """Moves a file or folder to a name that is free. It need not be atomic."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """Removes a file, or a folder with all that it holds, if it exists."""
