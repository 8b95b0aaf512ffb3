"""Copies the tables to a catalog database, partitioned by date, for dashboards."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from uuid import uuid4

import pyarrow as pa
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructField

from auc_spark.analyzers import ANALYZERS
from auc_spark.analyzers.schema import table_schemas
from auc_spark.options import Options
from auc_spark.results.errors import OutputError, cause_of
from auc_spark.results.identity import JobIdentity
from auc_spark.results.tables import Tables
from auc_spark.spark.session import setting

# The table property that tells our tables from someone else's of the same name.
_MARK = "auc_spark.format"
# The column of `metrics` that says which job wrote a date, so that the two are replaced together.
_JOB = "auc_spark_job"
# Another job is looked for among the dates this near, so that the check does not slow with age.
_NEAR_DAYS = 100
# Spark's own error class, and the exception of a catalog such as Iceberg's.
_NO_DATABASE = ("SCHEMA_NOT_FOUND", "NoSuchNamespaceException")


def check_catalog(
    spark: SparkSession,
    database: str,
    tables: Iterable[str],
    job: JobIdentity | None,
    *,
    is_rerun: bool = False,
) -> None:
    """Raises unless these tables are free or ours and, given a `job`, hold no other job's rows.

    `is_rerun` says that the output folder holds this job's result for its date.
    """
    with _refusals_explained(database):
        present = _tables_in(spark, database)
        for name in sorted(present.intersection(tables)):
            if _MARK not in _properties(spark, database, name):
                raise OutputError(
                    f"The table {database}.{name} was not made by auc-spark, so it is left alone. "
                    "Give `catalog` a database of its own."
                )
        if job and "metrics" in present:
            _refuse_other_job(spark, database, job, is_rerun)


def write_catalog(result: Tables, database: str, date: str) -> None:
    spark = result.spark
    with _refusals_explained(database):
        present = _tables_in(spark, database)
        for name in result.held:
            target = _quoted(database, name)
            frame = result.table(name)
            if name == "metrics":
                job = dataclasses.asdict(JobIdentity.of_run(result.info, date))
                frame = frame.withColumn(_JOB, F.lit(json.dumps(job)))
            if name in present:
                _add_columns(spark, target, frame.schema.fields)
            else:
                _create(spark, target, _widest_fields(name, frame, result.info.options))
            _replace_date(spark, target, frame, date)
        # A rerun without some analysis must not leave the earlier run's rows of it.
        others = {analyzer.table for analyzer in ANALYZERS} - result.held.keys()
        for name in sorted(present & others):
            if _MARK in _properties(spark, database, name):
                _replace_date(spark, _quoted(database, name), spark.range(0).select(), date)


@contextmanager
def _refusals_explained(database: str) -> Iterator[None]:
    try:
        yield
    except PySparkException as error:
        if not isinstance(error, AnalysisException) and "PERMISSION" not in str(error).upper():
            raise
        raise OutputError(f"Cannot use the database {database!r}: {cause_of(error)}") from None


def _tables_in(spark: SparkSession, database: str) -> set[str]:
    try:
        rows = spark.sql(f"SHOW TABLES IN {_quoted(database)}").collect()
    except Exception as error:
        # A catalog's own exception comes through Py4J, and is none of PySpark's.
        if not any(sign in str(error) for sign in _NO_DATABASE):
            raise
        # Only now: even with IF NOT EXISTS it takes a privilege that writing does not.
        spark.sql(f"CREATE DATABASE IF NOT EXISTS {_quoted(database)}")
        return set()
    return {row.tableName for row in rows if not row.isTemporary}


def _properties(spark: SparkSession, database: str, table: str) -> dict[str, str]:
    rows = spark.sql(f"SHOW TBLPROPERTIES {_quoted(database, table)}").collect()
    return {row.key: row.value for row in rows}


def _refuse_other_job(spark: SparkSession, database: str, job: JobIdentity, is_rerun: bool) -> None:
    metrics = spark.table(_quoted(database, "metrics"))
    record = F.col(_JOB) if _JOB in metrics.columns else F.lit(None).cast("string")
    days = F.abs(F.datediff("date", F.lit(job.date)))
    near = metrics.where(days <= _NEAR_DAYS).select(days.alias("days"), record.alias("record"))
    # A date without a record was written before there were any, and matters only to its rerun.
    known = near.where("record IS NOT NULL OR days = 0")
    nearest = known.orderBy("days").first()
    if nearest is None:
        return
    place = f"For {job.date}, the database {database}"
    if nearest.record is None:
        if not is_rerun:
            raise OutputError(
                f"{place} holds a result that the output folder does not, so it may be another "
                "job's. Give each job a `catalog` of its own, or set `replace` (--replace)."
            )
        return
    other = JobIdentity(**json.loads(nearest.record))
    if nearest.days == 0:
        job.refuse_to_erase(other, place)
    # A job may replace all its models from one date to the next.
    elif job.shares_a_model(other) and (difference := job.difference(other)):
        raise OutputError(
            f"The database {database} holds the result of another job for {other.date}: "
            f"{difference}. Give each job a `catalog` of its own, or set `replace` (--replace)."
        )


def _widest_fields(name: str, frame: DataFrame, options: Options) -> list[StructField]:
    """With the types and columns of `weight` and `unit`, since a column cannot change its type."""
    options = dataclasses.replace(options, weight="any", unit="any")
    widest = from_arrow_schema(table_schemas(options).get(name, pa.schema([]))).fields
    names = {field.name for field in widest}
    return [*widest, *(field for field in frame.schema.fields if field.name not in names)]


def _create(spark: SparkSession, target: str, fields: list[StructField]) -> None:
    # Spark 3.5 would otherwise make a Hive text table.
    provider = setting(spark, "spark.sql.sources.default")
    spark.sql(
        f"CREATE TABLE IF NOT EXISTS {target} ({_declared(fields)}, `date` date) "
        + (f"USING {_quoted(provider)} " if provider else "")
        + f"PARTITIONED BY (`date`) TBLPROPERTIES ('{_MARK}' = '1')"
    )


def _add_columns(spark: SparkSession, target: str, fields: list[StructField]) -> None:
    known = {name.lower() for name in spark.table(target).columns}
    if new := [field for field in fields if field.name.lower() not in known]:
        spark.sql(f"ALTER TABLE {target} ADD COLUMNS ({_declared(new)})")


def _replace_date(spark: SparkSession, target: str, frame: DataFrame, date: str) -> None:
    # The columns of `mistakes` have the user's own names, in any case and with any characters.
    given = {name.lower(): name for name in frame.columns}

    def column(field: StructField) -> Column:
        name = given.get(field.name.lower())
        values = F.col(_backticked(name)) if name else F.lit(None)
        return values.cast(field.dataType).alias(field.name)

    rows = frame.select([column(field) for field in spark.table(target).drop("date").schema])
    view = f"auc_spark_{uuid4().hex}"
    rows.createTempView(view)
    try:
        # A static partition is replaced even by no rows, and no other one is touched.
        spark.sql(f"INSERT OVERWRITE {target} PARTITION (`date` = '{date}') TABLE {view}")
    finally:
        spark.catalog.dropTempView(view)


def _declared(fields: list[StructField]) -> str:
    return ", ".join(
        f"{_backticked(field.name)} {field.dataType.simpleString()}" for field in fields
    )


def _quoted(*names: str) -> str:
    """A table or a database, whose name may be one such as `catalog.schema`."""
    return ".".join(map(_backticked, ".".join(names).split(".")))


def _backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
