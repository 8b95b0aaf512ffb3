"""One run as a reader meets it. The page, the notebook and the terminal all start here."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from auc_spark.diagnosis import Diagnosis, Finding, Run
from auc_spark.diagnosis.fetch import Table
from auc_spark.diagnosis.series import name_of
from auc_spark.report import page
from auc_spark.report.charts.figure import figure
from auc_spark.report.gates import Gates, Verdict
from auc_spark.report.selection import DEFAULT_BUDGET, Budget
from auc_spark.report.tags import Tags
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
        run_id: str | None = None,
    ) -> None:
        """`history` is the metrics of other dates, with a text column `date`."""
        self.gates = Gates(gates)
        self.run = Run(tables, info, history, date, also=self.gates.failing_segments)
        self.diagnosis = Diagnosis(self.run)
        self.run_id = run_id

    @cached_property
    def tags(self) -> Tags:
        return Tags(self.diagnosis, self.gates)

    @property
    def findings(self) -> list[Finding]:
        return self.diagnosis.findings

    @property
    def flagged_segments(self) -> list[str]:
        """This run's segments that need attention or failed a gate, the gravest first."""
        return [self.run.segments[at] for at in self.tags.flagged if at < self.run.present]

    def flags_of(self, segment: str, model: str, class_: str | None = None) -> list[str]:
        at = self.run.place_of[segment], self.run.models.index(name_of(model, class_))
        return [flag.name for flag, raised in self.tags.raised.items() if raised[at]]

    def html(self, budget: Budget = DEFAULT_BUDGET) -> str:
        return page.render(self.diagnosis, self.gates, self.tags, self.run_id, budget)

    def plot(
        self,
        kind: str,
        segment: str | None = None,
        models: str | Sequence[str] | None = None,
        *,
        metric: str | None = None,
        every: str | None = None,
    ) -> "Figure":
        return figure(self.diagnosis, self.tags.flagged, kind, segment, models, metric, every)


def render_html(
    tables: Mapping[str, Table], info: RunInfo, *, budget: Budget = DEFAULT_BUDGET, **context: Any
) -> str:
    """The whole page. `context` is the keywords of `Report`."""
    return Report(tables, info, **context).html(budget)
