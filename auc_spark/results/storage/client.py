"""An object store reached from a Spark Connect client, which has no Hadoop of its own."""

from contextlib import suppress
from posixpath import dirname

from pyarrow import fs

from auc_spark.results.storage.base import Entry, Storage


class ClientStorage(Storage):
    def __init__(self, url: str, system: fs.FileSystem, base: str) -> None:
        self.root = url
        self._system = fs.SubTreeFileSystem(base, system)

    def entries(self, folder: str = "") -> dict[str, Entry]:
        return {
            info.base_name: Entry(not info.is_file, info.size or 0, (info.mtime_ns or 0) / 1e9)
            for info in self._system.get_file_info(fs.FileSelector(folder, allow_not_found=True))
        }

    def read(self, name: str) -> bytes:
        with self._system.open_input_stream(name, compression=None) as stream:
            return stream.read()

    def write(self, name: str, content: bytes) -> None:
        self._make_folder(dirname(name))
        with self._system.open_output_stream(name, compression=None) as stream:
            stream.write(content)

    def rename(self, name: str, new_name: str) -> None:
        if not self._is_folder(name):
            self._make_folder(dirname(new_name))
            self._system.move(name, new_name)
            return
        # An object store cannot move a folder.
        self._make_folder(new_name)
        for inner in sorted(self.entries(name)):
            self.rename(f"{name}/{inner}", f"{new_name}/{inner}")
        self.remove(name)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            (self._system.delete_dir if self._is_folder(name) else self._system.delete_file)(name)

    def _is_folder(self, name: str) -> bool:
        return self._system.get_file_info(name).type == fs.FileType.Directory

    def _make_folder(self, name: str) -> None:
        self._system.base_fs.create_dir(self._system.base_path + name)
