"""A real Spark standalone cluster on 127.0.0.1, made from the installed PySpark."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import pyspark

HOST = "127.0.0.1"
SPARK_HOME = Path(pyspark.__file__).parent
START_SECONDS = 180


@dataclass(frozen=True)
class Cluster:
    url: str
    status_url: str
    workers: list[subprocess.Popen[bytes]]

    def status(self) -> dict[str, Any]:
        """What the master knows of its workers and applications."""
        with build_opener(ProxyHandler({})).open(self.status_url, timeout=30) as reply:
            return json.load(reply)


@contextmanager
def standalone_cluster(
    workers: int, folder: Path | str, *, memory: str = "4g"
) -> Iterator[Cluster]:
    """A master and workers of one core each, with their logs and scratch space in `folder`."""
    home = Path(folder).resolve()
    home.mkdir(parents=True, exist_ok=True)
    port, status_port = _free_ports(2)
    url = f"spark://{HOST}:{port}"
    with ExitStack() as running:
        arguments = ["--port", str(port), "--webui-port", str(status_port)]
        master = running.enter_context(_daemon("master.Master", arguments, home / "master"))
        cluster = Cluster(url, f"http://{HOST}:{status_port}/json/", [])
        # A worker that finds no master waits many seconds before it tries again.
        _wait_for(cluster, 0, master, home)
        for number in range(workers):
            own = home / f"worker-{number}"
            arguments = ["--webui-port", "0", "-c", "1", "-m", memory, "-d", str(own), url]
            cluster.workers.append(running.enter_context(_daemon("worker.Worker", arguments, own)))
        _wait_for(cluster, workers, master, home)
        yield cluster


def _daemon(
    kind: str, arguments: list[str], folder: Path
) -> AbstractContextManager[subprocess.Popen[bytes]]:
    folder.mkdir(exist_ok=True)
    # Executors inherit this environment, and must get our code from the job alone.
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment = inherited | {
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_DIRS": str(folder / "scratch"),
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
        "PYSPARK_PYTHON": sys.executable,
    }
    command = [str(SPARK_HOME / "bin/spark-class"), f"org.apache.spark.deploy.{kind}"]
    return process_group([*command, "--host", HOST, *arguments], folder, environment)


@contextmanager
def process_group(
    command: list[str], folder: Path, environment: dict[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """A process whose output is in folder/log.txt. It and its children end with the block."""
    with (folder / "log.txt").open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_for(cluster: Cluster, workers: int, master: subprocess.Popen[bytes], home: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline and all(p.poll() is None for p in (master, *cluster.workers)):
        with suppress(OSError, ValueError):
            if cluster.status()["aliveworkers"] >= workers:
                return
        time.sleep(0.3)
    raise RuntimeError(f"The cluster did not start. Its logs are in {home}.")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]
