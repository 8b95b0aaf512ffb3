"""Step 3: sends each lane's rows to the buckets of their scores."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from auc_spark.errors import SourceChangedError
from auc_spark.metrics.columns import Array, Columns, length, narrow, take
from auc_spark.metrics.keys import NO_SCORE
from auc_spark.ranking.chunks import Chunk
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Record

_SOURCE_CHANGED = (
    "Spark lost part of the score table, read it again, and got other rows or another order. "
    "Run again, or write the table to files first."
)


def send_to_buckets(chunks: Iterable[Record], plan: Plan) -> Iterator[Record]:
    for lane, rows, shard in lane_rows(chunks, plan):
        first = plan.lane_shards.starts[lane]
        numbers = narrow(np.arange(first, plan.lane_shards.ends[lane]))
        yield from plan.by_score.send("rows", rows, numbers.take(shard) if first else shard)


def lane_rows(chunks: Iterable[Record], plan: Plan) -> Iterator[tuple[int, Columns, Array]]:
    """Each lane's rows in each chunk, with the shard of every row among the lane's own."""
    for _, _, chunk in chunks:
        if chunk.stamp not in plan.first_rows:
            raise SourceChangedError(_SOURCE_CHANGED)
        if not length(chunk.rows):
            continue
        common = _common_columns(chunk, plan)
        keys = {model: chunk.rows[f"key_{i}"] for i, model in enumerate(chunk.models)}
        for lane, (model, shared_with) in enumerate(plan.layout.lanes):
            if model not in keys:
                continue
            rows = common | {"key": keys[model]}
            scored = keys[model] != NO_SCORE
            if shared_with is not None:
                scored &= keys[shared_with] != NO_SCORE
            if scored.any():
                rows = rows if scored.all() else take(rows, scored)
                yield lane, rows, plan.score_splits[lane].shard_of(rows["key"])


def _common_columns(chunk: Chunk, plan: Plan) -> Columns:
    rows = {name: values for name, values in chunk.rows.items() if not name.startswith("key_")}
    for number, names in chunk.segment_names.items():
        codes = narrow(pc.index_in(names, plan.layout.names(number)).to_numpy())
        rows[f"segment_{number}"] = codes.take(rows[f"segment_{number}"])
    if "weight" in rows:
        rows["weight"] = rows["weight"] * plan.layout.weight_scale
    if plan.has_counts:
        rows.setdefault("count", np.ones(length(rows), np.uint8))
    if plan.options.pairs_rows:
        rows["row"] = narrow(np.arange(length(rows)) + plan.first_rows[chunk.stamp])
    return rows
