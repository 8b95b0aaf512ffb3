"""What `evaluate` and `load` return."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from auc_spark.analyzers import ANALYZERS
from auc_spark.diagnosis import Finding
from auc_spark.errors import OptionError, run_failures_explained
from auc_spark.gates import Gate, Verdict
from auc_spark.report import Report, flat_metrics, notebook_html
from auc_spark.results import saving
from auc_spark.results.exports.files import write_file
from auc_spark.results.exports.markdown import to_markdown
from auc_spark.results.exports.workbook import to_workbook
from auc_spark.results.layout import Day
from auc_spark.results.page import SavedAs, render_page, report_of
from auc_spark.results.storage import Location
from auc_spark.results.tables import Tables
from auc_spark.run_info import RunInfo

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from pyspark.sql import DataFrame, SparkSession


_TABLES = {analyzer.table for analyzer in ANALYZERS}


class _NoTableError(OptionError, AttributeError):
    """Also an AttributeError, so that `hasattr` tells whether a result has a table."""


class Result(Tables):
    """The result tables of one run. Each is an attribute, such as `metrics`: a Spark DataFrame."""

    def __init__(
        self,
        spark: "SparkSession | None",
        tables: Mapping[str, "pa.Table | DataFrame"],
        info: RunInfo,
        release: Callable[[], None] = lambda: None,
        context: SavedAs | None = None,
    ) -> None:
        super().__init__(spark, tables, info)
        self._release = release
        self._context = context or SavedAs()

    def __getattr__(self, name: str) -> "DataFrame":
        # Through `vars`, since `copy` and `pickle` ask for attributes before there are any.
        if name in vars(self).get("held", ()):
            return self.table(name)
        if name in _TABLES:
            raise _NoTableError(self._lacks(name))
        # A property that raised AttributeError ends up here too, and is asked again for its error.
        return super().__getattribute__(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.held]

    @property
    def verdicts(self) -> list[Verdict]:
        """The gate verdicts that a loaded result was saved with."""
        return list(self._context.verdicts)

    @property
    def date(self) -> str | None:
        """The date that a loaded result was saved under."""
        return self._context.date

    @property
    def output(self) -> str | None:
        """The output folder that a result was loaded from."""
        return self._context.storage.root if self._context.storage else None

    @property
    def report(self) -> Report:
        return report_of(self, self._context)

    @property
    @run_failures_explained()
    def findings(self) -> list[Finding]:
        """What the report says of this run, the most important first."""
        return list(self.report.findings)

    @run_failures_explained()
    def plot(
        self,
        kind: str,
        segment: str | None = None,
        models: str | Sequence[str] | None = None,
        *,
        metric: str | None = None,
        every: str | None = None,
    ) -> "Figure":
        """One chart of the report, such as "roc", as a Plotly figure. docs/report.md lists them.

        `segment` is a name such as "country=BR"; for "segments" and "heat" it is a segmentation.
        For "trend", `metric` chooses the figure and `every` the length of the periods.
        """
        return self.report.plot(kind, segment, models, metric=metric, every=every)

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
            write_file(path, page.encode())
        return page

    def to_excel(self, file: str | os.PathLike[str]) -> None:
        """Writes a workbook: the verdicts, findings and options, and a sheet for each table."""
        write_file(file, to_workbook(self))

    def to_markdown(self) -> str:
        """A summary of at most 4,000 characters, for a pull request or a chat."""
        return to_markdown(self)

    def _repr_html_(self) -> str:
        return notebook_html(self.to_html())

    def unpersist(self) -> None:
        """Frees what a result with very many segments keeps cached in Spark."""
        self._release()
