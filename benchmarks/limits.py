"""Peak memory at and past the stated limits. Each case has a JVM of its own."""

import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

import auc_spark
from auc_spark.spark.session import jvm_kept_quiet
from benchmarks.contest import Bench, consume, evaluated
from benchmarks.memory import peak_memory


def run(bench: Bench) -> None:
    print("\nPeak memory in local Spark with a 2 GB heap")
    for case in CASES:
        process = multiprocessing.get_context("spawn").Process(
            target=measure, args=(case, bench.root)
        )
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(process.exitcode)


def many_segmentations(table: Callable[..., DataFrame]) -> Callable[[], object]:
    """500,000 rows, 50 segmentations of 150-row segments"""
    columns = {f"g{n}": f"int(pmod(xxhash64(id, {n}), 3333))" for n in range(50)}
    frame = table(500_000, **columns)
    return lambda: evaluated(frame, scores="v1", segments=list(columns))


def through_connect(table: Callable[..., DataFrame]) -> Callable[[], object]:
    """240,000 segments x 3 models through Connect"""
    frame = table(960_000, shop="id DIV 4")

    def work() -> None:
        result = auc_spark.evaluate(
            frame, label="label", scores=["v1", "v2", "v3"], segments="shop"
        )
        for name in result.held:
            consume(result.table(name))

    return work


def long_values(table: Callable[..., DataFrame]) -> Callable[[], object]:
    """Three distinct 1 MB segment values in 20,000 rows"""
    frame = table(20_000, text="repeat(string(id % 3), 1000000)", written=False)
    return lambda: evaluated(frame, scores="v1", segments="text")


def unique_text(table: Callable[..., DataFrame]) -> Callable[[], object]:
    """A unique 1 KB text as the segment of 2,000,000 rows"""
    frame = table(2_000_000, text="repeat(md5(string(id)), 31)")
    return lambda: evaluated(frame, scores="v1", segments="text")


def unique_text_in_files(table: Callable[..., DataFrame]) -> Callable[[], object]:
    """The same as a path, which pyarrow reads in the tasks"""
    files = table(2_000_000, text="repeat(md5(string(id)), 31)").inputFiles()
    return lambda: evaluated(files, scores="v1", segments="text")


CASES = (many_segmentations, through_connect, long_values, unique_text, unique_text_in_files)


def measure(case: Callable[..., Callable[[], object]], root: Path) -> None:
    warnings.simplefilter("ignore")
    spark = _start(is_remote=case is through_connect)

    def table(rows: int, written: bool = True, **columns: str) -> DataFrame:
        columns |= {"label": "id % 2"} | {f"v{n}": f"hash(id, {n}) / 1e9" for n in (1, 2, 3)}
        frame = spark.range(0, rows, 1, 4).selectExpr(*(f"{v} AS {k}" for k, v in columns.items()))
        if not written:
            return frame
        folder = str(root / f"limits-{rows}")
        frame.write.mode("ignore").parquet(folder)
        return spark.read.parquet(folder)

    work, outcome, started = case(table), "done", time.perf_counter()
    with peak_memory(every=0.05) as peaks:
        try:
            work()
        except auc_spark.LimitError:
            outcome = "refused"
    shown = ", ".join(f"{kind} {size >> 20:,} MB" for kind, size in peaks.items())
    print(f"  {case.__doc__}: {outcome} in {time.perf_counter() - started:.0f} s; {shown}")
    spark.stop()


def _start(is_remote: bool) -> SparkSession:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.connect.grpc.binding.address": "127.0.0.1",
    }
    builder = SparkSession.builder.config(map=settings)
    with jvm_kept_quiet():
        return (builder.remote if is_remote else builder.master)("local[2]").getOrCreate()
