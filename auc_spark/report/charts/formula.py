"""Arithmetic on columns that is kept as data, so that static/plot.js can work it out too."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
    "**": np.power,
    "above_zero": lambda values: np.where(values > 0, values, np.nan),
    "outline": lambda there, back: np.concatenate([there, back[::-1]]),
    "pick": lambda choices, places: np.array(choices)[np.asarray(places, int)],
    "backfill": lambda values: np.where(np.isnan(values), np.roll(values, -1), values),
}


class Formula(dict[str, Any]):
    """{"column": name}, or {"operation": name, "of": its arguments}."""

    def __add__(self, other: Any) -> "Formula":
        return Formula(operation="+", of=[self, other])

    def __sub__(self, other: Any) -> "Formula":
        return Formula(operation="-", of=[self, other])

    def __rsub__(self, other: Any) -> "Formula":
        return Formula(operation="-", of=[other, self])

    def __mul__(self, other: Any) -> "Formula":
        return Formula(operation="*", of=[self, other])

    def __truediv__(self, other: Any) -> "Formula":
        return Formula(operation="/", of=[self, other])

    def __pow__(self, other: Any) -> "Formula":
        return Formula(operation="**", of=[self, other])


def column(name: str) -> Formula:
    """A column of the layer's rows; or else one figure, or a part of the look, of its model."""
    return Formula(column=name)


def pick(choices: Sequence[Any], place: Formula) -> Formula:
    return Formula(operation="pick", of=[list(choices), place])


def backfilled(values: Formula) -> Formula:
    """An undefined value takes the next row's."""
    return Formula(operation="backfill", of=[values])


def above_zero(values: Formula) -> Formula:
    """Undefined at 0, which a log scale would draw as a line out to the edge of the chart."""
    return Formula(operation="above_zero", of=[values])


def outline(there: Formula, back: Formula) -> Formula:
    """Along one edge of a band, and back along the other."""
    return Formula(operation="outline", of=[there, back])


def worked_out(template: Any, scope: Mapping[str, Any]) -> Any:
    """The template, with each formula in it replaced by its value."""
    if isinstance(template, Formula):
        if "column" in template:
            return scope[template["column"]]
        with np.errstate(divide="ignore", invalid="ignore"):
            return _OPERATIONS[template["operation"]](*worked_out(template["of"], scope))
    if isinstance(template, dict):
        return {key: worked_out(value, scope) for key, value in template.items()}
    if isinstance(template, list):
        return [worked_out(item, scope) for item in template]
    return template
