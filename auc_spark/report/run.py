"""One run's small tables, lined up by segment and model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.metrics.columns import ratio
from auc_spark.options import Options
from auc_spark.report.fetch import Table, collect
from auc_spark.report.gates import Verdict, failures_of
from auc_spark.report.grid import Grid
from auc_spark.schema import OVERALL

OVERALL_ROW = 0
MOST_EARLIER_SEGMENTS = 500


class RunFacts(Protocol):
    @property
    def options(self) -> Options: ...
    @property
    def models(self) -> Sequence[str]: ...
    @property
    def positive(self) -> str: ...
    @property
    def positive_rate(self) -> float: ...
    @property
    def input_rows(self) -> int: ...
    @property
    def engine(self) -> str: ...
    @property
    def source(self) -> Mapping[str, Any]: ...
    @property
    def computed_at(self) -> str | None: ...


@dataclass(frozen=True)
class Measure:
    """AUC or GAUC: its value, and its difference from the baseline's, each with its interval."""

    name: str
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    difference: np.ndarray
    difference_low: np.ndarray
    difference_high: np.ndarray
    p_adjusted: np.ndarray
    # 1 where a model is significantly better than the baseline, -1 where worse, else 0.
    change: np.ndarray

    @property
    def label(self) -> str:
        return self.name.upper()


class Run:
    def __init__(
        self,
        tables: Mapping[str, Table],
        info: RunFacts,
        gates: Sequence[Verdict] = (),
        history: pa.Table | None = None,
        date: str | None = None,
    ) -> None:
        self.tables, self.info, self.gates = tables, info, gates
        self.options = info.options
        self.models = list(info.models)
        self.date = None if date is None else str(date)
        if history is not None and self.date is not None:
            history = history.filter(pc.field("date") < self.date)
        self.history = history if history is not None and len(history) else None
        self.failures = failures_of(gates)

        metrics, stability = collect(tables["metrics"]), self.small_table("stability")
        present = [OVERALL, *sorted(set(pc.unique(metrics["segment"]).to_pylist()) - {OVERALL})]
        # The segments that have no row today come last, so that a reader can still be led to them.
        self.segments: list[str] = [
            *dict.fromkeys(present + self._known_elsewhere(metrics, stability))
        ]
        self.present = len(present)
        self.metrics = Grid(metrics, self.segments, self.models)
        self.comparisons = Grid(self.small_table("comparisons"), self.segments, self.models)
        self.stability = Grid(stability, self.segments, self.models)

    def small_table(self, name: str) -> pa.Table | None:
        return collect(self.tables[name]) if name in self.tables else None

    def _known_elsewhere(self, metrics: pa.Table, stability: pa.Table | None) -> list[str]:
        today = pc.unique(metrics["segment"])
        names = [failure.segment for failure in self.failures if failure.segment]
        for table in (stability, self.history):
            if table is not None:
                # A segment is not missed if this run did not ask for its segmentation.
                asked_for = pc.is_in(table["segmentation"], pc.unique(metrics["segmentation"]))
                latest_first = pc.unique(table["segment"].filter(asked_for)[::-1])
                gone = latest_first.filter(pc.invert(pc.is_in(latest_first, today)))
                names += gone[:MOST_EARLIER_SEGMENTS].to_pylist()
        return names

    @cached_property
    def place_of(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.segments)}

    @cached_property
    def breakdown(self) -> list[dict[str, Any]]:
        table = self.small_table("breakdown")
        rows = [] if table is None else table.to_pylist()
        return sorted(rows, key=lambda row: (row["segmentation"], row["model"]))

    @cached_property
    def is_part(self) -> np.ndarray:
        """True for today's segments but the overall one, shaped to combine with a grid."""
        places = np.arange(len(self.segments))
        return ((places != OVERALL_ROW) & (places < self.present))[:, None]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.nan_to_num(self.metrics["rows"]).max(axis=1)

    @cached_property
    def defined(self) -> np.ndarray:
        return ~np.isnan(self.metrics["auc"])

    @cached_property
    def judged(self) -> np.ndarray:
        """Where there are enough rows to say something about the ranking."""
        return self.defined & (self.metrics["small_sample"] == 0)

    @cached_property
    def masses(self) -> tuple[np.ndarray, np.ndarray]:
        """What the confusion counts of the positives and of the negatives add up to."""
        if self.options.weight:
            return self.metrics["positive_weight"], self.metrics["negative_weight"]
        return self.metrics["positives"], self.metrics["negatives"]

    @cached_property
    def positive_rate(self) -> float:
        """By weight under `weight`, which the facts of a result of format 1 are not."""
        if not self.options.weight:
            return self.info.positive_rate
        positives, negatives = (mass[OVERALL_ROW] for mass in self.masses)
        return float(ratio(positives, positives + negatives)[np.argmax(positives + negatives)])

    @cached_property
    def auc(self) -> Measure:
        return self._measure("auc", "difference low high p_adjusted")

    @cached_property
    def gauc(self) -> Measure:
        compared = "gauc_difference gauc_difference_low gauc_difference_high gauc_p_adjusted"
        return self._measure("gauc", compared)

    @property
    def primary(self) -> Measure:
        return self.gauc if self.options.primary_metric == "gauc" else self.auc

    def _measure(self, name: str, compared: str) -> Measure:
        value, low, high = (self.metrics[name + end] for end in ("", "_low", "_high"))
        difference, least, most, p = (self.comparisons[column] for column in compared.split())
        change = np.where(p < 1 - self.options.confidence, np.sign(difference), 0)
        return Measure(name, value, low, high, difference, least, most, p, change)

    @cached_property
    def on_other_rows(self) -> np.ndarray:
        """Where two models' AUCs on the rows that both scored are visibly not their own."""
        if not self.options.pairs_rows:
            return np.zeros(self.defined.shape, bool)
        own = self.metrics["auc"]
        baseline = own[:, [self.models.index(str(self.options.baseline))]]
        gaps = self.comparisons["auc"] - own, self.comparisons["baseline_auc"] - baseline
        return np.fmax(*np.abs(gaps)) >= 0.5 * 10.0**-self.digits

    def critical_value(self, looks: int = 1) -> float:
        """The z of an interval, widened (Bonferroni) so that many looks raise no false alarm."""
        return -NormalDist().inv_cdf((1 - self.options.confidence) / 2 / max(1, looks))

    def error_within(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The standard error behind an interval."""
        return (high - low) / (2 * self.critical_value())

    @cached_property
    def z(self) -> np.ndarray:
        """The critical value in each segment. The overall one is a single look."""
        looks = int(np.count_nonzero(self.judged & self.is_part))
        return np.where(self.is_part, self.critical_value(looks), self.critical_value())

    @cached_property
    def digits(self) -> int:
        """Decimals of an AUC: a fourth only where it carries information."""
        auc, error = self.metrics["auc"][OVERALL_ROW], self.metrics["auc_se"][OVERALL_ROW]
        return 4 if np.any((auc > 0.99) | (error < 0.0005)) else 3
