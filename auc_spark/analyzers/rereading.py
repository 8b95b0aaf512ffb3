"""The shape of an analyzer that reads the rows a second time, once all thresholds are known."""

from typing import NamedTuple

from auc_spark.analyzers.analyzer import Analyzer
from auc_spark.metrics.columns import Columns
from auc_spark.plan.chunks import Chunk
from auc_spark.plan.rankings import Rankings
from auc_spark.plan.segmentations import Segmentations


class Known(NamedTuple):
    """What the first read found out."""

    rankings: Rankings
    segmentations: Segmentations
    # What this analyzer's `of_overall` gave.
    overall: Columns


class Rereading(Analyzer):
    """Its state has a column of integers, `route`. Rows with the same route meet in one task.

    `summary_rows` finds the state of all rows in `Summary.reread`.
    """

    def of_chunk(self, chunk: Chunk, known: Known) -> Columns:
        """The chunk's rows have the whole run's segment codes and scale of weights."""
        raise NotImplementedError

    def combined(self, stacked: Columns, have_met: bool) -> Columns:
        """One short state from several. If they `have_met`, each route in them is complete."""
        raise NotImplementedError
