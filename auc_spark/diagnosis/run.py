"""One run's small tables, lined up by segment and model."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.schema import LEFT_OUT, OVERALL, SLICE
from auc_spark.diagnosis.evidence import Estimate, auc_error
from auc_spark.diagnosis.fetch import Table
from auc_spark.diagnosis.grid import Grid, places_of
from auc_spark.diagnosis.measure import Measure, measure
from auc_spark.diagnosis.places import OVERALL_ROW, Nesting, nestings
from auc_spark.diagnosis.series import by_series, series_of
from auc_spark.diagnosis.wording import fixed
from auc_spark.metrics.columns import ratio
from auc_spark.options.spellings import PERIODS
from auc_spark.plan.segments import segmentation_name
from auc_spark.run_info import RunInfo
from auc_spark.spark.arrow import collect

MOST_EARLIER_SEGMENTS = 500
# With fewer effective rows of a class, a few heavy rows or units decide the AUC and its error.
LEAST_EFFECTIVE_ROWS = 8
ROW_COUNTS = ("rows", *LEFT_OUT, "immature")


def all_rows(column: Callable[[str], np.ndarray]) -> np.ndarray:
    return np.sum([np.nan_to_num(column(name)) for name in ROW_COUNTS], axis=0)


class Run:
    def __init__(
        self,
        tables: Mapping[str, Table],
        info: RunInfo,
        history: pa.Table | None = None,
        date: str | None = None,
        also: Sequence[str] = (),
    ) -> None:
        """`history` is the metrics of other dates, with a text column `date`. The segments in
        `also` get a place even if no table has them."""
        self.tables = tables
        self.info = info
        self.options = info.options
        self.series = series_of(info.options, info.models)
        # From here on a "model" is a series.
        self.models = [series.name for series in self.series]
        self.date = None if date is None else str(date)
        if history is not None and self.date is not None:
            history = history.filter(pc.field("date") < self.date)
        self.history = collect(by_series(history)) if history is not None and len(history) else None

        metrics = collect(self.table("metrics"))
        stability = self.small_table("stability")
        present = [OVERALL, *sorted(set(pc.unique(metrics["segment"]).to_pylist()) - {OVERALL})]
        # The segments that have no row today come last, so that a reader can still be led to them.
        self.segments: list[str] = [
            *dict.fromkeys([*present, *also, *self._gone(metrics, stability)])
        ]
        self.names = pa.array(self.segments, pa.string())
        self.present = len(present)
        self.shape = len(self.segments), len(self.models)
        self.metrics = Grid(metrics, self.names, self.models)
        self.comparisons = Grid(self.small_table("comparisons"), self.names, self.models)
        self.stability = Grid(stability, self.names, self.models)
        self.folds = Grid(self.small_table("folds"), self.names, self.models)

    def table(self, name: str) -> Table:
        return by_series(self.tables[name])

    def small_table(self, name: str) -> pa.Table | None:
        return collect(self.table(name)) if name in self.tables else None

    def _gone(self, metrics: pa.Table, stability: pa.Table | None) -> list[str]:
        today = metrics["segment"]
        # A segment is not missed if this run did not ask for it.
        asked_for = pa.array(map(segmentation_name, self.options.segments), pa.string())
        names = []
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
    def segmentation(self) -> np.ndarray:
        """Each segment's place among `options.crosses`; -1 for a slice, or if it is unknown."""
        names = [segmentation_name(cross) for cross in self.options.crosses]
        found = np.full(len(self.segments), -1)
        absent = self.segments[self.present :]
        for table in (self.history, self.stability.table) if absent else ():
            if table is not None and len(table):
                places = places_of(table["segment"], absent)
                number = places_of(table["segmentation"], names)
                found[self.present + places[places >= 0]] = number[places >= 0]
        rows = self.metrics.rows[: self.present].max(axis=1)
        found[: self.present] = places_of(self.metrics.table["segmentation"], names)[rows]
        return np.where(self.is_slice[:, 0], -1, found)

    @cached_property
    def nestings(self) -> list[Nesting]:
        return nestings(self.names, self.segmentation, self.options.crosses)

    @cached_property
    def lengths_of_period(self) -> list[str]:
        """The shortest first."""
        return sorted(self.options.every, key=PERIODS.index)

    def of_segmentations(self, crosses: Sequence[tuple[str, ...]]) -> np.ndarray:
        """Marks their segments."""
        marks = [cross in crosses for cross in self.options.crosses]
        return np.array([*marks, False])[self.segmentation][:, None]

    def starts_with(self, columns: Sequence[str | None]) -> np.ndarray:
        """Marks the segments whose first column is one of these."""
        crosses = self.options.crosses[1:]
        return self.of_segmentations([cross for cross in crosses if cross[0] in columns])

    # These marks of segments are shaped to combine with a grid.

    @cached_property
    def is_overall(self) -> np.ndarray:
        return (np.arange(len(self.segments)) == OVERALL_ROW)[:, None]

    @cached_property
    def is_part(self) -> np.ndarray:
        """Today's segments but the overall one."""
        return ~self.is_overall & (np.arange(len(self.segments)) < self.present)[:, None]

    @cached_property
    def is_period(self) -> np.ndarray:
        return self.starts_with(self.options.every)

    @cached_property
    def is_fold(self) -> np.ndarray:
        return self.starts_with([self.options.fold])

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
        return Grid(named, self.names, self.models)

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
    def all_rows(self) -> np.ndarray:
        """Those that were left out too."""
        return all_rows(self.metrics.__getitem__)

    @property
    def has_trend(self) -> bool:
        return self.history is not None or bool(self.options.every)

    @cached_property
    def awaits_labels(self) -> bool:
        """No row has a label yet, and the scores are compared with a reference meanwhile."""
        return "stability" in self.tables and not self.sizes[OVERALL_ROW]

    @cached_property
    def defined(self) -> np.ndarray:
        return ~np.isnan(self.metrics["auc"])

    @cached_property
    def judged(self) -> np.ndarray:
        """Where there are enough rows to say something about the ranking."""
        return self.defined & (self.metrics["small_sample"] == 0)

    def effective(self, count: str) -> np.ndarray:
        """How many plain, independent rows the `positives`, `negatives` or `rows` are worth."""
        return np.fmin(self.metrics[f"effective_{count}"], self.metrics[count])

    @cached_property
    def chances(self) -> np.ndarray:
        """How many independent chances something had to occur at all: one for each unit, however
        unequal they are."""
        units = sum(self.metrics[name] for name in ("units", "units_skipped", "missing_unit"))
        return np.fmax(self.effective("rows"), np.fmin(units, self.metrics["rows"]))

    @cached_property
    def rarer_class(self) -> np.ndarray:
        """The effective rows of the rarer class, which decide how sure an AUC is."""
        return np.minimum(self.effective("positives"), self.effective("negatives"))

    @cached_property
    def testable(self) -> np.ndarray:
        """Where the ranking is judged, and no few heavy rows or units decide it."""
        least = min(LEAST_EFFECTIVE_ROWS, self.options.min_class_size)
        return self.judged & (self.rarer_class >= least)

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
        return self.positive_rate_of(next(iter(self.targets.values())))

    @cached_property
    def auc(self) -> Measure:
        classes = self.effective("positives"), self.effective("negatives")
        error = auc_error(self.metrics["auc"], self.metrics["auc_se"], *classes)
        return self._measure("auc", error)

    @cached_property
    def gauc(self) -> Measure:
        units = self.metrics["units"]
        error = auc_error(self.metrics["gauc"], self.metrics["gauc_se"], units, units)
        return self._measure("gauc", error)

    def _measure(self, name: str, error: np.ndarray) -> Measure:
        # Stacked folds are not independent rows, so a model is better only across them.
        across_folds = name == "auc" and bool(self.options.fold)
        tests = self.folds if across_folds else self.comparisons
        estimate = Estimate(self.metrics[name], error)
        return measure(name, estimate, self.metrics, tests, across_folds, self.options.confidence)

    @property
    def primary(self) -> Measure:
        return self.gauc if self.options.primary_metric == "gauc" else self.auc

    @cached_property
    def on_other_rows(self) -> np.ndarray:
        """Where two models' AUCs on the rows that both scored are visibly not their own."""
        if not self.options.pairs_rows:
            return np.zeros(self.shape, bool)
        own = self.metrics["auc"]
        baseline = own[:, [baseline or 0 for baseline in self.baselines]]
        gaps = self.comparisons["auc"] - own, self.comparisons["baseline_auc"] - baseline
        return np.fmax(*np.abs(gaps)) >= 0.5 * 10.0**-self.digits

    def figure(self, value: float, sign: str = "") -> str:
        return fixed(value, self.digits, sign)

    @cached_property
    def digits(self) -> int:
        """Decimals of an AUC: a fourth only where it carries information."""
        auc = self.metrics["auc"][OVERALL_ROW]
        error = self.metrics["auc_se"][OVERALL_ROW]
        return 4 if np.any((auc > 0.99) | (error < 0.0005)) else 3
