"""Hands a result, its verdicts and its trend to the report."""

from collections.abc import Sequence
from dataclasses import dataclass

from auc_spark.errors import run_failures_explained
from auc_spark.gates import Verdict
from auc_spark.report import Report
from auc_spark.results.past import trend
from auc_spark.results.storage import Storage
from auc_spark.results.tables import Tables
from auc_spark.spark.session import pandas_warning_hidden


@dataclass
class SavedAs:
    """Where and when a result is saved, and what its gates said."""

    storage: Storage | None = None
    date: str | None = None
    verdicts: Sequence[Verdict] = ()
    run_id: str | None = None
    # Kept once it is made, so that the page and the terminal share one diagnosis.
    report: Report | None = None


@pandas_warning_hidden()
@run_failures_explained()
def render_page(result: Tables, context: SavedAs) -> str:
    return report_of(result, context).html()


def report_of(result: Tables, context: SavedAs) -> Report:
    storage, date = context.storage, context.date
    context.report = context.report or Report(
        tables=result.held,
        info=result.info,
        gates=list(context.verdicts),
        history=trend(storage, date, result) if storage and date else None,
        date=date,
        run_id=context.run_id,
    )
    return context.report
