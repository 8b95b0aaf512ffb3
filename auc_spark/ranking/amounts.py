"""Turns the counts of a chunk into a count for each class."""

import numpy as np
import pyarrow as pa

from auc_spark import limits
from auc_spark.errors import LimitError
from auc_spark.options import Options


def with_whole_counts(table: pa.Table, options: Options) -> pa.Table:
    """Drops rows that stand for none, and turns `positive_count` into a row for each class."""
    count = table["count"].to_numpy()
    check_total(count.sum(dtype=float))
    if options.positive_count:
        positives = table["positive_count"].to_numpy()
        labels = pa.array(np.repeat([True, False], len(table)))
        table = pa.concat_tables([table, table]).append_column("label", labels)
        count = np.concatenate([positives, count - positives])
    table = table.drop_columns("count").append_column("count", pa.array(count))
    return table if count.all() else table.filter(count > 0)


def check_total(rows: float) -> None:
    if rows >= limits.MAX_EXACT_INTEGER:
        raise LimitError("The counts add up to 2^53 (9 x 10^15) rows or more, which is the limit.")
