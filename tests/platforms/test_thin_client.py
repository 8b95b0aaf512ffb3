"""Saving from pyspark-client, which has no JVM and no Py4J, to a real Spark Connect server."""

import re
import socket
import sys
import time

import pytest

from tests.platforms.support import CHECKOUT, run, started
from tests.results.samples import sample

pytestmark = pytest.mark.slow

SERVER = """
import sys, time
from pyspark.sql import SparkSession

settings = {
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": sys.argv[1],
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}
SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
print("Listening", flush=True)
time.sleep(900)
"""


def test_a_client_with_no_settings_and_few_rights_saves_to_a_catalog(py_files, tmp_path):
    sample(2).save(tmp_path / "out", date="2027-01-01")
    (folder := tmp_path / "server").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    with started([sys.executable, "-c", SERVER, port], folder) as server:
        while not re.search("^Listening", log := (folder / "log.txt").read_text(), re.M):
            assert server.poll() is None, log
            time.sleep(0.2)
        # Airflow's Spark provider brings pyspark-client, in place of PySpark.
        python = CHECKOUT / ".venv-airflow3/bin/python"
        command = [python, CHECKOUT / "tests/platforms/on_serverless.py", f"sc://127.0.0.1:{port}"]
        assert "with no scheme: /Volumes/main/auc" in run(command, tmp_path, PYTHONPATH=py_files)
