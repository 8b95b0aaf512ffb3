"""The primary metric on earlier dates and in this run, and the segments that fell on each date."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from auc_spark.metrics.columns import concat, take
from auc_spark.report.fetch import Rows, fetch, in_order
from auc_spark.report.flags import MATERIAL_CHANGE
from auc_spark.report.run import Run

MOST_DATES = 90
FIGURES = ("value", "low", "high")


class Trend:
    def __init__(self, run: Run) -> None:
        self.run = run
        earlier = [] if run.history is None else pc.unique(run.history["date"]).to_pylist()
        self.earlier: list[str] = sorted(earlier)[-MOST_DATES:]
        # This run is the last date. With no earlier one there is no trend.
        self.dates = [*self.earlier, run.date or "this run"] if earlier else []

    @cached_property
    def _rows(self) -> Rows:
        """By slot and date, where a slot counts through all of the run's segments."""
        run = self.run
        measure = self.run.primary
        today = {name: getattr(measure, name).ravel() for name in FIGURES}
        today["small_sample"] = run.metrics["small_sample"].ravel()
        size = measure.value.size
        parts = [today | {"slot": np.arange(size), "date": np.full(size, len(self.earlier))}]
        if run.history is not None:
            saved = [*(measure.name + end for end in ("", "_low", "_high")), "small_sample"]
            found = fetch(run.history, run.segments, run.models, saved, ("date", self.earlier))
            unknown = np.full(len(found["slot"]), np.nan)
            past = {
                ours: found.get(theirs, unknown) for ours, theirs in zip(today, saved, strict=True)
            }
            parts.append(past | {"slot": found["slot"], "date": found["date"]})
        rows = concat(parts)
        rows = take(rows, ~np.isnan(rows["value"]))
        return in_order(rows, rows["date"])

    def of(self, segments: Sequence[int] | np.ndarray) -> Rows:
        """Every date of some segments, with NaN where one has none, which breaks its line."""
        models = len(self.run.models)
        dates = len(self.dates)
        if not dates:
            return {"slot": np.zeros(0)}
        places = np.full(len(self.run.segments), -1)
        places[segments] = np.arange(len(segments))
        rows = take(self._rows, places[self._rows["slot"] // models] >= 0)
        slots = places[rows["slot"] // models] * models + rows["slot"] % models
        slot, date = np.divmod(np.arange(len(segments) * models * dates), dates)
        dense = {name: np.full(len(slot), np.nan, np.float32) for name in FIGURES}
        for name in FIGURES:
            dense[name][slots * dates + rows["date"]] = rows[name]
        return {"slot": slot, "date": date, **dense}

    @cached_property
    def falls(self) -> Rows:
        """Each drop from a segment's date before, by date and then by the drop that is proven."""
        rows = take(self._rows, self._rows["small_sample"] != 1)
        before, after = take(rows, slice(0, -1)), take(rows, slice(1, None))
        follows = before["slot"] == after["slot"]
        errors = (self.run.error_within(side["low"], side["high"]) for side in (before, after))
        looks = np.bincount(after["date"][follows], minlength=len(self.dates) + 1)
        z = np.array([self.run.critical_value(count) for count in looks])[after["date"]]
        drop = before["value"] - after["value"]
        segment, model = np.divmod(after["slot"], len(self.run.models))
        falls = {
            "date": after["date"],
            "since": before["date"],
            "segment": segment,
            "model": model,
            "before": before["value"],
            "after": after["value"],
            "proven": np.nan_to_num(drop - z * np.hypot(*errors), nan=-1),
        }
        falls = take(falls, follows & (drop >= MATERIAL_CHANGE) & ~self.run.is_slice[segment, 0])
        return take(falls, np.lexsort((-falls["proven"], falls["date"])))

    def falls_on(self, date: int) -> Rows:
        return take(self.falls, slice(*np.searchsorted(self.falls["date"], [date, date + 1])))

    def missing_today(self) -> list[int]:
        """The segments that the latest earlier date had, and this run has not."""
        if not self.dates:
            return []
        rows = self._rows
        segments = rows["slot"][rows["date"] == len(self.earlier) - 1] // len(self.run.models)
        return np.unique(segments[segments >= self.run.present]).tolist()
