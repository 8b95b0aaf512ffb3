"""A gate in words: what it asks, where, and why a figure fails it."""

import math

from auc_spark.analyzers.schema import Better
from auc_spark.gates.fitting import FittedGate
from auc_spark.gates.rules import POINTS, Against

# How a figure that is better, and one that is worse, stands to another.
_SIDES = {
    Better.LOWER: ("below", "above"),
    Better.NEAR_ONE: ("nearer to 1 than", "further from 1 than"),
    Better.NEAR_ZERO: ("nearer to 0 than", "further from 0 than"),
}
_MOST_DIGITS = 12


def figure(fitted: FittedGate) -> str:
    chosen = [f"({key} {value})" for key, value in fitted.gate.own_keys.items()]
    return " ".join(filter(None, [fitted.column.name, *chosen, _point(fitted)]))


def demand(fitted: FittedGate) -> str:
    gate, rule = fitted.gate, fitted.gate.rule
    better, worse = _sides(fitted)
    words = rule.demand.format(
        figure=figure(fitted),
        limit=gate.limit,
        point=_point(fitted),
        better=better,
        worse=worse,
        other=rule.against and rule.against.value,
    )
    if not gate.significant:
        return words
    if rule.against is None:
        return f"{words}, or not significantly {'below' if rule.is_floor else 'above'}"
    return f"{words}, and significantly" if rule.is_floor else f"{words}, or not significantly"


def title(fitted: FittedGate) -> str:
    return fitted.gate.name or demand(fitted)


def scope(fitted: FittedGate) -> str:
    gate = fitted.gate
    everyone = "every challenger" if gate.rule.against is Against.BASELINE else "every model"
    places = [
        name if name == "overall" else f"each {name.replace(',', ' by ')}"
        for name in gate.segmentations
    ]
    parts = [
        ", ".join(gate.models) or everyone,
        gate.classes and f"class {', '.join(gate.classes)}",
        "; ".join([*places, *gate.segments]) or "every segment",
        gate.last and periods(fitted),
    ]
    return "; ".join(part for part in parts if part)


def periods(fitted: FittedGate) -> str:
    mature = "mature " if fitted.options.label_delay and fitted.needs_labels else ""
    last = fitted.gate.last
    return f"the last {mature}period" if last == 1 else f"the last {last} {mature}periods"


def subject(fitted: FittedGate) -> str:
    """What a gate judges, by which later dates know it under any name or limit."""
    gate = fitted.gate
    lists = (gate.models, gate.classes, gate.segmentations, gate.segments)
    names = "; ".join(name for names in lists for name in sorted(names))
    return f"{gate.rule.name} of {figure(fitted)} in {fitted.table.name} for {names or 'all'}"


def cause(fitted: FittedGate, value: float, date: str | None) -> str:
    """Follows the name of the model and segment. `date` is the earlier one, if any is compared."""
    gate, rule = fitted.gate, fitted.gate.rule
    if rule.against is None:
        scale, unit = (100, "%") if rule.share_of else (1, "")
        shown, limit = _apart(scale * value, scale * gate.limit)
        return rule.cause.format(
            figure=figure(fitted),
            value=shown + unit,
            limit=limit + unit,
            side="below" if rule.is_floor else "above",
            rows="row" if value == 1 else "rows",
        )
    gain = value if rule.is_floor else -value
    shown, limit = _apart(abs(value), gate.limit)
    whose = f"that of {date}" if date else f"{rule.against.value}'s"
    change = f"{figure(fitted)} is {shown} {_sides(fitted)[gain < 0]} {whose}"
    if not rule.is_floor:
        return f"{change}, and {limit} is allowed"
    if value < gate.limit:
        return f"{change}, and a gain of {limit} is needed"
    return f"{change}, but not significantly"


def _sides(fitted: FittedGate) -> tuple[str, str]:
    return _SIDES.get(fitted.column.better, ("above", "below"))


def _point(fitted: FittedGate) -> str:
    gate = fitted.gate
    if gate.point in POINTS:
        return f"at {POINTS[gate.point].words} {gate.target}"
    return f"at the {gate.point} point" if gate.point else ""


def _apart(value: float, limit: float) -> tuple[str, str]:
    """Both, with enough digits that a failing value does not read as the limit."""

    def shown(number: float, digits: int) -> str:
        if math.isinf(number):
            return "infinite"
        return f"{number:,.0f}" if float(number).is_integer() else f"{number:,.{digits}g}"

    digits = next((n for n in range(4, _MOST_DIGITS + 1) if shown(value, n) != shown(limit, n)), 4)
    return shown(value, max(digits, len(f"{abs(value):.0f}"))), shown(limit, _MOST_DIGITS)
