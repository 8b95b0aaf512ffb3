"""Judges a result by its gates."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from auc_spark.options import Options
from auc_spark.results.gates.columns import baselines_of
from auc_spark.results.gates.fitting import fitted
from auc_spark.results.gates.gate import Gate
from auc_spark.results.gates.previous import Previous, subject_of
from auc_spark.results.gates.reading import checked_gates
from auc_spark.results.gates.saved import Verdict, by_segment
from auc_spark.results.gates.wording import cause
from auc_spark.results.tables import Tables
from auc_spark.schema import SLICE

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED = 50
# A drop from 0.8 to 0.79 is within a limit of 0.01, though the doubles say 0.010000000000000009.
_ROUNDING = 1e-12


def judge(
    result: Tables,
    gates: Iterable[Gate | Mapping[str, Any]],
    find_previous: Callable[[Gate], Previous] = lambda gate: Previous(),
) -> list[Verdict]:
    """A verdict for each gate."""
    verdicts = []
    for given in checked_gates(gates, result.info.options):
        gate = fitted(given, result.info.options)
        previous = find_previous(gate) if gate.rule == "max_drop_vs_previous" else None
        verdicts.append(_verdict(result, gate, previous))
    return verdicts


def _verdict(result: Tables, gate: Gate, previous: Previous | None) -> Verdict:
    # Imported here, so that a run with no gates, and rereading a verdict, need no pandas.
    from auc_spark.results.gates.measures import keys_of, measure

    rows = measure(result, gate, previous.tables if previous else None)
    keys = keys_of(rows)
    against = previous.date if previous else None
    judged = rows.dropna(subset="value")
    failing = _worst_first(judged, gate, result.info.options.confidence)
    of_slices = _is_of_slices(gate, result.info.options)
    absent = [] if of_slices else _absent(gate, rows, _models_judged(result, gate))
    failures = absent + [
        row | {"limit": gate.limit, "cause": cause(gate, row["value"], against) + _class_of(row)}
        for row in failing[:MOST_LISTED][[*keys, "value"]].to_dict("records")
    ]
    # With no earlier date every segment has the same gap, which the summary gives.
    gaps = rows[:0] if previous and not previous.tables else rows[rows["value"].isna()]
    unjudged = [
        {key: row[key] for key in keys} | {"cause": row["gap"] + _class_of(row)}
        for row in gaps[:MOST_LISTED].to_dict("records")
    ]
    counts = {
        "judged": len(judged) + len(absent),
        "not_judged": len(rows) - len(judged),
        "failed": len(failing) + len(absent),
    }
    if counts["judged"]:
        passed = not counts["failed"]
        outcome = _tally(**counts, absent=len(absent))
    else:
        # That a search finds no slice is the best that it can say.
        passed = bool(previous and previous.is_excused) or (of_slices and rows.empty)
        outcome = _why_nothing_was_judged(previous, unjudged, len(rows), of_slices)
    outcome += f" (against {against})" if against else ""
    named = [(failure["segment"], failure["model"]) for failure in absent]
    return {
        "name": gate.title,
        "passed": passed,
        "summary": f"{gate.demand}: {outcome}" if gate.name else outcome,
        "subject": subject_of(gate),
        "against": against,
        **counts,
        "failures": failures[:MOST_LISTED],
        "unjudged": unjudged,
        "failing": by_segment([*named, *zip(failing["segment"], failing["model"], strict=True)]),
    }


def _is_of_slices(gate: Gate, options: Options) -> bool:
    """Whether it judges whatever slices the search finds, and nothing else."""
    names_slices = gate.table == "slices" or gate.segmentations == (SLICE,)
    return names_slices and bool(options.explore) and not gate.segments


def _tally(judged: int, not_judged: int, failed: int, absent: int) -> str:
    words = f"{failed:,} of {judged:,} failed" if failed else f"all {judged:,} passed"
    if absent:
        words += f", {absent:,} of them not in the result"
    if not_judged:
        words += f"; {not_judged:,} not judged"
    return words


def _why_nothing_was_judged(
    previous: Previous | None, unjudged: list[dict[str, Any]], rows: int, of_slices: bool
) -> str:
    if previous and not previous.tables:
        return f"nothing was judged, as {previous.why_none}"
    if unjudged:
        first = "nothing was judged: for {model}, {segment} {cause}".format_map(unjudged[0])
        return f"{first}, and {rows - 1:,} more cannot be judged" if rows > 1 else first
    return "no slice was found" if of_slices else "nothing was judged, as no segment matches"


def _class_of(row: Mapping[Any, Any]) -> str:
    return f" (class {row['class']})" if "class" in row else ""


def _worst_first(judged: pd.DataFrame, gate: Gate, confidence: float) -> pd.DataFrame:
    excess = (judged["value"] - gate.limit) * (-1 if gate.rule.startswith("min") else 1)
    failing = excess > _ROUNDING
    # What cannot be tested is neither an excused drop nor a proven gain.
    if gate.significant and gate.rule == "min_gain_vs_baseline":
        failing |= ~(judged["p"] < 1 - confidence)
    elif gate.significant:
        failing &= ~(judged["p"] >= 1 - confidence)
    return judged.loc[excess[failing].sort_values(ascending=False, kind="stable").index]


def _models_judged(result: Tables, gate: Gate) -> tuple[str, ...]:
    models = tuple(result.to_arrow("metrics")["model"].unique().to_pylist())
    if gate.rule.endswith("_vs_baseline"):
        models = tuple(baselines_of(result.info.options, models))
    return gate.models or models


def _absent(gate: Gate, rows: pd.DataFrame, models: tuple[str, ...]) -> list[dict[str, Any]]:
    """What the gate names and the result lacks: a typing error, or data that did not arrive."""
    named = rows[rows["segment"].isin(gate.segments)]
    present = set(zip(named["model"], named["segment"], strict=True))
    missing = [(m, s) for m in models for s in gate.segments if (m, s) not in present]
    if not gate.segments:
        missing = [(model, "") for model in sorted(set(gate.models) - set(rows["model"].unique()))]
    alike = {"value": None, "limit": gate.limit, "cause": "is not in the result"}
    return [{"model": m, "segmentation": "", "segment": s} | alike for m, s in missing]
