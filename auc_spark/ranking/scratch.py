"""Where all tasks share a disk, rows go from one to the next in files, and Spark moves addresses.

That spares them being copied again and again on the way through the JVM's cache and shuffle.
"""

import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np

from auc_spark.ranking.records import Kind, Record

# A result's lazy tables outlive the files, so nothing that they are made from may be in one.
_BULKY = (Kind.CHUNK, Kind.ROWS)


@dataclass(frozen=True)
class _Address:
    """Unpickles as the value that it points to."""

    path: str
    offset: int
    sizes: list[int]

    def __reduce__(self) -> tuple[Any, ...]:
        return _read, (self.path, self.offset, self.sizes)


@contextmanager
def scratch_folder(parent: str) -> Iterator[str]:
    folder = tempfile.mkdtemp(prefix="auc-spark-", dir=parent)
    try:
        yield folder
    finally:
        # As with Spark's own files, the caller need not wait for the disk.
        remove = partial(shutil.rmtree, folder, ignore_errors=True)
        threading.Thread(target=remove, name="auc-spark-cleanup").start()


def put_aside(records: Iterable[Record], folder: str) -> Iterator[Record]:
    file = None
    try:
        for record in records:
            if record.kind in _BULKY:
                file = file or _new_file(folder)
                record = record._replace(value=_write(file, record.value))
            yield record
    finally:
        if file:
            file.close()


def _new_file(folder: str) -> IO[bytes]:
    # The folder is gone if Spark computes a released result again. Then Spark's exit removes it.
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return tempfile.NamedTemporaryFile(dir=folder, delete=False)


def _write(file: IO[bytes], value: Any) -> _Address:
    arrays: list[pickle.PickleBuffer] = []
    frame = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
    offset = file.tell()
    sizes = [file.write(frame), *(file.write(array.raw()) for array in arrays)]
    file.flush()
    return _Address(file.name, offset, sizes)


def _read(path: str, offset: int, sizes: list[int]) -> Any:
    parts = [np.empty(size, np.uint8).data for size in sizes]
    with open(path, "rb") as file:
        file.seek(offset)
        if [file.readinto(part) for part in parts] != sizes:
            raise OSError(f"The scratch file {path} was cut short.")
    return pickle.loads(parts[0], buffers=parts[1:])
