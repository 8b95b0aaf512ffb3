"""What a run learns about the caller's Spark session and query, and the one setting it borrows."""

import collections
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from auc_spark.declare import read_option, whole
from auc_spark.plan.sizes import Sizes
from auc_spark.session import is_connect, setting

_BATCH_BYTES = "spark.sql.execution.arrow.maxBytesPerBatch"
_BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"
# At exactly this value Spark 4 stops weighing the batch after every row that it sends to Python.
_UNWEIGHED = "2147483647"

_SCANS = r"FileScan (?:parquet|orc)|PhotonScan|InMemoryTableScan|LocalTableScan|Range"
_PASSING = (
    r"(?:Photon)?(?:Project|Filter|ColumnarToRow|ResultStage|Union|Coalesce)|AdaptiveSparkPlan"
)
_CHEAP_CALLS = {
    *("cast", "try_cast", "if", "coalesce", "isnull", "isnotnull", "isnan", "nanvl", "abs"),
    *("substring", "substr", "left", "length", "lower", "upper", "trim", "xxhash64", "hash"),
    *("floor", "ceil", "round", "pmod", "least", "greatest", "size", "array", "struct", "concat"),
    *(
        "contains",
        "startswith",
        "endswith",
        "year",
        "month",
        "unwrap_udt",
        "decimal",
        "staticinvoke",
    ),
}

_lock = threading.Lock()
# Threads share a session's settings, so the first run in sets it and the last one out restores it.
_runs: collections.Counter[SparkSession] = collections.Counter()
_earlier: dict[SparkSession, str | None] = {}


def sizes_of(spark: SparkSession) -> Sizes:
    def size(name: str, default: int) -> int:
        return read_option(name, whole(2, 2**24), setting(spark, name, None) or default)

    return Sizes(
        size("spark.auc.bucketRows", Sizes.bucket_rows), size("spark.auc.fanout", Sizes.fanout)
    )


def cores_of(spark: SparkSession) -> int | None:
    if is_connect(spark) or setting(spark, "spark.dynamicAllocation.enabled", None) == "true":
        return None
    return spark.sparkContext.defaultParallelism


def plan_of(frame: DataFrame) -> str:
    """What `explain` prints. Capturing the print would take other threads' output too."""
    if is_connect(frame.sparkSession):
        return frame._explain_string()  # type: ignore[operator]
    return frame._jdf.queryExecution().sparkPlan().toString()


def is_plain_scan(plan: str) -> bool:
    """Whether reading it again is cheap and gives the same rows. A wrong guess only costs time."""
    below = None
    for indent, node in re.findall(r"^([ :+-]*)(?:\*\(\d+\) |\* )?(\S.*)", plan, re.MULTILINE):
        if node.startswith("==") or (below is not None and len(indent) > below):
            continue
        below = len(indent) if re.match(_SCANS, node) else None
        calls = set(re.findall(r"(\w+)\(", node.lower()))
        if below is None and not (re.match(_PASSING, node) and calls <= _CHEAP_CALLS):
            return False
    return True


@contextmanager
def quick_batches(spark: SparkSession, plan: str) -> Iterator[None]:
    """The setting would govern the caller's own Python functions too, so they rule it out."""
    has_python = re.search("Python|Pandas|Arrow", plan)
    if has_python or not 0 < int(setting(spark, _BATCH_ROWS, None) or 10_000) <= 2**16:
        yield
        return
    with _lock, suppress(PySparkException):
        _runs[spark] += 1
        if spark not in _earlier:
            before = spark.conf.get(_BATCH_BYTES, None)
            spark.conf.set(_BATCH_BYTES, _UNWEIGHED)
            _earlier[spark] = before
    try:
        yield
    finally:
        with _lock:
            _runs[spark] -= 1
            if not _runs[spark]:
                del _runs[spark]
                if spark in _earlier:
                    before = _earlier.pop(spark)
                    spark.conf.set(_BATCH_BYTES, before) if before else spark.conf.unset(
                        _BATCH_BYTES
                    )
