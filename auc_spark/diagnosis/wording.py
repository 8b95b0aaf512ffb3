"""Numbers and lists in words. static/format.js rounds the same way in the browser."""

import math
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

UNDEFINED = "\N{EN DASH}"
GRADES = ("needs rework", "weak", "usable", "excellent")


def fixed(value: float, digits: int, sign: str = "") -> str:
    if not math.isfinite(value):
        return UNDEFINED
    # Halves round up, as in JavaScript's toFixed, so that one figure never shows two ways.
    return f"{Decimal(value).quantize(Decimal(10) ** -digits, ROUND_HALF_UP):{sign}zf}"


def difference(value: float, sign: str = "+") -> str:
    """On billions of rows a difference in the fifth decimal can be significant."""
    return fixed(value, 5 if abs(value) < 0.001 else 4, sign)


def times(ratio: float) -> str:
    return f"{fixed(ratio, 2)}\N{MULTIPLICATION SIGN}"


def whole(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{round(value):,}"


def mass(value: float) -> str:
    """A sum of weights, which may be far below 1."""
    return whole(value) if not value < 1000 else f"{Decimal(f'{value:.4g}'):,f}"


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


def grade(auc: float, least: Sequence[float]) -> str:
    """`least` is the least AUC of each grade from "weak" up."""
    return GRADES[sum(auc >= bound for bound in least)]


def grading(least: Sequence[float]) -> str:
    steps = [f"{word} from {bound:g}" for word, bound in zip(GRADES[1:], least, strict=True)]
    return listed([*reversed(steps), f"{GRADES[0]} below that"])


def rate_spans(spans: Sequence[Sequence[float]] | None) -> str:
    return listed([rate_span(*span) for span in spans]) if spans else ""


# What each `dominance` shows. {ranges} are the FPRs at which the model is clearly ahead.
CURVES = {
    "model": "{model} is ahead of {baseline} at FPR {ranges}, and not shown to be behind anywhere.",
    "baseline": "{model} is behind {baseline} at some FPRs, and not shown to be ahead anywhere.",
    "crossing": "The curves cross: {model} is ahead of {baseline} at FPR {ranges}, behind at "
    "others, and not shown to be ahead elsewhere.",
    "indistinct": "Neither {model} nor {baseline} is shown to be ahead at any FPR.",
}
