"""Finds the date that `max_drop_vs_previous` compares with: the last that passed that gate.

Against the day before, a lasting regression would fail once and then be the new normal.
"""

from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from auc_spark.results.gates.gate import Gate
from auc_spark.results.gates.saved import Verdict
from auc_spark.results.identity import Job
from auc_spark.results.layout import Slot, dates_among
from auc_spark.results.past import UNREADABLE
from auc_spark.results.storage import Storage
from auc_spark.results.stored import StoredRun, read_run
from auc_spark.run_info import RunInfo


@dataclass(frozen=True)
class Previous:
    date: str | None = None
    # That date's `metrics` and the table that the gate judges, or else why there are none.
    tables: dict[str, pa.Table] | None = None
    why_none: str = "it needs `output` and `date` to find an earlier date"
    # Whether the gate passes all the same.
    is_excused: bool = False


def find_previous(storage: Storage, date: str | None, info: RunInfo, gate: Gate) -> Previous:
    if date is None:
        return Previous()
    job = Job.of_run(info, date)
    listing = storage.entries()
    earlier = [day for day in dates_among(listing) if (gate.since or "") <= day < date]
    chosen = other_job = None
    # The date that is being read, for the message if that fails.
    day = date
    try:
        for day in reversed(earlier):
            run = read_run(storage, Slot(day), lambda run: run, listing)
            if saved := job.difference(run.job):
                other_job = other_job or f"{day} holds the result of another job ({saved})"
                continue
            # If no date has passed, the first is the level to keep.
            chosen = day
            if all(verdict["passed"] for verdict in _verdicts_of(gate, run.verdicts)):
                break
        if chosen:
            day = chosen
            return Previous(day, read_run(storage, Slot(day), partial(_tables, gate), listing))
    except UNREADABLE as error:
        return Previous(
            why_none=f"{day} cannot be read ({str(error).rstrip('.')}). "
            "Run that date again, or set `since` to a later one"
        )
    if other_job:
        return Previous(why_none=f"{other_job}. Give each job a folder of its own, or set `since`")
    # `since` is how a user accepts a new level, so that date has nothing to keep up with.
    is_excused = gate.allow_first_date or date == gate.since
    since = f" since {gate.since}" if gate.since else ""
    return Previous(
        why_none=f"there is no earlier date{since} to compare with", is_excused=is_excused
    )


def _tables(gate: Gate, run: StoredRun) -> dict[str, pa.Table]:
    return {name: run.arrow(name) for name in run.tables if name in ("metrics", gate.table)}


def subject_of(gate: Gate) -> str:
    """What a gate judges. It stays the same gate under another name or limit."""
    lists = (gate.models, gate.classes, gate.segmentations, gate.segments)
    scope = [name for names in lists for name in sorted(names)]
    return f"{gate.rule} of {gate.figure} in {gate.table} for {'; '.join(scope) or 'all'}"


def _verdicts_of(gate: Gate, verdicts: list[Verdict]) -> list[Verdict]:
    """By what it judges, or else by its name."""
    alike = [verdict for verdict in verdicts if verdict.get("subject") == subject_of(gate)]
    named = [verdict for verdict in verdicts if verdict["name"] == gate.title]
    return [verdict for verdict in named if verdict in alike] or alike or named
