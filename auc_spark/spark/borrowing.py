"""Changes a setting of the caller's session for a while, and gives it back."""

import collections
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

_lock = threading.Lock()
# Threads share a session's settings, so the first run in sets it and the last one out restores it.
_runs: collections.Counter[tuple[SparkSession, str]] = collections.Counter()
_earlier: dict[tuple[SparkSession, str], str | None] = {}


@contextmanager
def borrowed(spark: SparkSession, name: str, value: str) -> Iterator[None]:
    """Where the platform refuses the setting, the run goes on without it."""
    key = spark, name
    with _lock, suppress(PySparkException):
        _runs[key] += 1
        if key not in _earlier:
            before = spark.conf.get(name, None)
            spark.conf.set(name, value)
            _earlier[key] = before
    try:
        yield
    finally:
        with _lock:
            _runs[key] -= 1
            if not _runs[key]:
                del _runs[key]
                _give_back(spark, name)


def _give_back(spark: SparkSession, name: str) -> None:
    if (spark, name) not in _earlier:
        return
    if before := _earlier.pop((spark, name)):
        spark.conf.set(name, before)
    else:
        spark.conf.unset(name)
