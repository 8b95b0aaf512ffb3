"""Serverless Spark, as a real Connect server and client with things taken away."""

import json

import pytest

import auc_spark
from tests.platforms.support import CHECKOUT, assert_same_tables, run
from tests.runtime.support import EVERYTHING, locally, write_files

pytestmark = pytest.mark.slow

CLIENT = """
import importlib.util, json, os, sys
import numpy, pyarrow
from pyspark.errors import AnalysisException
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession
import auc_spark
from auc_spark.runtime import guest


class PlatformSession(SparkSession):
    pass


def refuse(owner, name):
    method = getattr(owner, name)

    def call(*arguments, **keywords):
        # PySpark's own calls read the few settings that serverless allows.
        if sys._getframe(1).f_globals["__name__"].startswith("pyspark"):
            return method(*arguments, **keywords)
        refused.add(name)
        raise AnalysisException(f"[NOT_SUPPORTED_WITH_SERVERLESS] {name} is not supported.")

    setattr(owner, name, call)


def look(batches):
    import numpy, pyspark

    try:
        context = str(pyspark.TaskContext.get())
    except RuntimeError as error:
        context = str(error)
    yield pyarrow.record_batch([[numpy.__version__[0]], [context]], ["numpy", "context"])


spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
spark.__class__, refused = PlatformSession, set()
for name in ("persist", "cache", "unpersist", "checkpoint", "localCheckpoint"):
    refuse(DataFrame, name)
for name in ("get", "set", "unset"):
    refuse(RuntimeConf, name)
worker = spark.range(1).coalesce(1).mapInArrow(look, "numpy string, context string").first()
assert tuple(worker) == ("1", "This platform has no TaskContext.")
assert numpy.__version__[0] == "2" and importlib.util.find_spec("py4j") is None

table, options = spark.read.parquet(os.path.abspath("scores")), json.loads(sys.argv[2])
auc_spark.evaluate(table, **options).save(os.path.abspath("small"))
ranks = auc_spark.with_average_rank(table.where("a IS NOT NULL"), "a")
rows, total = ranks.selectExpr("count(*)", "sum(rank)").first()
assert total == rows * (rows + 1) / 2

# No setting can make these rows count as many.
sizes_of = guest.sizes_of
guest.sizes_of = lambda spark: type(sizes_of(spark))(bucket_rows=600)
auc_spark.evaluate(table.repartition(3), **options).save(os.path.abspath("large"))
assert refused == {"persist", "get"}, refused
"""


def test_a_thin_client_with_no_cache_settings_or_task_context_and_another_numpy(
    connect_server, py_files, tmp_path
):
    (tmp_path / "scores").mkdir()
    write_files(tmp_path / "scores")
    # Airflow's Spark provider brings pyspark-client, in place of PySpark.
    python = CHECKOUT / ".venv-airflow3/bin/python"
    (tmp_path / "client.py").write_text(CLIENT)
    command = [python, "client.py", connect_server, json.dumps(EVERYTHING)]
    run(command, tmp_path, PYTHONPATH=py_files)

    for name in ("small", "large"):
        assert_same_tables(auc_spark.load(tmp_path / name), locally())
