"""Puts the page together."""

import html
import math
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from auc_spark.report import overview, payload, wording
from auc_spark.report.attention import assess, causes_first
from auc_spark.report.charts import chart_rows, trend_rows
from auc_spark.report.fetch import Table, collect
from auc_spark.report.findings import findings_of
from auc_spark.report.run import OVERALL_ROW, Run, RunFacts
from auc_spark.report.selection import Budget, select
from auc_spark.version import VERSION

if TYPE_CHECKING:
    from jinja2 import Template

Gate = Mapping[str, Any]
DEFAULT_BUDGET = Budget()


def render_html(
    tables: Mapping[str, Table],
    info: RunFacts,
    *,
    gates: Sequence[Gate] = (),
    history: Table | None = None,
    date: str | None = None,
    budget: Budget = DEFAULT_BUDGET,
) -> str:
    """The whole report. `history` is the metrics of other dates, with a text column `date`."""
    metrics, comparisons, breakdown = (
        collect(tables[name]) for name in ("metrics", "comparisons", "breakdown")
    )
    run = Run(metrics, comparisons, breakdown, info)
    attention = assess(run)
    failed_gate = _failing_segments(run, gates)
    causes, echoes = causes_first(run, attention.shortfall)
    ranked = causes + echoes
    flagged = [index for index in dict.fromkeys(ranked + failed_gate) if index != OVERALL_ROW]
    selection = select(run, flagged, budget)
    date = None if date is None else str(date)
    dates, trend = trend_rows(run, history, date, selection, budget)
    embedded = {
        **payload.segment_tables(run, attention, selection, failed_gate),
        **chart_rows(run, tables, selection),
        "trend": trend,
    }
    settings = payload.settings(run, selection)
    settings |= {"date": date, "dates": dates, "flagged": len(flagged)}
    return _template().render(
        run=run,
        date=date,
        gates=gates,
        cards=overview.model_cards(run, attention),
        most_flagged=overview.most_flagged(run, attention, causes),
        flagged=len(ranked),
        causes=len(causes),
        findings=findings_of(run, attention, tables["curves"]),
        selection=selection,
        settings=settings,
        tables=payload.packed(embedded),
    )


def notebook_html(page: str) -> str:
    """The frame keeps the page's styles and scripts apart from the notebook's."""
    return (
        '<iframe title="AUC report" sandbox="allow-scripts" '
        f'style="width:100%;height:860px;border:0" srcdoc="{html.escape(page)}"></iframe>'
    )


def _failing_segments(run: Run, gates: Sequence[Gate]) -> list[int]:
    names = {failure["segment"] for gate in gates for failure in gate["failures"]}
    return [index for index, name in enumerate(run.segments) if name in names]


def _resource(path: str, package: str = "auc_spark.report") -> str:
    """Through the package's loader, which also reads from a --py-files zip."""
    content = pkgutil.get_data(package, path)
    if content is None:
        raise ModuleNotFoundError(f"The report needs the package {package}.", name=package)
    return content.decode()


@cache
def _template() -> "Template":
    # Imported here, so that a run that only prints its findings does not wait for it.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: _resource(f"templates/{name}")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        fixed=wording.fixed,
        difference=wording.difference,
        whole=wording.whole,
        percent=wording.percent,
        counted=wording.counted,
        p_value=wording.p_value,
        link=lambda segment: f"#segment={quote(segment, safe='')}",
    )
    environment.tests["known"] = lambda value: not math.isnan(value)
    environment.globals.update(
        resource=_resource, version=VERSION, rule_of_thumb=wording.RULE_OF_THUMB
    )
    return environment.get_template("report.html")
