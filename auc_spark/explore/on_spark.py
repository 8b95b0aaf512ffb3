"""Samples the rows, and marks those of each slice, in Spark. The driver gets one sample."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pyarrow as pa

from auc_spark.explore import local
from auc_spark.explore.conditions import Slice
from auc_spark.explore.sample import Sampler
from auc_spark.inputs.names import role_of
from auc_spark.inputs.scores import Scores
from auc_spark.inputs.spark.tasks import map_tables, no_rows_of
from auc_spark.runtime import guest
from auc_spark.runtime.spark_flow import cheap_to_reread
from auc_spark.spark.arrow import to_arrow

# With more tasks than this, as many merge their samples before the last one does.
_MERGERS = 16


def computed_once(scores: Scores, until: ExitStack) -> Scores:
    assert scores.frame is not None
    return replace(scores, frame=cheap_to_reread(scores.frame, until))


def sample_of(scores: Scores, sampler: Sampler) -> pa.Table | None:
    assert scores.frame is not None
    spark = scores.frame.sparkSession
    rows = scores.frame.select([f"`{name}`" for name in sampler.needed(scores.frame.columns)])
    plan = guest.plan_of(rows)
    cores = guest.cores_of(spark)
    schema = sampler.hashed(no_rows_of(rows)).schema
    # Each task sends a whole sample on, so they should be few.
    samples = map_tables(rows.coalesce(cores) if cores else rows, sampler.of_raw, schema)
    if not cores or cores > _MERGERS:
        samples = map_tables(samples.repartition(_MERGERS, "hash"), sampler.merged, schema)
    with guest.quick_batches(spark, plan):
        sample = to_arrow(map_tables(samples.repartition(1), sampler.merged, schema))
    return sample.cast(schema) if len(sample) else None


def marked(scores: Scores, slices: Mapping[str, Slice]) -> Scores:
    assert scores.frame is not None
    types = dict(scores.frame.dtypes)
    marker = local.Marker.of(slices, scores)
    used = marker.used
    kept = [f"`{name}`" for name in types if role_of(name) != "explore"]
    if any(types[name] == "string" and kind != pa.string() for name, kind in used.items()):
        # A text file's numbers are text until they are checked.
        rows = scores.frame.select(*kept, *used)
        frame = map_tables(rows, partial(map, marker), marker(no_rows_of(rows)).schema)
    else:
        marks = (f"coalesce({own.sql()}, false) AS {name}" for name, own in slices.items())
        frame = scores.frame.selectExpr(*kept, *marks)
    return replace(local.marked(scores, slices), frame=frame)
