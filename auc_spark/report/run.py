"""One run's small tables, lined up by segment and model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.arrow import collect
from auc_spark.metrics.columns import ratio
from auc_spark.report.fetch import Table
from auc_spark.report.gates import Verdict, failures_of
from auc_spark.report.grid import Grid
from auc_spark.report.measure import Measure, measure
from auc_spark.report.series import by_series, series_of
from auc_spark.run_info import RunInfo
from auc_spark.schema import OVERALL, SLICE

OVERALL_ROW = 0
MOST_EARLIER_SEGMENTS = 500


class Run:
    def __init__(
        self,
        tables: Mapping[str, Table],
        info: RunInfo,
        gates: Sequence[Verdict] = (),
        history: pa.Table | None = None,
        date: str | None = None,
    ) -> None:
        self.tables = tables
        self.info = info
        self.gates = gates
        self.options = info.options
        self.series = series_of(info.options, info.models)
        # From here on a "model" is a series.
        self.models = [series.name for series in self.series]
        self.date = None if date is None else str(date)
        if history is not None and self.date is not None:
            history = history.filter(pc.field("date") < self.date)
        self.history = collect(by_series(history)) if history is not None and len(history) else None
        self.failures = failures_of(gates)

        metrics = collect(self.table("metrics"))
        stability = self.small_table("stability")
        present = [OVERALL, *sorted(set(pc.unique(metrics["segment"]).to_pylist()) - {OVERALL})]
        # The segments that have no row today come last, so that a reader can still be led to them.
        self.segments: list[str] = [
            *dict.fromkeys(present + self._known_elsewhere(metrics, stability))
        ]
        self.present = len(present)
        self.metrics = Grid(metrics, self.segments, self.models)
        self.comparisons = Grid(self.small_table("comparisons"), self.segments, self.models)
        self.stability = Grid(stability, self.segments, self.models)

    def table(self, name: str) -> Table:
        return by_series(self.tables[name])

    def small_table(self, name: str) -> pa.Table | None:
        return collect(self.table(name)) if name in self.tables else None

    def _known_elsewhere(self, metrics: pa.Table, stability: pa.Table | None) -> list[str]:
        today = pc.unique(metrics["segment"])
        # A segment is not missed if this run did not ask for it.
        asked_for = pa.array([",".join(cross) for cross in self.options.segments], pa.string())
        names = [failure.segment for failure in self.failures if failure.segment]
        for table in (stability, self.history):
            if table is not None:
                segments = table["segment"].filter(pc.is_in(table["segmentation"], asked_for))
                latest_first = pc.unique(segments[::-1])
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
    def is_slice(self) -> np.ndarray:
        """A column of the user's may be called `slice` too, but its segments have values."""
        found = np.array(self.metrics.equals("segmentation", SLICE).any(axis=1))
        values = self.metrics.of_segment("segment_values", np.flatnonzero(found))
        found[found] = [not pairs for pairs in values]
        return found[:, None]

    @cached_property
    def slices(self) -> Grid:
        table = self.small_table("slices")
        named = None if table is None else table.append_column("segment", table["condition"])
        return Grid(named, self.segments, self.models)

    @cached_property
    def multiclass(self) -> Grid:
        """Its columns are the models themselves, not their classes."""
        return Grid(self.small_table("multiclass"), self.segments, self.info.models)

    @cached_property
    def baselines(self) -> list[int | None]:
        places = {name: place for place, name in enumerate(self.models)}
        return [places[s.baseline] if s.baseline else None for s in self.series]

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
    def targets(self) -> dict[str, list[int]]:
        """What is predicted, as a label or a class, and the models that predict it."""
        found: dict[str, list[int]] = {}
        for place, series in enumerate(self.series):
            found.setdefault(series.class_ or series.label or "", []).append(place)
        return found

    def positive_rate_of(self, models: Sequence[int]) -> float:
        """That of the one with the most rows. By weight under `weight`."""
        positives, negatives = (mass[OVERALL_ROW, models] for mass in self.masses)
        return float(ratio(positives, positives + negatives)[np.argmax(positives + negatives)])

    @cached_property
    def positive_rate(self) -> float:
        """The facts of a result of format 1 have no weighted rate."""
        first = next(iter(self.targets.values()))
        return self.positive_rate_of(first) if self.options.weight else self.info.positive_rate

    @cached_property
    def auc(self) -> Measure:
        return measure("auc", self.metrics, self.comparisons, self.options.confidence)

    @cached_property
    def gauc(self) -> Measure:
        return measure("gauc", self.metrics, self.comparisons, self.options.confidence)

    @property
    def primary(self) -> Measure:
        return self.gauc if self.options.primary_metric == "gauc" else self.auc

    @cached_property
    def on_other_rows(self) -> np.ndarray:
        """Where two models' AUCs on the rows that both scored are visibly not their own."""
        if not self.options.pairs_rows:
            return np.zeros(self.defined.shape, bool)
        own = self.metrics["auc"]
        baseline = own[:, [baseline or 0 for baseline in self.baselines]]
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
        auc = self.metrics["auc"][OVERALL_ROW]
        error = self.metrics["auc_se"][OVERALL_ROW]
        return 4 if np.any((auc > 0.99) | (error < 0.0005)) else 3
