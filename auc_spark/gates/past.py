"""What the gates need of the dates that were saved before a run's own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa


class UnreadableDate(Exception):
    """An earlier date that a gate must look at cannot be read. The message says which, and why."""


@dataclass(frozen=True)
class EarlierDate:
    date: str
    verdicts: Sequence[Mapping[str, Any]]
    # Reads those of the named tables that the date has, with the rows of these segments only.
    read: Callable[[Sequence[str], Sequence[str]], Mapping[str, pa.Table]]
    # What shows that another job saved it, if anything does.
    other_job: str | None = None


# Gives the saved dates before the run's own and from the given one on, newest first.
Past = Callable[[str | None], Iterable[EarlierDate]]
