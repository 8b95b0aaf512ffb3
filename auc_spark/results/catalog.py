"""Copies the tables to a catalog database, partitioned by date, for dashboards."""

import dataclasses
from uuid import uuid4

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from auc_spark.errors import OptionError
from auc_spark.inputs import sql
from auc_spark.results.errors import OutputError
from auc_spark.results.tables import Tables
from auc_spark.schema import TABLES, table_schemas
from auc_spark.secrets import redact

# The table property that tells our tables from someone else's of the same name.
_MARK = "auc_spark.format"


def check_catalog(spark: SparkSession, database: str, date: str | None) -> None:
    if date is None:
        raise OptionError("`catalog` needs `date`: its tables are partitioned by date.")
    try:
        spark.sql(f"CREATE DATABASE IF NOT EXISTS {_quoted(database)}")
        present = {
            row.tableName
            for row in spark.sql(f"SHOW TABLES IN {_quoted(database)}").collect()
            if not row.isTemporary
        }
        for name in sorted(present.intersection(TABLES)):
            properties = spark.sql(f"SHOW TBLPROPERTIES {_quoted(database)}.{name}").collect()
            if all(row.key != _MARK for row in properties):
                raise OutputError(
                    f"The table {database}.{name} was not made by auc-spark, so it is left alone. "
                    "Give `catalog` a database of its own."
                )
    except PySparkException as error:
        cause = redact(str(error).strip().splitlines()[0])
        raise OutputError(f"Cannot use the database {database!r}: {cause}") from None


def write_catalog(result: Tables, database: str, date: str) -> None:
    spark = result.spark
    provider = _quoted(spark.conf.get("spark.sql.sources.default") or "parquet")
    # Every optional column is there from the start, so a job can gain `weight` or `unit` later.
    widest = table_schemas(dataclasses.replace(result.info.options, weight="any", unit="any"))
    for name in TABLES:
        target = f"{_quoted(database)}.{name}"
        fields = from_arrow_schema(widest[name]).fields
        columns = ", ".join(f"`{field.name}` {field.dataType.simpleString()}" for field in fields)
        spark.sql(
            f"CREATE TABLE IF NOT EXISTS {target} ({columns}, `date` date) USING {provider} "
            f"PARTITIONED BY (`date`) TBLPROPERTIES ('{_MARK}' = '1')"
        )
        frame = result.table(name)
        rows = frame.select(
            [
                (F.col(field.name) if field.name in frame.columns else F.lit(None))
                .cast(field.dataType)
                .alias(field.name)
                for field in spark.table(target).drop("date").schema.fields
            ]
        )
        view = f"auc_spark_{uuid4().hex}"
        rows.createTempView(view)
        try:
            # A static partition is replaced even by no rows, and no other one is touched.
            spark.sql(f"INSERT OVERWRITE {target} PARTITION (`date` = '{date}') TABLE {view}")
        finally:
            spark.catalog.dropTempView(view)


def _quoted(name: str) -> str:
    return ".".join(map(sql.quoted, name.split(".")))
