"""A client for test_cluster.py: evaluates a source that changes on each read, and loses executors.

Usage: python changing_source.py MASTER WORKER-PID

Each round kills that worker's executor at another point of the job. The round's folder then holds
every draw of the source, and the result unless the job was refused.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import auc_spark
from auc_spark.errors import SourceChangedError
from tests.platforms.support import kill_executor

OPTIONS = {"label": "y", "scores": ["v1", "v2"], "baseline": "v1", "segments": ["part"]}
PARTS = 6


def source(spark, folder):
    def draw(batches):
        random = np.random.default_rng()
        for part in (part for batch in batches for part in batch.column("id").to_pylist()):
            # The counts never change, so only the rows themselves can give a new read away.
            y = random.permutation(2000) < 700
            v1 = random.normal(y * 1.0)
            rows = pa.table({"part": [part] * len(y), "y": y, "v1": v1, "v2": random.normal(v1)})
            unfinished = Path(folder, f"draw-{part}-{uuid4().hex}")
            pq.write_table(rows, unfinished)
            unfinished.rename(unfinished.with_suffix(".parquet"))
            yield from rows.to_batches()

    shuffled = spark.range(PARTS).repartition(PARTS, "id")
    return shuffled.mapInArrow(draw, "part long, y boolean, v1 double, v2 double")


def evaluate(spark, folder):
    spark.sparkContext.setJobGroup(folder.name, "")
    try:
        auc_spark.evaluate(source(spark, str(folder)), **OPTIONS).save(folder / "out")
    except SourceChangedError as error:
        (folder / "refused.txt").write_text(str(error))


def one_round(spark, name, worker=None, at_job=None):
    """Returns the number of Spark jobs that it took."""
    folder = Path(name).resolve()
    folder.mkdir()
    jobs = spark.sparkContext.statusTracker().getJobIdsForGroup
    while spark._jsc.sc().getExecutorMemoryStatus().size() < 3:
        time.sleep(0.2)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(evaluate, spark, folder)
        if worker:
            while len(jobs(name)) < at_job and not running.done():
                time.sleep(0.01)
            kill_executor(worker)
        running.result()
    return len(jobs(name))


if __name__ == "__main__":
    session = SparkSession.builder.master(sys.argv[1]).getOrCreate()
    whole = one_round(session, "round-undisturbed")
    for share in (0.25, 0.5, 0.8):
        one_round(session, f"round-{share}", int(sys.argv[2]), round(share * whole))
