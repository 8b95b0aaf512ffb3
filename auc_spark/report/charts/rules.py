"""The rules of the operating points, as the page names and marks them."""

from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    # {rate} and {count} stand for the target.
    label: str
    symbol: str = ""
    glyph: str = ""


# `top_share` is absent because the gains table shows the same points.
RULES = (
    Rule("youden", "Best TPR \N{MINUS SIGN} FPR (Youden)", "diamond", "◆"),
    Rule("max_f1", "Best F1", "square", "■"),
    Rule("min_cost", "Least cost", "triangle-up", "▲"),
    Rule("fpr", "FPR at most {rate}", "circle", "●"),
    Rule("overall_fpr", "Overall threshold for FPR {rate}"),
    Rule("tpr", "TPR at least {rate}", "circle-open", "○"),
    Rule("precision", "Precision at least {rate}", "square-open", "□"),
    Rule("top_count", "At most {count} flagged", "triangle-down", "▼"),
    Rule("threshold", "Your threshold", "star", "★"),
)
NAMES = [rule.name for rule in RULES]


def deployed(rule: int, target: float) -> str:
    if NAMES[rule] == "threshold":
        return f"at the threshold {target:g}"
    return f"at an overall FPR of {100 * target:g}%"
