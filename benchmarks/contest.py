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
from auc_spark.session import jvm_kept_quiet, local_settings
from benchmarks import data, peers
from benchmarks.peers import Answers

OURS = "auc-spark"
# Rows go through the JVM's cache and shuffle, as they must where tasks share no disk.
AS_ON_A_CLUSTER = "spark.auc.scratchFiles", "false"
_WARM_UP_BELOW_SECONDS, _REPEAT_BELOW_SECONDS = 30, 60
_TUNED = ("spark.shuffle.", "spark.python.", "spark.sql.files.", "spark.driver.extraJavaOptions")


@dataclass(frozen=True)
class Timing:
    seconds: float
    answers: Answers
    # Why it gave no answer. `seconds` is then a lower bound.
    stopped: str = ""


@dataclass(frozen=True)
class Bench:
    spark: SparkSession
    root: Path
    rows: int
    limit: float
    repeats: int
    with_peers: bool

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
        for _ in range(3):
            evaluated(read(), scores=data.MODELS, segments=["country", "device"])
            evaluated(read(), scores="v1", unit="user_id")
            if self.with_peers:
                peers.spark_window(read(), ["v1"], [[]])
                peers.spark_pandas(read(), ["v1"], [[]])
        for _ in range(6):
            evaluated(self.reader("plain")(), scores="v1")

    def contest(
        self,
        title: str,
        ours: Callable[[], Answers],
        peers: Mapping[str, Callable[[], Answers]] = {},
    ) -> dict[str, Timing]:
        timings = {OURS: self.time(ours)}
        print(f"\n{title}\n  {OURS:<34}{timings[OURS].seconds:9.2f} s", flush=True)
        for name, peer in peers.items() if self.with_peers else ():
            timing = timings[name] = self.time(peer)
            bound = ">" if timing.stopped else " "
            ratio = timing.seconds / timings[OURS].seconds
            print(
                f"  {name:<34}{f'{bound}{timing.seconds:.2f}':>9} s{f'{bound}{ratio:.2f}':>9}x"
                f"  {timing.stopped}",
                flush=True,
            )
            _check_agreement(name, timings[OURS].answers, timing.answers)
        return timings

    def time(self, work: Callable[[], Answers]) -> Timing:
        runs = [self._once(work)]
        if runs[0].seconds < _REPEAT_BELOW_SECONDS and not runs[0].stopped:
            # The JVM compiles for a few seconds, which only a short run feels.
            if runs[0].seconds < _WARM_UP_BELOW_SECONDS:
                runs.clear()
            runs += [self._once(work) for _ in range(self.repeats - len(runs))]
        return Timing(
            statistics.median(run.seconds for run in runs), runs[0].answers, runs[0].stopped
        )

    def _once(self, work: Callable[[], Answers]) -> Timing:
        stopper = threading.Timer(self.limit, self.spark.sparkContext.cancelAllJobs)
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


def start_spark(settings: Mapping[str, str] = {}, *, stock: bool = False) -> SparkSession:
    """The settings of `auc-spark run`, for us and the peers alike."""
    os.environ["PYSPARK_PYTHON"] = sys.executable
    chosen = local_settings() | {"spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1))}
    if stock:
        chosen = {k: v for k, v in chosen.items() if not k.startswith(_TUNED)}
    with jvm_kept_quiet():
        spark = SparkSession.builder.config(map=chosen | dict(settings)).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def evaluated(frame: DataFrame, figure: str = "auc", **options: Any) -> Answers:
    """Runs `evaluate`, and computes every row of every table."""
    result = auc_spark.evaluate(frame, label="label", **options)
    for table in result.held.values():
        if not isinstance(table, pa.Table):
            consume(table)
    result.unpersist()
    metrics = result.to_arrow("metrics")
    keys = zip(metrics["model"].to_pylist(), metrics["segment"].to_pylist(), strict=True)
    return dict(zip(keys, metrics[figure].to_pylist(), strict=True))


def consume(frame: DataFrame) -> Answers:
    frame.write.format("noop").mode("append").save()
    return {}


def _check_agreement(name: str, ours: Answers, theirs: Answers) -> None:
    for key, value in theirs.items():
        if (value is None) != (ours[key] is None) or not math.isclose(
            value or 0, ours[key] or 0, abs_tol=1e-9
        ):
            raise SystemExit(f"{name} disagrees on {key}: {value} against our {ours[key]}")
