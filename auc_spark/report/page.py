"""Puts the page together."""

import html
import importlib.util
import math
import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from auc_spark.diagnosis import Diagnosis, Finding, Run, wording
from auc_spark.report import cards, overview, packing, payload
from auc_spark.report.about import About
from auc_spark.report.charts.rows import chart_rows
from auc_spark.report.gates import Gates
from auc_spark.report.groups import group_rows
from auc_spark.report.heat import crosses, heat_map
from auc_spark.report.mistakes import mistakes_of
from auc_spark.report.selection import Budget, is_repeat, select
from auc_spark.report.settings import settings_of
from auc_spark.report.tags import Tags
from auc_spark.report.tones import level_answers
from auc_spark.report.trends import PageTrend
from auc_spark.version import VERSION

if TYPE_CHECKING:
    from jinja2 import Template

# Past these bytes Plotly is compressed too: 3 MB less, for a wait that a small run would notice.
LARGE_DATA = 1_000_000


def render(
    diagnosis: Diagnosis, gates: Gates, tags: Tags, run_id: str | None, budget: Budget
) -> str:
    run = diagnosis.run
    trends = [PageTrend(name, trend) for name, trend in diagnosis.trends.items()]
    maps = [heat_map(run, name, tags.flagged) for name in crosses(run)]
    cells = [cell for heat in maps for cell in heat.segments[heat.segments >= 0].tolist()]
    mentioned = _examples(run, diagnosis.findings) + cells
    selection = select(run, tags.flagged, _linked(diagnosis, trends), budget, mentioned)
    mistakes = mistakes_of(run)

    tables = {
        **payload.segment_tables(diagnosis, tags, selection),
        **chart_rows(run, selection),
        "failures": payload.failures(gates),
        "groups": group_rows(diagnosis, selection),
        **({"mistakes": mistakes.columns} if mistakes else {}),
    }
    for trend in trends:
        tables |= trend.tables(selection, budget.trend_points // len(trends))
    packed = packing.packed(tables)
    size = sum(len(text) for t in packed.values() for c in t.values() for text in c.values())
    plotly = _resource("package_data/plotly.min.js", "plotly")
    settings = settings_of(diagnosis, gates, tags, selection, maps) | {
        "trends": [trend.settings() for trend in trends],
        "mistakeHeadings": mistakes.headings if mistakes else [],
        "isPlotlyDeflated": size > LARGE_DATA,
    }
    model_cards = [cards.model_card(diagnosis, model) for model in range(len(run.models))]
    return _template().render(
        run=run,
        findings=diagnosis.findings,
        findings_by_place=overview.findings_by_place(diagnosis),
        about=About(run, run_id),
        is_own_segment=run.is_part[:, 0] & ~is_repeat(run),
        sections=_sections(run, bool(trends)),
        gates=gates.cards(),
        failures=len(gates.failures),
        most_failures=payload.MOST_FAILURES,
        tags=tags,
        cards=model_cards,
        classes=cards.classes_cards(run, model_cards),
        attention=overview.attention_list(diagnosis, gates, tags),
        holds=level_answers(diagnosis)[1].all(axis=1),
        slices=overview.slice_list(diagnosis, tags),
        mistakes=mistakes,
        selection=selection,
        settings=settings,
        tables=packed,
        plotly=packing.deflated(plotly.encode()) if size > LARGE_DATA else plotly,
    )


def _sections(run: Run, has_trend: bool) -> dict[str, str]:
    """By id, in the page's order, the sections that this run has."""
    options = run.options
    sections = {
        "segments": ("Segments", run.present > 1),
        "heat": ("Heat map", crosses(run)),
        "slices": ("Slices", options.explore),
        "groups": ("Groups", options.protected),
        "detail": ("Curves", True),
        "detail-swaps": ("Swaps", "swaps" in run.tables),
        "detail-folds": ("Folds", "folds" in run.tables),
        "detail-classes": ("Labels" if options.is_multilabel else "Classes", options.is_multiclass),
        "detail-calibration": ("Calibration", "calibration_ratio" in run.metrics),
        "detail-stability": ("Reference", "psi" in run.stability),
        "detail-trend": ("Trend", has_trend),
        "mistakes": ("Mistakes", "mistakes" in run.tables),
        "about": ("About this run", True),
    }
    return {section: name for section, (name, is_there) in sections.items() if is_there}


def _examples(run: Run, findings: Sequence[Finding]) -> list[int]:
    named = (example.segment for finding in findings for example in finding.examples)
    return [run.place_of[name] for name in named if name in run.place_of]


def _linked(diagnosis: Diagnosis, trends: Sequence[PageTrend]) -> list[int]:
    """The segments whose curves a reader is led to, beside the flagged ones."""
    run = diagnosis.run
    return [
        *_examples(run, [each for each in diagnosis.findings if each.severity != "note"]),
        *np.flatnonzero(run.is_slice).tolist(),
        *(segment for trend in trends for segment in trend.falls["segment"][::-1].tolist()),
    ]


def notebook_html(page: str) -> str:
    """The frame keeps the page's styles and scripts apart from the notebook's."""
    return (
        '<iframe title="AUC report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:860px;border:0" srcdoc="{html.escape(page)}"></iframe>'
    )


def _link(segment: str, model: str | None) -> str:
    """As static/address.js writes it."""
    return f"#segment={quote(segment, safe='')}" + (
        f"&model={quote(model, safe='')}" if model else ""
    )


def _resource(path: str, package: str = "auc_spark.report") -> str:
    """Through the package's loader, which reads from a --py-files zip too, and imports nothing."""
    spec: Any = importlib.util.find_spec(package)
    if spec is None:
        raise ModuleNotFoundError(f"The report needs the package {package}.", name=package)
    file = os.path.join(os.path.dirname(spec.origin), *path.split("/"))
    return spec.loader.get_data(file).decode()


@cache
def _template() -> "Template":
    # Imported here, so that a run that only prints its findings does not wait for it.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: _resource(f"templates/{name}")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,
    )
    for name in ("fixed", "difference", "whole", "mass", "percent", "times", "counted", "p_value"):
        environment.filters[name] = getattr(wording, name)
    environment.filters.update(
        link=_link,
        css_text=lambda text: "".join(f"\\{ord(character):06x}" for character in text),
    )
    environment.tests["known"] = lambda value: not math.isnan(value)
    environment.globals.update(resource=_resource, version=VERSION)
    return environment.get_template("report.html")
