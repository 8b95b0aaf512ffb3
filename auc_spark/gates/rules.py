"""What a gate can ask, and at which operating points. Each is one row of data."""

import enum
import math
from dataclasses import dataclass

from auc_spark.options.declare import Reader, number, rate, share, whole
from auc_spark.options.limits import MAX_EXACT_INTEGER

_finite = number(math.isfinite, "a number")
_size = number(lambda x: 0 <= x < math.inf, "a number of 0 or more")


class Against(enum.Enum):
    """What a figure is compared with, in words."""

    BASELINE = "the baseline"
    PREVIOUS = "the previous date"
    REFERENCE = "the reference"


@dataclass(frozen=True)
class Rule:
    # Its key in a gate. One that starts with `min` sets a floor, and the others a ceiling.
    name: str
    read_limit: Reader
    demand: str
    # The column that it judges, unless the gate may choose.
    metric: str = ""
    # With this, a floor is on the gain over that figure, and a ceiling on the drop from it.
    against: Against | None = None
    # Whether the gate must name an operating point.
    needs_point: bool = False
    # The counts of left-out rows whose share of all rows it judges, in place of the metric.
    share_of: tuple[str, ...] = ()
    # How a failure is told, where no other figure is compared.
    cause: str = "{figure} is {value}, {side} {limit}"

    @property
    def is_floor(self) -> bool:
        return self.name.startswith("min")


_GAIN = "{figure} at least {limit} {better} {other}"
_DROP = "{figure} at most {limit} {worse} {other}"

RULES = {
    rule.name: rule
    for rule in (
        Rule("min", _finite, "{figure} at least {limit}"),
        Rule("max", _finite, "{figure} at most {limit}"),
        Rule("min_tpr", rate, "TPR at least {limit} {point}", "tpr", needs_point=True),
        Rule("min_gain_vs_baseline", _size, _GAIN, against=Against.BASELINE),
        Rule("max_drop_vs_baseline", _size, _DROP, against=Against.BASELINE),
        Rule("max_drop_vs_previous", _size, _DROP, against=Against.PREVIOUS),
        Rule("max_drop_vs_reference", _size, _DROP, "auc", Against.REFERENCE),
        Rule("max_psi", _size, "PSI at most {limit}", "psi"),
        Rule(
            "max_missing_share",
            rate,
            "missing share at most {limit}",
            "rows",
            share_of=("missing_label", "missing_score"),
            cause="{value} of the rows lack a label or a score, above {limit}",
        ),
        Rule(
            "min_rows",
            whole(0, MAX_EXACT_INTEGER),
            "at least {limit} rows",
            "rows",
            cause="has {value} {rows}, fewer than {limit}",
        ),
    )
}


@dataclass(frozen=True)
class Point:
    """A kind of operating point that has a target. A gate names it as `at_RULE = TARGET`."""

    # Its `rule` in the tables.
    rule: str
    words: str
    read_target: Reader
    # The option that lists its targets.
    option: str


_count = whole(1, MAX_EXACT_INTEGER)
_CHOSEN_ON_THE_ROWS = (
    Point("fpr", "FPR", rate, "fpr_targets"),
    Point("overall_fpr", "overall FPR", rate, "fpr_targets"),
    Point("tpr", "TPR", rate, "tpr_targets"),
    Point("precision", "precision", share, "precision_targets"),
    Point("top_share", "top share", share, "top_shares"),
    Point("top_count", "top count", _count, "top_counts"),
    Point("overall_top_count", "overall top count", _count, "top_counts"),
)
OF_REFERENCE = "reference_"

POINTS = {
    point.rule: point
    for point in (
        *_CHOSEN_ON_THE_ROWS,
        Point("threshold", "threshold", _finite, "thresholds"),
        *(
            Point(
                OF_REFERENCE + own.rule, f"the reference's {own.words}", own.read_target, own.option
            )
            for own in _CHOSEN_ON_THE_ROWS
        ),
    )
}
# These have no target, and a gate names one as `at = RULE`.
BEST_POINTS = tuple(
    prefix + rule for prefix in ("", OF_REFERENCE) for rule in ("youden", "max_f1", "min_cost")
)
# One threshold for all segments, which a table that compares groups or models needs.
SHARED_POINTS = ("overall_fpr", "overall_top_count", "threshold")
