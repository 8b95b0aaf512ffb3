"""One `[[gates]]` table of the job file."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from auc_spark.declare import OptionGroup, number, option, rate, several, switch, text, whole
from auc_spark.errors import OptionError, did_you_mean
from auc_spark.options import Options
from auc_spark.schema import OVERALL, table_schemas

# What each rule asks, in words.
RULES = {
    "min": "{metric} at least {limit}",
    "max": "{metric} at most {limit}",
    "min_tpr": "TPR at least {limit} at FPR {at_fpr}",
    "max_drop_vs_baseline": "{metric} at most {limit} below the baseline",
    "max_drop_vs_previous": "{metric} at most {limit} below the previous date",
    "max_missing_share": "missing share at most {limit}",
    "min_rows": "at least {limit} rows",
}
_DROPS = ("max_drop_vs_baseline", "max_drop_vs_previous")
_RULES_WITH_METRIC = ("min", "max", *_DROPS)

_finite = number(math.isfinite, "a number")
_drop = number(lambda x: 0 <= x < math.inf, "a drop of 0 or more")


def _segmentation(value: Any) -> str:
    return ",".join(column.strip() for part in several(text)(value) for column in part.split(","))


@dataclass(frozen=True)
class Gate(OptionGroup):
    name: str | None = option(None, text, "what the verdict is called")
    metric: str = option("auc", text, "the column of `metrics` that is limited")
    min: float | None = option(None, _finite, "least value of the metric")
    max: float | None = option(None, _finite, "greatest value of the metric")
    min_tpr: float | None = option(None, rate, "least TPR at `at_fpr`")
    at_fpr: float | None = option(None, rate, "the FPR of `min_tpr`")
    max_drop_vs_baseline: float | None = option(None, _drop, "largest drop against the baseline")
    max_drop_vs_previous: float | None = option(None, _drop, "largest drop since the last date")
    max_missing_share: float | None = option(None, rate, "largest share of rows left out")
    min_rows: int | None = option(None, whole(0, 2**53), "least number of rows used")
    significant: bool = option(False, switch, "fail only on a drop that is significant too")
    allow_first_date: bool = option(False, switch, "pass when no earlier date is saved")
    models: tuple[str, ...] = option((), several(str), "judge these models only")
    segmentations: tuple[str, ...] = option((), several(_segmentation), "judge these only")
    segments: tuple[str, ...] = option((), several(text), "judge these segments only")

    @property
    def rule(self) -> str:
        return next(rule for rule in RULES if getattr(self, rule) is not None)

    @property
    def limit(self) -> float:
        return getattr(self, self.rule)

    @property
    def demand(self) -> str:
        words = RULES[self.rule].format(metric=self.metric, limit=self.limit, at_fpr=self.at_fpr)
        return words + (", or not significantly" if self.significant else "")

    @property
    def title(self) -> str:
        return self.name or self.demand

    def check(self) -> None:
        given = [rule for rule in RULES if getattr(self, rule) is not None]
        if len(given) != 1:
            found = " and ".join(given) or "none"
            raise OptionError(f"A gate has exactly one of {', '.join(RULES)}; this has {found}.")
        if (self.min_tpr is None) != (self.at_fpr is None):
            raise OptionError("`min_tpr` and `at_fpr` go together.")
        if self.metric != "auc" and self.rule not in _RULES_WITH_METRIC:
            raise OptionError(f"`metric` has no meaning beside `{self.rule}`.")
        if self.significant and (self.rule not in _DROPS or self.metric != "auc"):
            raise OptionError(f"`significant` needs {' or '.join(_DROPS)}, on the metric auc.")
        if self.allow_first_date and self.max_drop_vs_previous is None:
            raise OptionError("`allow_first_date` needs `max_drop_vs_previous`.")

    def check_against(self, options: Options) -> None:
        """Raises OptionError if a run with these options gives the gate nothing to judge."""
        metrics = _numeric_metrics(options)
        if self.metric not in metrics:
            widened = {
                "unit": dataclasses.replace(options, unit="any"),
                "weight": dataclasses.replace(options, weight="any"),
            }
            for needed, wider in widened.items():
                if self.metric in _numeric_metrics(wider):
                    raise self._unfit(f"the metric {self.metric} needs the option `{needed}`.")
        self._refuse_unknown("metric", [self.metric], metrics)
        crosses = [OVERALL, *(",".join(cross) for cross in options.segments)]
        self._refuse_unknown("segmentation", self.segmentations, crosses)
        if not options.model:
            self._refuse_unknown("model", self.models, list(options.scores))
        if self.max_drop_vs_baseline is not None:
            if options.baseline is None:
                raise self._unfit("`max_drop_vs_baseline` needs the option `baseline`.")
            if options.baseline in self.models:
                raise self._unfit(f"{options.baseline!r} is the baseline itself.")

    def _refuse_unknown(self, kind: str, names: Iterable[str], known: list[str]) -> None:
        for name in names:
            if name not in known:
                choices = f"there is no {kind} {name!r}, only {', '.join(map(repr, known))}."
                raise self._unfit(choices + did_you_mean(name, known))

    def _unfit(self, reason: str) -> OptionError:
        return OptionError(f"Gate {self.title!r}: {reason}")


def _numeric_metrics(options: Options) -> list[str]:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    fields = table_schemas(options)["metrics"]
    return [field.name for field in fields if any(is_kind(field.type) for is_kind in kinds)]


def read_gates(value: Any) -> tuple[Gate, ...]:
    """Checked gates from the job file's tables, or from dicts with the same keys."""
    if value is None:
        return ()
    tables = [value] if isinstance(value, Mapping | Gate) else value
    if isinstance(tables, str) or not isinstance(tables, Iterable):
        raise OptionError(f"`gates` is a list of [[gates]] tables, not {value!r}.")
    gates = []
    for position, table in enumerate(tables, start=1):
        try:
            if not isinstance(table, Mapping | Gate):
                raise OptionError(f"Expected a table such as {{min = 0.7}}, got {table!r}.")
            gates.append(Gate.of(dataclasses.asdict(table) if isinstance(table, Gate) else table))
        except OptionError as error:
            raise OptionError(f"Gate {position}: {error}") from None
    return tuple(gates)


def with_gate_targets(options: Options, gates: Iterable[Gate | Mapping[str, Any]]) -> Options:
    """The options, with the FPR targets that the gates read."""
    targets = list(options.fpr_targets)
    for gate in read_gates(gates):
        gate.check_against(options)
        if gate.at_fpr is not None and gate.at_fpr not in targets:
            targets.append(gate.at_fpr)
    return dataclasses.replace(options, fpr_targets=tuple(targets))
