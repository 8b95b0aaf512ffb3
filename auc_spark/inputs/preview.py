"""A table's first rows, for a caller that does not yet know which columns it wants."""

import pyarrow as pa

from auc_spark.errors import no_rows
from auc_spark.inputs.describe import describe
from auc_spark.inputs.locate import locate, why_spark_must_list
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.sql.text import FILE_COLUMN


def first_rows(source: Source, rows: int = 2000) -> pa.Table | None:
    """Up to that many, under the user's names. None for a source that needs Spark."""
    if why_spark_must_list(source):
        return None
    with explained_failures():
        table = describe(locate(source), None)
        names = {at: c.name for at, c in enumerate(table.columns) if c.name != FILE_COLUMN}
        pieces = table.pieces({str(at): at for at in names}, 1)
        for found in (found for piece in pieces for found in piece.read() if len(found)):
            return found.slice(0, rows).rename_columns(list(names.values()))
    raise no_rows(None)
