"""Any file system that a classic Spark session can write, with that session's credentials."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from auc_spark.results.storage.base import Entry, Storage

# Py4J sends bytes as one line of Base64.
_BYTES_PER_CALL = 8 * 2**20


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        if cause.getClass().getSimpleName() in ("FileNotFoundException", "NoSuchFileException"):
            raise FileNotFoundError(cause.toString()) from error
        raise OSError(cause.toString()) from error
    except PySparkException as error:
        raise OSError(str(error)) from error


def _file_system(spark: Any, path: str) -> tuple[Any, Any]:
    """The file system of a path, and the path with its scheme and authority."""
    with _as_os_errors():
        given = spark._jvm.org.apache.hadoop.fs.Path(path)
        system = given.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
        return system, system.makeQualified(given)


def qualified(spark: SparkSession, path: str) -> str:
    return _file_system(spark, path)[1].toString()


class HadoopStorage(Storage):
    def __init__(self, path: str, spark: SparkSession) -> None:
        self.spark = spark
        self._system, root = _file_system(spark, path)
        self.root = root.toString()
        jvm: Any = spark._jvm
        self._java_path = jvm.org.apache.hadoop.fs.Path
        self._read_all = jvm.org.apache.commons.io.IOUtils.toByteArray

    def _at(self, name: str) -> Any:
        return self._java_path(self.path(name))

    def entries(self, folder: str = "") -> dict[str, Entry]:
        with suppress(FileNotFoundError), _as_os_errors():
            return {
                status.getPath().getName(): Entry(
                    status.isDirectory(), status.getLen(), status.getModificationTime() / 1000
                )
                for status in self._system.listStatus(self._at(folder))
            }
        return {}

    def read(self, name: str) -> bytes:
        with _as_os_errors(), closing(self._system.open(self._at(name))) as stream:
            return bytes(self._read_all(stream))

    def write(self, name: str, content: bytes) -> None:
        with _as_os_errors(), closing(self._system.create(self._at(name), True)) as stream:
            for start in range(0, len(content), _BYTES_PER_CALL):
                stream.write(bytearray(content[start : start + _BYTES_PER_CALL]))

    def rename(self, name: str, new_name: str) -> None:
        with _as_os_errors():
            # Hadoop would move it into a folder of that name, and reports failure by `false`.
            target = self._at(new_name)
            if self._system.exists(target) or not self._system.rename(self._at(name), target):
                raise OSError(f"cannot rename {self.path(name)} to {self.path(new_name)}")

    def remove(self, name: str) -> None:
        with _as_os_errors():
            target = self._at(name)
            if not self._system.delete(target, True) and self._system.exists(target):
                raise OSError(f"cannot remove {self.path(name)}")
