"""One `[[gates]]` table of the job file."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from auc_spark import declare
from auc_spark.declare import OptionGroup, number, option, rate, several, switch, text, whole
from auc_spark.errors import OptionError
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
# For each key that names an operating point: its `rule`, its name in words, and its option.
POINTS = {
    "at_fpr": ("fpr", "FPR", "fpr_targets"),
    "at_overall_fpr": ("overall_fpr", "overall FPR", "fpr_targets"),
    "at_tpr": ("tpr", "TPR", "tpr_targets"),
    "at_precision": ("precision", "precision", "precision_targets"),
    "at_threshold": ("threshold", "threshold", "thresholds"),
    "at_top_share": ("top_share", "top share", "top_shares"),
    "at_top_count": ("top_count", "top count", "top_counts"),
}
CHANGES = tuple(rule for rule in RULES if "_vs_" in rule)
OWN_METRIC = {
    "min_tpr": "tpr",
    "max_drop_vs_reference": "auc",
    "max_psi": "psi",
    "max_missing_share": "rows",
    "min_rows": "rows",
}

_finite = number(math.isfinite, "a number")
_size = number(lambda x: 0 <= x < math.inf, "a number of 0 or more")
_share = number(lambda x: 0 < x <= 1, "a share above 0 and at most 1")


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
        declare.one_of(*columns.PLAIN_TABLES, "operating_points"),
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
    min_rows: int | None = option(None, whole(0, 2**53), "least number of rows used")
    at: str | None = option(None, declare.one_of("youden", "max_f1", "min_cost"), "the best point")
    at_fpr: float | None = option(None, rate, "the point at this FPR")
    at_overall_fpr: float | None = option(None, rate, "the threshold of this overall FPR")
    at_tpr: float | None = option(None, rate, "the point at this TPR")
    at_precision: float | None = option(None, _share, "the point at this precision")
    at_threshold: float | None = option(None, _finite, "the point at this score")
    at_top_share: float | None = option(None, _share, "the point that flags this share")
    at_top_count: int | None = option(None, whole(1, 2**53), "the point that flags so many rows")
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
            return POINTS[key][0], getattr(self, key)
        return (self.at, None) if self.at else None

    @property
    def figure(self) -> str:
        return f"{self.column} {self._point_in_words}".strip()

    @property
    def demand(self) -> str:
        better, worse = ("below", "above") if self.lower_is_better else ("above", "below")
        point, gains = self._point_in_words, self.min_gain_vs_baseline is not None
        words = RULES[self.rule].format(
            figure=self.figure, limit=self.limit, point=point, better=better, worse=worse
        )
        return (
            words
            + (", and significantly" if gains else ", or not significantly") * self.significant
        )

    @property
    def title(self) -> str:
        return self.name or self.demand

    @property
    def _point_in_words(self) -> str:
        for key in self._given(POINTS):
            return f"at {POINTS[key][1]} {getattr(self, key)}"
        return f"at the {self.at} point" if self.at else ""

    def _given(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def check(self) -> None:
        if len(rules := self._given(RULES)) != 1:
            found = " and ".join(rules) or "none"
            raise OptionError(f"A gate has exactly one of {', '.join(RULES)}; this has {found}.")
        rule, points = self.rule, self._given(["at", *POINTS])
        own, is_previous = OWN_METRIC.get(rule), rule == "max_drop_vs_previous"
        faults = {
            f"A gate judges one operating point; this has {' and '.join(points)}.": points[1:],
            "`min_tpr` and an operating point, such as `at_fpr`, go together.": (
                rule == "min_tpr" and not points
            ),
            f"An operating point has no meaning beside `{rule}`.": points
            and own not in (None, "tpr"),
            f"`metric` has no meaning beside `{rule}`.": own and self.metric not in (None, own),
            "Name the operating point's column, such as precision, with `metric`.": (
                points and not (own or self.metric)
            ),
            "`significant` needs a drop or a gain, of the metric auc or gauc.": (
                self.significant and (rule not in CHANGES or self.column not in columns.TESTED)
            ),
            f"`table` has no meaning beside `{rule}`.": own and self.table,
            "`significant` needs the table `metrics`.": (
                self.significant and self.table not in (None, "metrics")
            ),
            "`allow_first_date` needs `max_drop_vs_previous`.": (
                self.allow_first_date and not is_previous
            ),
            "`since` needs `max_drop_vs_previous`.": self.since and not is_previous,
        }
        for message, found_fault in faults.items():
            if found_fault:
                raise OptionError(message)

    def unfit(self, reason: str) -> OptionError:
        return OptionError(f"Gate {self.title!r}: {reason}")


class LossGate(Gate):
    lower_is_better = True
