"""The figures by period or by saved date, and the falls on each date, for the page and `plot`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auc_spark.analyzers.schema import Column, declared_tables
from auc_spark.diagnosis import Run
from auc_spark.diagnosis.fetch import Rows
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.diagnosis.trend import Trend
from auc_spark.metrics.columns import concat, take
from auc_spark.report.charts.over_time import trend_chart
from auc_spark.report.packing import Columns
from auc_spark.report.selection import Selection, is_repeat

MOST_FALLEN_SEGMENTS = 10
MOST_NEAR_MISSES = 3
# The figures other than the primary metric are kept for this many times fewer segments.
OTHER_FIGURES_FEWER = 12


def trended_figures(run: Run) -> dict[str, Column]:
    """Every number of `metrics`, and the PSI. The primary metric is first."""
    tables = declared_tables(run.options)
    figures = {
        name: column
        for name, column in tables["metrics"].columns.items()
        if column.kind.is_number and not column.companion_of and name in run.metrics
    }
    if "psi" in run.stability:
        figures["psi"] = Column("psi", label="PSI")
    return {run.primary.name: figures[run.primary.name]} | figures


def by_date(trend: Trend, segments: Sequence[int] | np.ndarray, figures: Sequence[Column]) -> Rows:
    """The figures and their intervals, by segment, model and date. NaN breaks a line."""
    run = trend.run
    models, dates = len(run.models), len(trend.dates)
    names = [name for each in figures for name in (each.name, each.low, each.high) if name]
    points = trend.points(names, segments)
    places = np.full(len(run.segments), -1)
    places[segments] = np.arange(len(segments))
    segment, model = np.divmod(points["slot"], models)
    at = (places[segment] * models + model) * dates + points["date"]
    dense = {}
    for name in names:
        # Seven digits are plenty for a line, but not for a count.
        is_whole = np.array_equal(points[name], np.round(points[name]), equal_nan=True)
        dense[name] = np.full(len(segments) * models * dates, np.nan, "d" if is_whole else "f")
        dense[name][at] = points[name]
    return dense


def remarks_on(trend: Trend) -> list[str]:
    """For each date, why its figures are not like the others', or nothing."""
    periods = trend.run.small_table("periods")
    rows = periods.to_pylist() if periods is not None and trend.periods else []
    immature = {row["segment"] for row in rows if not row["mature"]}
    remarks = ["partial" if is_partial else "" for is_partial in trend.partial]
    for date, period in enumerate(trend.periods):
        if period in immature:
            remarks[date] = ", ".join(filter(None, [remarks[date], "labels not final"]))
    return remarks


def worst_falls(trend: Trend) -> tuple[Rows, list[int]]:
    """Each date's clearest falls, with all their models, and how many segments clearly fell."""
    worst = []
    counts = []
    for date in range(len(trend.dates)):
        falls = trend.falls_on(date)
        counts.append(len(set(falls["segment"][falls["proven"]].tolist()) - {OVERALL_ROW}))
        # A bad day may be spread so thinly that no segment proves it: then the nearest misses.
        falls = take(falls, falls["proven"]) if counts[-1] else falls
        most = MOST_FALLEN_SEGMENTS if counts[-1] else MOST_NEAR_MISSES
        segments = [*dict.fromkeys(falls["segment"].tolist())][:most]
        worst.append(take(falls, np.isin(falls["segment"], segments)))
    names = ("date", "since", "segment", "model", "before", "after", "proven", "cause")
    return {name: column for name, column in concat(worst).items() if name in names}, counts


class PageTrend:
    """One trend as the page holds it. static/trend.js draws it."""

    def __init__(self, name: str, trend: Trend) -> None:
        self.name, self.trend = name, trend
        self.figures = trended_figures(trend.run)
        self.falls, self.fallen = worst_falls(trend)

    def settings(self) -> dict[str, Any]:
        remarks = remarks_on(self.trend)
        figures = [
            {
                "columns": {"value": name, "low": figure.low, "high": figure.high},
                "label": figure.label,
                "chart": trend_chart(self.trend, figure, any(remarks)).as_plain(),
            }
            for name, figure in self.figures.items()
        ]
        dates = {"dates": self.trend.dates, "remarks": remarks, "fallen": self.fallen}
        return {"name": self.name, "figures": figures, **dates}

    def tables(self, selection: Selection, most_points: int) -> dict[str, Columns]:
        run, listed, places = self.trend.run, selection.listed, selection.places
        room = most_points // (len(self.trend.dates) * len(run.models))
        primary, *others = self.figures.values()
        # A period has no trend of its own, and shows that of its whole segment.
        wholes = np.arange(len(run.segments))
        whole, own, _ = self.trend.cells
        wholes[own] = whole
        trended = listed[~is_repeat(run)[listed]]
        lines = np.full(len(run.segments), -1)
        lines[trended] = np.arange(len(trended))
        falls = take(self.falls, places[self.falls["segment"]] >= 0)
        as_listed = {"segment": places[falls["segment"]], "cause": falls["cause"].tolist()}
        return {
            f"trend_{self.name}": {
                **by_date(self.trend, trended[: max(1, room)], [primary]),
                **by_date(self.trend, trended[: max(1, room // OTHER_FIGURES_FEWER)], others),
            },
            f"trended_{self.name}": {
                "whole": places[wholes[listed]],
                "line": lines[wholes[listed]],
            },
            f"falls_{self.name}": {**falls, **as_listed},
        }
