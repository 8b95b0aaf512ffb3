"""Verdicts as they are saved: `run.json` lists the worst failures, and a table all of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from auc_spark.gates import MOST_LISTED, Verdict, by_segment
from auc_spark.results.errors import NoResultError
from auc_spark.results.layout import GATE_FAILURES, DateFolder, Day, iso_date
from auc_spark.results.storage import Location, open_storage
from auc_spark.results.stored import StoredRun, read_run

_FAILURES = pa.schema(
    [
        ("gate", pa.int64()),
        *((key, pa.string()) for key in ("model", "segmentation", "segment", "class", "cause")),
        ("value", pa.float64()),
    ]
)


def for_saving(verdicts: Sequence[Verdict]) -> tuple[list[Verdict], pa.Table | None]:
    """The verdicts of `run.json`, and the failures of those gates that have too many to list."""
    rows = [
        failure | {"gate": number}
        for number, verdict in enumerate(verdicts, start=1)
        if len(verdict["failures"]) > MOST_LISTED
        for failure in verdict["failures"]
    ]
    short = [
        {key: value for key, value in verdict.items() if key != "failing"}
        | {"failures": verdict["failures"][:MOST_LISTED]}
        for verdict in verdicts
    ]
    return short, pa.Table.from_pylist(rows, _FAILURES) if rows else None


def saved_verdicts(run: StoredRun) -> list[Verdict]:
    """Whole, with every failure."""
    in_table: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for row in run.arrow(GATE_FAILURES).to_pylist() if run.parts[GATE_FAILURES] else ():
        if row["class"] is None:
            del row["class"]
        in_table[row.pop("gate")].append(row)
    verdicts = []
    for number, saved in enumerate(run.verdicts, start=1):
        # JSON has no infinity, so such a value was saved as text.
        listed = [
            row | {"value": row["value"] and float(row["value"])} for row in saved["failures"]
        ]
        rest = [row | {"limit": saved["limit"]} for row in in_table[number][len(listed) :]]
        verdicts.append(saved | {"failures": listed + rest, "failing": by_segment(listed + rest)})
    return verdicts


def read_verdicts(output: Location, date: Day = None, run_id: str | None = None) -> list[Verdict]:
    """The saved verdicts. With `run_id`, those of any other run are refused."""
    date_folder = DateFolder(iso_date(date))
    storage = open_storage(output)
    manifest, verdicts = read_run(
        storage, date_folder, lambda run: (run.manifest, saved_verdicts(run))
    )
    if run_id is not None and manifest["run_id"] != run_id:
        raise NoResultError(
            f"The result in {storage.path(date_folder.name)} is not that of run {run_id!r}: "
            f"it was saved at {manifest['saved_at']} with the run id {manifest['run_id']!r}."
        )
    return verdicts
