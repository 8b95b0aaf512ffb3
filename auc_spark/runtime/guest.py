"""What a run learns about the caller's Spark session and query, and the settings it borrows."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from pyspark.sql import DataFrame, SparkSession

from auc_spark.options.declare import read_option, whole
from auc_spark.plan.sizes import Sizes
from auc_spark.spark.borrowing import borrowed
from auc_spark.spark.session import is_connect, setting

_BATCH_BYTES = "spark.sql.execution.arrow.maxBytesPerBatch"
_BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"
# At exactly this value Spark 4 stops weighing the batch after every row that it sends to Python.
_UNWEIGHED = "2147483647"
_OUR_TASK = r"\w*MapInArrow auc_spark_task\("

_SCANS = r"FileScan (?:parquet|orc)|PhotonScan|InMemoryTableScan|LocalTableScan|Range"
_PASSING = (
    r"(?:Photon)?(?:Project|Filter|ColumnarToRow|ResultStage|Union|Coalesce)|AdaptiveSparkPlan"
)
_CHEAP_CALLS = {
    *("cast", "try_cast", "if", "coalesce", "isnull", "isnotnull", "isnan", "nanvl", "abs"),
    *("substring", "substr", "left", "length", "lower", "upper", "trim", "xxhash64", "hash"),
    *("floor", "ceil", "round", "pmod", "least", "greatest", "size", "array", "struct", "concat"),
    *("contains", "startswith", "endswith", "year", "month", "unwrap_udt", "decimal", "btrim"),
    "octet_length",
    *("staticinvoke", "static_invoke", "some", "exp", "ln", "log", "sqrt", "power", "to_json"),
}
# Spark prints 25 columns of a step, and leaves out the rest.
_COLUMNS_PRINTED = 20


def sizes_of(spark: SparkSession) -> Sizes:
    def size(name: str, default: int) -> int:
        return read_option(name, whole(2, 2**24), setting(spark, name, str(default)))

    return Sizes(
        size("spark.auc.bucketRows", Sizes.bucket_rows), size("spark.auc.fanout", Sizes.fanout)
    )


def cores_of(spark: SparkSession) -> int | None:
    elastic = setting(spark, "spark.dynamicAllocation.enabled", "false") or ""
    if is_connect(spark) or elastic.strip().lower() == "true":
        return None
    return spark.sparkContext.defaultParallelism


def plan_of(frame: DataFrame) -> str:
    """What `explain` prints, for a few columns at a time."""
    names = [f"`{name}`" for name in frame.columns]
    starts = range(0, len(names), _COLUMNS_PRINTED)
    return "\n".join(_explained(frame.select(names[at : at + _COLUMNS_PRINTED])) for at in starts)


def _explained(frame: DataFrame) -> str:
    """Capturing the print would take other threads' output too."""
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
        is_cheap = re.match(_PASSING, node) and calls <= _CHEAP_CALLS and "more field" not in node
        if below is None and not is_cheap:
            return False
    return True


def quick_batches(spark: SparkSession, plan: str) -> AbstractContextManager[None]:
    """The setting would govern the caller's own Python functions too, so they rule it out."""
    may_have_python = re.search("Python|Pandas|Arrow|ExistingRDD", re.sub(_OUR_TASK, "", plan))
    if may_have_python or not 0 < int(setting(spark, _BATCH_ROWS) or 10_000) <= 2**16:
        return nullcontext()
    return borrowed(spark, _BATCH_BYTES, _UNWEIGHED)


def not_adaptive(spark: SparkSession) -> AbstractContextManager[None]:
    """Adaptive execution reuses no shuffle above a cache, so it would send every row twice."""
    return borrowed(spark, "spark.sql.adaptive.enabled", "false")


@contextmanager
def run_as_planned(query: DataFrame) -> Iterator[None]:
    """Not adaptively. Where a plan can be fixed ahead, other threads get the setting back then."""
    if is_connect(query.sparkSession):
        with not_adaptive(query.sparkSession):
            yield
        return
    with not_adaptive(query.sparkSession):
        query._jdf.queryExecution().executedPlan()
    yield
