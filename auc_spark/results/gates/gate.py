"""One `[[gates]]` table of the job file."""

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from auc_spark import declare
from auc_spark.declare import OptionGroup, number, option, rate, several, switch, text, whole
from auc_spark.errors import OptionError, did_you_mean
from auc_spark.options import Options
from auc_spark.results.gates import columns
from auc_spark.results.layout import iso_date
from auc_spark.schema import OVERALL, table_schemas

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
_OWN_METRIC = {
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
    # Which column it judges, and so which way is better, is known once `for_run` has the options.
    lower_is_better: ClassVar[bool] = False

    name: str | None = option(None, text, "what the verdict is called")
    metric: str | None = option(None, text, "the column that is limited")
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
        return self.metric or _OWN_METRIC.get(self.rule, "auc")

    @property
    def point(self) -> tuple[str, float | None] | None:
        """The `rule` and `target` of its row in `operating_points`."""
        for key in self._given(POINTS):
            return POINTS[key][0], getattr(self, key)
        return (self.at, None) if self.at else None

    @property
    def table(self) -> str:
        if self.rule in ("max_psi", "max_drop_vs_reference"):
            return "stability"
        return "operating_points" if self.point else "metrics"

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
        own, is_previous = _OWN_METRIC.get(rule), rule == "max_drop_vs_previous"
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
            "`allow_first_date` needs `max_drop_vs_previous`.": (
                self.allow_first_date and not is_previous
            ),
            "`since` needs `max_drop_vs_previous`.": self.since and not is_previous,
        }
        for message, found_fault in faults.items():
            if found_fault:
                raise OptionError(message)

    def for_run(self, options: Options) -> "Gate":
        """With the run's default metric. Raises if these options give it nothing to judge."""
        gate = self
        if not self.metric and self.rule not in _OWN_METRIC:
            gate = dataclasses.replace(self, metric=options.primary_metric)
        gate._check_against(options)
        is_loss = columns.lower_is_better(gate.column, options, gate.table)
        return _LossGate(**vars(gate)) if is_loss else gate

    def _check_against(self, options: Options) -> None:
        if self.table not in table_schemas(options):
            raise self.unfit(f"`{self.rule}` needs the option `reference` or `reference_where`.")
        known = columns.numeric_columns(options, self.table)
        if self.column not in known:
            if needed := columns.option_that_adds(self.column, options, self.table):
                raise self.unfit(f"the metric {self.column} needs the option `{needed}`.")
            if self.column in columns.numeric_columns(options, "operating_points"):
                raise self.unfit(f"{self.column} needs an operating point, such as `at_fpr`.")
        self._refuse_unknown("metric", [self.column], known)
        crosses = [OVERALL, *(",".join(cross) for cross in options.segments)]
        self._refuse_unknown("segmentation", self.segmentations, crosses)
        if not options.model:
            self._refuse_unknown("model", self.models, list(options.scores))
        if self.rule.endswith("_vs_baseline"):
            if options.baseline is None:
                raise self.unfit(f"`{self.rule}` needs the option `baseline`.")
            if options.baseline in self.models:
                raise self.unfit(f"{options.baseline!r} is the baseline itself.")

    def _refuse_unknown(self, kind: str, names: Iterable[str], known: list[str]) -> None:
        for name in names:
            if name not in known:
                choices = f"there is no {kind} {name!r}, only {', '.join(map(repr, known))}."
                raise self.unfit(choices + did_you_mean(name, known))

    def unfit(self, reason: str) -> OptionError:
        return OptionError(f"Gate {self.title!r}: {reason}")


class _LossGate(Gate):
    lower_is_better = True
