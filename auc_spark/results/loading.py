"""Reads saved results back."""

from __future__ import annotations

import datetime
from functools import reduce
from typing import TYPE_CHECKING

import pyarrow as pa

from auc_spark.errors import did_you_mean
from auc_spark.log import log
from auc_spark.results.errors import NoResultError, cause_of
from auc_spark.results.identity import JobIdentity
from auc_spark.results.layout import DateFolder, Day, iso_date
from auc_spark.results.page import SavedAs
from auc_spark.results.past import each_date, stack, with_date
from auc_spark.results.result import Result
from auc_spark.results.storage import Location, open_storage
from auc_spark.results.stored import RERUN, StoredRun, read_run
from auc_spark.results.verdicts import saved_verdicts
from auc_spark.spark.arrow import from_arrow
from auc_spark.spark.session import get_session, memory_bytes, running_session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# Parquet up to this size is read to the driver at once, where a later rerun cannot disturb it.
DRIVER_BYTES = 32 * 2**20


def load(output: Location, date: Day = None) -> Result:
    """The result that was saved to `output` for this date, or without a date."""
    date_folder = DateFolder(iso_date(date))
    storage = open_storage(output)

    def read(run: StoredRun) -> Result:
        tables = {name: _hold(run, name, DRIVER_BYTES) for name in run.tables}
        context = SavedAs(storage, date_folder.date, saved_verdicts(run), run.manifest["run_id"])
        return Result(running_session(), tables, run.info, context=context)

    return read_run(storage, date_folder, read)


def history(output: Location, table: str = "metrics") -> DataFrame:
    """One table of every date saved to `output`, with a first column `date`."""
    spark = get_session()
    storage = open_storage(output, spark)
    small: list[pa.Table] = []
    frames: list[DataFrame] = []
    names: set[str] = set()
    room = DRIVER_BYTES
    latest: JobIdentity | None = None

    def read(run: StoredRun) -> tuple[StoredRun, pa.Table | DataFrame | None]:
        return run, _hold(run, table, room) if table in run.tables else None

    for date, (run, rows) in each_date(storage, read):
        names.update(run.tables)
        job = run.job
        latest = latest or job
        # Models that have since been replaced keep their own rows, which mix with no others.
        if latest.shares_a_model(job) and (difference := latest.difference(job)):
            log.warning("%s is left out of the history as another job's: %s.", date, difference)
        elif isinstance(rows, pa.Table):
            small.append(with_date(rows, datetime.date.fromisoformat(date)))
            room -= run.size(table)
        elif rows is not None:
            frames.append(rows.selectExpr(f"DATE '{date}' AS `date`", "*"))
    if small:
        frames.append(from_arrow(spark, stack(small[::-1])))
    if not names:
        raise NoResultError(f"No result with a date is saved in {storage.root}.")
    if not frames:
        raise NoResultError(
            f"No date in {storage.root} has a table {table!r}.{did_you_mean(table, names)}"
        )
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), reversed(frames))


def _hold(run: StoredRun, table: str, room: int) -> pa.Table | DataFrame:
    spark = run.storage.spark
    # Parquet grows several times over in memory. Only a table that may not fit starts Spark.
    if spark is None and run.size(table) > memory_bytes() / 20:
        spark = open_storage(run.storage.url(""), get_session()).spark
    # Through Connect the files are the client's, and the server may not see them.
    if run.size(table) <= room or spark is None:
        return run.arrow(table)
    try:
        return run.large(spark, table)
    except Exception as error:
        if "PATH_NOT_FOUND" in str(error):
            raise FileNotFoundError(cause_of(error)) from None
        if "footer" in str(error).lower():
            folder = run.storage.path(next(iter(run.parts[table])).rpartition("/")[0])
            raise NoResultError(f"A file in {folder} is corrupt. {RERUN}") from None
        raise
