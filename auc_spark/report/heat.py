"""Lays out the heat map of a two-column cross, for the page and for `plot` alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.plan.segments import segmentation_name
from auc_spark.report.charts.looks import as_plotly_text

MOST_ROWS, MOST_COLUMNS = 30, 20
# A flagged value is shown even past those limits, up to this many times them.
ROOM_FOR_FLAGGED = 4
Value = str | None


@dataclass(frozen=True)
class HeatAxis:
    column: str
    values: list[Value]
    # For a picture. One more than the values if the last line is a margin.
    labels: list[str]


@dataclass(frozen=True)
class HeatMap:
    name: str
    title: str
    down: HeatAxis
    across: HeatAxis
    # The segment in each cell, or -1. A margin holds each value's own segment.
    segments: np.ndarray
    remark: str


def crosses(run: Run) -> dict[str, tuple[str, ...]]:
    pairs = (cross for cross in run.options.segments if len(set(cross)) == 2)
    return {segmentation_name(cross): cross for cross in pairs}


def heat_map(run: Run, name: str, flagged: Sequence[int]) -> HeatMap:
    """`flagged` are the segments that need attention, the gravest first."""
    columns = list(dict.fromkeys(crosses(run)[name]))
    cells = _segments_by_values(run, name, columns)
    own = {each: _segments_by_values(run, segmentation_name([each]), [each]) for each in columns}
    urgency = dict(zip(flagged, range(len(flagged)), strict=True))
    ranked = {
        column: _ranked_values(
            run, urgency, [*_values_at(cells, side), *_values_at(own[column], 0)]
        )
        for side, column in enumerate(columns)
    }
    # The longer side runs across the page, unless it only fits down it.
    short, long = sorted(columns, key=lambda column: len(ranked[column]))
    down, across = (short, long) if len(ranked[long]) <= MOST_COLUMNS else (long, short)
    rows, tops = _shown(ranked[down], MOST_ROWS), _shown(ranked[across], MOST_COLUMNS)

    def cell(row: Value, top: Value) -> int:
        return cells.get((row, top) if down == columns[0] else (top, row), -1)

    lines = [[*(cell(row, top) for top in tops), own[down].get((row,), -1)] for row in rows]
    lines.append([*(own[across].get((top,), -1) for top in tops), OVERALL_ROW])
    segments = np.array(lines)[: len(rows) + bool(own[across]), : len(tops) + bool(own[down])]
    axes = _axis(down, rows, bool(own[across])), _axis(across, tops, bool(own[down]))
    cut = [
        f"{len(axis.values)} of the {len(ranked[axis.column]):,} values of {axis.column}"
        for axis in axes
        if len(axis.values) < len(ranked[axis.column])
    ]
    remark = f"Showing {' and '.join(cut)}: the flagged first, then the largest." if cut else ""
    return HeatMap(name, " \N{MULTIPLICATION SIGN} ".join(columns), *axes, segments, remark)


def natural_order(value: Value) -> tuple:
    """Numbers go by their size, within text too: -1, 2, 10, and v2 before v10. Null is last."""
    parts = re.split(r"((?:(?<![\w-])-)?\d+(?:\.\d+)?)", (value or "").casefold())
    return value is None, [float(part) if at % 2 else part for at, part in enumerate(parts)]


def _segments_by_values(run: Run, name: str, columns: list[str]) -> dict[tuple[Value, ...], int]:
    within = run.metrics.equals("segmentation", name).any(axis=1) & ~run.is_slice[:, 0]
    segments = np.flatnonzero(within).tolist()
    values = map(dict, run.metrics.of_segment("segment_values", segments))
    keys = (tuple(found[column] for column in columns) for found in values)
    return dict(zip(keys, segments, strict=True))


def _values_at(segments: dict[tuple[Value, ...], int], side: int) -> list[tuple[Value, int]]:
    return [(values[side], segment) for values, segment in segments.items()]


def _ranked_values(
    run: Run, urgency: dict[int, int], found: list[tuple[Value, int]]
) -> dict[Value, bool]:
    """Each value, the most important first, and whether a segment that has it is flagged."""
    found.sort(key=lambda pair: (urgency.get(pair[1], len(urgency)), -run.sizes[pair[1]]))
    ranked: dict[Value, bool] = {}
    for value, segment in found:
        ranked.setdefault(value, segment in urgency)
    return ranked


def _shown(ranked: dict[Value, bool], most: int) -> list[Value]:
    room = min(max(most, sum(ranked.values())), ROOM_FOR_FLAGGED * most)
    return sorted(list(ranked)[:room], key=natural_order)


def _axis(column: str, values: list[Value], has_margin: bool) -> HeatAxis:
    spelled = {None: "null", "null": '"null"'}
    labels = [f"{column}={spelled.get(value, value)}" for value in values]
    labels += [f"any {column}"] if has_margin else []
    return HeatAxis(column, values, [as_plotly_text(label) for label in labels])
