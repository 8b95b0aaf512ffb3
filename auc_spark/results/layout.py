"""The names in an output folder.

date=2027-01-01/                 the result (`latest/` without a date)
.date=2027-01-01.staged-TOKEN/   a new result, while it is written
.date=2027-01-01.kept-N/         the earlier result, until the new one is in place
.date=2027-01-01.lease-TOKEN     the run whose turn it is to swap
"""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass

from auc_spark.errors import OptionError

MANIFEST = "run.json"
REPORT = "report.html"
SPREADSHEET = "metrics.csv"
GATE_FAILURES = "gate_failures"

Day = str | datetime.date | None
_DATED = re.compile(r"date=(\d{4}-\d\d-\d\d)|\.date=(\d{4}-\d\d-\d\d)\.kept-\d+")


def iso_date(day: Day, name: str = "date") -> str | None:
    if day is None:
        return None
    if isinstance(day, datetime.date):
        return day.isoformat()[:10]
    try:
        return datetime.date.fromisoformat(day).isoformat()
    except (TypeError, ValueError):
        raise OptionError(f"`{name}` must be a day such as 2027-01-31, not {day!r}.") from None


def dates_among(names: Iterable[str]) -> list[str]:
    """The dates that may have a result, oldest first."""
    return sorted({match[1] or match[2] for name in names if (match := _DATED.fullmatch(name))})


@dataclass(frozen=True)
class DateFolder:
    """The folder of one date's result, and the names beside it."""

    date: str | None

    @property
    def name(self) -> str:
        return f"date={self.date}" if self.date else "latest"

    def beside(self, kind: str, token: str | int) -> str:
        return f".{self.name}.{kind}-{token}"

    def tokens(self, kind: str, names: Iterable[str]) -> dict[str, str]:
        """The token of each name of this kind."""
        pattern = re.compile(re.escape(self.beside(kind, "")) + r"(\d+(-[0-9a-f]{32})?)")
        return {name: match[1] for name in names if (match := pattern.fullmatch(name))}

    def kept(self, names: Iterable[str]) -> list[str]:
        """Newest first."""
        numbers = self.tokens("kept", names)
        return sorted(numbers, key=lambda name: -int(numbers[name]))

    def candidates(self, names: Iterable[str]) -> list[str]:
        """Where a whole result may be, newest first."""
        return [self.name, *self.kept(names)]

    def next_kept(self, names: Iterable[str]) -> str:
        numbers = map(int, self.tokens("kept", names).values())
        return self.beside("kept", max(numbers, default=0) + 1)
