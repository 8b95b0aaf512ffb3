"""Judges a result by its gates, and rereads what they said."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from auc_spark.inputs.failures import source_changes_explained
from auc_spark.results.errors import NoResultError
from auc_spark.results.gates.gate import Gate, read_gates
from auc_spark.results.gates.measures import measure
from auc_spark.results.layout import Day, Slot, iso_date
from auc_spark.results.storage import Location, open_storage
from auc_spark.results.stored import read_run
from auc_spark.results.tables import Tables
from auc_spark.schema import KEYS
from auc_spark.secrets import redact

MAX_FAILURES_LISTED = 50
# A drop from 0.8 to 0.79 is within a limit of 0.01, though the doubles say 0.010000000000000009.
_ROUNDING = 1e-12

Verdict = dict[str, Any]


@source_changes_explained()
def judge(
    result: Tables,
    gates: Iterable[Gate | Mapping[str, Any]],
    previous: pa.Table | None = None,
    *,
    first_date: bool = False,
) -> list[Verdict]:
    """A verdict for each gate.

    `previous` is the `metrics` table of the previous date. `first_date` says that one was looked
    for and there is none, which is all that `allow_first_date` excuses.
    """
    return [_verdict(result, gate, previous, first_date) for gate in read_gates(gates)]


def read_verdicts(output: Location, date: Day = None, run_id: str | None = None) -> list[Verdict]:
    """The saved verdicts. With `run_id`, those of any other run are refused."""
    slot, storage = Slot(iso_date(date)), open_storage(output)
    manifest = read_run(storage, slot, lambda run: run.manifest)
    if run_id is not None and manifest["run_id"] != run_id:
        raise NoResultError(
            f"The result in {redact(storage.path(slot.folder))} is not that of run {run_id!r}: "
            f"it was saved at {manifest['saved_at']} with the run id {manifest['run_id']!r}."
        )
    return manifest["gates"]


def _verdict(result: Tables, gate: Gate, previous: pa.Table | None, first_date: bool) -> Verdict:
    gate.check_against(result.info.options)
    rows = measure(result, gate, previous)
    judged = rows.dropna(subset="value")
    excess = (judged["value"] - gate.limit) * (-1 if gate.rule.startswith("min") else 1)
    failing = excess > _ROUNDING
    if gate.significant:
        # A drop that cannot be tested is not excused.
        failing &= ~(judged["p"] >= 1 - result.info.options.confidence)
    worst = excess[failing].sort_values(ascending=False, kind="stable").index[:MAX_FAILURES_LISTED]
    absent = _absent(gate, rows)
    failures = absent + judged.loc[worst, [*KEYS, "value"]].to_dict("records")
    failed, count = int(failing.sum()) + len(absent), len(judged) + len(absent)
    not_judged = len(rows) - len(judged)

    if count:
        outcome = f"{failed:,} of {count:,} failed" if failed else f"all {count:,} passed"
        outcome += f", {len(absent):,} of them not in the result" if absent else ""
        outcome += f"; {not_judged:,} not judged" if not_judged else ""
    elif gate.max_drop_vs_previous is not None and previous is None:
        outcome = "nothing was judged, as " + (
            "there is no earlier date to compare with"
            if first_date
            else "it needs `output`, `date` and an earlier date that can be read"
        )
    elif not_judged:
        outcome = f"nothing was judged: all {not_judged:,} are small samples or have no value"
    else:
        outcome = "nothing was judged, as no segment matches"
    if gate.max_drop_vs_previous is not None and previous and "date" in previous.column_names:
        outcome += f" (against {previous['date'][0]})"
    return {
        "name": gate.title,
        "passed": not failed and (count > 0 or (first_date and gate.allow_first_date)),
        "summary": f"{gate.demand}: {outcome}" if gate.name else outcome,
        "judged": count,
        "not_judged": not_judged,
        "failed": failed,
        "failures": [failure | {"limit": gate.limit} for failure in failures[:MAX_FAILURES_LISTED]],
    }


def _absent(gate: Gate, rows: pd.DataFrame) -> list[dict[str, Any]]:
    """What the gate names and the result lacks: a typing error, or data that did not arrive."""
    models = gate.models or tuple(rows["model"].unique())
    named = rows[rows["segment"].isin(gate.segments)]
    present = set(zip(named["model"], named["segment"], strict=True))
    missing = [(m, s) for m in models for s in gate.segments if (m, s) not in present]
    if not gate.segments:
        missing = [(model, "") for model in sorted(set(models) - set(rows["model"].unique()))]
    return [{"model": m, "segmentation": "", "segment": s, "value": None} for m, s in missing]
