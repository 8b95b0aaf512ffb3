"""Lists the periods of `every` in time order, with whether each one's figures are final."""

from typing import Any

import numpy as np

from auc_spark.analyzers.analyzer import Analyzer, Summary
from auc_spark.analyzers.declaration import Column, Kind, declare
from auc_spark.inputs import periods


class Periods(Analyzer):
    table = "periods"
    keys = ("segmentation", "segment")
    option = "every"
    title = "Periods"
    gated = False

    def columns(self) -> list[Column]:
        return declare("period", Kind.TEXT) + declare("partial mature", Kind.FLAG)

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        rows = [row for length in self.options.every for row in self._rows(length, summary)]
        if not rows:
            return {}
        segments, names, partial = map(np.array, zip(*rows, strict=True))
        rankings = len(summary.rankings)
        immature = summary.figures["immature"].reshape(-1, rankings)[segments].sum(axis=1)
        return {
            "series": segments * rankings,
            "period": names,
            "partial": partial,
            "mature": immature == 0,
        }

    def _rows(self, length: str, summary: Summary) -> list[tuple[int, str, bool]]:
        """Each period's segment, its name, and whether it is partial."""
        number = self.options.crosses.index((length,))
        start, end = summary.segmentations.starts[number], summary.segmentations.ends[number]
        values = summary.names["segment_values"][start:end].to_pylist()
        # The rows with no time are a segment, but no period.
        found = [(start + at, name) for at, ((_, name),) in enumerate(values) if name is not None]
        if not found:
            return []
        order = periods.in_time_order([name for _, name in found], length)
        first, last = periods.partial_ends(summary.ticks, length)
        return [
            (*found[at], (first and at == order[0]) or (last and at == order[-1])) for at in order
        ]
