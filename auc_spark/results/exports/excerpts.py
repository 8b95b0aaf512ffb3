"""The rows of a result that a person reads first, in the terminal or in Markdown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.schema import OVERALL
from auc_spark.diagnosis.fetch import Table, keep
from auc_spark.diagnosis.wording import counted
from auc_spark.options import Options
from auc_spark.results.exports.readable import Excerpt, Row, readable
from auc_spark.spark.arrow import collect

if TYPE_CHECKING:
    from auc_spark.results.result import Result

# The summary has a table whole up to this many rows, and otherwise cuts it to about as many.
ROWS_AT_A_GLANCE = 24
_ROWS_OF_PERIODS = 12
# Each option that asks for operating points, with the rule of their rows.
_TARGETS = {
    "fpr_targets": "fpr",
    "tpr_targets": "tpr",
    "top_shares": "top_share",
    "top_counts": "top_count",
    "precision_targets": "precision",
}


def first_rows(held: Table, most: int) -> pa.Table:
    return held.slice(0, most) if isinstance(held, pa.Table) else collect(held.limit(most))


def beginning(result: Result, table: str, most: int, columns: Sequence[str] = ()) -> Excerpt:
    rows = first_rows(result.held[table], most + 1).to_pylist()
    note = f"These are the first {most:,} rows." if len(rows) > most else ""
    return readable(result, table, rows[:most], note, columns)


def summary(result: Result) -> list[Excerpt]:
    """The main figures, and the answers to what the run asked for."""
    segments, note = _segments_to_show(result)
    notable = {OVERALL, *result.report.flagged_segments}
    changed = [name for name in segments if name in notable or _is_repeat(result, name)]
    if result.report.run.awaits_labels and "stability" in result.held:
        return [readable(result, "stability", _rows_of(result, "stability", segments), note)]
    swaps = _rows_of(result, "swaps", [OVERALL])
    rows = {
        "multiclass": _rows_of(result, "multiclass", [OVERALL]),
        "metrics": _rows_of(result, "metrics", segments),
        "folds": _rows_of(result, "folds", segments),
        "stability": _rows_of(result, "stability", changed),
        "operating_points": _points_to_show(result, segments),
        "swaps": _asked_for(swaps, result.info.options) or swaps,
    }
    return [
        readable(result, table, found, note if table == "metrics" else "")
        for table, found in rows.items()
        if found
    ]


def _rows_of(result: Result, table: str, segments: Sequence[str]) -> list[Row]:
    """In the order of `segments` and of the models, which Spark does not keep."""
    if table not in result.held:
        return []
    found = collect(keep(result.held[table], "segment", segments)).to_pylist()
    models = result.info.models
    return sorted(
        found, key=lambda row: (segments.index(row["segment"]), models.index(row["model"]))
    )


def _segments_to_show(result: Result) -> tuple[list[str], str]:
    """All of a few segments, or else those that need attention, and then the latest periods."""
    run = result.report.run
    rankings = len(run.models)
    room = max(1, ROWS_AT_A_GLANCE // rankings - 1)
    periods, of_periods = _latest_periods(result, max(2, _ROWS_OF_PERIODS // rankings))
    flagged = result.report.flagged_segments
    count = int((run.is_part & ~run.is_period & ~run.is_fold).sum())
    if count <= room:
        in_order = pc.unique(run.metrics.table["segment"]).to_pylist()
        shown = [name for name in in_order if not _is_repeat(result, name)]
        shown += [name for name in flagged if _is_repeat(result, name)][: room - count]
        note = ""
    else:
        shown = flagged[:room]
        note = f"Of {counted(count, 'segment')}, {_how_many(len(flagged), len(shown))}."
    earlier = [name for name in shown if name not in periods]
    return list(dict.fromkeys([OVERALL, *earlier, *periods])), f"{note} {of_periods}".strip()


def _how_many(flagged: int, shown: int) -> str:
    if not flagged:
        return "none is flagged"
    needs = "1 needs attention" if flagged == 1 else f"{flagged:,} need attention"
    return needs if flagged == shown else f"{needs}; the gravest are shown"


def _is_repeat(result: Result, segment: str) -> bool:
    """Whether this is one period, or one fold, of the table or of a segment."""
    run = result.report.run
    at = run.place_of[segment], 0
    return bool(run.is_period[at] or run.is_fold[at])


def _latest_periods(result: Result, most: int) -> tuple[list[str], str]:
    """Those whose labels are final, and the very latest; with a note if there are others."""
    if "periods" not in result.held:
        return [], ""
    shortest = result.info.options.every[:1]
    periods = collect(keep(result.held["periods"], "segmentation", shortest)).to_pylist()
    kept = [period for period in periods if period["mature"] or period is periods[-1]]
    shown = [period["segment"] for period in kept[-most:]]
    note = f"Of {counted(len(periods), shortest[0])}, only the latest are shown."
    return shown, note if len(shown) < len(periods) else ""


def _points_to_show(result: Result, segments: Sequence[str]) -> list[Row]:
    """The overall points that were asked for and, if they fit, the same thresholds by segment."""
    options = result.info.options
    rows = _asked_for(_rows_of(result, "operating_points", segments), options)
    overall = [row for row in rows if row["segment"] == OVERALL and "overall_" not in row["rule"]]
    # With a reference, the thresholds that it chose are the ones in use.
    in_use = ("threshold", "reference_overall_" if options.has_reference else "overall_")
    shared = [row for row in rows if row["segment"] != OVERALL and row["rule"].startswith(in_use)]
    return overall + shared if len(overall) + len(shared) <= ROWS_AT_A_GLANCE else overall


def _asked_for(rows: list[Row], options: Options) -> list[Row]:
    """The rows of the user's own thresholds, targets and costs."""
    defaults = Options()
    asked: dict[str, set[float | None]] = {}
    for name, rule in _TARGETS.items():
        given, usual = set(getattr(options, name)), set(getattr(defaults, name))
        # A gate adds its target to the default ones.
        asked[rule] = given - usual if given >= usual else given
    if (options.cost_fp, options.cost_fn) != (defaults.cost_fp, defaults.cost_fn):
        asked["min_cost"] = {None}

    def is_asked_for(row: Row) -> bool:
        rule = row["rule"].removeprefix("reference_").removeprefix("overall_")
        return rule == "threshold" or row["target"] in asked.get(rule, ())

    return list(filter(is_asked_for, rows))
