"""Sends auc-spark's code to the executors, which need not have it installed."""

import functools
import hashlib
import tempfile
import weakref
import zipfile
from pathlib import Path

from pyspark.sql import SparkSession

from auc_spark.spark.session import is_connect

_shipped_to: weakref.WeakSet[object] = weakref.WeakSet()


def ship_package(spark: SparkSession) -> None:
    target = spark if is_connect(spark) else spark.sparkContext
    if target in _shipped_to:
        return
    package = Path(__file__).parents[1]
    if package.is_dir():
        archive = _archive(package)
        if is_connect(spark):
            spark.addArtifacts(archive, pyfile=True)
        else:
            spark.sparkContext.addPyFile(archive)
    elif is_connect(spark):
        # Imported from a zip, which under spark-submit the executors have already.
        spark.addArtifacts(str(package.parent), pyfile=True)
    else:
        _add_unless_known(spark, package.parent)
    _shipped_to.add(target)


def _add_unless_known(spark: SparkSession, archive: Path) -> None:
    if archive.name not in spark.sparkContext.getConf().get("spark.submit.pyFiles", ""):
        spark.sparkContext.addPyFile(str(archive))


@functools.cache
def _archive_folder() -> tempfile.TemporaryDirectory[str]:
    """Lasts as long as the process, since an executor that starts late fetches the archive late."""
    return tempfile.TemporaryDirectory(prefix="auc-spark-")


@functools.cache
def _archive(package: Path) -> str:
    sources = {
        path.relative_to(package.parent): path.read_bytes()
        for path in sorted(package.rglob("*.py"))
    }
    digest = hashlib.sha256(b"".join(sources.values())).hexdigest()[:12]
    path = Path(_archive_folder().name) / f"auc_spark-{digest}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, source in sources.items():
            archive.writestr(zipfile.ZipInfo(name.as_posix()), source)
    return str(path)
