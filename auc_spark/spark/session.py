"""Finds the Spark session, or starts one. PySpark is imported only when one is needed."""

from __future__ import annotations

import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auc_spark.errors import AucSparkError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_GIB = 2**30
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_CONNECT = "pyspark.sql.connect.session"
_SET_BY_A_LAUNCHER = {
    "PYSPARK_GATEWAY_PORT",
    "PYSPARK_SUBMIT_ARGS",
    "SPARK_REMOTE",
    "DATABRICKS_RUNTIME_VERSION",
}


def get_session(*, hive: bool = False) -> SparkSession:
    """The running session, the one that the user has set up, or else local Spark."""
    if running := running_session():
        return running
    with pandas_warning_hidden(), _interrupt_handler_kept():
        return _start(hive)


def _start(hive: bool) -> SparkSession:
    import pyspark
    from pyspark.sql import SparkSession

    builder = SparkSession.builder
    if "SPARK_REMOTE" in os.environ:
        return builder.getOrCreate()
    if not hasattr(pyspark, "SparkContext"):
        raise AucSparkError(
            "This needs Spark, and pyspark-client cannot start one. "
            "Create a Spark Connect session first, or set SPARK_REMOTE."
        )
    if hive:
        builder = builder.enableHiveSupport()
    if is_set_up_by_user():
        return builder.getOrCreate()
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        raise AucSparkError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with jvm_kept_quiet():
        spark = builder.config(map=local_settings()).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def running_session() -> SparkSession | None:
    """This thread's session or else the process's, classic or Connect. It starts nothing."""
    for name in (_CONNECT, "pyspark.sql.session"):
        if kind := getattr(sys.modules.get(name), "SparkSession", None):
            from pyspark.errors import PySparkRuntimeError

            with suppress(PySparkRuntimeError):
                return kind.active()
    return None


def is_connect(spark: SparkSession) -> bool:
    """Also for a platform's own subclass."""
    return any(kind.__module__ == _CONNECT for kind in type(spark).__mro__)


def setting(spark: SparkSession, name: str, default: str | None = None) -> str | None:
    """Give a default for a name that Spark SQL has none for: its error takes 15 ms to arrive.

    Serverless Spark refuses to tell most settings, even when it is given a default.
    """
    from pyspark.errors import PySparkException

    with suppress(PySparkException):
        return spark.conf.get(name) if default is None else spark.conf.get(name, default)
    return default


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
        "spark.driver.memory": f"{min(max(memory_bytes() // _GIB // 3, 1), 31)}g",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": f"-XX:+UseParallelGC {huge_pages}",
        # Elsewhere, the temporary folder's path can be too long for a socket.
        "spark.python.unix.domain.socket.enabled": str(is_linux).lower(),
        "spark.python.unix.domain.socket.dir": "/tmp",
        # Otherwise a table of a few splits leaves cores idle while its last one is read.
        "spark.sql.files.minPartitionNum": str(2 * (os.cpu_count() or 1)),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # Scores hardly compress, and here they cross no network.
        "spark.shuffle.compress": "false",
        "spark.shuffle.file.buffer": "1m",
    }


def is_set_up_by_user() -> bool:
    """By spark-submit, Spark Connect or spark-defaults.conf. Settings in code would override it."""
    context = getattr(sys.modules.get("pyspark"), "SparkContext", None)
    if getattr(context, "_gateway", None) or os.environ.keys() & _SET_BY_A_LAUNCHER:
        return True
    folder = os.environ.get("SPARK_CONF_DIR") or Path(os.environ.get("SPARK_HOME", "/"), "conf")
    defaults = Path(folder, "spark-defaults.conf")
    return defaults.is_file() and bool(re.search(r"^\s*spark\.", defaults.read_text(), re.M))


def memory_bytes() -> int:
    """This machine's memory, or its container's."""
    sizes = []
    with suppress(AttributeError, ValueError):
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for file in _cgroup_limit_files():
        # Without a cap the file says `max`, or under cgroup v1 a huge number.
        with suppress(OSError, ValueError):
            sizes.append(int(file.read_text()))
    return min(sizes, default=8 * _GIB)


def _cgroup_limit_files() -> Iterator[Path]:
    """Of this process's group and of each above it, as a container, Slurm or systemd sets them."""
    groups = [Path("/")]
    with suppress(OSError):
        lines = re.findall(r"^\d+:(?:|[^:]*memory[^:]*):(/.*)", _OWN_CGROUPS.read_text(), re.M)
        groups += [each for line in lines for each in (Path(line), *Path(line).parents)]
    for group in {group.relative_to("/") for group in groups}:
        yield _CGROUPS / group / "memory.max"
        yield _CGROUPS / "memory" / group / "memory.limit_in_bytes"


@contextmanager
def pandas_warning_hidden() -> Iterator[None]:
    """PySpark warns about pandas 3 on each Arrow call, though we hand it no pandas."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        yield


@contextmanager
def _interrupt_handler_kept() -> Iterator[None]:
    """PySpark replaces the handler with one that calls the JVM in the middle of another call.

    Python's own handler may be replaced: there PySpark's cancels the jobs of a notebook's cell.
    """
    handler = signal.getsignal(signal.SIGINT)
    yield
    is_own = callable(handler) and handler is not signal.default_int_handler
    if is_own and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handler)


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
            said = log.read().decode(errors="replace").strip()[-1000:]
            raise AucSparkError(
                f"Spark did not start ({error}). It needs Java 17 or later.\n{said}"
            ) from None
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
