"""A pip-installed Spark Connect client, whose server's Python lacks auc-spark."""

import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import auc_spark
from tests.platforms.support import DAILY, assert_same_tables, run, scores

pytestmark = pytest.mark.slow

CLIENT = f"""
import os, sys
from pyspark.sql import SparkSession
import auc_spark

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
spark.conf.set("spark.auc.bucketRows", 2000)


def look(batches):
    import pyarrow, subprocess

    # In a new process, since this worker may have served another test's client.
    tried = subprocess.run([sys.executable, "-I", "-c", "import auc_spark"], capture_output=True)
    yield pyarrow.record_batch([[b"ModuleNotFoundError" in tried.stderr]], ["lacking"])


assert spark.range(1).coalesce(1).mapInArrow(look, "lacking boolean").first().lacking
table = spark.read.parquet(os.path.abspath("scores.parquet"))
auc_spark.evaluate(table, **{DAILY}).save(os.path.abspath("out"))
"""


def test_the_client_ships_its_code_and_saves_the_tables_of_local_mode(connect_server, tmp_path):
    pq.write_table(scores(5000), tmp_path / "scores.parquet")
    run([sys.executable, "-c", CLIENT, connect_server], tmp_path)

    expected = auc_spark.evaluate(scores(5000), **DAILY, engine="local")
    assert_same_tables(auc_spark.load(tmp_path / "out"), expected)


WITH_A_REFERENCE = """
import os, sys
from pyspark.sql import SparkSession
import auc_spark

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
table = spark.read.parquet(os.path.abspath("scores.parquet"))
result = auc_spark.evaluate(table, label="clicked", scores="v2", segments="shop", reference="then")
stability = result.to_pandas("stability")
assert (len(stability), stability["psi"].max(), stability["change"].abs().max()) == (19_001, 0, 0)
"""


def test_a_reference_near_its_limit_fits_in_a_plan(connect_server, tmp_path):
    table = scores(19_000 * 110)
    table = table.append_column("shop", [np.arange(len(table)) % 19_000])
    pq.write_table(table, tmp_path / "scores.parquet")
    job = {"label": "clicked", "scores": "v2", "segments": "shop", "engine": "local"}
    auc_spark.evaluate(table, **job).save(tmp_path / "then")
    run([sys.executable, "-c", WITH_A_REFERENCE, connect_server], tmp_path)
