"""Copies of a DataFrame on the executors' disks, where they evict nothing of the caller's."""

from contextlib import suppress
from uuid import uuid4

from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from auc_spark.spark.borrowing import borrowed

_COMPRESSED = "spark.sql.inMemoryColumnarStorage.compressed"


def cached_on_disk(frame: DataFrame, replicas: int = 1) -> DataFrame | None:
    """None where the platform refuses."""
    level = StorageLevel.DISK_ONLY_2 if replicas > 1 else StorageLevel.DISK_ONLY
    # Spark would try each of its encodings on every value, and none of them shrinks a score.
    with suppress(PySparkException), borrowed(frame.sparkSession, _COMPRESSED, "false"):
        return frame.persist(level)
    return None


def told_apart(frame: DataFrame) -> DataFrame:
    """The same rows under a plan of their own, since equal plans share one cache."""
    return frame.where(f"'{uuid4()}' IS NOT NULL")
