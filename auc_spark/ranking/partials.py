"""What the steps over rows have in common: cutting rows by segment, and reporting by series."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from auc_spark.metrics.columns import Array, Columns, concat, length, narrow, stable_order, take
from auc_spark.metrics.groups import Groups
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Record
from auc_spark.ranking.tallies import mass_of


@dataclass(frozen=True)
class Segmented:
    """Rows grouped by segment. Within a segment they keep their order."""

    rows: Columns
    groups: Groups
    series: Array
    order: Array | None

    @classmethod
    def of(cls, rows: Columns, wanted: Columns, segmentation: int, lane: int, plan: Plan) -> Self:
        """`rows` says which segment each row is in, and `wanted` holds the columns to arrange."""
        if not segmentation:
            return cls(wanted, Groups.of_sizes(np.array([length(rows)])), np.array([lane]), None)
        codes = plan.layout.codes(rows, segmentation)
        order = stable_order(codes)
        codes = codes.take(order)
        groups = Groups.of(codes)
        series = plan.layout.series(segmentation, codes[groups.starts], lane)
        return cls(take(wanted, order), groups, series, order)

    def in_first_order(self, values: Array) -> Array:
        if self.order is None:
            return values
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored


@dataclass
class Partials:
    """Partial results on their way to the task that finishes their series."""

    plan: Plan
    parts: dict[str, list[Columns]] = field(default_factory=dict)

    def add(self, name: str, series: Array, values: Columns, where: Array | None = None) -> None:
        part = {"series": narrow(series)} | values
        self.parts.setdefault(name, []).append(part if where is None else take(part, where))

    def send(self) -> Iterator[Record]:
        for name, parts in self.parts.items():
            rows = concat(parts)
            finisher = self.plan.finisher_of(rows["series"].astype(np.int64))
            yield from self.plan.by_segment.send(name, rows, finisher)


def with_mass(rows: Columns, *names: str) -> Columns:
    """Those of the named columns that there are, and `mass` unless every row's is 1."""
    mass = mass_of(rows)
    return {name: rows[name] for name in names if name in rows} | (
        {} if mass is None else {"mass": mass}
    )
