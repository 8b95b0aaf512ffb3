"""What `evaluate` and `load` return."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from auc_spark.errors import run_failures_explained
from auc_spark.report import Finding, Report, flat_metrics, notebook_html
from auc_spark.results import saving
from auc_spark.results.gates import Gate, Verdict
from auc_spark.results.layout import Day
from auc_spark.results.page import Context, render_page, report_of
from auc_spark.results.storage import Location
from auc_spark.results.tables import Tables
from auc_spark.run_info import RunInfo

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from pyspark.sql import DataFrame, SparkSession


class _Table:
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: "Result", owner: type) -> "DataFrame":
        return result.table(self.name)


class Result(Tables):
    """The result tables of one run, each a Spark DataFrame."""

    metrics = _Table()
    curves = _Table()
    operating_points = _Table()
    gains = _Table()
    cost_curves = _Table()
    comparisons = _Table()
    breakdown = _Table()
    calibration = _Table()
    stability = _Table()
    stability_bands = _Table()
    multiclass = _Table()
    class_pairs = _Table()
    disparities = _Table()
    slices = _Table()

    def __init__(
        self,
        spark: "SparkSession | None",
        tables: Mapping[str, "pa.Table | DataFrame"],
        info: RunInfo,
        release: Callable[[], None] = lambda: None,
        context: Context | None = None,
    ) -> None:
        super().__init__(spark, tables, info)
        self._release = release
        self._context = context or Context()

    @property
    def verdicts(self) -> list[Verdict]:
        """The gate verdicts that a loaded result was saved with."""
        return list(self._context.verdicts)

    @cached_property
    def report(self) -> Report:
        return report_of(self, self._context)

    @property
    @run_failures_explained()
    def findings(self) -> list[Finding]:
        """What the report says of this run, the most important first."""
        return list(self.report.findings)

    @run_failures_explained()
    def plot(
        self, kind: str, segment: str | None = None, models: str | Sequence[str] | None = None
    ) -> "Figure":
        """One chart of the report, such as "roc", as a Plotly figure. docs/report.md lists them.

        `segment` is a name such as "country=BR"; for "segments" and "heat" it is a segmentation.
        """
        return self.report.plot(kind, segment, models)

    def flat_metrics(self, segments: bool = True) -> dict[str, float]:
        """Every figure by a key that MLflow accepts, such as "gbm/auc" or "gbm/country/BR/auc"."""
        return flat_metrics(self.held, segments)

    def save(
        self,
        output: Location,
        *,
        date: Day = None,
        gates: Iterable[Gate | Mapping[str, Any]] = (),
        catalog: str | None = None,
        run_id: str | None = None,
        source: Mapping[str, Any] | None = None,
        replace: bool = False,
    ) -> saving.Saved:
        """Replaces `output/date=DATE`, or `output/latest`. A failed gate raises nothing.

        `catalog` names a database that gets the tables too. `run_id` is recorded, so that a
        scheduler can tell its own verdict from an earlier one, and so is `source`, less secrets.
        `replace` lets it erase the result of another job.
        """
        return saving.save(
            self,
            output,
            date=date,
            gates=gates,
            catalog=catalog,
            run_id=run_id,
            source=source,
            replace=replace,
        )

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report, which is also written to the local file `path` if one is given."""
        page = render_page(self, self._context)
        if path is not None:
            file = Path(path).expanduser()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(page, encoding="utf-8")
        return page

    def _repr_html_(self) -> str:
        return notebook_html(self.to_html())

    def unpersist(self) -> None:
        """Frees what a result with very many segments keeps cached in Spark."""
        self._release()
