"""Brings a DataFrame to the driver if it fills less than a bucket, where stages would only wait."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.arrow import to_arrow
from auc_spark.plan.chunks import COPIES, Reader

_LEAST_SAMPLE = 256
_COPIES_IN_A_SAMPLE = 8


def gathered(frame: DataFrame, sample: pa.Table, reader: Reader) -> pa.Table | None:
    """Its raw rows, or each kind of row with its `COPIES`. None if they are too many."""
    options, kinds = reader.options, [kind for _, kind in frame.dtypes]
    rankings = max(len(reader.models), 1) * options.rankings_of_a_model
    most = reader.sizes.bucket_rows // (2 * rankings * len(options.crosses))
    # A text may take a kilobyte.
    most //= 1 + kinds.count("string") + kinds.count("binary")
    if len(sample) * reader.sizes.sample_stride > most:
        if any("<" in kind for kind in kinds) or not _has_few_values(sample, reader):
            return None
        frame = frame.groupBy(frame.columns).agg(F.expr(f"count(*) AS {COPIES}"))
    rows = to_arrow(frame.limit(most + 1))
    return rows if 0 < len(rows) <= most else None


def _has_few_values(sample: pa.Table, reader: Reader) -> bool:
    options = reader.options
    tells_rows_apart = options.weight or options.unit or options.amount or options.explore
    if tells_rows_apart or options.count or len(sample) < _LEAST_SAMPLE:
        return False
    distinct = sample.group_by(sample.column_names, use_threads=False).aggregate([])
    return len(distinct) * _COPIES_IN_A_SAMPLE <= len(sample)
