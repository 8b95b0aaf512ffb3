"""Compares what two runs wrote, allowing for the dates that move with a run's own date."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass

# A day or a month with the year first, Unix time, or one part of a date as partitions name it.
_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d[-/_.]?(?:0[1-9]|1[0-2])(?:[-/_.]?[0-3]\d)?"
    r"|1\d{9}(?=(?:000)?(?!\d))"
    r"|(?:(?<=year=)\d{4}|(?<=month=)\d\d?|(?<=day=)\d\d?)(?!\d))"
)
# A part of a date, such as `month=2`, fits many offsets. Beyond these days, that is coincidence.
_FURTHEST_PART = 100
_ONE_DAY = datetime.timedelta(1)


@dataclass(frozen=True)
class RunDates:
    """The dates of two runs. A run that was saved without one may be of any date."""

    ours: str | None
    theirs: str | None

    @property
    def are_one(self) -> bool:
        return self.ours is not None and self.ours == self.theirs

    def explain(self, ours: str, theirs: str) -> bool:
        """Whether the texts differ only in dates that lie equally far from each run's own."""
        is_alike = _DATE.split(ours)[::2] == _DATE.split(theirs)[::2]
        return is_alike and all(self._changes(ours, theirs))

    def show_in(self, ours: str, theirs: str) -> bool:
        """Whether the texts hold a date that moved with the runs' own."""
        return any(self._changes(ours, theirs))

    def _changes(self, ours: str, theirs: str) -> Iterator[bool]:
        """For each date that differs, whether it moved with the runs' own."""
        one, other = _DATE.split(ours), _DATE.split(theirs)
        for before, first, second in zip(one[::2], one[1::2], other[1::2], strict=False):
            if first != second:
                yield self._moved(first, second, before)

    def _moved(self, ours: str, theirs: str, before: str) -> bool:
        if self.ours is None or self.theirs is None:
            # Nothing shows it to be a date, so a number such as 202701 may as well be a store's.
            return not (ours.isdigit() and len(ours) in (6, 10))
        start, end = map(datetime.date.fromisoformat, (self.ours, self.theirs))
        first, second = (re.sub(r"\D", "", text) for text in (ours, theirs))
        if len(first) == 10:
            # A clock change makes one day an hour longer or shorter.
            gap = int(second) - int(first) - (end - start).total_seconds()
            return start != end and abs(gap) in (0, 3600)
        if len(first) == 8:
            return _day_moved(first, second, start, end)
        part = {6: "%Y%m", 4: "%Y"}.get(len(first), "%m" if before.endswith("month=") else "%d")
        return any(
            int(first) == int((start + offset).strftime(part))
            and int(second) == int((end + offset).strftime(part))
            for offset in map(datetime.timedelta, range(-_FURTHEST_PART, _FURTHEST_PART + 1))
        )


def _day_moved(first: str, second: str, start: datetime.date, end: datetime.date) -> bool:
    """By as many days as the run's date or, as the first of a month does, by as many months."""
    try:
        one, other = map(datetime.date.fromisoformat, (first, second))
    except ValueError:
        return False
    is_same_day = one.day == other.day or (one + _ONE_DAY).day == (other + _ONE_DAY).day == 1
    by_months = is_same_day and _months(one, other) == _months(start, end)
    return other - one == end - start or by_months


def _months(start: datetime.date, end: datetime.date) -> int:
    return 12 * (end.year - start.year) + end.month - start.month
