"""The results of other dates."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.log import log
from auc_spark.results.errors import NoResultError, OutputError
from auc_spark.results.identity import Job
from auc_spark.results.layout import Slot, dates_among
from auc_spark.results.storage import Storage
from auc_spark.results.stored import StoredRun, read_run
from auc_spark.run_info import RunInfo
from auc_spark.schema import OVERALL

TREND_DATES = 90
# Of a date with more rows, the trend keeps the overall ones only.
TREND_ROWS_PER_DATE = 20_000
TREND_BYTES = 2**30
# Whatever is wrong with another date, it must not cost this run its result.
UNREADABLE = (OutputError, OSError)

T = TypeVar("T")


def each_date(
    storage: Storage,
    read: Callable[[StoredRun], T],
    before: str | None = None,
    passed_over: tuple[type[Exception], ...] = (NoResultError,),
) -> Iterator[tuple[str, T]]:
    """Newest first. A date with no whole result is passed over with a warning."""
    listing = storage.entries()
    for date in reversed(dates_among(listing)):
        if before is None or date < before:
            try:
                yield date, read_run(storage, Slot(date), read, listing)
            except passed_over as error:
                log.warning("%s is left out of the history: %s", date, error)


def trend(storage: Storage, date: str, info: RunInfo) -> pa.Table | None:
    """This job's metrics on the dates before this one, with a text column `date`."""
    job = info if isinstance(info, Job) else Job.of_run(info, date)

    def read(run: StoredRun) -> pa.Table | None:
        return None if job.difference(run.job) else run.arrow("metrics")

    tables = []
    size = 0
    for day, metrics in islice(each_date(storage, read, date, UNREADABLE), TREND_DATES):
        if metrics is None:
            continue
        size += metrics.nbytes
        if len(metrics) > TREND_ROWS_PER_DATE:
            metrics = metrics.filter(pc.field("segmentation") == OVERALL)
        tables.append(with_date(metrics, day))
        if size > TREND_BYTES:
            break
    return stack(tables[::-1]) if tables else None


def with_date(table: pa.Table, date: object) -> pa.Table:
    return table.add_column(0, "date", pa.repeat(date, len(table)))


def stack(tables: list[pa.Table]) -> pa.Table:
    """One table, with nulls where a date was run without the option that adds a column."""
    return pa.concat_tables(tables, promote_options="permissive")
