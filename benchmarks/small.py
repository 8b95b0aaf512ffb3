"""Where starting up is much of the time: a small table, or a whole new process."""

import subprocess
import sys
import tempfile
from functools import partial

import auc_spark
from benchmarks import peers
from benchmarks.contest import Bench, evaluated
from benchmarks.data import MODELS
from benchmarks.formats import saved_as
from benchmarks.headline import SEGMENTS, B
from benchmarks.peers import Answers

ROWS = 10_000
_SQL = ("--derive=market=upper(trim(country))", "--where=v1 > 0.001 AND market IS NOT NULL")
_SCRIPT = (
    "import sys, pandas; from sklearn.metrics import roc_auc_score; "
    "table = pandas.read_csv(sys.argv[1]); print(roc_auc_score(table.label, table.v1))"
)


def run(bench: Bench) -> None:
    small_csv(bench)
    whole_process(bench)
    on_spark(bench)


def small_csv(bench: Bench) -> None:
    file = saved_as("csv", bench.folder("plain", 2 * ROWS)) + "/part-00000.csv"
    ours = bench.time(partial(_saved, file, "--score=v1", "--segment=country"))
    script = bench.time(partial(_python, "-c", _SCRIPT, file))
    print(
        f"\nThe whole process on a CSV file of {ROWS:,} rows, by country, saved with its report"
        f"\n  {ours.seconds:.2f} s, which is {ours.seconds / script.seconds:.2f}x the "
        f"{script.seconds:.2f} s of a pandas and scikit-learn script that prints one AUC",
        flush=True,
    )
    with_sql = bench.time(partial(_saved, file, "--score=v1", "--segment=market", *_SQL))
    print(
        f"The same with `where` and `derive`\n  {with_sql.seconds:.2f} s, which is "
        f"{with_sql.seconds / ours.seconds:.2f}x the time without them",
        flush=True,
    )


def whole_process(bench: Bench) -> None:
    folder = bench.folder("plain")
    flags = [f"--score={model}" for model in MODELS]
    flags += [f"--segment={','.join(cross)}" for cross in SEGMENTS]
    whole = bench.time(partial(_saved, folder, *flags))
    warm = bench.time(partial(evaluated, folder, engine="local", **B))
    print(
        f"\nThe whole process on B, with no JVM, saved with its report\n  {whole.seconds:.2f} s, "
        f"which is {whole.seconds / warm.seconds:.2f}x its warm time of {warm.seconds:.2f} s",
        flush=True,
    )


def on_spark(bench: Bench) -> None:
    frame = bench.spark.read.parquet(bench.folder("plain", ROWS))

    def ours() -> Answers:
        return {("v1", "overall"): auc_spark.roc_auc(frame, "label", "v1")}

    for _ in range(10):
        ours(), peers.mllib(frame, "v1")
    bench.contest(
        f"roc_auc on a Spark DataFrame of {ROWS:,} rows, warm",
        ours,
        {"MLlib, numBins=0": lambda: peers.mllib(frame, "v1")},
    )


def _saved(path: str, *flags: str) -> Answers:
    with tempfile.TemporaryDirectory() as out:
        command = ["-m", "auc_spark", "run", "--input", path, "--label", "label", "--output", out]
        return _python(*command, *flags)


def _python(*arguments: str) -> Answers:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return {}
