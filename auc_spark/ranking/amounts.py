"""Checks the weights and counts of a chunk."""

import numpy as np
import pyarrow as pa

from auc_spark import limits
from auc_spark.errors import InputError, LimitError
from auc_spark.metrics.columns import Array
from auc_spark.options import Options


def weights(table: pa.Table, options: Options) -> Array:
    weight = _doubles(table, "weight")
    _refuse(
        ~(weight >= 0) | np.isinf(weight), weight, options.weight, "a finite weight of 0 or more"
    )
    return weight


def with_whole_counts(table: pa.Table, options: Options) -> pa.Table:
    """Drops rows that stand for none, and turns `positive_count` into a row for each class."""
    count = _doubles(table, "count")
    _refuse(~_is_whole(count), count, options.count, "a whole number of 0 or more")
    check_total(count.sum())
    if options.positive_count:
        positives = _doubles(table, "positive_count")
        unlabelled = np.isnan(positives)
        unfit = ~unlabelled & ~(_is_whole(positives) & (positives <= count))
        _refuse(unfit, positives, options.positive_count, f"a whole number up to {options.count!r}")
        positives = np.nan_to_num(positives)
        labels = pa.array(np.repeat([True, False], len(table)), mask=np.tile(unlabelled, 2))
        table = pa.concat_tables([table, table]).append_column("label", labels)
        count = np.concatenate([positives, count - positives])
    table = table.drop_columns("count").append_column("count", pa.array(count.astype(np.int64)))
    return table if count.all() else table.filter(count > 0)


def check_total(rows: float) -> None:
    if rows >= limits.MAX_EXACT_INTEGER:
        raise LimitError("The counts add up to 2^53 (9 x 10^15) rows or more, which is the limit.")


def _doubles(table: pa.Table, name: str) -> Array:
    return table[name].to_numpy().astype(float, copy=False)


def _is_whole(values: Array) -> Array:
    return (values >= 0) & np.isfinite(values) & (values == np.floor(values))


def _refuse(unfit: Array, values: Array, column: str | None, expected: str) -> None:
    if unfit.any():
        value = values[unfit.argmax()]
        found = "a missing value" if np.isnan(value) else f"{value:.15g}"
        raise InputError(f"The column {column!r} holds {found}, where it needs {expected}.")
