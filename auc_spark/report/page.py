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

from auc_spark.metrics.columns import take
from auc_spark.report import about, cards, overview, payload, wording
from auc_spark.report.attention import Attention
from auc_spark.report.charts.rows import chart_rows
from auc_spark.report.fetch import Rows
from auc_spark.report.findings import Finding
from auc_spark.report.heat import crosses, heat_map
from auc_spark.report.run import Run
from auc_spark.report.selection import Budget, Selection, select
from auc_spark.report.trend import Trend
from auc_spark.version import VERSION

if TYPE_CHECKING:
    from jinja2 import Template

MOST_ABSENT_TRENDS = 100
# Past these bytes Plotly is compressed too: 3 MB less, for a wait that a small run would notice.
LARGE_DATA = 1_000_000


def render(
    run: Run, attention: Attention, trend: Trend, findings: Sequence[Finding], budget: Budget
) -> str:
    falls, fallen = payload.worst_falls(trend)
    maps = [heat_map(run, name, attention.ranked) for name in crosses(run)]
    cells = [cell for heat in maps for cell in heat.segments[heat.segments >= 0].tolist()]
    selection = select(run, attention.ranked, _linked(run, trend, findings, falls), budget, cells)
    tables = payload.packed(_embedded(run, attention, trend, falls, selection, budget))
    settings = payload.settings(run, selection) | {
        "dates": trend.dates,
        "fallen": fallen,
        "heatMaps": payload.heat_maps(maps, selection.places_among(len(run.segments))),
        "flagged": len(attention.ranked),
    }
    size = sum(len(text) for t in tables.values() for c in t.values() for text in c.values())
    plotly = _resource("package_data/plotly.min.js", "plotly")
    settings["isPlotlyDeflated"] = size > LARGE_DATA
    model_cards = cards.model_cards(run, attention)
    return _template().render(
        plotly=payload.deflated(plotly.encode()) if size > LARGE_DATA else plotly,
        run=run,
        about=about.About(run),
        gates=overview.gate_cards(run),
        cards=model_cards,
        classes=cards.classes_cards(run, model_cards),
        slices=overview.slice_list(run, attention),
        attention=overview.attention_list(run, attention),
        findings=findings,
        selection=selection,
        settings=settings,
        tables=tables,
    )


def _linked(run: Run, trend: Trend, findings: Sequence[Finding], falls: Rows) -> list[int]:
    """The segments that the page links to, beside the flagged ones."""
    grave = [finding for finding in findings if finding.severity != "note"]
    return [
        *(run.place_of[example.segment] for finding in grave for example in finding.examples),
        *np.flatnonzero(run.is_slice).tolist(),
        *trend.missing_today()[:MOST_ABSENT_TRENDS],
        *falls["segment"][::-1].tolist(),
    ]


def _embedded(
    run: Run, attention: Attention, trend: Trend, falls: Rows, selection: Selection, budget: Budget
) -> dict[str, payload.Columns]:
    """The tables of the page, in which a segment is its place among the listed ones."""
    places = selection.places_among(len(run.segments))
    falls = falls | {"segment": places[falls["segment"]]}
    trended = max(1, budget.trend_points // max(1, len(trend.dates) * len(run.models)))
    return {
        **payload.segment_tables(run, attention, selection),
        **chart_rows(run, selection),
        "disparities": payload.disparities(run, attention, places),
        "trend": trend.of(selection.listed[:trended]),
        "falls": take(falls, falls["segment"] >= 0),
    }


def notebook_html(page: str) -> str:
    """The frame keeps the page's styles and scripts apart from the notebook's."""
    return (
        '<iframe title="AUC report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:860px;border:0" srcdoc="{html.escape(page)}"></iframe>'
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
        link=lambda segment: f"#segment={quote(segment, safe='')}",
        css_text=lambda text: "".join(f"\\{ord(character):06x}" for character in text),
    )
    environment.tests["known"] = lambda value: not math.isnan(value)
    environment.globals.update(resource=_resource, version=VERSION)
    return environment.get_template("report.html")
