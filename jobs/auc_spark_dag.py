"""Airflow DAGs that compute one date with spark-submit, and then check its gates.

There is one DAG for each `[dags.NAME]` table of the file that AUC_SPARK_DAGS names. This file
needs Python 3.11, Airflow 3 or 2.11 and the Spark provider, but not auc-spark. See docs/airflow.md.
"""

import datetime
import difflib
import inspect
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from uuid import uuid4

if sys.version_info < (3, 11):  # noqa: UP036
    raise ImportError(
        f"auc-spark's DAG needs Python 3.11 or newer, and Airflow runs on Python "
        f"{sys.version_info[0]}.{sys.version_info[1]}. Use an image whose tag ends in -python3.11."
    )

import tomllib

import pendulum
from airflow.providers.apache.spark.hooks.spark_submit import SparkSubmitHook
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator

try:
    from airflow.sdk import DAG, Asset, Param
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.datasets import Dataset as Asset
    from airflow.models.param import Param
try:
    from airflow.sdk import CronTriggerTimetable
except ImportError:  # before Airflow 3.2
    from airflow.timetables.trigger import CronTriggerTimetable
try:
    from airflow.sdk.exceptions import AirflowFailException
except ImportError:  # before Airflow 3.2
    from airflow.exceptions import AirflowFailException

CHECKOUT = Path(__file__).resolve().parents[1]
SETTINGS_FILE = Path(os.environ.get("AUC_SPARK_DAGS", CHECKOUT / "conf/airflow.toml"))
# How the provider reports exit code 2, of spark-submit or of a driver on Kubernetes.
BAD_INPUT = re.compile(r"\. (?:Error|Kubernetes spark exit) code is: 2\b")
# In cluster mode the driver's output stays on the cluster. This is how spark-submit relays the
# word of Kubernetes, or of YARN, that the driver ended with 0.
DRIVER_SUCCEEDED = re.compile(r"\b(?:phase: Succeeded|final status: SUCCEEDED)\b")
# With one of these, spark-submit returns at once and the provider asks the cluster's API.
TRACKING_BY_API = ("track_driver_via_k8s_api", "yarn_track_via_rm_api")
# A run that is queued or retried until after midnight still scores the present day.
LATEST_START = datetime.timedelta(hours=12)


@dataclass(frozen=True)
class Settings:
    """One `[dags.NAME]` table."""

    config: str
    output: str
    start_date: datetime.date
    schedule: str = "0 6 * * *"
    timezone: str = "UTC"
    lag_days: int = 1
    catchup: bool = False
    max_active_runs: int = 1
    retries: int = 2
    retry_minutes: float = 10
    conn_id: str = "spark_default"
    asset: str = ""
    application: str = str(CHECKOUT / "jobs/scheduled_step.py")
    py_files: str = str(CHECKOUT / "dist/auc_spark.zip")
    submit: dict[str, Any] = field(default_factory=dict)


def read_settings(name: str, table: dict[str, Any]) -> Settings:
    where = f"{SETTINGS_FILE}, [dags.{name}]"
    known = [setting.name for setting in fields(Settings)]
    if unknown := table.keys() - set(known):
        key = min(unknown)
        near = difflib.get_close_matches(key, known) or known
        raise ValueError(f"{where}: unknown key {key!r}. Did you mean {' or '.join(near)}?")
    if missing := {"config", "output", "start_date"} - table.keys():
        raise ValueError(f"{where}: `{min(missing)}` is missing.")
    settings = Settings(**table)
    if type(settings.lag_days) is not int or settings.lag_days < 0:
        raise ValueError(f"{where}: `lag_days` must be a whole number of 0 or more.")
    return settings


def located(path: str) -> str:
    """A relative path is relative to the settings file."""
    return path if not path or ":/" in path else os.path.abspath(SETTINGS_FILE.parent / path)


def scored_date(settings: Settings, context: Any) -> str:
    if given := context["params"].get("date"):
        return datetime.date.fromisoformat(given).isoformat()
    # A run that is triggered by hand in Airflow 3 may have no logical date.
    run = context["dag_run"]
    return day_scored_at(settings, pendulum.instance(run.logical_date or run.run_after))


def day_scored_at(settings: Settings, moment: pendulum.DateTime) -> str:
    return moment.in_timezone(settings.timezone).date().subtract(days=settings.lag_days).isoformat()


class Step(SparkSubmitOperator):
    def __init__(self, *, settings: Settings, **arguments: Any) -> None:
        # A retry that reattached to an earlier try's job would expect the wrong run id.
        if "durable" in inspect.signature(SparkSubmitOperator.__init__).parameters:
            arguments["durable"] = False
        super().__init__(
            application=located(settings.application),
            py_files=located(settings.py_files) or None,
            conn_id=settings.conn_id,
            **arguments,
        )
        self.settings = settings

    def connection(self) -> Any:
        """Fails if it is missing, where the provider would fall back to YARN."""
        return SparkSubmitHook.get_connection(self.settings.conn_id)

    def runs_on_cluster(self) -> bool:
        submit = self.settings.submit
        mode = (
            submit.get("deploy_mode")
            or self.connection().extra_dejson.get("deploy-mode")
            or submit.get("conf", {}).get("spark.submit.deployMode")
        )
        return mode == "cluster"

    def submit(self, context: Any, arguments: list[str], run_id: str) -> int | None:
        """The exit code that the driver is known to have ended with, or None if there is no word.

        spark-submit's own exit code proves nothing, since it can be 0 after the driver failed.
        """
        self.application_args = [*arguments, "--run-id", run_id]
        last_line = re.compile(rf"auc-spark {arguments[0]} {run_id} ended with code (\d+)\.")
        on_cluster = self.runs_on_cluster()
        codes = []

        def watched(lines: Iterator[str]) -> Iterator[str]:
            for line in lines:
                if ended := last_line.search(line):
                    codes.append(int(ended[1]))
                elif on_cluster and DRIVER_SUCCEEDED.search(line):
                    codes.append(0)
                yield line

        # The provider has no public way to see the output. If these names go, no pass is announced.
        hook = self._hook = self._get_hook()
        read_log = hook._process_spark_submit_log
        hook._process_spark_submit_log = lambda lines: read_log(watched(lines))
        try:
            super().execute(context)
        except Exception as error:
            if BAD_INPUT.search(str(error)):
                return 2
            if not any(codes):
                raise
        return max(codes, default=None)


def without_success(code: int | None) -> str:
    if code is not None:
        return f"auc-spark ended with code {code}. The driver's log says why."
    return (
        "spark-submit exited with 0, but nothing in its output shows that the driver succeeded. "
        "In cluster mode, set `deploy_mode`, and let spark-submit wait and log at INFO."
    )


class Compute(Step):
    template_fields = (*Step.template_fields, "folder")

    def __init__(self, *, settings: Settings, folder: str, **arguments: Any) -> None:
        super().__init__(settings=settings, **arguments)
        self.folder = folder

    def execute(self, context: Any) -> dict[str, str]:
        date = scored_date(self.settings, context)
        # Airflow's own run id is not enough: it stays the same when a task is cleared.
        run_id = uuid4().hex
        # As a range, a job without {date} is refused: it would save today's rows under a past day.
        is_past = date < day_scored_at(self.settings, pendulum.now() - LATEST_START)
        day = ["--from", date, "--to", date] if is_past else ["--date", date]
        job = ["--config", self.job_file_for_driver(), "--output", self.folder]
        code = self.submit(context, ["run", *job, *day], run_id)
        if code == 2:
            raise AirflowFailException(
                "auc-spark refused the options or the input, which a retry cannot mend. "
                "The driver's log says why."
            )
        is_tracked = any(map(self.settings.submit.get, TRACKING_BY_API))
        if code or (code is None and not is_tracked):
            raise RuntimeError(without_success(code))
        return {"date": date, "run_id": run_id, "output": self.folder}

    def job_file_for_driver(self) -> str:
        """Ships it only if it is on this machine and the driver is not."""
        config = located(self.settings.config)
        on_cluster = self.runs_on_cluster()
        # As for spark-submit, `local:` means the driver's own disk or image.
        if config.startswith("local:"):
            return "/" + config.removeprefix("local:").lstrip("/")
        if not on_cluster or (":/" in config and not config.startswith("file:")):
            return config
        self.files: str | None = ",".join(filter(None, [self.files, config]))
        return os.path.basename(config)


class CheckGates(Step):
    """Reads the verdict through Spark, which has the credentials for the output folder."""

    def execute(self, context: Any) -> None:
        run = context["ti"].xcom_pull(task_ids="compute")
        if not run:
            raise RuntimeError("`compute` saved no result in this run, so there is no verdict.")
        code = self.submit(context, ["gate", run["output"], "--date", run["date"]], run["run_id"])
        if code != 0:
            raise RuntimeError("A gate failed." if code == 3 else without_success(code))
        context["outlet_events"][self.outlets[0]].extra = {k: run[k] for k in ("date", "run_id")}


def build(name: str, settings: Settings) -> DAG:
    date = Param(
        None,
        type=["null", "string"],
        format="date",
        description=f"The day to score. By default {settings.lag_days} day(s) before the run.",
    )
    with DAG(
        name,
        description=f"AUC for {os.path.basename(settings.config)}",
        # A bare cron string means the start of the past interval in Airflow 2, and now in 3.
        schedule=CronTriggerTimetable(settings.schedule, timezone=settings.timezone),
        start_date=pendulum.parse(str(settings.start_date), tz=settings.timezone),
        catchup=settings.catchup,
        max_active_runs=settings.max_active_runs,
        params={"date": date},
        tags=["auc-spark"],
    ) as dag:
        submit = {"name": name} | settings.submit
        compute = Compute(
            task_id="compute",
            settings=settings,
            folder=settings.output,
            retries=settings.retries,
            retry_delay=datetime.timedelta(minutes=settings.retry_minutes),
            **submit,
        )
        passed = Asset(settings.asset or f"auc-spark://{name}/passed")
        # The proof of a pass is in spark-submit's output, so this short step always waits for it.
        waiting = {key: value for key, value in submit.items() if key not in TRACKING_BY_API}
        compute >> CheckGates(
            task_id="check_gates", settings=settings, retries=0, outlets=[passed], **waiting
        )
    return dag


for dag_id, table in tomllib.loads(SETTINGS_FILE.read_text(encoding="utf-8"))["dags"].items():
    globals()[f"dag_{dag_id}"] = build(dag_id, read_settings(dag_id, table))
