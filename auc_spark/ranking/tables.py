"""Step 5: makes the tables. Those that are read off the curves stay distributed when large."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.analyzer import Analyzer, Need, Summary
from auc_spark.analyzers.declaration import Column, Kind
from auc_spark.analyzers.schema import arrow_type, table_columns, table_schemas
from auc_spark.metrics.columns import Array, Columns, concat, take
from auc_spark.plan.plan import Plan
from auc_spark.ranking.context import Context
from auc_spark.ranking.finish import CURVES, curves_of
from auc_spark.runtime.flow import Flow, Record


@dataclass(frozen=True)
class Finished:
    """What the reducers have reported."""

    # Of every series.
    figures: Columns
    # What `Analyzer.of_overall` gave, by the analyzer's name.
    overall: dict[str, Columns]
    checksum: int
    curves: Flow
    # Every tick of `time` that some row has.
    ticks: Array
    # What analyzers found in a second read of the rows, by their names.
    reread: dict[str, Columns]


def tables_of(finished: Finished, names: pa.Table, context: Context) -> dict[str, Any]:
    plan, schemas = context.plan, table_schemas(context.plan.options)
    figures = finished.figures | _reviewed(finished, context)
    # A segment of the profile may turn out to have no rows.
    is_seen: Any = figures["is_seen"].reshape(len(names), -1).any(axis=1)
    figures["is_seen"] = is_seen.repeat(len(plan.rankings))
    summary = Summary(
        figures,
        plan.rankings,
        plan.segmentations.ranges,
        names,
        finished.ticks,
        finished.overall,
        finished.reread,
    )

    tables = {}
    shown = take(figures, plan.rankings.is_shown(figures["series"]))
    values = names["segment_values"].take(plan.rankings.segment_of(shown["series"]))
    on_driver: dict[str, dict[str, Any]] = {"metrics": shown | {"segment_values": values}}
    writer = _Writer(plan, names.drop_columns("segment_values"), table_columns(plan.options))
    for analyzer in context.analyzers:
        if analyzer.reads_curves:
            overall = finished.overall[analyzer.name]
            make = partial(_curve_table, analyzer, overall, finished.checksum, writer)
            tables[analyzer.table] = finished.curves.table(CURVES, make, schemas[analyzer.table])
        elif analyzer.table:
            on_driver.setdefault(analyzer.table, {}).update(analyzer.summary_rows(summary))
    for name, rows in on_driver.items():
        tables[name] = writer.table(name, rows) if rows else schemas[name].empty_table()
        if "series" in rows and "segment" in schemas[name].names and not is_seen.all():
            tables[name] = tables[name].filter(figures["is_seen"][rows["series"]])
    return {name: tables[name] for name in schemas}


def _reviewed(finished: Finished, context: Context) -> Columns:
    reviewers = [(each, finished.overall[each.name]) for each in context.needing(Need.REVIEW)]
    records = finished.curves.each(
        CURVES, partial(_review, reviewers, finished.checksum, context.plan)
    )
    if not reviewers or not records:
        return {}
    found = concat([record.columns for record in records])
    series, figures = found.pop("series"), {}
    for name, values in found.items():
        shape = (len(finished.figures["series"]), *values.shape[1:])
        figures[name] = np.full(shape, None if values.dtype == object else np.nan)
        figures[name][series] = values
    return figures


def _review(
    reviewers: list[tuple[Analyzer, Columns]], checksum: int, plan: Plan, records: list[Record]
) -> Iterator[Record]:
    (record,) = records
    curves = curves_of(record, plan, checksum)
    figures = {"series": curves.series}
    for analyzer, overall in reviewers:
        figures |= analyzer.review(curves, overall)
    yield Record(record.destination, "figures", figures)


@dataclass(frozen=True)
class _Writer:
    plan: Plan
    # Of every segment.
    names: pa.Table
    columns: dict[str, list[Column]]

    def table(self, name: str, rows: Mapping[str, Any]) -> pa.Table:
        """The declared columns in their types, with null for NaN."""
        rankings = self.plan.rankings
        series = rows.get("series", np.empty(0, int))
        rows = {**rankings.keys_of(series, self.names), **rows}
        columns: dict[str, pa.Array] = {}
        for column in self.columns[name]:
            if column.rating_of:
                values = _ratings(columns[column.rating_of], self.plan.options.ratings)
            else:
                values = self._values(column, rows[column.name], series)
            columns[column.name] = values.cast(arrow_type(column, self.plan.options))
        return pa.table(columns)

    def _values(self, column: Column, values: Any, series: Array) -> pa.Array:
        rankings = self.plan.rankings
        if column.kind == Kind.SCORE:
            values = rankings.scores(values, rankings.ranking_of(series))
        elif column.kind in (Kind.MASS, Kind.WEIGHTED) and self.plan.options.weight:
            values = values / self.plan.weight_scale
        elif column.kind == Kind.EXACT:
            exact = column.kind.value
            if values.dtype != object:
                return pa.nulls(len(values), exact)
            return pa.array(values * 5, pa.decimal128(exact.precision, 0)).view(exact)
        return pa.array(values, from_pandas=True) if isinstance(values, np.ndarray) else values


def _ratings(scores: pa.Array, ratings: tuple[str, ...]) -> pa.Array:
    """A rating's score is its position. Any other score has no rating."""
    return pa.array(ratings).take(
        pc.index_in(scores, pa.array(np.arange(len(ratings), dtype=float)))
    )


def _curve_table(
    analyzer: Analyzer, overall: Columns, checksum: int, writer: _Writer, record: Record
) -> pa.Table:
    curves = curves_of(record, writer.plan, checksum)
    rows = analyzer.curve_rows(curves, overall)
    rows["series"] = curves.series[rows["series"]]
    shown = curves.rankings.is_shown(rows["series"])
    return writer.table(analyzer.table, rows if shown.all() else take(rows, shown))
