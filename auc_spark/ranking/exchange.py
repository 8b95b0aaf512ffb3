"""Sends each row of a table to a numbered destination, in one run for each destination."""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from auc_spark.metrics.columns import Array, Columns, concat, length, narrow, stable_order, take
from auc_spark.metrics.groups import Groups
from auc_spark.ranking.flow import Flow
from auc_spark.ranking.records import Kind, Record
from auc_spark.ranking.tuning import Tuning


@dataclass(frozen=True)
class Exchange:
    """With many destinations a sender's runs would hold a few rows each. Then they go to fewer
    relays, which pool the rows of all senders and cut long runs again."""

    kind: Kind
    destinations: int
    tuning: Tuning

    @property
    def relayed(self) -> bool:
        return self.destinations > self.tuning.fanout

    @property
    def tasks(self) -> int:
        return self.tuning.tasks(self.destinations)

    def send(self, part: Hashable, rows: Columns, destination: Array) -> Iterator[Record]:
        """Rows with the same `part` name arrive as one table."""
        if self.relayed:
            rows = rows | {"destination": narrow(destination)}
            destination = destination.astype(np.int64) % self.tuning.fanout
        return self._runs(part, rows, destination)

    def addressed(self, sent: Flow) -> Flow:
        """The runs, each keyed by its destination."""
        return sent.shuffle(self.tuning.fanout).map(self._forward) if self.relayed else sent

    def deliver(self, sent: Flow) -> Flow:
        return self.addressed(sent).shuffle(self.tasks)

    def _runs(self, part: Hashable, rows: Columns, destination: Array) -> Iterator[Record]:
        if not len(destination):
            return
        if destination.min() == destination.max():
            yield Record(self.kind, int(destination[0]), (part, rows))
            return
        destination = narrow(destination)
        order = stable_order(destination)
        rows, destination = take(rows, order), destination.take(order)
        runs = Groups.of(destination)
        for start, end in zip(runs.starts, runs.ends, strict=True):
            yield Record(self.kind, int(destination[start]), (part, take(rows, slice(start, end))))

    def _forward(self, records: Iterable[Record]) -> Iterator[Record]:
        for _, parts in arrivals(records, most_rows=2 * self.tuning.bucket_rows):
            for part, rows in parts.items():
                onward = {name: values for name, values in rows.items() if name != "destination"}
                yield from self._runs(part, onward, rows["destination"])


def arrivals(
    records: Iterable[Record], most_rows: float = np.inf
) -> Iterator[tuple[int, dict[Any, Columns]]]:
    """Each destination with its tables by name; in several helpings, if it has over `most_rows`."""
    for key, runs in itertools.groupby(records, lambda record: record.key):
        while parts := _pooled(runs, most_rows):
            yield key, parts


def _pooled(runs: Iterator[Record], most_rows: float) -> dict[Any, Columns]:
    parts: dict[Any, list[Columns]] = {}
    rows = 0
    for _, _, (part, run) in runs:
        parts.setdefault(part, []).append(run)
        rows += length(run)
        if rows >= most_rows:
            break
    return {part: concat(parts.pop(part)) for part in list(parts)}
