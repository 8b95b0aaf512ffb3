"""One `[[gates]]` table of the job file."""

import datetime
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from auc_spark.analyzers import ANALYZERS
from auc_spark.errors import OptionError
from auc_spark.gates.rules import BEST_POINTS, POINTS, RULES, Against, Rule
from auc_spark.options.declare import (
    Reader,
    one_of,
    read_option,
    refuse_unknown,
    several,
    switch,
    text,
    whole,
)

# The columns that name a row at an operating point.
POINT_KEYS = ("rule", "target")


def _day(value: Any) -> str:
    try:
        is_day = isinstance(value, datetime.date)
        return datetime.date.fromisoformat(str(value)[:10] if is_day else value).isoformat()
    except (TypeError, ValueError):
        raise ValueError(f"expected a day such as 2027-01-31, got {value!r}") from None


def _segmentation(value: Any) -> str:
    return ",".join(column.strip() for part in several(text)(value) for column in part.split(","))


# The keys that are kept under their own names.
_SETTINGS: dict[str, Reader] = {
    "name": text,
    "metric": text,
    "table": text,
    "significant": switch,
    "allow_first_date": switch,
    "since": _day,
    "last": whole(1, 10**6),
    "models": several(str),
    "classes": several(str),
    "segmentations": several(_segmentation),
    "segments": several(text),
}


@dataclass(frozen=True)
class Gate:
    rule: Rule
    limit: float
    # The `rule` and `target` of its operating point.
    point: str | None = None
    target: float | None = None
    # The values that it wants in a table's other own keys, such as `outcome` in `swaps`.
    own_keys: Mapping[str, str] = field(default_factory=dict)
    name: str | None = None
    metric: str | None = None
    table: str | None = None
    significant: bool = False
    allow_first_date: bool = False
    since: str | None = None
    last: int | None = None
    models: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    segmentations: tuple[str, ...] = ()
    segments: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """A checked gate from its keys. None stands for a key's default."""
        own_keys = {key for kind in ANALYZERS if kind.gated for key in kind.own_keys}
        own_keys -= set(POINT_KEYS)
        points = {f"at_{rule}": point.read_target for rule, point in POINTS.items()}
        points["at"] = one_of(*BEST_POINTS)
        readers = {name: rule.read_limit for name, rule in RULES.items()}
        readers |= points | _SETTINGS | dict.fromkeys(own_keys, str)
        refuse_unknown(given, list(readers))
        values = {
            key: read_option(key, read, given[key])
            for key, read in readers.items()
            if given.get(key) is not None
        }

        rules = [key for key in values if key in RULES]
        if len(rules) != 1:
            found = " and ".join(rules) or "none"
            raise OptionError(f"A gate has exactly one of {', '.join(RULES)}; this has {found}.")
        point = target = None
        match [key for key in values if key in points]:
            case ["at"]:
                point = values["at"]
            case [key]:
                point, target = key.removeprefix("at_"), values[key]
            case keys if keys:
                raise OptionError(
                    f"A gate judges one operating point; this has {' and '.join(keys)}."
                )
        gate = cls(
            RULES[rules[0]],
            values[rules[0]],
            point,
            target,
            {key: value for key, value in values.items() if key in own_keys},
            **{key: value for key, value in values.items() if key in _SETTINGS},
        )
        if fault := next(gate._faults(), None):
            raise OptionError(fault)
        return gate

    def _faults(self) -> Iterator[str]:
        rule = self.rule
        if rule.needs_point and not self.point:
            yield f"`{rule.name}` and an operating point, such as `at_fpr`, go together."
        if self.point and rule.metric and not rule.needs_point:
            yield f"An operating point has no meaning beside `{rule.name}`."
        if self.point and not (rule.metric or self.metric):
            yield "Name the operating point's column, such as precision, with `metric`."
        if rule.metric and self.metric not in (None, rule.metric):
            yield f"`metric` has no meaning beside `{rule.name}`."
        if rule.metric and self.table:
            yield f"`table` has no meaning beside `{rule.name}`."
        if rule.against is not Against.PREVIOUS:
            for key in ("allow_first_date", "since"):
                if getattr(self, key):
                    yield f"`{key}` needs `max_drop_vs_previous`."
        elif self.last:
            yield (
                "`last` has no meaning beside `max_drop_vs_previous`, since an earlier date lacks "
                "the latest periods. Compare them with a reference: `max_drop_vs_reference`."
            )
