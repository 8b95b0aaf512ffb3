"""Files as a DataFrame. Spark scans the Parquet and ORC that it can; our readers take the rest."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from auc_spark.arrow import from_arrow
from auc_spark.errors import no_rows
from auc_spark.inputs import sql
from auc_spark.inputs.files import parsed, remote, scanned
from auc_spark.inputs.files.listing import Listing, folder_value
from auc_spark.inputs.files.pieces import FilePiece
from auc_spark.inputs.files.table import FileTable
from auc_spark.inputs.names import Column, Wanted, folded, role_of, words_in
from auc_spark.inputs.values import is_explorable, plain_type

# A condition with one of these may differ between the rows of a folder.
_CHANGING = re.compile(r"(?i)\b(rand\w*|uniform|uuid|\w+_id|input_file_\w+)\s*\(")


def files_in_spark(
    listing: Listing, wanted: Wanted | None
) -> tuple[DataFrame, list[Column], Sequence[FilePiece]]:
    """The table, notes on its first columns, and pieces where they give the very same rows."""
    kept = _pruned(listing, wanted)
    if listing.is_local:
        table = FileTable.of(kept, wanted)
    elif listing.format in ("csv", "json"):
        table = FileTable.of_text(kept, wanted, lambda whole: remote.head_of(kept, whole))
    else:
        table = scanned.remote_table(kept, wanted)
    columns = table.columns
    known = [column.name for column in columns]
    positions = wanted.needed(known) if wanted else range(len(known))
    pieces: Sequence[FilePiece] = ()
    if wanted and not wanted.expressions and listing.is_local:
        pieces = _pieces(table, wanted.selection(known))
    if scanned.can_scan(listing, table, positions):
        return scanned.scan(listing, table, positions), [columns[at] for at in positions], pieces
    return *parsed.parse(table, positions, wanted), pieces


def _pieces(table: FileTable, selection: dict[str, int]) -> Sequence[FilePiece]:
    assert table.listing.spark
    types = table.types
    # Of the units that need a hash, only text has the same one in Spark and in Arrow.
    unit = plain_type(types[selection["unit"]]) if "unit" in selection else pa.string()
    if unit != pa.string() and not pa.types.is_integer(unit):
        return ()
    read = {
        ours: at
        for ours, at in selection.items()
        if role_of(ours) != "id" and (role_of(ours) != "explore" or is_explorable(types[at]))
    }
    return table.pieces(table.reading(read), table.listing.spark.sparkContext.defaultParallelism)


def _pruned(listing: Listing, wanted: Wanted | None) -> Listing:
    """Without the folders that `where` rules out, so that their files are never opened."""
    if not (wanted and wanted.where and listing.partitions and listing.spark):
        return listing
    keys = set(map(folded, listing.partitions))
    derived = set(map(folded, wanted.derive))
    parts = [part for part in sql.conjuncts(wanted.where) if not _CHANGING.search(part)]
    parts = [part for part in parts if words_in(part) & keys and not words_in(part) & derived]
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
