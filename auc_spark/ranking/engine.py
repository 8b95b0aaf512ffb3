"""The steps of a run, in the order in which the data flows."""

from contextlib import ExitStack
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame

from auc_spark.metrics.columns import Columns
from auc_spark.ranking import offsets
from auc_spark.ranking import summary_tables as summary
from auc_spark.ranking.buckets import send_to_buckets
from auc_spark.ranking.census import take_census
from auc_spark.ranking.chunks import Reading, ingest
from auc_spark.ranking.clusters import sum_clusters
from auc_spark.ranking.curve_tables import CURVE_TABLES, curve_table
from auc_spark.ranking.finish import finish
from auc_spark.ranking.flow import Flow
from auc_spark.ranking.layout import lay_out
from auc_spark.ranking.plan import Goal, Plan, make_plan
from auc_spark.ranking.records import Kind
from auc_spark.ranking.scan import scan
from auc_spark.schema import TABLES, table_schemas


@dataclass(frozen=True)
class Outcome:
    models: tuple[str, ...]
    positive: str
    input_rows: int
    # By series. The first ones are the models overall.
    figures: Columns
    # Empty unless the goal was everything.
    tables: dict[str, pa.Table | DataFrame]


def run(source: Flow, reading: Reading, goal: Goal, result_caches: ExitStack) -> Outcome:
    """`result_caches` takes what the returned tables need to stay cached."""
    with ExitStack() as caches:
        ingested = source.map(ingest, reading).keep(caches)
        census, readers = take_census(ingested, reading.options)
        source.source_was_read()
        layout = lay_out(census, reading.models)
        plan = make_plan(census, layout, reading, goal, readers)

        chunks = ingested.only(Kind.CHUNK)
        if plan.lane_rows <= plan.tuning.bucket_rows:
            chunks = chunks.on_driver()
        partials = _bucketed(chunks, plan, caches).map(scan, plan)
        if plan.unit_splits:
            scanned = partials.keep(caches)
            units = plan.by_unit.deliver(scanned.only(Kind.ROWS))
            partials = scanned.only(Kind.PARTIAL).union(units.map(sum_clusters, plan))

        if plan.expected_points <= 4 * plan.tuning.bucket_rows:
            partials = partials.on_driver()
        finished = plan.by_segment.deliver(partials).map(finish, plan).keep(result_caches)
        reports = finished.only(Kind.FIGURES, Kind.OVERALL).on_driver()
        figures = summary.all_figures(reports.only(Kind.FIGURES).collect(), plan)
        tables = _tables(figures, reports, finished, plan) if goal.everything else {}
    return Outcome(layout.models, census.labels.positive, census.input_rows, figures, tables)


def _bucketed(chunks: Flow, plan: Plan, caches: ExitStack) -> Flow:
    """Each bucket's rows together with its offsets."""
    exchange = plan.by_score
    runs = exchange.addressed(chunks.map(send_to_buckets, plan))
    chunk_count = plan.lane_rows // plan.tuning.bucket_rows
    counts_from_chunks = chunk_count * exchange.destinations * plan.layout.segments.num_rows
    if counts_from_chunks > plan.lane_rows / 4:
        # Chunks would each report every segment in every bucket, so count in the buckets instead,
        # at the price of moving the rows once more.
        runs = runs.shuffle(exchange.tasks).keep(caches)
        counts = runs.map(offsets.count_buckets, plan)
    else:
        counts = chunks.map(offsets.count_chunks, plan)
    return runs.union(offsets.with_offsets(counts, plan)).shuffle(exchange.tasks)


def _tables(
    figures: Columns, reports: Flow, finished: Flow, plan: Plan
) -> dict[str, pa.Table | DataFrame]:
    (overall,) = reports.only(Kind.OVERALL).collect()
    curves, schemas = finished.only(Kind.CURVES), table_schemas(plan.options)
    tables = {
        "metrics": summary.metrics_table(figures, plan),
        "comparisons": summary.comparisons_table(figures, plan),
        "breakdown": summary.breakdown_table(figures, plan),
    }
    for name in CURVE_TABLES:
        tables[name] = curves.map(curve_table, name, overall.value, plan).table(schemas[name])
    return {name: tables[name] for name in TABLES}
