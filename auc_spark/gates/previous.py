"""Finds what `max_drop_vs_previous` compares with: the last date that passed and had the segment.

Against the day before, a lasting regression would fail once and then be the new normal, and a
segment that was absent for a day would come back unwatched.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pandas as pd

from auc_spark.gates import wording
from auc_spark.gates.figures import figures, keys_of
from auc_spark.gates.fitting import FittedGate
from auc_spark.gates.past import EarlierDate, Past, UnreadableDate
from auc_spark.gates.scope import is_period

# A segment that none of this many dates has is a new one.
MOST_DATES = 90


@dataclass(frozen=True)
class Earlier:
    # For each of the gate's rows, the `value`, `se` and `date` to compare with, or nulls.
    rows: pd.DataFrame
    # The date that most are compared with, or else why there is none.
    date: str | None
    why_none: str = ""
    # Whether the gate passes all the same.
    is_excused: bool = False


def earlier_figures(
    fitted: FittedGate, rows: pd.DataFrame, date: str | None, past: Past | None
) -> Earlier:
    gate, keys = fitted.gate, keys_of(fitted, rows)
    nothing = rows[[]].assign(value=float("nan"), se=float("nan"), date=None)
    if date is None or past is None:
        return Earlier(nothing, None, "it needs `output` and `date` to find an earlier date")
    earlier, wanted = nothing.copy(), rows[keys]
    first = None
    of_others: list[EarlierDate] = []
    try:
        for day in _most_trusted_first(fitted, past(gate.since), of_others):
            first = first or day.date
            tables = day.read(["metrics", fitted.table.name], wanted["segment"].unique().tolist())
            then = figures(fitted, tables).reindex(columns=[*keys, "value", "se"])
            then = wanted.merge(then, how="left", on=keys).set_index(wanted.index)
            then = then.dropna(subset="value").assign(date=day.date)
            earlier.loc[then.index] = then[earlier.columns]
            # A new period is in no older date either.
            is_wanted = earlier["date"].isna() & rows["value"].notna() & ~is_period(fitted, rows)
            wanted = rows.loc[is_wanted, keys]
            if wanted.empty:
                break
    except UnreadableDate as error:
        return Earlier(
            nothing, None, f"{error}. Run that date again, or set `since` to a later one"
        )
    if first:
        return Earlier(earlier, first)
    if of_others:
        why = f"{of_others[0].date} holds the result of another job: {of_others[0].other_job}"
        return Earlier(nothing, None, f"{why}. Give each job a folder of its own, or set `since`")
    since = f" since {gate.since}" if gate.since else ""
    # `since` is how a user accepts a new level, so that date has nothing to keep up with.
    is_excused = gate.allow_first_date or date == gate.since
    return Earlier(nothing, None, f"there is no earlier date{since} to compare with", is_excused)


def _most_trusted_first(
    fitted: FittedGate, dates: Iterable[EarlierDate], of_others: list[EarlierDate]
) -> Iterator[EarlierDate]:
    """Those that passed, newest first. Then those that failed, oldest first, since the level to
    keep is the one before the failures began. Other jobs' dates are put into `of_others`."""
    failed = []
    remaining = iter(dates)
    is_limited = False
    while day := next(remaining, None):
        if day.other_job:
            of_others.append(day)
        elif not _passed(fitted, day.verdicts):
            failed.append(day)
        else:
            yield day
            if not is_limited:
                remaining, is_limited = islice(remaining, MOST_DATES), True
    yield from islice(reversed(failed), MOST_DATES)


def _passed(fitted: FittedGate, verdicts: Sequence[Mapping[str, Any]]) -> bool:
    """The gate is known by what it judges, or else by its name. A date without it has passed."""
    alike = [verdict for verdict in verdicts if verdict["subject"] == wording.subject(fitted)]
    named = [verdict for verdict in verdicts if verdict["name"] == wording.title(fitted)]
    own = [verdict for verdict in named if verdict in alike] or alike or named
    return all(verdict["passed"] for verdict in own)
