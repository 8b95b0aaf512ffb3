"""What this process reaches with no JVM: its own disk, or a Connect client's object store."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from posixpath import basename, dirname, join
from typing import TYPE_CHECKING

from pyarrow import fs

from auc_spark.results.storage.base import Entry, Storage

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def _checksum_of(name: str) -> str:
    """Hadoop keeps this file beside each one that it writes to a local disk, and hides it."""
    return f".{name}.crc"


class ArrowStorage(Storage):
    def __init__(
        self, root: str, system: fs.FileSystem, base: str, spark: SparkSession | None = None
    ) -> None:
        """`base` is `root` as `system` spells it."""
        self.root = root
        self.spark = spark
        self._system = system
        self._base = base
        self._is_local = system.type_name == "local"
        self.moves_folders = system.type_name in ("local", "hdfs")

    def url(self, name: str) -> str:
        return f"file://{self.path(name)}" if self._is_local else self.path(name)

    def probe(self) -> None:
        if not self._is_local:
            return super().probe()
        # A run that then fails on its input should leave no empty output folder behind.
        root = Path(self.root)
        nearest = next(folder for folder in (root, *root.parents) if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()

    def entries(self, folder: str = "") -> dict[str, Entry]:
        listing = []
        with suppress(FileNotFoundError, NotADirectoryError):
            listing = self._system.get_file_info(fs.FileSelector(self._at(folder), True))
        hidden = {_checksum_of(info.base_name) for info in listing}
        return {
            info.base_name: Entry(self._is_folder(info), info.size or 0, (info.mtime_ns or 0) / 1e9)
            for info in listing
            if info.base_name not in hidden
        }

    def read(self, name: str) -> bytes:
        with self._system.open_input_stream(self._at(name), compression=None) as stream:
            return stream.read()

    def write(self, name: str, content: bytes) -> None:
        path = self._at(name)
        self._make_folder(dirname(path))
        with self._system.open_output_stream(path, compression=None) as stream:
            stream.write(content)
        if self._is_local and content:
            # The earlier result is deleted on the strength of this file, so it must outlast a
            # power cut.
            with open(path, "rb") as file:
                os.fsync(file.fileno())

    def rename(self, name: str, new_name: str) -> None:
        source, target = self._at(name), self._at(new_name)
        if self.moves_folders or not self._is_folder(self._system.get_file_info(source)):
            self._system.move(source, target)
            return
        self._make_folder(target)
        for inner in sorted(self.entries(name)):
            self.rename(f"{name}/{inner}", f"{new_name}/{inner}")
        self.remove(name)

    def remove(self, name: str) -> None:
        path = self._at(name)
        if self._is_local:
            Path(dirname(path), _checksum_of(basename(path))).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            is_folder = self._is_folder(self._system.get_file_info(path))
            (self._system.delete_dir if is_folder else self._system.delete_file)(path)

    def _at(self, name: str) -> str:
        return join(self._base, name) if name else self._base

    def _is_folder(self, info: fs.FileInfo) -> bool:
        is_link = self._is_local and os.path.islink(info.path)
        return info.type == fs.FileType.Directory and not is_link

    def _make_folder(self, path: str) -> None:
        # These need no folders, and pyarrow would first look at the whole bucket, which a role
        # that is limited to a prefix may not.
        if self._system.type_name not in ("s3", "gcs"):
            self._system.create_dir(path)
