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
from auc_spark.results.errors import OutputError, cause_of
from auc_spark.results.identity import Job
from auc_spark.results.tables import Tables
from auc_spark.schema import table_schemas
from auc_spark.session import setting

# The table property that tells our tables from someone else's of the same name.
_MARK = "auc_spark.format"
# The property of `metrics` that says which labels and rows its figures are about.
_JOB = "auc_spark.job"


def check_catalog(
    spark: SparkSession, database: str, date: str, tables: Iterable[str], job: Job | None
) -> None:
    """Raises unless these tables are free or ours and, given a `job`, hold no other job's rows."""
    with _refusals_explained(database):
        present = _tables_in(spark, database)
        for name in sorted(present.intersection(tables)):
            if _MARK not in _properties(spark, database, name):
                raise OutputError(
                    f"The table {database}.{name} was not made by auc-spark, so it is left alone. "
                    "Give `catalog` a database of its own."
                )
        if job and "metrics" in present:
            _refuse_other_job(spark, database, date, job)


def write_catalog(result: Tables, database: str, date: str) -> None:
    spark = result.spark
    with _refusals_explained(database):
        present = _tables_in(spark, database)
        for name in result.held:
            target = _quoted(database, name)
            frame = result.table(name)
            if name in present:
                _add_columns(spark, target, frame.schema.fields)
            else:
                _create(spark, target, _widest_fields(result, name))
            _replace_date(spark, target, frame, date)
        # A rerun without some analysis must not leave the earlier run's rows of it.
        others = {analyzer.table for analyzer in ANALYZERS} - result.held.keys()
        for name in sorted(present & others):
            if _MARK in _properties(spark, database, name):
                _replace_date(spark, _quoted(database, name), spark.range(0).select(), date)
        _record_job(spark, database, Job.of_run(result.info))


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
    except AnalysisException as error:
        if "SCHEMA_NOT_FOUND" not in str(error):
            raise
        # Only now: even with IF NOT EXISTS it takes a privilege that writing does not.
        spark.sql(f"CREATE DATABASE IF NOT EXISTS {_quoted(database)}")
        return set()
    return {row.tableName for row in rows if not row.isTemporary}


def _properties(spark: SparkSession, database: str, table: str) -> dict[str, str]:
    rows = spark.sql(f"SHOW TBLPROPERTIES {_quoted(database, table)}").collect()
    return {row.key: row.value for row in rows}


def _recorded_job(spark: SparkSession, database: str) -> Job | None:
    recorded = _properties(spark, database, "metrics").get(_JOB)
    return Job(**json.loads(bytes.fromhex(recorded))) if recorded else None


def _as_record(job: Job) -> Job:
    """What holds for all dates, so that the table is altered rarely.

    A date's models are in its rows, so here each label stands in for its models.
    """
    labels = {label: label for label in sorted(job.labels.values())}
    return dataclasses.replace(job.on_any_date(), labels=labels)


def _record_job(spark: SparkSession, database: str, job: Job) -> None:
    record = _as_record(job)
    if _recorded_job(spark, database) != record:
        # In hexadecimal, which no quote or parser setting can affect.
        text = json.dumps(dataclasses.asdict(record)).encode().hex()
        target = _quoted(database, "metrics")
        spark.sql(f"ALTER TABLE {target} SET TBLPROPERTIES ('{_JOB}' = '{text}')")


def _refuse_other_job(spark: SparkSession, database: str, date: str, job: Job) -> None:
    recorded = _recorded_job(spark, database)
    own = _as_record(job)
    if recorded and not own.covers(recorded):
        raise OutputError(
            f"The database {database} holds the results of another job ({recorded.summary}). Give "
            "each job a `catalog` of its own, or set `replace` (--replace)."
        )
    metrics = spark.table(_quoted(database, "metrics")).where(f"`date` = '{date}'")
    models = sorted(row.model for row in metrics.select("model").distinct().collect())
    if models:
        label = next(iter((recorded or own).labels))
        there = Job({model: job.labels.get(model, label) for model in models})
        job.refuse_to_erase(there, f"For {date}, the database {database}")


def _widest_fields(result: Tables, name: str) -> list[StructField]:
    """With the types and columns of `weight` and `unit`, since a column cannot change its type."""
    options = dataclasses.replace(result.info.options, weight="any", unit="any")
    widest = from_arrow_schema(table_schemas(options).get(name, pa.schema([]))).fields
    names = {field.name for field in widest}
    return [*widest, *(f for f in result.table(name).schema.fields if f.name not in names)]


def _create(spark: SparkSession, target: str, fields: list[StructField]) -> None:
    # Spark 3.5 would otherwise make a Hive text table.
    provider = setting(spark, "spark.sql.sources.default")
    spark.sql(
        f"CREATE TABLE IF NOT EXISTS {target} ({_declared(fields)}, `date` date) "
        + (f"USING {_quoted(provider)} " if provider else "")
        + f"PARTITIONED BY (`date`) TBLPROPERTIES ('{_MARK}' = '1')"
    )


def _add_columns(spark: SparkSession, target: str, fields: list[StructField]) -> None:
    known = spark.table(target).columns
    if new := [field for field in fields if field.name not in known]:
        spark.sql(f"ALTER TABLE {target} ADD COLUMNS ({_declared(new)})")


def _replace_date(spark: SparkSession, target: str, frame: DataFrame, date: str) -> None:
    given = frame.columns

    def column(field: StructField) -> Column:
        values = F.col(field.name) if field.name in given else F.lit(None)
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
    return ", ".join(f"{_quoted(field.name)} {field.dataType.simpleString()}" for field in fields)


def _quoted(*names: str) -> str:
    parts = ".".join(names).split(".")
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)
