"""One run as a reader meets it. The page, the notebook and the terminal all start here."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from auc_spark.report import page
from auc_spark.report.attention import FLAGS, Attention
from auc_spark.report.charts.figure import figure
from auc_spark.report.fetch import Table
from auc_spark.report.findings import Finding, findings_of
from auc_spark.report.gates import Verdict
from auc_spark.report.run import Run
from auc_spark.report.selection import DEFAULT_BUDGET, Budget
from auc_spark.report.series import name_of
from auc_spark.report.trend import Trend
from auc_spark.run_info import RunInfo

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Report:
    def __init__(
        self,
        tables: Mapping[str, Table],
        info: RunInfo,
        *,
        gates: Sequence[Verdict] = (),
        history: pa.Table | None = None,
        date: str | None = None,
    ) -> None:
        """`history` is the metrics of other dates, with a text column `date`."""
        self.run = Run(tables, info, gates, history, date)

    @cached_property
    def attention(self) -> Attention:
        return Attention(self.run)

    @cached_property
    def trend(self) -> Trend:
        return Trend(self.run)

    @cached_property
    def findings(self) -> list[Finding]:
        return findings_of(self.run, self.attention, self.trend)

    @property
    def flagged_segments(self) -> list[str]:
        """This run's segments that need attention, the gravest first."""
        return [self.run.segments[at] for at in self.attention.ranked if at < self.run.present]

    def flags_of(self, segment: str, model: str, class_: str | None = None) -> list[str]:
        at = self.run.place_of[segment], self.run.models.index(name_of(model, class_))
        return [flag.name for flag in FLAGS if self.attention[flag.name][at] > 0]

    def html(self, budget: Budget = DEFAULT_BUDGET) -> str:
        return page.render(self.run, self.attention, self.trend, self.findings, budget)

    def plot(
        self, kind: str, segment: str | None = None, models: str | Sequence[str] | None = None
    ) -> "Figure":
        return figure(self.run, self.attention, self.trend, kind, segment, models)


def render_html(
    tables: Mapping[str, Table], info: RunInfo, *, budget: Budget = DEFAULT_BUDGET, **context: Any
) -> str:
    """The whole page. `context` is the keywords of `Report`."""
    return Report(tables, info, **context).html(budget)
