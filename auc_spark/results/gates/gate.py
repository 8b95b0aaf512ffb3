"""One `[[gates]]` table of the job file."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from auc_spark.declare import (
    OptionGroup,
    number,
    one_of,
    option,
    rate,
    several,
    share,
    switch,
    text,
    whole,
)
from auc_spark.errors import OptionError
from auc_spark.limits import MAX_EXACT_INTEGER
from auc_spark.results.gates import columns
from auc_spark.results.layout import iso_date

# What each rule asks, in words.
RULES = {
    "min": "{figure} at least {limit}",
    "max": "{figure} at most {limit}",
    "min_tpr": "TPR at least {limit} {point}",
    "min_gain_vs_baseline": "{figure} at least {limit} {better} the baseline",
    "max_drop_vs_baseline": "{figure} at most {limit} {worse} the baseline",
    "max_drop_vs_previous": "{figure} at most {limit} {worse} the previous date",
    "max_drop_vs_reference": "{figure} at most {limit} {worse} the reference",
    "max_psi": "PSI at most {limit}",
    "max_missing_share": "missing share at most {limit}",
    "min_rows": "at least {limit} rows",
}


class Point(NamedTuple):
    # Its `rule` in `operating_points`.
    rule: str
    words: str
    # The option that lists its targets.
    option: str


# The keys that name an operating point by its target.
POINTS = {
    "at_fpr": Point("fpr", "FPR", "fpr_targets"),
    "at_overall_fpr": Point("overall_fpr", "overall FPR", "fpr_targets"),
    "at_tpr": Point("tpr", "TPR", "tpr_targets"),
    "at_precision": Point("precision", "precision", "precision_targets"),
    "at_threshold": Point("threshold", "threshold", "thresholds"),
    "at_top_share": Point("top_share", "top share", "top_shares"),
    "at_top_count": Point("top_count", "top count", "top_counts"),
}
CHANGES = tuple(rule for rule in RULES if "_vs_" in rule)
# The rules that fix their metric.
OWN_METRIC = {
    "min_tpr": "tpr",
    "max_drop_vs_reference": "auc",
    "max_psi": "psi",
    "max_missing_share": "rows",
    "min_rows": "rows",
}

_finite = number(math.isfinite, "a number")
_size = number(lambda x: 0 <= x < math.inf, "a number of 0 or more")


def _segmentation(value: Any) -> str:
    return ",".join(column.strip() for part in several(text)(value) for column in part.split(","))


@dataclass(frozen=True)
class Gate(OptionGroup):
    # Which way is better is known once the gate is fitted to a run.
    lower_is_better: ClassVar[bool] = False

    name: str | None = option(None, text, "what the verdict is called")
    metric: str | None = option(None, text, "the column that is limited")
    table: str | None = option(
        None,
        one_of(*columns.PLAIN_TABLES, "operating_points"),
        "the metric's table, where several have such a column",
    )
    min: float | None = option(None, _finite, "least value of the metric")
    max: float | None = option(None, _finite, "greatest value of the metric")
    min_tpr: float | None = option(None, rate, "least TPR at the operating point")
    min_gain_vs_baseline: float | None = option(None, _size, "least gain over the baseline")
    max_drop_vs_baseline: float | None = option(None, _size, "largest drop against the baseline")
    max_drop_vs_previous: float | None = option(None, _size, "largest drop since the last pass")
    max_drop_vs_reference: float | None = option(None, _size, "largest drop since the reference")
    max_psi: float | None = option(None, _size, "largest shift of the scores since the reference")
    max_missing_share: float | None = option(None, rate, "largest share of rows left out")
    min_rows: int | None = option(None, whole(0, MAX_EXACT_INTEGER), "least number of rows used")
    at: str | None = option(None, one_of("youden", "max_f1", "min_cost"), "the best point")
    at_fpr: float | None = option(None, rate, "the point at this FPR")
    at_overall_fpr: float | None = option(None, rate, "the threshold of this overall FPR")
    at_tpr: float | None = option(None, rate, "the point at this TPR")
    at_precision: float | None = option(None, share, "the point at this precision")
    at_threshold: float | None = option(None, _finite, "the point at this score")
    at_top_share: float | None = option(None, share, "the point that flags this share")
    at_top_count: int | None = option(
        None, whole(1, MAX_EXACT_INTEGER), "the point that flags so many rows"
    )
    significant: bool = option(False, switch, "count only a drop or gain that is significant")
    allow_first_date: bool = option(False, switch, "pass when no earlier date is saved")
    since: str | None = option(
        None, lambda day: iso_date(day, "since"), "compare with no date before this one"
    )
    models: tuple[str, ...] = option((), several(str), "judge these models only")
    classes: tuple[str, ...] = option((), several(str), "judge these classes only")
    segmentations: tuple[str, ...] = option((), several(_segmentation), "judge these only")
    segments: tuple[str, ...] = option((), several(text), "judge these segments only")

    @property
    def rule(self) -> str:
        return self._given(RULES)[0]

    @property
    def limit(self) -> float:
        return getattr(self, self.rule)

    @property
    def column(self) -> str:
        return self.metric or OWN_METRIC.get(self.rule, "auc")

    @property
    def point(self) -> tuple[str, float | None] | None:
        """The `rule` and `target` of its row in `operating_points`."""
        for key in self._given(POINTS):
            return POINTS[key].rule, getattr(self, key)
        return (self.at, None) if self.at else None

    @property
    def figure(self) -> str:
        return f"{self.column} {self._point_in_words}".strip()

    @property
    def demand(self) -> str:
        better, worse = ("below", "above") if self.lower_is_better else ("above", "below")
        words = RULES[self.rule].format(
            figure=self.figure,
            limit=self.limit,
            point=self._point_in_words,
            better=better,
            worse=worse,
        )
        if not self.significant:
            return words
        is_gain = self.rule == "min_gain_vs_baseline"
        return f"{words}, and significantly" if is_gain else f"{words}, or not significantly"

    @property
    def title(self) -> str:
        return self.name or self.demand

    @property
    def _point_in_words(self) -> str:
        for key in self._given(POINTS):
            return f"at {POINTS[key].words} {getattr(self, key)}"
        return f"at the {self.at} point" if self.at else ""

    def _given(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def check(self) -> None:
        if len(rules := self._given(RULES)) != 1:
            found = " and ".join(rules) or "none"
            raise OptionError(f"A gate has exactly one of {', '.join(RULES)}; this has {found}.")
        if fault := next(self._faults(), None):
            raise OptionError(fault)

    def _faults(self) -> Iterator[str]:
        rule = self.rule
        own_metric = OWN_METRIC.get(rule)
        points = self._given(["at", *POINTS])
        if len(points) > 1:
            yield f"A gate judges one operating point; this has {' and '.join(points)}."
        if rule == "min_tpr" and not points:
            yield "`min_tpr` and an operating point, such as `at_fpr`, go together."
        if points and own_metric not in (None, "tpr"):
            yield f"An operating point has no meaning beside `{rule}`."
        if own_metric and self.metric not in (None, own_metric):
            yield f"`metric` has no meaning beside `{rule}`."
        if points and not (own_metric or self.metric):
            yield "Name the operating point's column, such as precision, with `metric`."
        if self.significant and (rule not in CHANGES or self.column not in columns.TESTED):
            yield "`significant` needs a drop or a gain, of the metric auc or gauc."
        if own_metric and self.table:
            yield f"`table` has no meaning beside `{rule}`."
        if self.significant and self.table not in (None, "metrics"):
            yield "`significant` needs the table `metrics`."
        for key in ("allow_first_date", "since"):
            if getattr(self, key) and rule != "max_drop_vs_previous":
                yield f"`{key}` needs `max_drop_vs_previous`."

    def unfit(self, reason: str) -> OptionError:
        return OptionError(f"Gate {self.title!r}: {reason}")


class LossGate(Gate):
    lower_is_better = True
