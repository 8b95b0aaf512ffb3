"""Draws a chart as a Plotly figure. static/plot.js does the same in the page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from auc_spark.errors import OptionError, did_you_mean
from auc_spark.metrics.columns import length, take
from auc_spark.report.attention import Attention
from auc_spark.report.charts import KINDS, summaries
from auc_spark.report.charts.chart import ALONE, ALONE_EXTRA_HEIGHT, LAYOUT, Chart, Layer, weighted
from auc_spark.report.charts.formula import worked_out
from auc_spark.report.charts.looks import as_plotly_text, looks_of
from auc_spark.report.charts.rows import read_rows
from auc_spark.report.fetch import Rows
from auc_spark.report.figures import figures_of
from auc_spark.report.heat import crosses, heat_map
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.tones import tones_of
from auc_spark.report.trend import Trend
from auc_spark.report.wording import fixed, listed
from auc_spark.schema import SLICE

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_SEGMENTS = 30
_NEEDS = {
    "calibration": "`probabilities`",
    "calibration_log": "`probabilities`",
    "stability": "a reference period",
    "band_rates": "a reference period",
    "trend": "a result that was loaded with its date, from a folder that has earlier dates",
    "class_pairs": "more than two `classes`",
    "heat": "a cross of two columns in `segments`",
}


class _View(NamedTuple):
    """What a figure shows."""

    about: str
    models: list[int]
    # By the names that the chart's layers give them.
    rows: dict[str, Rows]
    segment: int = OVERALL_ROW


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
    figures = figures_of(run, attention)
    if kind == "segments":
        shown = _named(run, models)
        view = _View(segment or "", shown, {"segments": _segment_rows(run, attention, segment)})
    elif kind == "heat":
        model = _model_of_heat_map(run, models)
        cells = _cell_rows(run, attention, segment, model)
        about = weighted(run, f"{run.primary.label} of {run.models[model]}")
        view = _View(about, [model], {"cells": cells})
        lines = len(set(cells["down"]))
        chart = replace(chart, height=chart.height + summaries.HEAT_ROW_HEIGHT * lines)
    else:
        view = _of_segment(run, trend, chart, _named(run, models), segment)
    if kind == "class_pairs":
        view = _pairs_of_first_model(run, view)
    if not all(np.isin(rows["slot"], view.models).any() for rows in view.rows.values()):
        raise OptionError(f"{view.about} has no {kind} chart: it lacks a class, or these figures.")

    looks = looks_of(run.models)
    scopes = {
        model: {name: grid[view.segment, model] for name, grid in figures.items()} | looks[model]
        for model in view.models
    }
    traces = [trace for layer in chart.layers for trace in _traces(layer, view.rows, scopes)]
    return Figure(traces, _layout(chart, view, looks))


def _of_segment(
    run: Run, trend: Trend, chart: Chart, models: list[int], segment: str | None
) -> _View:
    name = _one_of("segment", segment or run.segments[OVERALL_ROW], run.segments)
    place = run.place_of[name]
    needed = {layer.rows for layer in chart.layers if layer.rows}
    found = {
        rows: trend.of([place]) if rows == "trend" else read_rows(run, rows, [place])
        for rows in needed
    }
    return _View(name, models, found, place)


def _pairs_of_first_model(run: Run, view: _View) -> _View:
    """Its classes make one trace, so their rows all get the slot of the first."""
    first = view.models[0]
    model = run.series[first].model
    classes = [place for place in view.models if run.series[place].model == model]
    pairs = take(view.rows["pairs"], np.isin(view.rows["pairs"]["slot"], classes))
    pairs |= {"slot": np.full(length(pairs), first)}
    return _View(f"{model}, {view.about}", [first], {"pairs": pairs}, view.segment)


def _layout(chart: Chart, view: _View, looks: list[dict[str, Any]]) -> dict[str, Any]:
    lines = sum(1 + looks[model]["name"].count("<br>") for model in view.models)
    first = next(iter(view.rows.values()))
    rows = take(first, first["slot"] == view.models[0])
    height = ALONE_EXTRA_HEIGHT + chart.height
    height += chart.per_row * length(rows) + chart.per_name_line * lines
    alone = _heading(chart, view.about) | {"height": height, "template": "none"}
    return LAYOUT | worked_out(chart.layout, rows) | ALONE | alone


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
    known = [",".join(cross) for cross in run.options.segments]
    if run.is_slice.any():
        known.append(SLICE)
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


def _cell_rows(run: Run, attention: Attention, cross: str | None, model: int) -> Rows:
    known = list(crosses(run))
    laid_out = heat_map(run, _one_of("cross", cross or known[0], known), attention.ranked)
    segments = laid_out.segments.ravel()
    tones = np.where(segments < 0, np.nan, tones_of(run, attention)["level"][segments, model])

    def label(segment: int, tone: float) -> str:
        value = run.primary.value[segment, model]
        text = "" if segment < 0 else fixed(value, run.digits)
        return f"({text})" if text and np.isnan(tone) and not np.isnan(value) else text

    return {
        "slot": np.full(len(segments), model),
        "down": np.repeat(laid_out.down.labels, len(laid_out.across.labels)),
        "across": np.tile(laid_out.across.labels, len(laid_out.down.labels)),
        "tone": tones,
        "label": np.array([*map(label, segments, tones)]),
    }


def _model_of_heat_map(run: Run, models: str | Sequence[str] | None) -> int:
    named = _named(run, models)
    if not models:
        return next((model for model, series in enumerate(run.series) if series.baseline), 0)
    if len(named) > 1:
        raise OptionError("A heat map shows one model: name one in `models`.")
    return named[0]


def _one_of(what: str, name: str, known: list[str]) -> str:
    if name not in known:
        choices = listed([repr(choice) for choice in known], 12) if known else "none"
        raise OptionError(
            f"There is no {what} {name!r}, only {choices}.{did_you_mean(name, known)}"
        )
    return name
