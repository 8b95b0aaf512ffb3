"""Sends each row of a table to a numbered destination, in one run for each destination."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from auc_spark.metrics.columns import Array, Columns, concat, length, narrow, take
from auc_spark.metrics.groups import arranged
from auc_spark.runtime.flow import Flow, Record, Step


@dataclass(frozen=True)
class Exchange:
    """With many destinations a sender's runs would hold a few rows each. Then they go to fewer
    relays, which pool the rows of many senders and cut long runs again."""

    destinations: int
    fanout: int

    @property
    def is_relayed(self) -> bool:
        return self.destinations > self.fanout

    def send(self, name: str, rows: Columns, destination: Array | int) -> Iterator[Record]:
        """Rows with the same name arrive as one table."""
        destination = np.broadcast_to(destination, length(rows))
        if not self.is_relayed:
            return runs(name, rows, destination)
        # A relay serves many destinations, so all its rows would not fit in memory at once. Each
        # run gets one of as many salts, at random, and a relay works on one salt at a time.
        salt = random.SystemRandom().randrange(-(-self.destinations // self.fanout))
        rows = rows | {"destination": narrow(destination)}
        relay = destination.astype(np.int64) % self.fanout
        return (run._replace(salt=salt) for run in runs(name, rows, relay))

    def relayed(self, sent: Flow, relay: Step | None = None) -> Flow:
        return sent.grouped(self.fanout, relay or forward) if self.is_relayed else sent

    def deliver(self, sent: Flow, step: Step) -> Flow:
        return self.relayed(sent).grouped(self.destinations, step)


def forward(
    records: list[Record], watch: Callable[[str, Columns, Array], None] | None = None
) -> Iterator[Record]:
    for name, rows in pooled(records).items():
        destination = rows.pop("destination")
        if watch:
            watch(name, rows, destination)
        yield from runs(name, rows, destination)


def runs(name: str, rows: Columns, destination: Array) -> Iterator[Record]:
    if not len(destination):
        return
    if destination.min() == destination.max():
        yield Record(int(destination[0]), name, rows)
        return
    order, each, destinations = arranged(narrow(destination))
    rows = take(rows, order)
    for number, start, end in zip(destinations.tolist(), each.starts, each.ends, strict=True):
        yield Record(number, name, take(rows, slice(start, end)))


def pooled(records: list[Record]) -> dict[str, Columns]:
    """The tables by name. The list is emptied, so that the runs can be freed."""
    parts: dict[str, list[Columns]] = {}
    for record in records:
        parts.setdefault(record.name, []).append(record.columns)
    records.clear()
    return {name: stacked(parts.pop(name)) for name in list(parts)}


def stacked(parts: list[Columns]) -> Columns:
    if "key" in parts[0]:
        # Each run from a score bucket is sorted, so ordering the runs spares a later sort.
        parts.sort(key=lambda part: (part["key"][0], part["key"][-1]))
    if any("count" in part for part in parts):
        parts = [{"count": np.ones(length(part), np.uint8)} | part for part in parts]
    return dict(concat(parts))


def passed_on(tables: dict[str, Columns], exchange: Exchange, to: int) -> Iterable[Record]:
    """Sends states through the same shuffle as the rows, though the next step has no use for them.

    Spark would compute a step twice if its output had two readers.
    """
    for name, columns in tables.items():
        yield from exchange.send(name, columns, to % exchange.destinations)
