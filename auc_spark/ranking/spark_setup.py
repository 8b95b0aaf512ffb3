"""Readies a caller's Spark session for the engine, and leaves its settings as they were."""

import collections
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

from pyspark import SparkFiles
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from auc_spark.declare import Reader, read_option, switch, whole
from auc_spark.ranking.scratch import scratch_folder
from auc_spark.ranking.tuning import Tuning
from auc_spark.session import is_connect, is_on_one_machine
from auc_spark.shipping import ship_package

_SETTINGS = {
    # At exactly this value Spark 4 stops weighing the batch after every row that it sends.
    "spark.sql.execution.arrow.maxBytesPerBatch": "2147483647",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "8192",
}
# Once the source is read, rows are pages, and small batches of them stay in the processor's cache.
_PAGE_SETTINGS = {"spark.sql.execution.arrow.maxBytesPerBatch": "1m"}

_lock = threading.Lock()
# Threads share a session's settings, so the first run in sets them and the last one out restores.
_runs: collections.Counter[SparkSession] = collections.Counter()
_earlier: dict[SparkSession, dict[str, str | None]] = {}


@contextmanager
def prepared(spark: SparkSession) -> Iterator[Tuning]:
    with _lock:
        ship_package(spark)
        _earlier.setdefault(spark, _apply(spark, _SETTINGS))
        _runs[spark] += 1
    try:
        with _scratch_folder(spark) as scratch:
            yield replace(tuning_of(spark), scratch=scratch)
    finally:
        with _lock:
            _runs[spark] -= 1
            if not _runs[spark]:
                del _runs[spark]
                _apply(spark, _earlier.pop(spark))


def expect_pages(spark: SparkSession) -> None:
    """Within `prepared`. Another thread's run that still reads its source just gets slower."""
    _apply(spark, _PAGE_SETTINGS)


def tuning_of(spark: SparkSession) -> Tuning:
    size = whole(2, 2**24)
    sizes = {
        "bucket_rows": _setting(spark, "spark.auc.bucketRows", size, Tuning.bucket_rows),
        "fanout": _setting(spark, "spark.auc.fanout", size, Tuning.fanout),
    }
    if is_connect(spark):
        return Tuning(**sizes)
    cores = spark.sparkContext.defaultParallelism
    return Tuning(
        **sizes, cores=cores, most_readers=2 * cores if is_on_one_machine(spark) else None
    )


def _scratch_folder(spark: SparkSession) -> AbstractContextManager[str | None]:
    """Within Spark's own local folder, which Spark removes even if this process is killed."""
    is_possible = (
        is_on_one_machine(spark)
        and _setting(spark, "spark.auc.scratchFiles", switch, True)
        and not _setting(spark, "spark.io.encryption.enabled", switch, False)
        and os.access(SparkFiles.getRootDirectory(), os.W_OK)
    )
    return scratch_folder(SparkFiles.getRootDirectory()) if is_possible else nullcontext()


def _setting(spark: SparkSession, name: str, read: Reader, default: Any) -> Any:
    value = spark.conf.get(name, None)
    return default if value is None else read_option(name, read, value)


def _apply(
    spark: SparkSession, settings: dict[str, str] | dict[str, str | None]
) -> dict[str, str | None]:
    """Returns the earlier values of those settings that the platform let us change."""
    earlier = {}
    for name, value in settings.items():
        with suppress(PySparkException):
            before = spark.conf.get(name, None)
            spark.conf.unset(name) if value is None else spark.conf.set(name, value)
            earlier[name] = before
    return earlier
