"""Leaves out the folders that `where` rules out, so that their files are never opened."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from auc_spark.errors import InputError, no_rows
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted, folded
from auc_spark.metrics.columns import Array

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# A condition with one of these may differ between the rows of a folder.
_CHANGING = (
    *("rand", "randn", "random", "randstr", "uniform", "uuid", "shuffle", "select"),
    *("monotonically_increasing_id", "spark_partition_id", "input_file_name"),
)


def pruned(listing: Listing, wanted: Wanted, spark: SparkSession | None = None) -> Listing:
    """With no session, raises NeedsSpark for a condition on the folders that is not listed."""
    if not (wanted.where and listing.partitions):
        return listing
    folders = listing.folders
    is_kept = np.ones(len(folders), bool)
    for part in _conditions_on_folders(wanted, set(map(str.lower, listing.partitions))):
        is_kept &= _in_spark(part, folders, spark) if spark else _locally(part, folders)
    if not is_kept.any():
        raise no_rows(wanted.where)
    return listing.within(is_kept.tolist())


def _conditions_on_folders(wanted: Wanted, keys: set[str]) -> Iterator[str]:
    from auc_spark.sql.mentions import mentions_in
    from auc_spark.sql.tree import conjuncts, words_in

    derived = set(map(folded, wanted.derive))
    unchanged = {key for key in keys if folded(key) not in derived}
    for part in conjuncts(wanted.where or ""):
        names = {mention.name.lower() for mention in mentions_in(part)}
        is_steady = not any(word.lower() in _CHANGING for word in words_in(part))
        if names and names <= unchanged and is_steady:
            yield part


def _locally(condition: str, folders: pa.Table) -> Array | bool:
    from auc_spark.sql.expression import Batch, Mistake, Stored
    from auc_spark.sql.settings import Settings
    from auc_spark.sql.translate import translate

    columns = {field.name.lower(): Stored(field.type, field.name) for field in folders.schema}
    # A failure is left to the whole of `where`, in which another part may guard against it.
    with suppress(InputError, Mistake):
        test = translate(condition, lambda name: columns[name.lower()], Settings.of_this_machine())
        if pa.types.is_boolean(test.type):
            return test.values(Batch(folders)).fill_null(False).to_numpy(zero_copy_only=False)
    return True


def _in_spark(condition: str, folders: pa.Table, spark: SparkSession) -> Array | bool:
    from pyspark.errors import PySparkException

    from auc_spark.spark.arrow import from_arrow

    numbers = np.arange(len(folders))
    frame = from_arrow(spark, folders.append_column("__auc_folder", [numbers]))
    with suppress(PySparkException):
        kept = frame.where(condition).select("__auc_folder").collect()
        return np.isin(numbers, [row[0] for row in kept])
    return True
