"""Brings a small DataFrame to the driver, where the stages of a shuffle would only wait."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.plan.chunks import COPIES, Reader
from auc_spark.spark.arrow import to_arrow

_LEAST_SAMPLE = 256
_COPIES_IN_A_SAMPLE = 8


def gathered(frame: DataFrame, sample: pa.Table, reader: Reader) -> pa.Table | None:
    """Its raw rows, or each kind of row with its `COPIES`. None if they are too many."""
    kinds = [kind for _, kind in frame.dtypes]
    most = _most_rows(kinds, reader)
    if len(sample) * reader.sizes.sample_stride <= most:
        return to_arrow(frame) or None
    if any("<" in kind for kind in kinds) or not _has_few_values(sample, reader):
        return None
    # Spark's own hash of a double crowds round values together, and its quick table overflows.
    spread = frame.withColumn("hash", F.hash(*frame.columns))
    counted = spread.groupBy(spread.columns).agg(F.expr(f"count(*) AS {COPIES}")).drop("hash")
    rows = to_arrow(counted.limit(most + 1))
    return rows if 0 < len(rows) <= most else None


def _most_rows(kinds: list[str], reader: Reader) -> int:
    """As much work as one reading task has in hand."""
    options = reader.options
    rankings = max(len(reader.models), 1) * options.rankings_of_a_model
    # A text may take a kilobyte.
    texts = kinds.count("string") + kinds.count("binary")
    return 2 * reader.sizes.bucket_rows // (rankings * len(options.crosses) * (1 + 4 * texts))


def _has_few_values(sample: pa.Table, reader: Reader) -> bool:
    options = reader.options
    tells_rows_apart = options.weight or options.unit or options.amount or options.explore
    if tells_rows_apart or options.count or options.time or options.bands:
        return False
    if len(sample) < _LEAST_SAMPLE:
        return False
    distinct = sample.group_by(sample.column_names, use_threads=False).aggregate([])
    return len(distinct) * _COPIES_IN_A_SAMPLE <= len(sample)
