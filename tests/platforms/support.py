"""What the tests of real platforms share."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.cluster import SPARK_HOME, process_group

CHECKOUT = Path(__file__).parents[2]
SPARK_SUBMIT = SPARK_HOME / "bin/spark-submit"
# The options of conf/daily.toml.
DAILY = {
    "label": "clicked",
    "scores": ["v1", "v2"],
    "baseline": "v1",
    "segments": ["country", ["country", "device"]],
    "fpr_targets": [0.001, 0.01, 0.1, 0.05],
}


def scores(rows, seed=0, signal=1.5):
    random = np.random.default_rng(seed)
    clicked = random.random(rows) < 0.3
    v1 = random.normal(signal * clicked)
    return pa.table(
        {
            "clicked": clicked,
            "v1": v1.round(2),
            "v2": v1 + random.normal(0.2 * signal * clicked, 0.2),
            "country": random.choice(["US", "FR", "JP"], rows),
            "device": random.choice(["ios", "web"], rows),
        }
    )


def assert_same_tables(found, expected):
    assert found.held.keys() == expected.held.keys()
    for name in expected.held:
        pd.testing.assert_frame_equal(
            _ordered(found, name), _ordered(expected, name), rtol=1e-9, atol=1e-12, obj=name
        )
    assert _ordered(found, "metrics")["auc"].equals(_ordered(expected, "metrics")["auc"])


def _ordered(result, name):
    table = result.to_arrow(name)
    keys = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    return table.to_pandas().sort_values(keys, ignore_index=True)


def environment(**extra):
    """Nothing of the test's own Spark session, and no route to the checkout."""
    ours = ("PYSPARK_", "SPARK_", "PYTHONPATH", "AIRFLOW")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"SPARK_LOCAL_IP": "127.0.0.1"} | {k: str(v) for k, v in extra.items()}


def started(command, folder, **extra):
    return process_group(list(map(str, command)), folder, environment(**extra))


def run(command, folder, expect=0, **extra):
    with started(command, folder, **extra) as process:
        return finished(process, folder, expect)


def finished(process, folder, expect=0):
    code = process.wait(timeout=900)
    log = (folder / "log.txt").read_text()
    assert code == expect, log[-8000:]
    return log


def kill_executor(worker):
    """Kills the executor of a worker that the test started, given the worker's process id."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
    pairs = (map(int, line.split()) for line in listing.splitlines())
    # The executor of the application before may still be on its way out.
    executors = [process for process, parent in pairs if parent == worker]
    assert executors
    for executor in executors:
        with suppress(ProcessLookupError):
            os.kill(executor, signal.SIGKILL)
