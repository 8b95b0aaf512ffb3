"""B as a scheduler runs it: one spark-submit from start to exit, beside its peer's."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.cluster import SPARK_HOME
from benchmarks.contest import CLUSTER, ENVIRONMENT, Bench
from benchmarks.data import MODELS
from benchmarks.headline import ARROW, CROSSES, SEGMENTS
from benchmarks.peers import Answers

CHECKOUT = Path(__file__).parents[1]
_PEER = f"""
import sys
from pyspark.sql import SparkSession
from benchmarks.peers import spark_arrow

table = SparkSession.builder.getOrCreate().read.parquet(sys.argv[1])
print(spark_arrow(table, {MODELS}, {CROSSES}))
"""


def run(bench: Bench) -> None:
    folder = bench.folder("plain")
    flags = [f"--score={model}" for model in MODELS]
    flags += [f"--segment={','.join(cross)}" for cross in SEGMENTS]
    with tempfile.TemporaryDirectory() as out:
        (peer := Path(out, "peer.py")).write_text(_PEER)
        ours = [CHECKOUT / "jobs/compute_auc.py", "--input", folder, "--label=label", *flags]
        replace(bench, warm_ups=0).contest(
            "A cold spark-submit of B (we save the tables and the report too)",
            lambda: _submit(*ours, "--output", f"{out}/result"),
            {ARROW: lambda: _submit(peer, folder)},
        )


def _submit(*arguments: object) -> Answers:
    settings = [f"--conf={name}={value}" for name, value in CLUSTER.items()]
    command = [SPARK_HOME / "bin/spark-submit", *settings, *arguments]
    environment = os.environ | ENVIRONMENT | {"PYTHONPATH": str(CHECKOUT)}
    environment["PYSPARK_DRIVER_PYTHON"] = sys.executable
    subprocess.run(list(map(str, command)), env=environment, check=True, capture_output=True)
    return {}
