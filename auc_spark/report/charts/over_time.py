"""The chart of one figure by period, or by saved date."""

import math
from datetime import date
from typing import Any

from auc_spark.analyzers.schema import Column, Kind
from auc_spark.diagnosis.trend import Trend
from auc_spark.report.charts.chart import (
    COLOUR,
    Chart,
    axis,
    interval,
    layout,
    series,
    weighted,
)
from auc_spark.report.charts.formula import column, pick

_DAY_IN_MILLISECONDS = 86_400_000
_MOST_TICKS = 7


def trend_chart(trend: Trend, figure: Column, has_remarks: bool) -> Chart:
    """Its rows have a `period`, a `remark`, whether it `has_remark`, and `value`, `low`, `high`."""
    run = trend.run
    value = column("value")
    is_count = figure.kind is Kind.WHOLE
    digits = f".{run.digits}f" if figure.name.endswith("auc") else ",.0f" if is_count else ".4~g"
    bars = {"error_y": interval(value, column("low"), column("high"))} if figure.low else {}
    line = series(
        "trend",
        column("period"),
        value,
        mode="lines+markers",
        marker={
            "color": pick([COLOUR, "#fff"], column("has_remark")),
            "line": {"color": COLOUR, "width": 1.5},
        },
        text=column("remark"),
        hovertemplate=f"%{{y:{digits}}} %{{text}}",
        **bars,
    )
    caption = [
        f"With its {100 * run.options.confidence:g}% interval." if figure.low else "",
        "Hollow: the data covers only part of that period, or its labels are not final."
        if has_remarks
        else "",
    ]
    title = f"{figure.label} by {trend.every or 'date'}"
    y = axis(figure.label if is_count else weighted(run, figure.label))
    return Chart(
        title if is_count else weighted(run, title),
        " ".join(filter(None, caption)),
        [line],
        # One box lists every model, where separate ones would crowd each other out.
        layout(_time_axis(trend), y, hovermode="x unified"),
        height=240,
        per_name_line=16,
    )


def _time_axis(trend: Trend) -> dict[str, Any]:
    """Days and weeks stand at their true distances, so that a gap in them shows."""
    if not (trend.every in ("day", "week") if trend.every else trend.run.date):
        return axis("", type="category", nticks=_MOST_TICKS + 1)
    first, last = trend.dates[0], trend.dates[-1]
    step = 7 if trend.every == "week" else 1
    steps = (date.fromisoformat(last) - date.fromisoformat(first)).days / step
    days = step * math.ceil(steps / _MOST_TICKS)
    return axis(
        "", type="date", tickformat="%Y-%m-%d", dtick=days * _DAY_IN_MILLISECONDS, tick0=last
    )
