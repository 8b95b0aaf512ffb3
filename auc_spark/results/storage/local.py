"""The driver's own disk, which needs no JVM."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from pyspark.sql import SparkSession

from auc_spark.results.storage.base import Entry, Storage


def _checksum_of(name: str) -> str:
    """Hadoop keeps this file beside each one that it writes to a local disk, and hides it."""
    return f".{name}.crc"


class LocalStorage(Storage):
    def __init__(self, path: str, spark: SparkSession | None = None) -> None:
        self.root = os.path.abspath(os.path.expanduser(path))
        self.spark = spark

    def url(self, name: str) -> str:
        return f"file://{self.path(name)}"

    def probe(self) -> None:
        # A run that then fails on its input should leave no empty output folder behind.
        root = Path(self.root)
        nearest = next(folder for folder in (root, *root.parents) if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()

    def entries(self, folder: str = "") -> dict[str, Entry]:
        found = {}
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.path(folder)) as scan:
            for item in scan:
                with suppress(FileNotFoundError):
                    status = item.stat(follow_symlinks=False)
                    is_folder = item.is_dir(follow_symlinks=False)
                    found[item.name] = Entry(is_folder, status.st_size, status.st_mtime)
        hidden = {_checksum_of(name) for name in found}
        return {name: entry for name, entry in found.items() if name not in hidden}

    def read(self, name: str) -> bytes:
        return Path(self.path(name)).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(content)
            if content:
                # The earlier result is deleted on the strength of this file, so it must
                # outlast a power cut.
                file.flush()
                os.fsync(file.fileno())

    def rename(self, name: str, new_name: str) -> None:
        os.rename(self.path(name), self.path(new_name))

    def remove(self, name: str) -> None:
        path = Path(self.path(name))
        path.with_name(_checksum_of(path.name)).unlink(missing_ok=True)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
