"""A pip-installed Spark Connect client, whose server's Python lacks auc-spark."""

import sys

import pyarrow.parquet as pq
import pytest

import auc_spark
from tests.platforms.support import DAILY, assert_same_tables, run, scores

pytestmark = pytest.mark.slow

CLIENT = f"""
from pyspark.sql import SparkSession
import auc_spark

settings = {{
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}}
spark = SparkSession.builder.remote("local[2]").config(map=settings).getOrCreate()
spark.conf.set("spark.auc.bucketRows", 2000)


def look(batches):
    import importlib.util, pyarrow

    yield pyarrow.record_batch([[importlib.util.find_spec("auc_spark") is None]], ["lacking"])


assert spark.range(1).coalesce(1).mapInArrow(look, "lacking boolean").first().lacking
auc_spark.evaluate(spark.read.parquet("scores.parquet"), **{DAILY}).save("out")
"""


def test_the_client_ships_its_code_and_saves_the_tables_of_local_mode(spark, bare_python, tmp_path):
    pq.write_table(scores(5000), tmp_path / "scores.parquet")
    run([sys.executable, "-c", CLIENT], tmp_path, PYSPARK_PYTHON=bare_python)

    assert_same_tables(auc_spark.load(tmp_path / "out"), auc_spark.evaluate(scores(5000), **DAILY))
