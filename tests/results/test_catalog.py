from unittest.mock import Mock
from uuid import uuid4

import pyarrow as pa
import pytest

from auc_spark.errors import OptionError
from auc_spark.results import OutputError, Result
from auc_spark.results.catalog import check_catalog, write_catalog
from auc_spark.results.identity import JobIdentity
from tests.engines import evaluated
from tests.results.samples import of_job, sample, with_every_analysis


@pytest.fixture
def database(spark):
    name = f"d{uuid4().hex}"
    yield name
    spark.sql(f"DROP DATABASE IF EXISTS {name} CASCADE")


def write_only(spark, database, result, *tables):
    held = {name: result.held[name] for name in tables}
    write_catalog(Result(spark, held, result.info), database, "2027-01-01")


def rows_by_date(spark, table):
    return {str(date): rows for date, rows in spark.table(table).groupBy("date").count().collect()}


@pytest.mark.core
def test_a_rerun_replaces_its_own_partition_even_with_no_rows(spark, database, tmp_path):
    sample(2).save(tmp_path, date="2027-01-01", catalog=database)
    spark.sql(
        f"INSERT INTO {database}.comparisons (model, date) VALUES ('stale', DATE '2027-01-02')"
    )
    tables = sample(3).held | {"comparisons": sample(3).held["comparisons"].slice(0, 0)}
    Result(spark, tables, sample(3).info).save(tmp_path, date="2027-01-02", catalog=database)

    assert rows_by_date(spark, f"{database}.metrics") == {"2027-01-01": 6, "2027-01-02": 8}
    assert rows_by_date(spark, f"{database}.comparisons") == {"2027-01-01": 3}
    first = spark.table(f"{database}.metrics").where("date = '2027-01-01'").collect()
    assert sorted(row.auc for row in first) == sorted(sample(2).held["metrics"]["auc"].to_pylist())


def test_the_catalog_gains_tables_and_columns_and_keeps_no_stale_rows(spark, database, tmp_path):
    held, info = {name: sample(2).held[name] for name in ("metrics", "gains")}, sample(2).info
    wider = held["metrics"].append_column("later", pa.repeat(0.5, 6))
    later = {"metrics": wider, "news": pa.table({"figure": [1.5]})}
    for tables, date in ((held, "2027-01-01"), (held, "2027-01-02"), (later, "2027-01-02")):
        write_catalog(Result(spark, tables, info), database, date)

    metrics = spark.table(f"{database}.metrics").selectExpr("string(date)", "later").distinct()
    assert sorted(metrics.collect()) == [("2027-01-01", None), ("2027-01-02", 0.5)]
    assert rows_by_date(spark, f"{database}.news") == {"2027-01-02": 1}
    assert list(rows_by_date(spark, f"{database}.gains")) == ["2027-01-01"]


def test_the_tables_of_further_analyses_reach_the_catalog_and_leave_with_a_rerun(spark, database):
    result = with_every_analysis()
    further = ("metrics", "calibration", "stability", "stability_bands")
    write_only(spark, database, result, *further)
    for name in further:
        assert rows_by_date(spark, f"{database}.{name}") == {"2027-01-01": len(result.held[name])}

    write_only(spark, database, result, "metrics")
    assert rows_by_date(spark, f"{database}.stability") == {}


def test_the_tables_of_decisions_reach_the_catalog_under_the_users_own_names(spark, database):
    table = {"y": [1, 0] * 2, "a": [2, 1] * 2, "b.2": [1, 2] * 2, "seed": [1, 1, 2, 2]}
    table |= {"date": ["Monday"] * 4, "Free text": ["x"] * 4}
    job = {"label": "y", "scores": ["a", "b.2"], "baseline": "a", "swaps": True, "fold": "seed"}
    result = evaluated(table, **job, mistakes=1, keep=["date", "Free text"])
    write_only(spark, database, result, "swaps", "folds", "mistakes")

    assert spark.table(f"{database}.swaps").count() == len(result.held["swaps"])
    assert {row.mean_auc for row in spark.table(f"{database}.folds").collect()} == {0, 1}
    row = spark.table(f"{database}.mistakes").where("outcome = 'negative'").first()
    assert (row["score_b.2"], row["kept_date"], row["Free text"]) == (2, "Monday", "x")


def test_another_job_does_not_erase_the_catalog(spark, database, tmp_path):
    ours = {"where": "region = 1 AND token = 'USDT'", "source": {"input": "us.csv"}}
    write_only(spark, database, of_job(**ours), "metrics")

    for date, change in [
        ("2027-01-01", {"models": ("v1",)}),
        ("2027-01-01", {"where": "region = 1 AND token = 'USDC'"}),
        ("2027-01-01", {"source": {"input": "fr.csv"}}),
        ("2027-01-02", {"where": "region = 2 AND token = 'USDT'"}),
    ]:
        with pytest.raises(OutputError, match=r"another job.*--replace"):
            of_job(**ours | change).save(tmp_path, date=date, catalog=database)
    assert not list(tmp_path.iterdir())
    assert rows_by_date(spark, f"{database}.metrics") == {"2027-01-01": 8}
    assert "USDT" not in str(spark.table(f"{database}.metrics").first())


def test_a_date_that_names_no_job_is_replaced_only_from_the_folder_that_has_it(spark, database):
    spark.sql(f"CREATE DATABASE {database}")
    spark.sql(
        f"CREATE TABLE {database}.metrics USING parquet PARTITIONED BY (date) TBLPROPERTIES "
        "('auc_spark.format' = '1') AS SELECT 'v1' AS model, DATE '2027-01-01' AS date"
    )
    monday, tuesday = (JobIdentity.of_run(sample(2).info, f"2027-01-0{day}") for day in (1, 2))

    check_catalog(spark, database, ["metrics"], tuesday)
    check_catalog(spark, database, ["metrics"], monday, is_rerun=True)
    with pytest.raises(OutputError, match="may be another job's"):
        check_catalog(spark, database, ["metrics"], monday)


def test_a_catalog_with_its_own_error_for_a_missing_database_gets_one():
    session = Mock()
    missing = "org.apache.iceberg.exceptions.NoSuchNamespaceException: Namespace does not exist"
    session.sql.side_effect = [RuntimeError(missing), None]
    check_catalog(session, "lake.auc", ["metrics"], None)
    session.sql.assert_called_with("CREATE DATABASE IF NOT EXISTS `lake`.`auc`")


def test_a_filter_that_holds_the_date_is_one_job_on_every_date(spark, database, tmp_path):
    for date in ("2027-01-01", "2027-01-02", "2027-01-01"):
        job = of_job(where=f"day = '{date}'", source={"input": f"in/{date}"})
        only_metrics = Result(spark, {"metrics": job.held["metrics"]}, job.info)
        check_catalog(spark, database, ["metrics"], JobIdentity.of_run(job.info, date))
        write_catalog(only_metrics, database, date)
    assert rows_by_date(spark, f"{database}.metrics") == {"2027-01-01": 8, "2027-01-02": 8}


def test_gates_and_the_catalog_compute_no_table_a_second_time(spark, database, tmp_path):
    computed, base = spark.sparkContext.accumulator(0), sample(2)

    def counted(batches):
        for batch in batches:
            computed.add(len(batch))
            yield batch

    points = Result(spark, base.held, base.info).operating_points
    tables = base.held | {"operating_points": points.mapInArrow(counted, points.schema)}
    gates = [{"min_tpr": 0, "at_fpr": 0.1}]
    Result(spark, tables, base.info).save(
        tmp_path, date="2027-01-01", gates=gates, catalog=database
    )

    rows = len(base.held["operating_points"])
    assert (computed.value, spark.table(f"{database}.operating_points").count()) == (rows, rows)


def test_someone_elses_table_is_left_alone(spark, database, tmp_path):
    spark.sql(f"CREATE DATABASE {database}")
    spark.sql(f"CREATE TABLE {database}.metrics USING parquet AS SELECT 1 AS theirs")

    with pytest.raises(OutputError, match="not made by auc-spark"):
        sample(2).save(tmp_path, date="2027-01-01", catalog=database)
    assert spark.table(f"{database}.metrics").first().theirs == 1


def test_a_database_name_is_never_run_as_sql(spark, database, tmp_path):
    with pytest.raises(OutputError, match="Cannot use the database"):
        sample(2).save(tmp_path, date="2027-01-01", catalog=f"{database}` COMMENT 'x' --")
    assert not spark.catalog.databaseExists(database)


def test_catalog_tables_need_a_date(spark, tmp_path):
    with pytest.raises(OptionError, match="needs `date`"):
        sample(2).save(tmp_path, catalog="monitoring")
