"""A Spark Connect server on a free port of this machine, run by the newest Spark that we test."""

import re
import socket
import time
from contextlib import contextmanager

import pyspark

from tests.platforms.support import CHECKOUT, started

NEWEST_PYTHON = CHECKOUT / ".venv/bin/python"
SERVER = """
import sys, time
from pyspark.sql import SparkSession

settings = {
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    # As in conf/local.properties. This one JVM is the driver and the executor of many tests.
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.sql.shuffle.partitions": 3,
} | dict(setting.split("=", 1) for setting in sys.argv[1:])
SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
print("Listening", flush=True)
time.sleep(3600)
"""
# PyPI has no Connect server of Spark 3.5, so its client meets a newer one. That one's workers
# expect every pickled string type to have a collation, which came with Spark 4.
FOR_OLD_CLIENTS = """
from pyspark import daemon
from pyspark.sql.types import StringType

StringType.collation = "UTF8_BINARY"
daemon.manager()
"""


@contextmanager
def serving(folder, *settings, worker_python=NEWEST_PYTHON):
    """Gives the server's address. Each setting is `name=value`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    if pyspark.__version__.startswith("3."):
        (folder / "for_old_clients.py").write_text(FOR_OLD_CLIENTS)
        settings += ("spark.python.daemon.module=for_old_clients",)
    command = [NEWEST_PYTHON, "-c", SERVER, f"spark.connect.grpc.binding.port={port}", *settings]
    with started(command, folder, PYSPARK_PYTHON=worker_python, PYTHONPATH=folder) as server:
        while not re.search("^Listening", log := (folder / "log.txt").read_text(), re.M):
            assert server.poll() is None, log
            time.sleep(0.2)
        yield f"sc://127.0.0.1:{port}"
