"""Finds the Spark session, or starts one."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from auc_spark.errors import AucSparkError

_GIB = 2**30


def get_session(*, hive: bool = False) -> SparkSession:
    """The running session, the one that the user has set up, or else local Spark."""
    if active := SparkSession.getActiveSession():
        return active
    builder = SparkSession.builder
    if hive and "SPARK_REMOTE" not in os.environ:
        builder = builder.enableHiveSupport()
    if _is_set_up_by_user():
        return builder.getOrCreate()
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        raise AucSparkError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with jvm_kept_quiet():
        spark = builder.config(map=local_settings()).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def is_on_one_machine(spark: SparkSession) -> bool:
    """Whether this process and all tasks are, which through Connect nothing tells."""
    master = "" if is_connect(spark) else spark.sparkContext.master
    return bool(re.fullmatch(r"local(\[.*\])?", master or ""))


def local_settings() -> dict[str, Any]:
    """Settings for Spark on this machine alone."""
    is_linux = sys.platform == "linux"
    huge_pages = "-XX:+UseTransparentHugePages" if is_linux else ""
    return {
        "spark.app.name": "auc-spark",
        # The rest is for the Python workers and the page cache.
        "spark.driver.memory": f"{min(max(_memory_bytes() // _GIB // 3, 1), 31)}g",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": f"-XX:+UseParallelGC {huge_pages}",
        # Elsewhere, the temporary folder's path can be too long for a socket.
        "spark.python.unix.domain.socket.enabled": str(is_linux).lower(),
        # Otherwise a table of a few splits leaves cores idle while its last one is read.
        "spark.sql.files.minPartitionNum": str(2 * (os.cpu_count() or 1)),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # Otherwise Spark refuses a whole file of pandas's for one column of nanosecond times.
        "spark.sql.legacy.parquet.nanosAsLong": "true",
        # Scores hardly compress, and here they cross no network.
        "spark.shuffle.compress": "false",
        "spark.shuffle.file.buffer": "1m",
    }


def _is_set_up_by_user() -> bool:
    """By spark-submit, Spark Connect or spark-defaults.conf. Settings in code would override it."""
    from pyspark import SparkContext

    if SparkContext._gateway or os.environ.keys() & {
        "PYSPARK_GATEWAY_PORT",
        "PYSPARK_SUBMIT_ARGS",
        "SPARK_REMOTE",
    }:
        return True
    folder = os.environ.get("SPARK_CONF_DIR") or Path(os.environ.get("SPARK_HOME", "/"), "conf")
    defaults = Path(folder, "spark-defaults.conf")
    return defaults.is_file() and bool(re.search(r"^\s*spark\.", defaults.read_text(), re.M))


def _memory_bytes() -> int:
    sizes = []
    with suppress(AttributeError, ValueError):
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(OSError, ValueError):
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes, default=8 * _GIB)


@contextmanager
def jvm_kept_quiet() -> Iterator[None]:
    """A JVM started inside writes its log to a scratch file, which is shown if it cannot start."""
    sys.stderr.flush()
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            yield
        except Exception as error:
            log.seek(0)
            said = log.read().decode(errors="replace").strip()[-1000:] or error
            raise AucSparkError(
                f"Spark did not start. It needs Java 17 or later.\n{said}"
            ) from None
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
