"""The metrics of other dates."""

import logging
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.results.errors import NoResultError, OutputError
from auc_spark.results.layout import Slot, dates_among
from auc_spark.results.storage import Storage
from auc_spark.results.stored import StoredRun, read_run
from auc_spark.schema import OVERALL
from auc_spark.secrets import redact

TREND_DATES = 90
# Of a date with more rows, the trend keeps the overall ones only.
TREND_ROWS_PER_DATE = 20_000
TREND_BYTES = 2**30

T = TypeVar("T")
log = logging.getLogger(__name__)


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
                log.warning("%s is left out of the history: %s", date, redact(str(error)))


def earlier_metrics(storage: Storage, date: str) -> Iterator[pa.Table]:
    """The metrics of each date before this one, newest first, with a text column `date`."""
    # Whatever is wrong with another date, it must not cost this run its result.
    unreadable = (OutputError, OSError, pa.ArrowException)
    for day, metrics in each_date(storage, lambda run: run.arrow("metrics"), date, unreadable):
        yield metrics.add_column(0, "date", pa.repeat(day, len(metrics)))


def trend(storage: Storage, date: str) -> pa.Table | None:
    tables, read = [], 0
    for metrics in islice(earlier_metrics(storage, date), TREND_DATES):
        large = len(metrics) > TREND_ROWS_PER_DATE
        tables.append(metrics.filter(pc.field("segmentation") == OVERALL) if large else metrics)
        read += metrics.nbytes
        if read > TREND_BYTES:
            break
    return stack(tables[::-1]) if tables else None


def stack(tables: list[pa.Table]) -> pa.Table:
    """One table, with nulls where a date was run without the option that adds a column."""
    return pa.concat_tables(tables, promote_options="permissive")
