"""`airflow dags test`, through spark-submit and real Spark."""

import json
import os
import re
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.platforms.support import CHECKOUT, SPARK_HOME, SPARK_SUBMIT, run, scores

pytestmark = pytest.mark.slow

SETTINGS = """
[dags.auc]
config = "job.toml"
output = "{folder}/out $(x) {{{{ dag.dag_id }}}}"
py_files = "{py_files}"
start_date = 2026-01-01
timezone = "Asia/Tokyo"
lag_days = 3
retries = 1
retry_minutes = 0

[dags.auc.submit.conf]
"spark.ui.enabled" = "false"
"spark.driver.extraJavaOptions" = "-XX:TieredStopAtLevel=1"
"""
JOB = """
input = "{folder}/scores-{{date}}.parquet"
label = "clicked"
scores = ["v1"]

[[gates]]
min = 0.7
"""
# Notes each submission. The first can go wrong as a cluster's would: by an error, or silently.
SUBMIT = """#!/bin/bash
printf '%s\\n' "$@" | grep -xE 'run|gate' >> {calls}
if [ -n "$FIRST_SUBMISSION_EXITS" ] && [ "$(wc -l < {calls})" -eq 1 ]; then
    exit "$FIRST_SUBMISSION_EXITS"
fi
[ -z "$ALWAYS_EXITS_0" ] && exec {spark_submit} "$@"
# With "silently", the step `gate` prints its arguments, as --verbose would, and nothing more.
if [ "$ALWAYS_EXITS_0" = silently ] && [ "$(tail -n 1 {calls})" = gate ]; then
    echo "$@"
else
    {spark_submit} "$@"
fi
exit 0
"""
# As Kubernetes would: only the image's files are there, the driver's output stays in its pod, and
# the log has the pod's phase and the exit codes of its containers.
SUBMIT_TO_KUBERNETES = """#!/bin/bash
printf '%s\\n' "$@" | grep -xE 'run|gate|--files' >> {folder}/calls
while [[ $1 != local://*.py ]]; do shift; done
cd / && {python} "${{1#local://}}" "${{@:2}}" > /dev/null 2>&1
code=$?
[ $code = 0 ] && echo "phase: Succeeded" || echo "phase: Failed"
echo "exit code: $code"
[ -z "$HAS_SIDECAR" ] || echo "exit code: 0"
"""
ON_KUBERNETES = """
[dags.auc]
config = "local://{folder}/job.toml"
application = "local://{checkout}/jobs/scheduled_step.py"
py_files = ""
output = "{folder}/out $(x) auc"
start_date = 2026-01-01
retry_minutes = 0
"""


@dataclass
class Airflow:
    version: int
    folder: Path
    variables: dict

    def __call__(self, *arguments, expect=0, **extra):
        command = [CHECKOUT / f".venv-airflow{self.version}/bin/airflow", *arguments]
        return run(command, self.folder, expect, **self.variables | extra)

    def query(self, sql):
        with closing(sqlite3.connect(self.folder / "airflow.db")) as database:
            return database.execute(sql).fetchall()

    def states(self):
        return dict(self.query("SELECT task_id, state FROM task_instance ORDER BY try_number"))

    def announced(self):
        table = "asset_event" if self.version == 3 else "dataset_event"
        return [json.loads(extra) for (extra,) in self.query(f"SELECT extra FROM {table}")]

    def submissions(self):
        return (self.folder / "calls").read_text().split()

    @property
    def output(self):
        return self.folder / "out $(x) auc"

    def saved(self, date):
        return json.loads((self.output / f"date={date}/run.json").read_text())


def variables_of(folder):
    return {
        "AIRFLOW_HOME": folder,
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
        "AIRFLOW_CONN_SPARK_DEFAULT": '{"conn_type": "spark", "host": "local[2]"}',
    }


@pytest.fixture(scope="module", params=[3, 2], ids=["airflow3", "airflow2"])
def installed(request, tmp_path_factory):
    """An Airflow with an empty database and the DAG file linked into its folder."""
    if not (CHECKOUT / f".venv-airflow{request.param}").is_dir():
        pytest.fail("Airflow is not installed: run `make test-slow`.")
    folder = tmp_path_factory.mktemp("airflow")
    (folder / "dags").mkdir()
    (folder / "dags/auc_spark_dag.py").symlink_to(CHECKOUT / "jobs/auc_spark_dag.py")
    airflow = Airflow(request.param, folder, variables_of(folder))
    airflow("db", "migrate")
    return airflow


@pytest.fixture
def airflow(installed, tmp_path, py_files):
    shutil.copytree(installed.folder / "dags", tmp_path / "dags", symlinks=True)
    for path in installed.folder.glob("airflow.db*"):
        shutil.copy(path, tmp_path)
    (tmp_path / "dags.toml").write_text(SETTINGS.format(folder=tmp_path, py_files=py_files))
    (tmp_path / "job.toml").write_text(JOB.format(folder=tmp_path))
    submit = tmp_path / "bin/spark-submit"
    submit.parent.mkdir()
    paths = {"calls": tmp_path / "calls", "spark_submit": SPARK_SUBMIT}
    submit.write_text(SUBMIT.format(**{k: shlex.quote(str(path)) for k, path in paths.items()}))
    submit.chmod(0o755)
    variables = {
        "AUC_SPARK_DAGS": tmp_path / "dags.toml",
        "PATH": f"{submit.parent}{os.pathsep}{os.environ['PATH']}",
        "SPARK_HOME": SPARK_HOME,
        "PYSPARK_PYTHON": sys.executable,
    }
    airflow = Airflow(installed.version, tmp_path, variables_of(tmp_path) | variables)
    if airflow.version == 2:
        # As its scheduler would. Airflow 2 drops the events of a dataset that it has not seen.
        airflow("dags", "reserialize")
    return airflow


def test_a_silent_crash_is_retried_and_a_result_that_passes_is_announced(airflow):
    # 21:00 UTC on the 9th is 06:00 on the 10th in Tokyo, and the lag is three days.
    pq.write_table(scores(1000), airflow.folder / "scores-2026-03-07.parquet")
    airflow("dags", "test", "auc", "2026-03-09T21:00:00+00:00", FIRST_SUBMISSION_EXITS=0)

    assert airflow.submissions() == ["run", "run", "gate"]
    assert airflow.states() == {"compute": "success", "check_gates": "success"}
    saved = airflow.saved("2026-03-07")
    assert saved["passed"]
    assert airflow.announced() == [{"date": "2026-03-07", "run_id": saved["run_id"]}]


@pytest.mark.parametrize(
    ("exits_0", "cause"),
    [("", "A gate failed."), ("yes", "A gate failed."), ("silently", "nothing in its output")],
    ids=["truthful", "exits_0", "silent"],
)
def test_a_failed_gate_fails_its_own_task_whatever_spark_submit_exits_with(airflow, exits_0, cause):
    pq.write_table(scores(1000, signal=0), airflow.folder / "scores-2026-02-01.parquet")
    arguments = ("dags", "test", "auc", "--conf", '{"date": "2026-02-01"}')
    log = airflow(*arguments, expect=1, ALWAYS_EXITS_0=exits_0)

    assert re.search(f"RuntimeError: .*{cause}", log)
    assert airflow.submissions() == ["run", "gate"]
    assert airflow.states() == {"compute": "success", "check_gates": "failed"}
    assert not airflow.saved("2026-02-01")["passed"]
    assert airflow.announced() == []


def test_a_job_that_does_not_pick_its_rows_by_date_scores_the_present_day_only(airflow):
    job = airflow.folder / "job.toml"
    job.write_text(job.read_text().replace("-{date}", ""))
    pq.write_table(scores(1000), airflow.folder / "scores.parquet")

    past = ("dags", "test", "auc", "2026-03-09")
    assert "the same rows" in airflow(*past, expect=1, ALWAYS_EXITS_0="yes")
    assert airflow.submissions() == ["run"]
    airflow("dags", "test", "auc")
    assert len(airflow.announced()) == 1


def test_bad_input_is_not_retried(airflow):
    log = airflow("dags", "test", "auc", expect=1, FIRST_SUBMISSION_EXITS=2)

    assert airflow.submissions() == ["run"]
    assert "a retry cannot mend" in log


@pytest.mark.parametrize("installed", [3], indirect=True)
def test_on_kubernetes_the_files_are_the_images_and_the_drivers_exit_code_counts(airflow):
    names = {"folder": airflow.folder, "checkout": CHECKOUT, "python": sys.executable}
    (airflow.folder / "dags.toml").write_text(ON_KUBERNETES.format_map(names))
    (airflow.folder / "bin/spark-submit").write_text(SUBMIT_TO_KUBERNETES.format_map(names))
    pq.write_table(scores(1000, signal=0), airflow.folder / "scores-2026-02-01.parquet")
    connection = {
        "conn_type": "spark",
        "host": "k8s://https://127.0.0.1",
        "extra": {"deploy-mode": "cluster"},
    }
    variables = {"AIRFLOW_CONN_SPARK_DEFAULT": json.dumps(connection)}

    def run_for(date, **more):
        airflow("dags", "test", "auc", "--conf", json.dumps({"date": date}), **variables, **more)

    # The provider takes the last container's exit code for the driver's.
    run_for("2026-02-01", expect=1, HAS_SIDECAR="yes")
    assert airflow.states() == {"compute": "success", "check_gates": "failed"}
    assert not airflow.saved("2026-02-01")["passed"]
    run_for("2026-02-02", expect=1)
    assert airflow.submissions() == ["run", "gate", "run"]
    pq.write_table(scores(1000), airflow.folder / "scores-2026-02-03.parquet")
    run_for("2026-02-03")
    assert [event["date"] for event in airflow.announced()] == ["2026-02-03"]


def test_a_missing_connection_is_an_error_and_nothing_is_submitted(airflow):
    settings = airflow.folder / "dags.toml"
    settings.write_text(settings.read_text().replace("retries = 1", 'retries = 0\nconn_id = "no"'))

    assert "`no` isn't defined" in airflow("dags", "test", "auc", expect=1)
    assert not (airflow.folder / "calls").exists()


def test_the_example_settings_make_a_dag_and_a_typing_error_is_named(airflow):
    python = CHECKOUT / f".venv-airflow{airflow.version}/bin/python"
    check = "import runpy, sys; print(runpy.run_path(sys.argv[1])['dag_auc_daily'].task_ids)"
    command = [python, "-c", check, CHECKOUT / "jobs/auc_spark_dag.py"]
    assert "['compute', 'check_gates']" in run(command, airflow.folder, AIRFLOW_HOME=airflow.folder)

    (airflow.folder / "dags.toml").write_text("[dags.auc]\nlag_day = 2")
    assert "Did you mean lag_days" in run(command, airflow.folder, 1, **airflow.variables)
