"""Finds the folders that `where` rules out, so that their files are never opened."""

import os
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
from pyspark.errors import PySparkException

from auc_spark.arrow import from_arrow
from auc_spark.errors import no_rows
from auc_spark.inputs import sql
from auc_spark.inputs.files.listing import Listing, folder_value
from auc_spark.inputs.names import Wanted, folded, words_in

# A condition with one of these may differ between the rows of a folder.
_CHANGING = {
    "rand",
    "randn",
    "random",
    "uniform",
    "uuid",
    "spark_partition_id",
    "input_file_name",
    "monotonically_increasing_id",
}


def pruned(listing: Listing, wanted: Wanted | None) -> Listing:
    if not (wanted and wanted.where and listing.partitions and listing.spark):
        return listing
    keys = set(map(folded, listing.partitions))
    barred = _CHANGING | set(map(folded, wanted.derive))
    parts = [
        p for p in sql.conjuncts(wanted.where) if words_in(p) & keys and not words_in(p) & barred
    ]
    if not parts:
        return listing
    folders = sorted({os.path.dirname(file) for file in listing.files})
    values = {
        key: pa.array([folder_value(f"{f}/", key) for f in folders], "string").cast(kind)
        for key, kind in listing.partitions.items()
    }
    frame = from_arrow(listing.spark, pa.table({"__auc_folder": folders, **values}))
    for part in parts:
        # A part that names another column is left to the scan.
        with suppress(PySparkException):
            narrowed = frame.where(part)
            frame = narrowed if narrowed.selectExpr("1").schema else frame
    kept = {row[0] for row in frame.select("__auc_folder").collect()}
    if not (files := [file for file in listing.files if os.path.dirname(file) in kept]):
        raise no_rows(wanted.where)
    return listing if files == listing.files else replace(listing, files=files, roots=files)
