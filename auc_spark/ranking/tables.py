"""Step 5: makes the tables. Those that are read off the curves stay distributed when large."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.analyzer import Analyzer, Column, Kind, Summary
from auc_spark.metrics.columns import Array, Columns, take
from auc_spark.metrics.keys import to_scores
from auc_spark.plan.plan import Plan
from auc_spark.ranking.finish import CURVES, curves_of, fingerprint
from auc_spark.ranking.job import Job, source_changed
from auc_spark.runtime.flow import Flow, Record
from auc_spark.schema import arrow_type, table_columns, table_schemas


@dataclass(frozen=True)
class Finished:
    """What the finishers have reported."""

    # Of every series.
    figures: Columns
    # What `Analyzer.of_overall` gave, by the analyzer's name.
    overall: dict[str, Columns]
    fingerprints: list[int]
    curves: Flow


def tables_of(finished: Finished, names: pa.Table, job: Job) -> dict[str, Any]:
    plan, figures = job.plan, finished.figures
    schemas = table_schemas(plan.options)
    # A segment of the profile may turn out to have no rows.
    is_seen: Any = figures["is_seen"].reshape(len(names), -1).any(axis=1)
    writer = _Writer(plan, names)

    def of_summary(table: str, rows: Mapping[str, Any]) -> pa.Table:
        if not rows:
            return schemas[table].empty_table()
        written = writer.table(table, rows)
        shown = is_seen[plan.rankings.segment_of(rows["series"])] | (table == "breakdown")
        return written if shown.all() else written.filter(shown)

    tables = {
        "metrics": of_summary("metrics", take(figures, plan.rankings.is_shown(figures["series"])))
    }
    summary = Summary(figures, plan.rankings, plan.segmentations.ranges)
    in_tasks = _Writer(plan, names.drop_columns("segment_values"))
    for analyzer in job.analyzers:
        if analyzer.reads_curves and analyzer.table:
            overall = finished.overall[analyzer.name]
            make = partial(_curve_table, analyzer, overall, finished.fingerprints, in_tasks)
            tables[analyzer.table] = finished.curves.table(CURVES, make, schemas[analyzer.table])
        elif analyzer.table:
            tables[analyzer.table] = of_summary(analyzer.table, analyzer.summary_rows(summary))
    return tables


@dataclass(frozen=True)
class _Writer:
    plan: Plan
    # Of every segment.
    names: pa.Table

    def table(self, name: str, rows: Mapping[str, Any]) -> pa.Table:
        """The declared columns in their types, with null for NaN."""
        rankings, series = self.plan.rankings, rows["series"]
        columns = {}
        for column in table_columns(self.plan.options)[name]:
            if column.name == "model":
                models = pa.array([ranking.model for ranking in rankings.each])
                values = models.take(rankings.ranking_of(series))
            elif column.name in self.names.column_names:
                values = self.names[column.name].take(rankings.segment_of(series))
            else:
                values = self._values(column, rows[column.name], series)
            columns[column.name] = values.cast(arrow_type(column, self.plan.options))
        return pa.table(columns)

    def _values(self, column: Column, values: Any, series: Array) -> pa.Array:
        rankings = self.plan.rankings
        if column.kind == Kind.SCORE:
            values = to_scores(values, rankings.lower_is_positive[rankings.ranking_of(series)])
        elif column.kind == Kind.MASS and self.plan.options.weight:
            values = values / self.plan.weight_scale
        elif column.kind == Kind.EXACT:
            exact = column.kind.value
            if values.dtype != object:
                return pa.nulls(len(values), exact)
            return pa.array(values * 5, pa.decimal128(exact.precision, 0)).view(exact)
        return pa.array(values, from_pandas=True) if isinstance(values, np.ndarray) else values


def _curve_table(
    analyzer: Analyzer, overall: Columns, expected: list[int], writer: _Writer, record: Record
) -> pa.Table:
    curves = curves_of(record, writer.plan)
    if fingerprint(curves) != expected[record.destination]:
        raise source_changed()
    rows = analyzer.curve_rows(curves, overall)
    rows["series"] = curves.series[rows["series"]]
    shown = curves.rankings.is_shown(rows["series"])
    return writer.table(analyzer.table, rows if shown.all() else take(rows, shown))
