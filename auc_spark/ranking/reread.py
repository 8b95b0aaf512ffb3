"""Reads the rows a second time, for the analyses that must look at single rows with the result."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from auc_spark.analyzers.rereading import Known
from auc_spark.metrics.columns import Array, Columns, concat, length
from auc_spark.plan.chunks import Chunk
from auc_spark.ranking.context import Context, source_changed
from auc_spark.ranking.exchange import pooled, runs
from auc_spark.ranking.send import common_columns, segment_indexes
from auc_spark.ranking.states import CHECKSUMS
from auc_spark.runtime.flow import Record, Runtime

# No task, nor the driver, merges the states of more tasks of the round before.
_MERGED_AT_ONCE = 32


def reread(
    runtime: Runtime,
    context: Context,
    hashes: dict[int, Array],
    overall: dict[str, Columns],
    checksum: int,
) -> dict[str, Columns]:
    """Each analyzer's state of all rows, by its name. `checksum` is that of the first read."""
    plan = context.plan
    known = {
        each.name: Known(plan.rankings, plan.segmentations, overall[each.name])
        for each in context.rereading
    }
    tasks = min(plan.sizes.fanout, 1 + context.by_score.destinations // 8)
    is_by_segment = any("segment" in each.keys for each in context.rereading)
    unused = set() if is_by_segment else {"segment"}
    flow = runtime.read(partial(_read, context, hashes, known, tasks), unused=unused)
    flow = flow.grouped(tasks, partial(_merge, context))
    while tasks > _MERGED_AT_ONCE:
        tasks = -(-tasks // _MERGED_AT_ONCE)
        flow = flow.grouped(tasks, partial(_merge, context))
    states = _combined(context, flow.collect())
    if CHECKSUMS not in states or int(states.pop(CHECKSUMS)["sum"][0]) % 2**63 != checksum:
        raise source_changed()
    return states


def _read(
    context: Context,
    hashes: dict[int, Array],
    known: dict[str, Known],
    tasks: int,
    chunks: Iterable[Chunk],
) -> Iterator[Record]:
    codes, checksum = segment_indexes(hashes), 0
    held: dict[str, Columns] = {}

    def sent(name: str) -> Iterator[Record]:
        state = held.pop(name)
        return runs(name, state, state["route"] % tasks)

    for chunk in chunks:
        checksum += chunk.checksum()
        recoded = replace(chunk, rows=common_columns(chunk, codes, context.plan))
        for analyzer in context.rereading:
            name = analyzer.name
            if parts := [*filter(None, (held.get(name), analyzer.of_chunk(recoded, known[name])))]:
                held[name] = analyzer.combined(concat(parts), have_met=False)
                if length(held[name]) > context.plan.sizes.bucket_rows // 2:
                    yield from sent(name)
    for name in list(held):
        yield from sent(name)
    yield Record(0, CHECKSUMS, {"sum": np.array([checksum % 2**63])})


def _merge(context: Context, records: list[Record]) -> Iterator[Record]:
    destination = records[0].destination // _MERGED_AT_ONCE
    for name, state in _combined(context, records).items():
        yield Record(destination, name, state)


def _combined(context: Context, records: list[Record]) -> dict[str, Columns]:
    states = pooled(records)
    if CHECKSUMS in states:
        states[CHECKSUMS] = {"sum": states[CHECKSUMS]["sum"].sum(keepdims=True)}
    for analyzer in context.rereading:
        if analyzer.name in states:
            states[analyzer.name] = analyzer.combined(states[analyzer.name], have_met=True)
    return states
