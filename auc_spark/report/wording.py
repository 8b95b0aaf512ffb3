"""Numbers and lists in words. static/format.js rounds the same way in the browser."""

import math
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

UNDEFINED = "\N{EN DASH}"
# The usual rule of thumb: the least AUC of each reading.
READINGS = ((0.9, "excellent"), (0.7, "usable"), (0.6, "weak"), (0.0, "needs rework"))
RULE_OF_THUMB = (
    "above 0.9 is excellent, 0.7 to 0.9 usable, 0.6 to 0.7 weak, and below 0.6 needs rework"
)


def fixed(value: float, digits: int, sign: str = "") -> str:
    if math.isnan(value):
        return UNDEFINED
    # Halves round up, as in JavaScript's toFixed, so that one figure never shows two ways.
    return f"{Decimal(value).quantize(Decimal(10) ** -digits, ROUND_HALF_UP):{sign}f}"


def difference(value: float, sign: str = "+") -> str:
    """On billions of rows a difference in the fifth decimal can be significant."""
    return fixed(value, 5 if abs(value) < 0.001 else 4, sign)


def whole(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{round(value):,}"


def percent(share: float) -> str:
    """One decimal, and more near 0% and 100% so that a rare class does not round away."""
    edge = float(f"{100 * min(share, 1 - share):.2g}")
    digits = min(8, 1 - math.floor(math.log10(edge))) if 1e-9 < edge < 1 else 1
    return f"{fixed(100 * share, digits)}%"


def rate_span(start: float, end: float) -> str:
    return " to ".join(dict.fromkeys(f"{100 * rate:g}%" for rate in (start, end)))


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {fixed(value, 3)}"


def counted(number: float, noun: str) -> str:
    return f"{whole(number)} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 4) -> str:
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def reading(auc: float) -> str:
    return next(word for least, word in READINGS if auc >= least)
