"""A metric over time, from the periods of one table or from saved dates, and where it fell."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from auc_spark.diagnosis import falls
from auc_spark.diagnosis.evidence import auc_error
from auc_spark.diagnosis.fetch import Rows, fetch, in_order
from auc_spark.diagnosis.run import ROW_COUNTS, Run, all_rows
from auc_spark.metrics.columns import Array, concat, only, take
from auc_spark.spark.arrow import collect

MOST_DATES = 90
# A smaller fall is not worth a reader's time.
LEAST_FALL = 0.01
_COUNTS = ("positives", "negatives", "effective_positives", "effective_negatives")


class Trend:
    def __init__(self, run: Run, critical: Array, every: str | None = None) -> None:
        """`critical` is the z that proves a fall in each segment. `every` is one of the run's
        lengths of period, or None for the saved dates."""
        self.run, self.critical, self.every = run, critical, every
        # With one date there is no trend, and these stay empty.
        self.dates: list[str] = []
        self.partial: list[bool] = []
        # Each period's own segment.
        self.periods: list[str] = []
        if every:
            periods = collect(run.table("periods")).filter(pc.field("segmentation") == every)
            if len(periods) > 1:
                self.dates, self.partial, self.periods = (
                    periods[name].to_pylist() for name in ("period", "partial", "segment")
                )
        elif run.history is not None:
            earlier = sorted(pc.unique(run.history["date"]).to_pylist())[-MOST_DATES:]
            self.dates = [*earlier, run.date or "this run"]
            self.partial = [False] * len(self.dates)

    def points(self, columns: Sequence[str], segments: Sequence[int] | Array | None = None) -> Rows:
        """Some figures of `metrics` or `stability`, for some segments or all, in order of slot and
        date. A slot counts through the models of all the run's segments."""
        run = self.run
        wanted = np.arange(len(run.segments)) if segments is None else np.asarray(segments, int)
        segment, own, date = (each[np.isin(self.cells[0], wanted)] for each in self.cells)
        models = len(run.models)
        today = {
            name: (run.metrics if name in run.metrics else run.stability)[name][own].ravel()
            for name in columns
        }
        slots = (segment[:, None] * models + np.arange(models)).ravel()
        parts = [today | {"slot": slots, "date": date.repeat(models)}]
        if run.history is not None and not self.every:
            names = [run.segments[at] for at in wanted]
            found = fetch(run.history, names, run.models, columns, ("date", self.dates[:-1]))
            found["slot"] = wanted[found["slot"] // models] * models + found["slot"] % models
            parts.append(dict.fromkeys(columns, np.full(len(found["slot"]), np.nan)) | found)
        rows = concat(parts)
        return in_order(rows, rows["date"])

    @cached_property
    def cells(self) -> tuple[Array, Array, Array]:
        """For each point in this run: its segment, the segment that has its figures, its date."""
        run = self.run
        if not self.periods:
            segments = np.flatnonzero(~run.is_slice & ~run.is_fold & ~run.is_period)
            segments = segments[segments < run.present * bool(self.dates)]
            return segments, segments, np.full(len(segments), len(self.dates) - 1)
        date_of = np.full(len(run.segments), -1)
        date_of[[run.place_of[name] for name in self.periods]] = np.arange(len(self.periods))
        whole_of = np.full(len(run.segments), -1)
        for nesting in run.nestings:
            if nesting.wider_columns == (self.every,):
                date_of[nesting.parts] = date_of[nesting.wholes]
            if nesting.columns == (self.every, *nesting.wider_columns):
                whole_of[nesting.parts] = nesting.wholes
        own = np.flatnonzero((date_of >= 0) & (whole_of >= 0))
        return whole_of[own], own, date_of[own]

    @cached_property
    def levels(self) -> Rows:
        """The primary metric wherever it is defined, as `falls` reads it."""
        name = self.run.primary.name
        rows = self.points([name, f"{name}_se", "units", *_COUNTS])
        rows = take(rows, ~np.isnan(rows[name]))
        classes = [np.fmin(rows[n], rows[f"effective_{n}"]) for n in ("positives", "negatives")]
        size = rows["units"] if name == "gauc" else np.minimum(*classes)
        error = auc_error(rows[name], rows[f"{name}_se"], size, size)
        found = {"value": rows[name], "error": error, "size": size}
        count = rows["units"] if name == "gauc" else np.fmin(rows["positives"], rows["negatives"])
        return found | {"slot": rows["slot"], "date": rows["date"], "count": count}

    @cached_property
    def lasting(self) -> Rows:
        """For each slot with two dates or more, the fall that lasts to its last date."""
        critical = np.broadcast_to(self.critical, self.run.shape).ravel()
        least = self.run.options.min_class_size
        return falls.lasting(self.levels, critical, len(self.run.models), least)

    @cached_property
    def losses(self) -> Rows:
        """The dates on which a segment lost all its rows, labels, positives or negatives: `what`
        it lost, and how many were `expected` from its share of the date before."""
        run, name = self.run, self.run.primary.name
        rows = self.points([name, "positives", "negatives", *ROW_COUNTS])
        rows["labels"], rows["rows"] = rows["rows"], all_rows(rows.__getitem__)
        return falls.losses(rows | {"value": rows[name]}, len(run.models), len(self.dates))

    @cached_property
    def falls(self) -> Rows:
        """Each drop from a segment's date before, by date and then the clearest first. Where the
        segment lost its figure, `after` is NaN and `cause` says why."""
        least = self.run.options.min_class_size
        rows = falls.steps(self.levels, least)
        rows["proven"] = rows["z"] > self.critical[rows["slot"] // len(self.run.models), 0]
        # A small fall that lasts is proven by the dates after it.
        lasting = take(self.lasting, self.lasting["is_proven"])
        starts = (each["slot"] * len(self.dates) + each["date"] for each in (rows, lasting))
        rows["proven"] |= np.isin(*starts)
        rows = take(rows, rows["before"] - rows["after"] >= LEAST_FALL)
        rows["cause"] = np.full(len(rows["slot"]), "", object)
        lost = take(self.losses, self.losses["expected"] >= least)
        unknown = np.full(len(lost["slot"]), np.nan)
        lost |= {"since": lost["date"] - 1, "after": unknown, "cause": "has no " + lost["what"]}
        lost |= {"z": np.full(len(unknown), np.inf), "proven": np.isnan(unknown)}
        rows = concat([rows, only(lost, *rows)])
        rows["segment"], rows["model"] = np.divmod(rows["slot"], len(self.run.models))
        return take(rows, np.lexsort((-rows["z"], ~rows["proven"], rows["date"])))

    def falls_on(self, date: int) -> Rows:
        return take(self.falls, slice(*np.searchsorted(self.falls["date"], [date, date + 1])))
