"""Where starting Spark and scheduling tasks are most of the time: 10,000 rows, or a new JVM."""

import subprocess
import sys
import tempfile

import auc_spark
from benchmarks import peers
from benchmarks.contest import OURS, Bench
from benchmarks.data import MODELS
from benchmarks.headline import SEGMENTS
from benchmarks.peers import Answers

ROWS = 10_000
_TRIVIAL_JOB = (
    "from pyspark.sql import SparkSession as S; S.builder.getOrCreate().range(10).count()"
)


def run(bench: Bench) -> None:
    folder = bench.folder("plain", ROWS)
    frame = bench.spark.read.parquet(folder)

    def ours() -> Answers:
        return {("v1", "overall"): auc_spark.roc_auc(frame, "label", "v1")}

    for _ in range(10):
        ours(), peers.mllib(frame, "v1")
    bench.contest(
        f"roc_auc on {ROWS:,} rows, warm",
        ours,
        {"MLlib, numBins=0": lambda: peers.mllib(frame, "v1")},
    )

    command = ["-m", "auc_spark", "run", "--input", folder, "--label", "label", "--score", "v1"]
    with tempfile.TemporaryDirectory() as out:
        timings = bench.contest(
            f"The whole process on {ROWS:,} rows, by country, saved with its report",
            lambda: _python(*command, "--segment", "country", "--output", out),
            {"a trivial Spark job": lambda: _python("-c", _TRIVIAL_JOB)},
        )
    if trivial := timings.get("a trivial Spark job"):
        print(f"  we take {timings[OURS].seconds / trivial.seconds:.2f}x its time")

    command = ["-m", "auc_spark", "run", "--input", bench.folder("plain"), "--label", "label"]
    command += [f"--score={model}" for model in MODELS]
    command += [f"--segment={','.join(cross)}" for cross in SEGMENTS]
    with tempfile.TemporaryDirectory() as out:
        bench.contest("The whole process on B, saved", lambda: _python(*command, "--output", out))


def _python(*arguments: str) -> Answers:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return {}
