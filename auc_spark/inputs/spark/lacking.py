"""Finds the remote files that may lack a column, which Spark would silently read as nulls.

Spark has no call that lists each file's columns, and fetching every footer takes a job for each
file. But it fills a column that a file lacks with that column's default. With a default that no
real row has, a scan for that value skips every sound file by its statistics, and reads no data.
"""

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from auc_spark.inputs.locate import Listing
from auc_spark.inputs.spark import fetch
from auc_spark.inputs.spark.types import schema_in_spark
from auc_spark.sql.text import one_of, quoted

# For any other type the default is null, and a file of real nulls is cleared by its footer.
_UNLIKELY = {
    "double": "-1.7E308D",
    "float": "-3.4E38F",
    "bigint": "-9223372036854775807L",
    "int": "-2147483647",
    "smallint": "-32767S",
    "date": "DATE '9999-12-30'",
    "string": "'\U0010fffd'",
}


def suspects(spark: SparkSession, listing: Listing, fields: Sequence[pa.Field]) -> list[str]:
    """The files in which one of these columns has its default in every row."""
    schema, tests = schema_in_spark(fields), []
    for field in schema:
        default = _UNLIKELY.get(field.dataType.simpleString())
        field.metadata = {"EXISTS_DEFAULT": default} if default else {}
        tests.append(f"{quoted(field.name)} <=> {default or 'NULL'}")
    frame = fetch.load(listing, fetch.reader_of(spark, listing, listing.format).schema(schema))
    file = fetch.file_path(frame.columns)
    somewhere = frame.where(" OR ".join(tests)).selectExpr(file).distinct().collect()
    if not somewhere:
        return []
    throughout = F.expr(" OR ".join(f"every({test})" for test in tests))
    rows = frame.where(one_of(file, (row[0] for row in somewhere)))
    return [path for path, is_so in rows.groupBy(F.expr(file)).agg(throughout).collect() if is_so]
