"""Files as a DataFrame. Spark scans the Parquet and ORC that it can; our readers take the rest."""

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import DataFrame

from auc_spark.inputs.files import parsed, remote, scanned
from auc_spark.inputs.files.listing import Listing
from auc_spark.inputs.files.pieces import FilePiece
from auc_spark.inputs.files.pruning import pruned
from auc_spark.inputs.files.table import FileTable
from auc_spark.inputs.names import Column, Wanted, role_of
from auc_spark.inputs.values import is_explorable, plain_type


def files_in_spark(
    listing: Listing, wanted: Wanted | None
) -> tuple[DataFrame, list[Column], Sequence[FilePiece]]:
    """The table, notes on its first columns, and pieces where they give the very same rows."""
    kept = pruned(listing, wanted)
    if listing.is_local:
        table = FileTable.of(kept, wanted)
    elif listing.format in ("csv", "json"):
        table = FileTable.of_text(kept, wanted, lambda whole: remote.head_of(kept, whole))
    else:
        table = scanned.remote_table(kept, wanted)
    columns = table.columns
    known = [column.name for column in columns]
    positions = wanted.needed(known) if wanted else range(len(known))
    if not scanned.can_scan(listing, table, positions):
        return *parsed.parse(table, positions, wanted), ()
    frame = scanned.scan(listing, table, positions)
    is_plain = wanted and not wanted.expressions and listing.is_local
    pieces = _pieces(table, wanted.selection(known)) if wanted and is_plain else ()
    return frame, [columns[at] for at in positions], pieces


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
