"""Reads saved results back."""

import datetime
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from auc_spark.arrow import from_arrow
from auc_spark.results.errors import NoResultError
from auc_spark.results.layout import Day, Slot, iso_date
from auc_spark.results.manifest import run_info
from auc_spark.results.page import Context
from auc_spark.results.past import each_date, stack
from auc_spark.results.result import Result
from auc_spark.results.storage import Location, open_storage
from auc_spark.results.stored import StoredRun, read_run
from auc_spark.secrets import redact
from auc_spark.session import get_session

# Parquet up to this size is read to the driver at once, where a later rerun cannot disturb it.
DRIVER_BYTES = 32 * 2**20


def load(output: Location, date: Day = None) -> Result:
    """The result that was saved to `output` for this date, or without a date."""
    slot, storage = Slot(iso_date(date)), open_storage(output)

    def read(run: StoredRun) -> Result:
        tables = {name: _hold(run, name, DRIVER_BYTES) for name in run.parts}
        context = Context(storage, slot.date, run.manifest["gates"])
        return Result(
            SparkSession.getActiveSession(), tables, run_info(run.manifest), context=context
        )

    return read_run(storage, slot, read)


def history(output: Location) -> DataFrame:
    """The `metrics` of every date saved to `output`, with a first column `date`."""
    spark = get_session()
    storage = open_storage(output, spark)
    small: list[pa.Table] = []
    frames: list[DataFrame] = []
    room = DRIVER_BYTES

    def read(run: StoredRun) -> tuple[pa.Table | DataFrame, int]:
        return _hold(run, "metrics", room), run.size("metrics")

    for date, (metrics, size) in each_date(storage, read):
        day = datetime.date.fromisoformat(date)
        if isinstance(metrics, pa.Table):
            small.append(metrics.add_column(0, "date", pa.repeat(day, len(metrics))))
            room -= size
        else:
            frames.append(metrics.select(F.lit(day).alias("date"), "*"))
    if small:
        frames.append(from_arrow(spark, stack(small[::-1])))
    if not frames:
        raise NoResultError(f"No result with a date is saved in {redact(storage.root)}.")
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), reversed(frames))


def _hold(run: StoredRun, table: str, room: int) -> pa.Table | DataFrame:
    if run.size(table) > room:
        # Through Connect the files are the client's, and the server may not see them.
        spark = open_storage(run.storage.url(""), get_session()).spark
        if spark is not None:
            return run.frame(spark, table)
    return run.arrow(table)
