"""The job under spark-submit, with a Hive metastore and a default file system that is not local."""

import sys

import pyarrow.parquet as pq
import pytest

from tests.platforms.support import CHECKOUT, SPARK_HOME, SPARK_SUBMIT, run, scores

pytestmark = pytest.mark.slow

DASHBOARD = """
from pyspark.sql import SparkSession
import auc_spark

spark = SparkSession.builder.getOrCreate()
auc_spark.load("/data/out", "2027-01-01").save("/data/out", date="2027-01-02", catalog="monitoring")
days = spark.sql("SELECT string(date), auc FROM monitoring.metrics ORDER BY date").collect()
print("DAYS", [tuple(day) for day in days], auc_spark.history("/data/out").count())
"""


def test_a_later_application_finds_the_folder_and_the_catalog_tables(tmp_path):
    (tmp_path / "mount").mkdir()
    pq.write_table(scores(500), tmp_path / "mount/scores.parquet")
    (tmp_path / "dashboard.py").write_text(DASHBOARD)
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": (tmp_path / "warehouse").as_uri(),
        "spark.hadoop.hive.exec.scratchdir": (tmp_path / "scratch").as_uri(),
        "spark.hadoop.fs.defaultFS": "viewfs://test",
        "spark.hadoop.fs.viewfs.mounttable.test.link./data": (tmp_path / "mount").as_uri(),
    }
    submit = [SPARK_SUBMIT, "--master=local[2]", *(f"--conf={k}={v}" for k, v in settings.items())]
    variables = {"SPARK_HOME": SPARK_HOME, "PYSPARK_PYTHON": sys.executable}
    flags = "--input /data/scores.parquet --label clicked --score v1 --output /data/out"
    flags += " --date 2027-01-01 --catalog monitoring"

    run([*submit, CHECKOUT / "jobs/compute_auc.py", *flags.split()], tmp_path, **variables)
    log = run([*submit, "dashboard.py"], tmp_path, **variables)

    (auc,) = pq.read_table(tmp_path / "mount/out/date=2027-01-01/metrics")["auc"].to_pylist()
    assert f"DAYS {[('2027-01-01', auc), ('2027-01-02', auc)]} 2" in log
