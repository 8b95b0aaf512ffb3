"""Run by test_thin_client.py under pyspark-client, as on serverless Spark: on_serverless.py URL."""

import importlib.util
import sys
import warnings

from pyspark.errors import AnalysisException
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.session import SparkSession

import auc_spark
from auc_spark.cli import main
from auc_spark.spark.session import get_session, is_connect


class PlatformSession(SparkSession):
    """A platform's own class, whose user may write tables but not create a database."""

    def sql(self, query, *arguments, **keywords):
        if query.startswith("CREATE DATABASE"):
            raise AnalysisException("PERMISSION_DENIED: User does not have CREATE SCHEMA")
        return super().sql(query, *arguments, **keywords)


def refused_to_us(method):
    """PySpark's own calls read the few settings that serverless allows."""

    def call(self, *arguments, **keywords):
        if sys._getframe(1).f_globals["__name__"].startswith("auc_spark"):
            raise AnalysisException(f"[CONFIG_NOT_AVAILABLE] {arguments[0]} is not available.")
        return method(self, *arguments, **keywords)

    return call


if __name__ == "__main__":
    assert importlib.util.find_spec("py4j") is None
    spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
    spark.sql("CREATE DATABASE monitoring")
    spark.__class__ = PlatformSession
    RuntimeConf.get, RuntimeConf.set = map(refused_to_us, (RuntimeConf.get, RuntimeConf.set))
    warnings.filterwarnings("error", "PySpark does not yet fully support pandas")
    assert is_connect(spark)
    assert get_session() is spark

    result = auc_spark.load("out", "2027-01-01")
    gates = [{"max_drop_vs_previous": 0}]
    assert result.save("out", date="2027-01-02", catalog="monitoring", gates=gates).passed
    days = auc_spark.history("out")
    assert main(["gate", "out", "--date=2027-01-02"]) == 0
    assert main(["gate", "dbfs:/Volumes/main/auc"]) == 2
    warnings.resetwarnings()
    assert (days.count(), spark.table("monitoring.metrics").count()) == (12, 6)
