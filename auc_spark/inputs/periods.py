"""Cuts the `time` column into periods, and finds the rows whose labels may still change."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs import times
from auc_spark.metrics.columns import Array
from auc_spark.options import Options
from auc_spark.options.spellings import seconds_in

# The clock on the wall at each row's time, in minutes since 1970, rounded down to a few minutes.
# A table has few such ticks, so the calendar is worked out for each tick and not for each row.
TICK = "tick"
_MINUTE = 60_000_000
_DAY_IN_MINUTES = 24 * 60
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_DAYS = {"day": 1, "week": 7}


@dataclass(frozen=True)
class PeriodCutter:
    options: Options
    # The column's own name, and how its values are meant.
    name: str
    zone: str | None
    day_first: bool

    def cut(self, values: pa.Array) -> dict[str, pa.Array]:
        """A segment column for each of `every`, with `tick`; and `immature` under a delay."""
        zone = self.zone if getattr(values.type, "tz", None) else None
        stamps = times.timestamps(values, self.name, self.day_first)
        found = self._periods(stamps, zone) if self.options.every else {}
        if self.options.label_delay:
            found["immature"] = self._immature(stamps, zone)
        return found

    def _periods(self, stamps: pa.Array, zone: str | None) -> dict[str, pa.Array]:
        # Every zone is a multiple of 15 minutes from UTC, so no period begins within a tick.
        step = 1 if "hour" in self.options.every else 15
        micros = stamps.cast(pa.int64()).fill_null(0).to_numpy()
        mask = stamps.is_null().to_numpy(False) if stamps.null_count else None
        ticks = pa.array(micros // (step * _MINUTE), mask=mask).dictionary_encode()
        utc = ticks.dictionary.to_numpy() * step
        wall = utc if zone is None else _on_the_wall(utc, zone)
        found = {TICK: pa.DictionaryArray.from_arrays(ticks.indices, wall, safe=False)}
        for period in self.options.every:
            names = _names(starts_of(wall, period), wall - utc, period).dictionary_encode()
            column = f"segment_{self.options.segment_columns.index(period)}"
            codes = names.indices.take(ticks.indices)
            found[column] = pa.DictionaryArray.from_arrays(codes, names.dictionary, safe=False)
        return found

    def _immature(self, stamps: pa.Array, zone: str | None) -> pa.Array:
        assert self.options.as_of
        assert self.options.label_delay
        if stamps.null_count:
            raise InputError(
                f"A row has no time in column {self.name!r}, so `label_delay` cannot tell whether "
                f"its label is final. Leave such rows out with `where`: `{self.name}` IS NOT NULL."
            )
        as_of = pd.Timestamp(self.options.as_of)
        if as_of.tz is None:
            # Of an hour that a clock change repeats or skips, the earlier reading is the safe one.
            as_of = as_of.tz_localize(zone or "UTC", ambiguous=True, nonexistent="shift_backward")
        latest_mature = as_of.value // 1000 - round(seconds_in(self.options.label_delay) * 1e6)
        return pc.greater(stamps.cast(pa.int64()), latest_mature)


def ticks_in(table: pa.Table) -> Array:
    """The distinct ticks of some checked rows."""
    if TICK not in table.column_names:
        return np.empty(0, np.int64)
    used = [
        chunk.dictionary.take(pc.unique(chunk.indices)) if hasattr(chunk, "indices") else chunk
        for chunk in table[TICK].chunks
    ]
    return np.sort(pc.unique(pa.chunked_array(used, pa.int64())).drop_null().to_numpy())


def starts_of(ticks: Array, period: str, later: int = 0) -> Array:
    """The tick at which each tick's period begins, or the period that comes so many `later`."""
    if period == "hour":
        return (ticks // 60 + later) * 60
    if period in _DAYS:
        # The third day before 1970 was a Monday.
        days, length = ticks // _DAY_IN_MINUTES + 3, _DAYS[period]
        return ((days // length + later) * length - 3) * _DAY_IN_MINUTES
    months, length = ticks.astype("M8[m]").astype("M8[M]").astype(np.int64), _MONTHS[period]
    return ((months // length + later) * length).astype("M8[M]").astype("M8[m]").astype(np.int64)


def partial_ends(ticks: Array, period: str) -> tuple[bool, bool]:
    """Whether these sorted ticks cover only part of their first period, and of their last.

    An end is measured against the same end of the other periods. So weekdays alone fill a week,
    and a snapshot on the first day fills a month, if that is how the table always is.
    """
    starts, firsts = np.unique(starts_of(ticks, period), return_index=True)
    ends = starts_of(starts, period, later=1)
    lasts = np.append(firsts[1:], len(ticks)) - 1
    # A date stands for its whole day.
    tick_length = 1 if (ticks % _DAY_IN_MINUTES).any() else _DAY_IN_MINUTES
    before, after = ticks[firsts] - starts, np.maximum(ends - ticks[lasts] - tick_length, 0)

    def is_partial(gap: int, others: Array) -> bool:
        usual = np.quantile(others, 0.9) if len(others) else 0
        return bool(gap > usual + 0.02 * (ends[0] - starts[0]))

    return is_partial(before[0], before[1:]), is_partial(after[-1], after[:-1])


def in_time_order(names: list[str], period: str) -> list[int]:
    """Names sort as their times do, except around the hour that a clock change repeats."""
    keys = [pd.Timestamp(name).value for name in names] if period == "hour" else names
    return sorted(range(len(names)), key=keys.__getitem__)


def _on_the_wall(utc_minutes: Array, zone: str) -> Array:
    instants = pa.array(utc_minutes * 60, pa.timestamp("s", zone))
    return pc.local_timestamp(instants).cast(pa.int64()).to_numpy() // 60


def _names(starts: Array, offsets: Array, period: str) -> pa.Array:
    """`offsets` are the zone's minutes from UTC, which keep a repeated hour apart."""
    (distinct_starts, distinct_offsets), at = np.unique(
        [starts, offsets], axis=1, return_inverse=True
    )
    names = []
    for text, offset in zip(
        np.datetime_as_string(distinct_starts.astype("M8[m]")), distinct_offsets, strict=True
    ):
        day, _, clock = text.partition("T")
        year, month, _ = day.rsplit("-", 2)
        hours, minutes = divmod(abs(int(offset)), 60)
        zone = f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}" if offset else ""
        spelt = {
            "hour": f"{day} {clock}{zone}",
            "month": f"{year}-{month}",
            "quarter": f"{year}-Q{(int(month) + 2) // 3}",
            "year": year,
        }
        names.append(spelt.get(period, day))
    return pa.array(names, pa.string()).take(at.ravel())
