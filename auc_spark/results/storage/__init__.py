"""Chooses how to reach an output folder."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow import fs

from auc_spark.results.errors import OutputError
from auc_spark.results.storage.arrow import ArrowStorage
from auc_spark.results.storage.base import Entry, Storage
from auc_spark.spark.session import get_session, is_connect, running_session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["Entry", "Location", "Storage", "is_remote", "local_path", "open_storage", "resolve"]

Location = str | os.PathLike[str]
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+:/")
_LOCAL_SCHEME = re.compile(r"^file:(//(localhost)?(?=/))?")


def is_remote(path: str) -> bool:
    return bool(_SCHEME.match(local_path(path)))


def local_path(path: str) -> str:
    return os.path.expanduser(_LOCAL_SCHEME.sub("", path))


def open_storage(output: Location, spark: SparkSession | None = None) -> Storage:
    """Starts Spark only for a path that needs it."""
    path = os.fspath(output)
    if not path.strip():
        raise OutputError("The output folder's name is empty.")
    spark = spark or running_session()
    # Under spark-submit, a path with no scheme is on the cluster's default file system.
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ and not _LOCAL_SCHEME.match(path)
    if spark is None and (submitted or is_remote(path)):
        spark = get_session()
    classic = _if_classic(spark)
    try:
        path = resolve(path, spark)
        if not is_remote(path):
            return ArrowStorage(path, fs.LocalFileSystem(), path, classic)
        if classic:
            # Imported here, since a Connect client may have no Py4J.
            from auc_spark.results.storage.hadoop import HadoopStorage

            return HadoopStorage(path, classic)
        return _from_the_client(path)
    except (OSError, pa.ArrowException) as error:
        how = "" if classic else " from this Spark Connect client"
        raise OutputError(f"Cannot reach {path}{how}: {error}") from None


def resolve(path: str, spark: SparkSession | None) -> str:
    """One spelling for each place: a URL, or an absolute path on the local disk."""
    path = os.path.expanduser(path)
    classic = _if_classic(spark)
    if classic and not _LOCAL_SCHEME.match(path):
        from auc_spark.results.storage.hadoop import qualified

        # The JVM keeps the working folder that it started in, and Python may have moved on.
        on_local_disk = not is_remote(path) and not is_remote(qualified(classic, "/"))
        path = path if on_local_disk else qualified(classic, path)
    return path.rstrip("/") if is_remote(path) else os.path.abspath(local_path(path))


def _from_the_client(url: str) -> Storage:
    if url.lower().startswith("dbfs:"):
        path = "/" + url.partition(":")[2].lstrip("/")
        volume = path if path.startswith("/Volumes/") else "/Volumes/CATALOG/SCHEMA/VOLUME/auc"
        raise OutputError(
            f"A Spark Connect client cannot reach {url}. "
            f"Name a Unity Catalog volume, with no scheme: {volume}"
        )
    return ArrowStorage(url, *fs.FileSystem.from_uri(re.sub("^s3[an]:", "s3:", url)))


def _if_classic(spark: SparkSession | None) -> SparkSession | None:
    return spark if spark is not None and not is_connect(spark) else None
