"""Chooses how to reach an output folder."""

import os
import re

import pyarrow as pa
from pyarrow import fs
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from auc_spark.results.errors import OutputError
from auc_spark.results.storage.base import Entry, Storage
from auc_spark.results.storage.client import ClientStorage
from auc_spark.results.storage.hadoop import HadoopStorage, qualified
from auc_spark.results.storage.local import LocalStorage
from auc_spark.secrets import redact
from auc_spark.session import get_session, is_connect

__all__ = ["Entry", "Location", "Storage", "open_storage", "resolve"]

Location = str | os.PathLike[str]
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+:/")
_LOCAL_SCHEME = re.compile(r"^file:(//(localhost)?(?=/))?")


def open_storage(output: Location, spark: SparkSession | None = None) -> Storage:
    """Starts Spark only for a path that needs it."""
    path = os.fspath(output)
    if not path.strip():
        raise OutputError("The output folder's name is empty.")
    spark = spark or _running_session()
    # Under spark-submit, a path with no scheme is on the cluster's default file system.
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if spark is None and not _LOCAL_SCHEME.match(path) and (submitted or _SCHEME.match(path)):
        spark = get_session()
    classic = _if_classic(spark)
    try:
        path = resolve(path, spark)
        if not _SCHEME.match(path):
            return LocalStorage(path, classic)
        if classic:
            return HadoopStorage(path, classic)
        return ClientStorage(path, *fs.FileSystem.from_uri(re.sub("^s3a:", "s3:", path)))
    except (OSError, pa.ArrowException) as error:
        how = "" if classic else " from this Spark Connect client"
        raise OutputError(redact(f"Cannot reach {path}{how}: {error}")) from None


def resolve(path: str, spark: SparkSession | None) -> str:
    """One spelling for each place: a URL, or an absolute path on the local disk."""
    path = os.path.expanduser(path)
    classic = _if_classic(spark)
    if classic and not _LOCAL_SCHEME.match(path):
        # The JVM keeps the working folder that it started in, and Python may have moved on.
        on_local_disk = not _SCHEME.match(path) and _LOCAL_SCHEME.match(qualified(classic, "/"))
        path = path if on_local_disk else qualified(classic, path)
    path = _LOCAL_SCHEME.sub("", path)
    return path.rstrip("/") if _SCHEME.match(path) else os.path.abspath(path)


def _running_session() -> SparkSession | None:
    """Also one that another thread started."""
    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None


def _if_classic(spark: SparkSession | None) -> SparkSession | None:
    return spark if spark is not None and not is_connect(spark) else None
