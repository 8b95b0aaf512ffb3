"""Draws a chart as a Plotly figure. static/plot.js does the same in the page."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from auc_spark.analyzers.schema import SLICE
from auc_spark.diagnosis import Diagnosis
from auc_spark.diagnosis.fetch import Rows
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import fixed, listed
from auc_spark.errors import OptionError, did_you_mean
from auc_spark.metrics.columns import length, take
from auc_spark.plan.segments import segmentation_name
from auc_spark.report.charts import KINDS, summaries
from auc_spark.report.charts.chart import ALONE, ALONE_EXTRA_HEIGHT, LAYOUT, Chart, Layer, weighted
from auc_spark.report.charts.formula import worked_out
from auc_spark.report.charts.looks import as_plotly_text, looks_of
from auc_spark.report.charts.over_time import trend_chart
from auc_spark.report.charts.rows import read_rows
from auc_spark.report.figures import figures_of
from auc_spark.report.heat import crosses, heat_map
from auc_spark.report.selection import is_repeat
from auc_spark.report.tones import tones_of
from auc_spark.report.trends import by_date, remarks_on, trended_figures

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_SEGMENTS = 30
_NEEDS = {
    "calibration": "`probabilities`",
    "calibration_log": "`probabilities`",
    "stability": "a reference period",
    "band_rates": "a reference period",
    "trend": "`time` and `every`, or a result that was loaded with its date, from a folder that "
    "has earlier dates",
    "folds": "`fold`",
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
    diagnosis: Diagnosis,
    flagged: list[int],
    kind: str,
    segment: str | None,
    models: str | Sequence[str] | None,
    metric: str | None = None,
    every: str | None = None,
) -> "Figure":
    from plotly.graph_objects import Figure

    run = diagnosis.run
    if _one_of("chart", kind, [*KINDS, "trend"]) == "trend":
        chart, view = _over_time(diagnosis, _named(run, models), segment, metric, every)
    elif metric or every:
        raise OptionError("`metric` and `every` are for the chart 'trend' only.")
    else:
        chart, view = _view_of(diagnosis, flagged, kind, segment, models)
    if not all(np.isin(rows["slot"], view.models).any() for rows in view.rows.values()):
        raise OptionError(f"{view.about} has no {kind} chart: it lacks a class, or these figures.")

    figures, looks = figures_of(run), looks_of(run.models)
    scopes = {
        model: {name: grid[view.segment, model] for name, grid in figures.items()} | looks[model]
        for model in view.models
    }
    traces = [trace for layer in chart.layers for trace in _traces(layer, view.rows, scopes)]
    return Figure(traces, _layout(chart, view, looks))


def _view_of(
    diagnosis: Diagnosis,
    flagged: list[int],
    kind: str,
    segment: str | None,
    models: str | Sequence[str] | None,
) -> tuple[Chart, _View]:
    run = diagnosis.run
    chart = KINDS[kind](run)
    if chart is None:
        raise OptionError(f"The chart {kind!r} needs {_NEEDS[kind]}.")
    if kind == "segments":
        rows = _segment_rows(run, flagged, segment)
        return chart, _View(segment or "", _named(run, models), {"segments": rows})
    if kind == "heat":
        model = _model_of_heat_map(run, models)
        cells = _cell_rows(diagnosis, flagged, segment, model)
        height = chart.height + summaries.HEAT_ROW_HEIGHT * len(set(cells["down"]))
        about = weighted(run, f"{run.primary.label} of {run.models[model]}")
        return replace(chart, height=height), _View(about, [model], {"cells": cells})
    place = _place_of(run, segment)
    found = {
        layer.rows: read_rows(run, layer.rows, [place]) for layer in chart.layers if layer.rows
    }
    view = _View(run.segments[place], _named(run, models), found, place)
    return chart, _pairs_of_first_model(run, view) if kind == "class_pairs" else view


def _over_time(
    diagnosis: Diagnosis,
    models: list[int],
    segment: str | None,
    metric: str | None,
    every: str | None,
) -> tuple[Chart, _View]:
    run, trends = diagnosis.run, diagnosis.trends
    if not trends:
        raise OptionError(f"The chart 'trend' needs {_NEEDS['trend']}.")
    trend = trends[_one_of("period", every or next(iter(trends)), list(trends))]
    figures = trended_figures(run)
    shown = figures[_one_of("metric", metric or run.primary.name, list(figures))]
    place = _place_of(run, segment)
    lines = by_date(trend, [place], [shown])
    remarks = remarks_on(trend)
    columns = {"value": shown.name, "low": shown.low, "high": shown.high}
    rows = {role: lines[name] for role, name in columns.items() if name} | {
        "slot": np.arange(len(run.models)).repeat(len(trend.dates)),
        "period": np.array(trend.dates * len(run.models)),
        "remark": np.array(remarks * len(run.models)),
        "has_remark": np.array(remarks * len(run.models)) != "",
    }
    chart = trend_chart(trend, shown, any(remarks))
    return chart, _View(run.segments[place], models, {"trend": rows}, place)


def _place_of(run: Run, segment: str | None) -> int:
    return run.place_of[_one_of("segment", segment, run.segments)] if segment else OVERALL_ROW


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


def _segment_rows(run: Run, flagged: list[int], segmentation: str | None) -> Rows:
    known = [segmentation_name(cross) for cross in run.options.crosses if cross]
    known += [SLICE] if run.is_slice.any() else []
    among = run.is_part & ~is_repeat(run)[:, None]
    if segmentation is not None:
        among = run.metrics.equals("segmentation", _one_of("segmentation", segmentation, known))
    order = dict.fromkeys(flagged + np.argsort(-run.sizes, kind="stable").tolist())
    segments = [OVERALL_ROW, *islice((at for at in order if among[at].any()), MOST_SEGMENTS)]
    labels = [as_plotly_text(run.segments[segment], 40) for segment in segments]
    return {
        "slot": np.tile(np.arange(len(run.models)), len(segments)),
        "place": np.repeat(np.arange(len(segments)), len(run.models)),
        "label": np.repeat(labels, len(run.models)),
        **{name: getattr(run.primary, name)[segments].ravel() for name in ("value", "low", "high")},
    }


def _cell_rows(diagnosis: Diagnosis, flagged: list[int], cross: str | None, model: int) -> Rows:
    run = diagnosis.run
    known = list(crosses(run))
    laid_out = heat_map(run, _one_of("cross", cross or known[0], known), flagged)
    segments = laid_out.segments.ravel()
    tones = np.where(segments < 0, np.nan, tones_of(diagnosis)["level"][segments, model])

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
