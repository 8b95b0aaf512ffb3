"""A client for test_cluster.py, which loses executors and then starts with none.

Usage: python lost_executors.py MASTER WORKER-PID WORKER-PID

Each round leaves a folder with its result. That of a source which changes on each read holds every
draw too, and no result if the job was refused.
"""

import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import TaskContext
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import auc_spark
from auc_spark.errors import SourceChangedError
from auc_spark.runtime import spark_flow
from auc_spark.runtime.spark import SparkRuntime
from auc_spark.spark.arrow import to_arrow
from tests.platforms.support import kill_executor
from tests.runtime.support import (
    EVERYTHING,
    IN_SPARK,
    ON_THE_DRIVER,
    SMALL_BUCKETS,
    is_finished_in_spark,
)

OPTIONS = {"label": "y", "scores": ["v1", "v2"], "baseline": "v1", "segments": ["part"], "bins": 10}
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


def evaluate_changing(spark, name):
    folder = Path(name).resolve()
    folder.mkdir()
    try:
        auc_spark.evaluate(source(spark, str(folder)), **OPTIONS).save(folder / "out")
    except SourceChangedError as error:
        (folder / "refused.txt").write_text(str(error))


def lose_part_of_the_copy(spark, worker, work):
    """After the profile was taken from it."""
    read = SparkRuntime.read

    def late(*arguments, **keywords):
        kill_executor(worker)
        return read(*arguments, **keywords)

    wait_for_executors(spark)
    with patch.object(SparkRuntime, "read", late):
        work()


def wait_for_executors(spark):
    while spark._jsc.sc().getExecutorMemoryStatus().size() < 3:
        time.sleep(0.2)


def joined(spark):
    """Computed again, it has the same rows in another order."""
    table = spark.read.parquet("awkward")
    rows = table.drop("y").join(table.select("row", "y").hint("shuffle_hash"), "row")
    return rows.sortWithinPartitions(F.expr("java_method('java.lang.Math', 'random')"))


def lose_the_last_task(spark, workers, work):
    """Its executor dies when the other results have reached the driver."""
    stalled = Path("stalled").resolve()

    def stall(batches):
        yield from batches
        if TaskContext.get().partitionId() == 1 and not stalled.exists():
            stalled.symlink_to(os.getcwd())
            time.sleep(600)

    def collect(query):
        return to_arrow(query.mapInArrow(stall, query.schema))

    wait_for_executors(spark)
    tracker = spark.sparkContext.statusTracker()
    with ThreadPoolExecutor() as pool, patch.object(spark_flow, "to_arrow", collect):
        running = pool.submit(work)
        while not running.done():
            stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
            if stalled.exists() and any(stage.numCompletedTasks for stage in stages):
                kill_executor(workers[int(re.search(r"worker-(\d)", os.readlink(stalled))[1])])
                break
            time.sleep(0.1)
        result = running.result()
    stalled.unlink()
    return result


def lose_the_cached_curves(spark, worker):
    wait_for_executors(spark)
    result = auc_spark.evaluate(joined(spark), **EVERYTHING | IN_SPARK)
    assert is_finished_in_spark(result)
    kill_executor(worker)
    # Nothing can be computed again from the source.
    Path("awkward").rename("gone")
    result.save("join-cached")
    Path("gone").rename("awkward")


def start_with_no_executors(master):
    elastic = {"enabled": "true", "shuffleTracking.enabled": "true", "initialExecutors": 0}
    settings = {f"spark.dynamicAllocation.{name}": value for name, value in elastic.items()}
    spark = SparkSession.builder.master(master).config(map=settings).getOrCreate()
    spark.conf.set("spark.auc.bucketRows", 250)
    assert spark._jsc.sc().getExecutorMemoryStatus().size() == 1
    auc_spark.evaluate("awkward", label="y", scores="b", bins=10).save("elastic")
    tracker = spark.sparkContext.statusTracker()
    jobs = map(tracker.getJobInfo, sorted(tracker.getJobIdsForGroup()))
    tasks = [tracker.getStageInfo(max(job.stageIds)).numTasks for job in jobs]
    Path("elastic-tasks.txt").write_text(" ".join(map(str, tasks)))


if __name__ == "__main__":
    url, *workers = sys.argv[1], *map(int, sys.argv[2:])
    session = SparkSession.builder.master(url).getOrCreate()
    lose_part_of_the_copy(session, workers[1], lambda: evaluate_changing(session, "round-copy"))
    lose_the_last_task(session, workers, lambda: evaluate_changing(session, "round-last-task"))
    for setting in SMALL_BUCKETS.items():
        session.conf.set(*setting)
    session.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
    join = partial(auc_spark.evaluate, joined(session), **EVERYTHING | ON_THE_DRIVER)
    lose_the_last_task(session, workers, join).save("join-last-task")
    lose_the_cached_curves(session, workers[0])
    session.stop()
    start_with_no_executors(url)
