"""Draws a chart as a Plotly figure. static/plot.js does the same in the page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from auc_spark.errors import OptionError, did_you_mean
from auc_spark.metrics.columns import length, take
from auc_spark.report.attention import Attention
from auc_spark.report.charts import KINDS, summaries
from auc_spark.report.charts.chart import ALONE, ALONE_EXTRA_HEIGHT, LAYOUT, Chart, Layer
from auc_spark.report.charts.formula import worked_out
from auc_spark.report.charts.looks import as_plotly_text, looks_of
from auc_spark.report.charts.rows import read_rows
from auc_spark.report.fetch import Rows
from auc_spark.report.figures import figures_of
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.trend import Trend
from auc_spark.report.wording import fixed, listed
from auc_spark.schema import SLICE

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_SEGMENTS = 30
MOST_CELLS = 600
_NEEDS = {
    "calibration": "`probabilities`",
    "calibration_log": "`probabilities`",
    "stability": "a reference period",
    "band_rates": "a reference period",
    "trend": "a result that was loaded with its date, from a folder that has earlier dates",
    "class_pairs": "more than two `classes`",
    "heat": "a cross of two columns in `segments`",
}


def figure(
    run: Run,
    attention: Attention,
    trend: Trend,
    kind: str,
    segment: str | None,
    models: str | Sequence[str] | None,
) -> "Figure":
    from plotly.graph_objects import Figure

    chart = KINDS[_one_of("chart", kind, list(KINDS))](run)
    if chart is None:
        raise OptionError(f"The chart {kind!r} needs {_NEEDS[kind]}.")
    shown = _named(run, models)
    figures, looks, place = figures_of(run, attention), looks_of(run.models), OVERALL_ROW
    if kind == "segments":
        about, found = segment or "", {"segments": _segment_rows(run, attention, segment)}
    elif kind == "heat":
        if models and len(shown) > 1:
            raise OptionError("A heat map shows one model: name one in `models`.")
        shown = shown if models else [_first_challenger(run)]
        about = f"{run.primary.label} of {run.models[shown[0]]}"
        found = {"cells": _cell_rows(run, attention, figures["tone"], segment, shown[0])}
    else:
        about = _one_of("segment", segment or run.segments[OVERALL_ROW], run.segments)
        place = run.place_of[about]
        needed = {layer.rows for layer in chart.layers if layer.rows}
        found = {
            n: trend.of([place]) if n == "trend" else read_rows(run, n, [place]) for n in needed
        }
    if kind == "class_pairs":
        shown = [at for at in shown if run.series[at].model == run.series[shown[0]].model]
        pairs = take(found["pairs"], np.isin(found["pairs"]["slot"], shown))
        about, shown = f"{run.series[shown[0]].model}, {about}", shown[:1]
        found["pairs"] = pairs | {"slot": np.full(length(pairs), shown[0])}
    if not all(np.isin(rows["slot"], shown).any() for rows in found.values()):
        raise OptionError(f"{about} has no {kind} chart: it lacks a class, or these figures.")

    scopes = {m: {n: grid[place, m] for n, grid in figures.items()} | looks[m] for m in shown}
    traces = [t for layer in chart.layers for t in _traces(layer, found, scopes)]
    lines = sum(1 + looks[model]["name"].count("<br>") for model in shown)
    first = next(iter(found.values()))
    rows = take(first, first["slot"] == shown[0])
    height = (
        ALONE_EXTRA_HEIGHT
        + chart.height
        + chart.per_row * length(rows)
        + chart.per_name_line * lines
    )
    alone = _heading(chart, about) | {"height": height, "template": "none"}
    return Figure(traces, LAYOUT | worked_out(chart.layout, rows) | ALONE | alone)


def _named(run: Run, models: str | Sequence[str] | None) -> list[int]:
    """A model's name stands for all its classes."""
    names = [models] if isinstance(models, str) else models or run.models
    known = [*dict.fromkeys([*run.info.models, *run.models])]
    names = [_one_of("model", name, known) for name in names]
    return [
        place
        for name in names
        for place, series in enumerate(run.series)
        if name in (series.name, series.model)
    ]


def _traces(layer: Layer, found: dict[str, Rows], scopes: dict[int, Any]) -> list[dict[str, Any]]:
    traces = []
    for model, scope in scopes.items():
        rows: Rows = {}
        if layer.rows:
            rows = take(found[layer.rows], found[layer.rows]["slot"] == model)
            if layer.only:
                rows = take(rows, np.isin(rows[layer.only[0]], layer.only[1]))
        if length(rows) or not layer.rows:
            traces.append(worked_out(layer.trace, scope | rows))
    return traces


def _heading(chart: Chart, about: str) -> dict[str, Any]:
    heading = as_plotly_text(f"{chart.title}: {about}" if about else chart.title, 80)
    text = f"<b>{heading}</b><br><sub>{chart.caption}</sub>"
    margin = ALONE["margin"] | {"t": ALONE["margin"]["t"] + 20 * heading.count("<br>")}
    return {"title": ALONE["title"] | {"text": text}, "margin": margin}


def _by_importance(run: Run, attention: Attention, segmentation: str | None) -> list[int]:
    by_size = np.argsort(-run.sizes, kind="stable").tolist()
    order = [at for at in dict.fromkeys(attention.ranked + by_size) if run.is_part[at, 0]]
    if segmentation is None:
        return order
    known = [",".join(cross) for cross in run.options.segments] + [
        SLICE
    ] * run.is_slice.any().item()
    within = run.metrics.equals("segmentation", _one_of("segmentation", segmentation, known))
    return [segment for segment in order if within[segment].any()]


def _segment_rows(run: Run, attention: Attention, segmentation: str | None) -> Rows:
    segments = [OVERALL_ROW, *_by_importance(run, attention, segmentation)[:MOST_SEGMENTS]]
    labels = [as_plotly_text(run.segments[segment], 40) for segment in segments]
    return {
        "slot": np.tile(np.arange(len(run.models)), len(segments)),
        "place": np.repeat(np.arange(len(segments)), len(run.models)),
        "label": np.repeat(labels, len(run.models)),
        **{name: getattr(run.primary, name)[segments].ravel() for name in ("value", "low", "high")},
    }


def _cell_rows(
    run: Run, attention: Attention, tones: np.ndarray, cross: str | None, model: int
) -> Rows:
    crosses = {",".join(columns): columns for columns in summaries.crosses(run)}
    cross = _one_of("cross", cross or next(iter(crosses)), list(crosses))
    segments = _by_importance(run, attention, cross)[:MOST_CELLS]
    values = [dict(pairs) for pairs in run.metrics.of_segment("segment_values", segments)]
    across, down = (
        np.array([as_plotly_text(f"{name}={_shown(cell[name])}") for cell in values])
        for name in dict.fromkeys(crosses[cross])
    )
    labels = [fixed(run.primary.value[segment, model], run.digits) for segment in segments]
    is_small = run.defined[segments, model] & ~run.judged[segments, model]
    labels = [
        f"({label})" if small else label for label, small in zip(labels, is_small, strict=True)
    ]
    cells = {"across": across, "down": down, "tone": tones[segments, model]}
    return cells | {"slot": np.full(len(segments), model), "label": np.array(labels)}


def _shown(value: str | None) -> str:
    return {None: "null", "null": '"null"'}.get(value, str(value))


def _first_challenger(run: Run) -> int:
    return next((model for model, series in enumerate(run.series) if series.baseline), 0)


def _one_of(what: str, name: str, known: list[str]) -> str:
    if name not in known:
        choices = listed([repr(choice) for choice in known], 12) if known else "none"
        raise OptionError(
            f"There is no {what} {name!r}, only {choices}.{did_you_mean(name, known)}"
        )
    return name
