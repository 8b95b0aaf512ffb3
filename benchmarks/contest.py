"""Times us beside the peers in one session, and checks that every answer agrees."""

import math
import os
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

import auc_spark
from auc_spark.spark.session import jvm_kept_quiet
from benchmarks import data, peers
from benchmarks.cluster import SPARK_HOME
from benchmarks.peers import Answers

OURS = "auc-spark"
# A master, a worker and an executor in a JVM of its own, with all the cores.
CLUSTER = {
    "spark.master": f"local-cluster[1,{os.cpu_count()},8192]",
    "spark.executor.memory": "8g",
}
ENVIRONMENT = {
    "PYSPARK_PYTHON": sys.executable,
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_SCALA_VERSION": "2.13",
    "SPARK_LOCAL_IP": "127.0.0.1",
}
_QUIET = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}


@dataclass(frozen=True)
class Timing:
    seconds: float
    answers: Answers
    # Why it gave no answer. `seconds` is then a lower bound.
    stopped: str = ""


@dataclass(frozen=True)
class Bench:
    # None in a suite that needs no Spark.
    spark: SparkSession | None
    root: Path
    rows: int
    limit: float
    repeats: int
    with_peers: bool
    # The uncounted runs that each side has first.
    warm_ups: int = 1

    def folder(self, kind: str, rows: int | None = None) -> str:
        return data.table(kind, rows or self.rows, self.root)

    def reader(self, kind: str, rows: int | None = None) -> Callable[[], DataFrame]:
        folder = self.folder(kind, rows)
        return lambda: self.spark.read.parquet(folder)

    @contextmanager
    def setting(self, name: str, value: str) -> Iterator[None]:
        self.spark.conf.set(name, value)
        try:
            yield
        finally:
            self.spark.conf.unset(name)

    def warm_up(self) -> None:
        """On two cores the JVM takes several runs to compile our code paths and the peers'."""
        read = self.reader("plain", self.rows // 10)
        for _ in range(4):
            evaluated(read(), scores="v1", segments="device")
            evaluated(read(), scores="v1", unit="user_id")
            if self.with_peers:
                peers.spark_arrow(read(), ["v1"], [[], ["device"]])
                peers.spark_window_gauc(read(), "v1", "user_id")

    def contest(
        self,
        title: str,
        ours: Callable[[], Answers],
        peers: Mapping[str, Callable[[], Answers]] = {},
    ) -> dict[str, Timing]:
        timings = {OURS: self.time(ours)}
        print(f"\n{title}\n  {OURS:<34}{timings[OURS].seconds:10.4g} s", flush=True)
        for name, peer in peers.items() if self.with_peers else ():
            timing = timings[name] = self.time(peer)
            bound = ">" if timing.stopped else " "
            ratio = timing.seconds / timings[OURS].seconds
            print(
                f"  {name:<34}{f'{bound}{timing.seconds:.4g}':>10} s{f'{bound}{ratio:.2f}':>9}x"
                f"  {timing.stopped}",
                flush=True,
            )
            _check_agreement(name, timings[OURS].answers, timing.answers)
        return timings

    def time(self, work: Callable[[], Answers]) -> Timing:
        runs = []
        for _ in range(self.warm_ups + self.repeats):
            runs.append(self._once(work))
            if runs[-1].stopped:
                return runs[-1]
        return Timing(statistics.median(r.seconds for r in runs[self.warm_ups :]), runs[0].answers)

    def in_turns(self, works: Mapping[str, Callable[[], Answers]]) -> dict[str, float]:
        """Median seconds. For small differences, which a machine's slow spell would swamp."""
        rounds = [
            {name: self._once(work).seconds for name, work in works.items()}
            for _ in range(self.warm_ups + self.repeats)
        ]
        return {name: statistics.median(r[name] for r in rounds[self.warm_ups :]) for name in works}

    def _once(self, work: Callable[[], Answers]) -> Timing:
        stopper = threading.Timer(self.limit, lambda: self.spark.sparkContext.cancelAllJobs())
        if self.spark:
            stopper.start()
        started = time.perf_counter()
        try:
            answers = work()
            return Timing(time.perf_counter() - started, answers)
        except Exception:
            if time.perf_counter() - started < self.limit:
                raise
            self._wait_until_idle()
            return Timing(self.limit, {}, "stopped")
        finally:
            stopper.cancel()

    def _wait_until_idle(self) -> None:
        """A cancelled sort runs on for a while, and would slow the next contender."""
        cores = self.spark.sparkContext.defaultParallelism
        self.spark.sparkContext.parallelize(range(cores), cores).barrier().mapPartitions(
            list
        ).count()


def start_spark(settings: Mapping[str, str] = {}) -> SparkSession:
    """A separate executor and Spark's stock settings, for us and the peers alike."""
    os.environ |= ENVIRONMENT
    with jvm_kept_quiet():
        spark = SparkSession.builder.config(map=CLUSTER | _QUIET | dict(settings)).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def evaluated(table: Any, figure: str = "auc", **options: Any) -> Answers:
    """Runs `evaluate`, and computes every row of every table."""
    result = auc_spark.evaluate(table, label="label", **options)
    for held in result.held.values():
        if not isinstance(held, pa.Table):
            consume(held)
    result.unpersist()
    answers = _answers(result.to_arrow("metrics"), figure)
    if "baseline" in options:
        errors = _answers(result.to_arrow("comparisons"), "se")
        answers |= {(f"{model} se", segment): se for (model, segment), se in errors.items()}
    return answers


def _answers(table: pa.Table, column: str) -> Answers:
    keys = zip(table["model"].to_pylist(), table["segment"].to_pylist(), strict=True)
    return dict(zip(keys, table[column].to_pylist(), strict=True))


def consume(frame: DataFrame) -> Answers:
    frame.write.format("noop").mode("append").save()
    return {}


def _check_agreement(name: str, ours: Answers, theirs: Answers) -> None:
    for key, value in theirs.items():
        if (value is None) != (ours[key] is None) or not math.isclose(
            value or 0, ours[key] or 0, abs_tol=1e-9
        ):
            raise SystemExit(f"{name} disagrees on {key}: {value} against our {ours[key]}")
