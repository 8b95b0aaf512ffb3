"""One gate's verdict: which figures fail it, which cannot be judged, and what that adds up to."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from auc_spark.analyzers.schema import Kind
from auc_spark.diagnosis import Diagnosis, Run
from auc_spark.diagnosis.evidence import Estimate
from auc_spark.diagnosis.fetch import Table
from auc_spark.gates import comparing, scope, wording
from auc_spark.gates.figures import figures, keys_of
from auc_spark.gates.fitting import FittedGate
from auc_spark.gates.past import Past
from auc_spark.gates.previous import Earlier, earlier_figures
from auc_spark.gates.reading import Gates, checked_gates
from auc_spark.gates.rules import Against
from auc_spark.gates.shortfalls import Shortfalls, shortfalls
from auc_spark.gates.verdicts import MOST_LISTED, Verdict, by_segment
from auc_spark.run_info import RunInfo

# A drop from 0.8 to 0.79 is within a limit of 0.01, though the doubles say 0.010000000000000009.
_ROUNDING = 1e-12


class Judged(Protocol):
    held: dict[str, Table]
    info: RunInfo


def judge(
    result: Judged, gates: Gates, date: str | None = None, past: Past | None = None
) -> list[Verdict]:
    """A verdict for each gate. `date` and `past` are those of a result that is being saved."""
    checked = checked_gates(gates, result.info.options)
    if not checked:
        return []
    allowed = [fitted.gate.limit for fitted in checked if fitted.gate.rule.share_of]
    lacking = shortfalls(Diagnosis(Run(result.held, result.info)), max(allowed, default=0))
    return list(map(_Judge(result.held, lacking, date, past).verdict, checked))


@dataclass(frozen=True)
class _Judge:
    tables: Mapping[str, Table]
    shortfalls: Shortfalls
    date: str | None
    past: Past | None

    def verdict(self, fitted: FittedGate) -> Verdict:
        everyone = figures(fitted, self.tables, self.shortfalls.today)
        rows, earlier = self._measured(fitted, everyone)
        rows = rows.assign(fault=_faults(fitted, rows))
        is_faulty = rows["fault"].notna()
        judged = rows[rows["value"].notna() & ~is_faulty]
        unjudged = rows[rows["value"].isna() & ~is_faulty]

        unproven = _absent(fitted, rows, scope.models_of(fitted, everyone))
        unproven += _told(fitted, rows[is_faulty], rows.loc[is_faulty, "fault"], value=None)
        past_limit = _worst_first(fitted, judged)
        dates = past_limit.get("date", [None] * len(past_limit))
        causes = [
            wording.cause(fitted, *each) for each in zip(past_limit["value"], dates, strict=True)
        ]
        failures = unproven + _told(fitted, past_limit, causes, value=past_limit["value"])
        failures = [failure | {"limit": fitted.gate.limit} for failure in failures]

        # With no earlier date every segment has the same gap, which the summary gives.
        has_no_date = earlier is not None and earlier.date is None
        listed = unjudged[: 0 if has_no_date else MOST_LISTED]
        gaps = _told(fitted, listed, listed["gap"])
        total = len(judged) + len(unproven)
        passed = bool(total) and not failures
        outcome = _tally(total, len(failures), len(unproven), len(unjudged))
        if earlier and has_no_date:
            passed = earlier.is_excused and not failures
            why = f"nothing was compared, as {earlier.why_none}"
            outcome = f"{outcome}; {why}" if failures else why
        elif not total:
            # That a search finds no slice is the best that it can say.
            passed = scope.is_of_slices(fitted) and rows.empty
            outcome = "no slice was found" if passed else _why_nothing(fitted, gaps, len(unjudged))
        against = earlier.date if earlier else None
        outcome += f" (against {against})" if against else ""
        return {
            "name": wording.title(fitted),
            "passed": passed,
            "summary": f"{wording.demand(fitted)}: {outcome}" if fitted.gate.name else outcome,
            "demand": wording.demand(fitted),
            "scope": wording.scope(fitted),
            "figure": wording.figure(fitted),
            "limit": fitted.gate.limit,
            "subject": wording.subject(fitted),
            "against": against,
            "judged": total,
            "not_judged": len(unjudged),
            "failed": len(failures),
            "failures": failures,
            "unjudged": gaps,
            "failing": by_segment(failures),
        }

    def _measured(
        self, fitted: FittedGate, everyone: pd.DataFrame
    ) -> tuple[pd.DataFrame, Earlier | None]:
        """The gate's rows, with the `value` that is held to its limit."""
        rule, tables = fitted.gate.rule, self.tables
        rows = scope.chosen(fitted, everyone, tables).assign(is_excused=False)
        earlier = None
        match rule.against:
            case Against.BASELINE:
                rows = comparing.from_baseline(fitted, rows, everyone, tables)
            case Against.REFERENCE:
                rows = comparing.from_reference(fitted, rows, tables)
            case Against.PREVIOUS:
                earlier = earlier_figures(fitted, rows, self.date, self.past)
                # A figure that only lacks an earlier one is new, and the summary or the gate's
                # own `allow_first_date` then decides.
                may_be_new = earlier.date is None or fitted.gate.allow_first_date
                rows["is_excused"] = rows["value"].notna() & may_be_new
                rows = comparing.from_earlier(fitted, rows, earlier.rows)
        is_of_reference = rule.against is Against.REFERENCE or fitted.table.name == "stability"
        if is_of_reference and len(self.shortfalls.gone):
            gone = scope.chosen(fitted, self.shortfalls.gone, tables)
            gone = gone.assign(gap="has no rows", is_excused=False)
            rows = pd.concat([rows, gone], ignore_index=True)
        if rule.against and rule.is_floor:
            # The gain. Unlike a minus sign, this gives no -0.0.
            rows = rows.assign(value=0 - rows["value"])
        return rows, earlier


def _faults(fitted: FittedGate, rows: pd.DataFrame) -> pd.Series:
    """Why a row fails whatever its figure, or None: what cannot be tested has not passed."""
    has_none = rows["value"].isna() & ~rows["is_excused"]
    of_unjudged_model = has_none.groupby(rows["model"]).transform("all").astype(bool)
    is_listed = rows["listed_as"].notna() | (of_unjudged_model & bool(fitted.gate.models))
    sides = ("", "baseline_") if scope.is_comparison(fitted) else ("",)
    causes = [rows[f"{side}missing"].where(has_none) for side in sides]
    causes.append(rows["gap"].where(has_none & is_listed))
    # The counts of `metrics` say themselves how many rows are missing.
    if not (fitted.table.name == "metrics" and fitted.column.kind is Kind.WHOLE):
        causes += [rows[f"{side}unscored"].where(rows["value"].notna()) for side in sides]
    return reduce(lambda first, then: first.astype(object).where(first.notna(), then), causes)


def _absent(fitted: FittedGate, rows: pd.DataFrame, models: list[str]) -> list[dict[str, Any]]:
    """What the gate lists and the result lacks: a typing error, or data that did not arrive."""
    if scope.is_of_slices(fitted):
        return []
    named = rows.dropna(subset="listed_as")
    present = set(zip(named["model"], named["listed_as"], strict=True))
    segments = scope.listed_segments(fitted)
    missing = [(m, segment) for m in models for segment in segments if (m, segment) not in present]
    if not segments:
        missing = [(m, "") for m in sorted(set(fitted.gate.models) - set(rows["model"].unique()))]
    cause = f"is not in {wording.periods(fitted)}" if fitted.gate.last else "is not in the result"
    return [
        {"model": model, "segmentation": "", "segment": segment, "value": None, "cause": cause}
        for model, segment in missing
    ]


def _worst_first(fitted: FittedGate, judged: pd.DataFrame) -> pd.DataFrame:
    """Those that fail."""
    gate = fitted.gate
    excess = (judged["value"] - gate.limit) * (-1 if gate.rule.is_floor else 1)
    fails = excess > _ROUNDING
    chance = 1 - fitted.options.confidence
    # Only a test excuses a drop or proves a gain, so a null p-value does neither.
    if gate.significant and gate.rule.against is None:
        fails &= ~_may_be_within_limit(fitted, judged)
    elif gate.significant and gate.rule.is_floor:
        fails |= ~(judged["p"] < chance)
    elif gate.significant:
        fails &= ~(judged["p"] >= chance)
    return judged.loc[excess[fails].sort_values(ascending=False, kind="stable").index]


def _may_be_within_limit(fitted: FittedGate, rows: pd.DataFrame) -> pd.Series:
    """By the figure's own interval, or by allowing for how many segments are looked at."""
    gate, better = fitted.gate, fitted.column.better
    reaches = rows["high"] >= gate.limit if gate.rule.is_floor else rows["low"] <= gate.limit
    value, se = rows["value"].to_numpy(), rows["se"].where(rows["se"] > 0).to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        gap = np.log(value / gate.limit) if better is better.NEAR_ONE else value - gate.limit
        test = Estimate(gap, better.merit_se(value, se))
    return reaches | (
        comparing.adjusted(fitted, rows, test.p_value) >= 1 - fitted.options.confidence
    )


def _told(fitted: FittedGate, rows: pd.DataFrame, causes: Any, **more: Any) -> list[dict[str, Any]]:
    """Plain rows. A table's own keys, such as the `outcome` of a swap, join the cause."""
    told = rows[keys_of(fitted, rows)].assign(**more, cause=pd.Series(causes, rows.index, object))
    for key in fitted.table.own_keys:
        if key in told:
            values = told.pop(key)
            if key not in fitted.gate.own_keys:
                told["cause"] += values.map(f" ({key} {{}})".format).where(values.notna(), "")
    return told.to_dict("records")


def _tally(judged: int, failed: int, unproven: int, not_judged: int) -> str:
    words = f"{failed:,} of {judged:,} failed" if failed else f"all {judged:,} passed"
    if unproven:
        words += f", {unproven:,} for lack of data"
    return f"{words}; {not_judged:,} not judged" if not_judged else words


def _why_nothing(fitted: FittedGate, gaps: list[dict[str, Any]], count: int) -> str:
    if not gaps:
        where = f" in {wording.periods(fitted)}" if fitted.gate.last else ""
        return f"nothing was judged, as no segment matches{where}"
    first = "nothing was judged: for {model}, {segment} {cause}".format_map(gaps[0])
    return f"{first}, and {count - 1:,} more cannot be judged" if count > 1 else first
