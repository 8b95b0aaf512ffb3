"""Verdicts as they are saved: `run.json` lists the worst failures, and a table all the others."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from auc_spark.results.errors import NoResultError
from auc_spark.results.layout import GATE_FAILURES, Day, Slot, iso_date
from auc_spark.results.storage import Location, open_storage
from auc_spark.results.stored import StoredRun, read_run

Verdict = dict[str, Any]


def by_segment(failures: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """A verdict's `failing`, from pairs of segment and model."""
    failing: dict[str, list[str]] = {}
    for segment, model in dict.fromkeys(failures):
        if segment:
            failing.setdefault(segment, []).append(model)
    return failing


def for_saving(verdicts: Sequence[Verdict]) -> tuple[list[Verdict], pa.Table | None]:
    """The verdicts of `run.json`, and the failures of those gates that have too many to list."""
    rows = [
        (number, segment, model)
        for number, verdict in enumerate(verdicts, start=1)
        if verdict["failed"] > len(verdict["failures"])
        for segment, models in verdict["failing"].items()
        for model in models
    ]
    short = [{key: verdict[key] for key in verdict if key != "failing"} for verdict in verdicts]
    columns = [pa.array(column) for column in zip(*rows, strict=True)]
    return short, pa.table(columns, ["gate", "segment", "model"]) if rows else None


def saved_verdicts(run: StoredRun) -> list[Verdict]:
    """Whole, and with every key, whichever release saved them."""
    unlisted: dict[int, list[tuple[str, str]]] = {}
    if run.parts[GATE_FAILURES]:
        for number, *failure in zip(
            *run.arrow(GATE_FAILURES).select([0, 1, 2]).to_pydict().values(), strict=True
        ):
            unlisted.setdefault(number, []).append(tuple(failure))
    verdicts = []
    for number, saved in enumerate(run.verdicts, start=1):
        failures = [{"cause": _plain_cause(failure)} | failure for failure in saved["failures"]]
        listed = [(failure["segment"], failure["model"]) for failure in failures]
        verdicts.append(
            {"unjudged": [], "against": None}
            | saved
            | {"failures": failures, "failing": by_segment(unlisted.get(number, listed))}
        )
    return verdicts


def read_verdicts(output: Location, date: Day = None, run_id: str | None = None) -> list[Verdict]:
    """The saved verdicts. With `run_id`, those of any other run are refused."""
    slot = Slot(iso_date(date))
    storage = open_storage(output)
    manifest, verdicts = read_run(storage, slot, lambda run: (run.manifest, saved_verdicts(run)))
    if run_id is not None and manifest["run_id"] != run_id:
        raise NoResultError(
            f"The result in {storage.path(slot.folder)} is not that of run {run_id!r}: "
            f"it was saved at {manifest['saved_at']} with the run id {manifest['run_id']!r}."
        )
    return verdicts


def _plain_cause(failure: dict[str, Any]) -> str:
    if failure["value"] is None:
        return "is not in the result"
    return f"is at {float(failure['value']):.6g}, and the limit is {failure['limit']:g}"
