"""The results of other dates."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.schema import OVERALL
from auc_spark.gates import EarlierDate, UnreadableDate
from auc_spark.log import log
from auc_spark.plan.reference import positions
from auc_spark.results.errors import NoResultError, OutputError
from auc_spark.results.identity import JobIdentity
from auc_spark.results.layout import DateFolder, dates_among
from auc_spark.results.storage import Storage
from auc_spark.results.stored import StoredRun, read_run
from auc_spark.results.tables import Tables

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
                yield date, read_run(storage, DateFolder(date), read, listing)
            except passed_over as error:
                log.warning("%s is left out of the history: %s", date, error)


def trend(storage: Storage, date: str, result: Tables) -> pa.Table | None:
    """This job's metrics and PSI on the dates before this one, with a text column `date`."""
    job = JobIdentity.of_run(result.info, date)
    today = cache(lambda: result.to_arrow("metrics"))

    def read(run: StoredRun) -> pa.Table | None:
        return None if job.difference(run.job) else _spelt_as(_figures_of(run), today())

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


def _figures_of(run: StoredRun) -> pa.Table:
    metrics = run.arrow("metrics")
    # These counts are large, and only a reference needs them.
    metrics = metrics.select([name for name in metrics.column_names if name != "score_bands"])
    if "stability" not in run.tables:
        return metrics
    stability = run.arrow("stability")
    found = positions(metrics, stability)
    return metrics.append_column("psi", stability["psi"].take(pa.array(found, mask=found < 0)))


def earlier_dates(storage: Storage, job: JobIdentity, since: str | None) -> Iterator[EarlierDate]:
    """For the gates, newest first. Unlike the trend, they may pass over no damaged date."""
    listing = storage.entries()

    def attempt(date: str, read: Callable[[StoredRun], T]) -> T:
        try:
            return read_run(storage, DateFolder(date), read, listing)
        except UNREADABLE as error:
            raise UnreadableDate(f"{date} cannot be read ({str(error).rstrip('.')})") from None

    def tables(date: str, names: Sequence[str], segments: Sequence[str]) -> dict[str, pa.Table]:
        found = attempt(date, lambda run: {n: run.arrow(n) for n in run.tables if n in names})
        return {name: _of_segments(rows, segments) for name, rows in found.items()}

    for date in reversed(dates_among(listing)):
        if (since or "") <= date < (job.date or ""):
            run = attempt(date, lambda run: run)
            yield EarlierDate(date, run.verdicts, partial(tables, date), job.difference(run.job))


def _of_segments(table: pa.Table, segments: Sequence[str]) -> pa.Table:
    if "segment" not in table.column_names:
        return table
    wanted = pa.table({"segment": pa.array([OVERALL, *segments], pa.string())})
    table = _spelt_as(table, wanted)
    return table.filter(pc.is_in(table["segment"], wanted["segment"].combine_chunks()))


def _spelt_as(table: pa.Table, today: pa.Table) -> pa.Table:
    """With each segment named as it is today, where a reference's would be taken for it."""
    saved, wanted = (pc.unique(each["segment"]) for each in (table, today))
    found = positions(pa.table({"segment": wanted}), pa.table({"segment": saved}))
    # Positions among the saved names and, after them, today's.
    chosen = np.arange(len(saved))
    chosen[found[found >= 0]] = len(saved) + np.flatnonzero(found >= 0)
    names = pa.concat_arrays([saved, wanted.cast(saved.type)]).take(chosen)
    renamed = names.take(pc.index_in(table["segment"], saved))
    return table.set_column(table.column_names.index("segment"), "segment", renamed)


def with_date(table: pa.Table, date: object) -> pa.Table:
    return table.add_column(0, "date", pa.repeat(date, len(table)))


def stack(tables: list[pa.Table]) -> pa.Table:
    """One table, with nulls where a date was run without the option that adds a column."""
    return pa.concat_tables(tables, promote_options="permissive")
