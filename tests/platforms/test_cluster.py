"""A standalone master with two workers, whose Python has neither auc-spark nor PySpark."""

import json
import re
import shutil
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import auc_spark
from auc_spark.cli import main
from auc_spark.spark.arrow import from_arrow
from benchmarks.cluster import SPARK_HOME, standalone_cluster
from tests.manual import blocks, commands
from tests.platforms import lost_executors
from tests.platforms.support import (
    CHECKOUT,
    DAILY,
    SPARK_SUBMIT,
    assert_same_tables,
    finished,
    kill_executor,
    run,
    scores,
    started,
)
from tests.runtime.support import IN_SPARK, ON_THE_DRIVER, awkward, locally, write_files

pytestmark = pytest.mark.slow

DATE = "2027-01-01"
MANUAL = CHECKOUT / "docs/clusters.md"
SETTINGS = {
    "spark.auc.bucketRows": 2000,
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.scheduler.minRegisteredResourcesRatio": 1,
    "spark.cores.max": 2,
    "spark.locality.wait": 0,
    "spark.sql.shuffle.partitions": 4,
    "spark.shuffle.io.maxRetries": 0,
    # On one machine, a dead executor's files could still be read.
    "spark.shuffle.readHostLocalDisk": "false",
    # Executors come and go here much faster than Spark looks for those that can hold a replica.
    "spark.storage.cachedPeersTtl": 1,
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}
FLAGS = [flag for name, value in SETTINGS.items() for flag in ("--conf", f"{name}={value}")]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with standalone_cluster(2, tmp_path_factory.mktemp("cluster")) as running:
        yield running


def write_day(table, folder):
    """Four files, where conf/daily.toml looks for them."""
    (day := folder / f"data/scores/date={DATE}").mkdir(parents=True)
    size = len(table) // 4
    for part in range(4):
        pq.write_table(table.slice(size * part, size), day / f"{part}.parquet")


def events(folder):
    """Spark's event log so far, less a line that is still being written."""
    lines = [
        line for log in folder.glob("events/[!.]*") for line in log.read_text().split("\n")[:-1]
    ]
    return [json.loads(line) for line in lines]


def kinds(folder):
    return [event["Event"].removeprefix("SparkListener") for event in events(folder)]


@pytest.mark.parametrize("kill", [False, True], ids=["undisturbed", "executor killed"])
def test_spark_submit_with_the_zip_gives_the_tables_of_local_mode(
    cluster, py_files, bare_python, tmp_path, kill
):
    table = scores(12_000)
    write_day(table, tmp_path)
    (tmp_path / "events").mkdir()
    logging = {"enabled": "true", "dir": tmp_path / "events", "compress": "false"}
    logging["rolling.enabled"] = "false"
    command = [
        *(SPARK_SUBMIT, "--master", cluster.url, *FLAGS),
        *(f"--conf=spark.eventLog.{name}={value}" for name, value in logging.items()),
        *("--properties-file", CHECKOUT / "conf/cluster.properties", "--py-files", py_files),
        *(CHECKOUT / "jobs/compute_auc.py", "--config", CHECKOUT / "conf/daily.toml"),
        *("--date", DATE),
    ]

    with started(command, tmp_path, SPARK_HOME=SPARK_HOME, PYSPARK_PYTHON=bare_python) as job:
        while kill and job.poll() is None and kinds(tmp_path).count("JobEnd") < 4:
            time.sleep(0.1)
        if kill and job.poll() is None:
            kill_executor(cluster.workers[0].pid)
        finished(job, tmp_path)

    tasks = [event["Task Info"] for event in events(tmp_path) if "Task End Reason" in event]
    assert {task["Executor ID"] for task in tasks} >= {"0", "1"}
    if kill:
        happened = kinds(tmp_path)
        assert "JobEnd" in happened[happened.index("ExecutorRemoved") :]
    saved = auc_spark.load(tmp_path / "out/daily", DATE)
    assert_same_tables(saved, auc_spark.evaluate(table, **DAILY, engine="local"))
    assert [verdict["passed"] for verdict in saved.verdicts] == [True] * 6
    assert (
        "Every country ranks well" in (tmp_path / f"out/daily/date={DATE}/report.html").read_text()
    )


@pytest.mark.parametrize("example", blocks(MANUAL, "sh"), ids=["standalone", "yarn", "kubernetes"])
def test_the_manuals_commands_run_with_this_cluster_in_place_of_theirs(
    cluster, py_files, bare_python, tmp_path, example
):
    stand_ins = {
        r"--master \S+": f"--master {cluster.url}",
        "--deploy-mode cluster": "--deploy-mode client",
        "hdfs:///auc/daily|s3a://BUCKET/auc": str(tmp_path / "out/daily"),
        "(local://)?/opt/auc/|dist/|jobs/|conf/": "",
        r"\$RUN_ID": "first-try",
    }
    for theirs, ours in stand_ins.items():
        example = re.sub(theirs, ours, example)
    for file in (py_files, CHECKOUT / "jobs/compute_auc.py", *(CHECKOUT / "conf").iterdir()):
        shutil.copy(file, tmp_path)
    write_day(table := scores(4000), tmp_path)

    (arguments,) = commands(example, "spark-submit")
    command = [SPARK_SUBMIT, *FLAGS, *arguments]
    run(command, tmp_path, SPARK_HOME=SPARK_HOME, PYSPARK_PYTHON=bare_python)
    for arguments in commands(example, "auc-spark"):
        assert main(arguments) == 0
    saved = auc_spark.load(tmp_path / "out/daily", DATE)
    assert_same_tables(saved, auc_spark.evaluate(table, **DAILY, engine="local"))


def test_the_manuals_notebook_cell_runs(spark, tmp_path):
    (cell,) = blocks(MANUAL, "python")
    cell = re.sub(r"%pip .*", "", cell).replace("/Volumes/main/monitoring/auc", str(tmp_path))
    from_arrow(spark, scores(400)).createTempView("scores")
    try:
        exec(cell, {"spark": spark})
    finally:
        spark.catalog.dropTempView("scores")
    assert auc_spark.load(tmp_path, DATE).to_arrow("metrics")["rows"].to_pylist() == [400, 400]


@pytest.fixture(scope="module")
def disturbed(cluster, bare_python, tmp_path_factory):
    """The client is pip-installed and passes no --py-files, so it must ship its own code."""
    folder = tmp_path_factory.mktemp("disturbed")
    (folder / "spark-defaults.conf").write_text(
        "".join(f"{name} {value}\n" for name, value in SETTINGS.items())
    )
    (folder / "awkward").mkdir()
    write_files(folder / "awkward")
    client = f"import runpy, sys; sys.path.append({str(CHECKOUT)!r}); "
    client += "runpy.run_module('tests.platforms.lost_executors', run_name='__main__')"
    command = [sys.executable, "-c", client, cluster.url, *(each.pid for each in cluster.workers)]
    run(command, folder, PYSPARK_PYTHON=bare_python, SPARK_CONF_DIR=folder)
    return folder


@pytest.mark.parametrize(("lost", "options"), [("last-task", ON_THE_DRIVER), ("cached", IN_SPARK)])
def test_a_join_recovers_from_a_lost_executor(disturbed, lost, options):
    assert_same_tables(auc_spark.load(disturbed / f"join-{lost}"), locally(**options))


def test_a_cluster_that_starts_with_no_executors_gets_tasks_by_the_rows(disturbed):
    # The jobs are the profile, the send, the window, its offsets and the ranking.
    profile, send, _, _, ranking, *_ = map(
        int, (disturbed / "elastic-tasks.txt").read_text().split()
    )
    assert min(profile, send, ranking) >= 6
    expected = auc_spark.evaluate(awkward(), label="y", scores="b", bins=10, engine="local")
    assert_same_tables(auc_spark.load(disturbed / "elastic"), expected)


def test_a_changing_source_and_a_lost_executor_never_give_a_wrong_result(disturbed):
    rounds = list(disturbed.glob("round-*"))
    assert (disturbed / "round-copy/out").exists()
    assert any(len(list(folder.glob("draw-*"))) > lost_executors.PARTS for folder in rounds)
    for folder in rounds:
        if not (folder / "refused.txt").exists():
            result = auc_spark.load(folder / "out")
            one_read = pa.concat_tables(draws_behind(result, folder))
            expected = auc_spark.evaluate(one_read, **lost_executors.OPTIONS, engine="local")
            assert_same_tables(result, expected)


def draws_behind(result, folder):
    """For each part of the source, the one draw that has the rank sum which the result gives."""
    for row in result.to_arrow("metrics").to_pylist():
        if row["model"] == "v2" and row["segmentation"] == "part":
            part = row["segment"].removeprefix("part=")
            draws = map(pq.read_table, folder.glob(f"draw-{part}-*.parquet"))
            yield min(draws, key=lambda draw, row=row: abs(rank_sum(draw) - float(row["rank_sum"])))


def rank_sum(draw):
    frame = draw.to_pandas()
    return frame["v2"].rank()[frame["y"]].sum()
