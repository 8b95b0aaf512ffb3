"""The rules of the operating points, as the page names and marks them."""

from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    # {rate} and {count} stand for the target.
    label: str
    symbol: str = ""
    glyph: str = ""


_CHOSEN = (
    Rule("youden", "Best TPR \N{MINUS SIGN} FPR (Youden)", "diamond", "◆"),
    Rule("max_f1", "Best F1", "square", "■"),
    Rule("min_cost", "Least cost", "triangle-up", "▲"),
    Rule("fpr", "FPR at most {rate}", "circle", "●"),
    Rule("overall_fpr", "Overall threshold for FPR {rate}"),
    Rule("tpr", "TPR at least {rate}", "circle-open", "○"),
    Rule("precision", "Precision at least {rate}", "square-open", "□"),
    Rule("top_count", "At most {count} flagged", "triangle-down", "▼"),
    Rule("overall_top_count", "Overall threshold for {count} flagged"),
)
# This run's own `top_share` is absent, because the gains table shows the same points.
RULES = (
    *_CHOSEN,
    Rule("threshold", "Your threshold", "star", "★"),
    *(
        Rule(f"reference_{rule.name}", f"From the reference: {rule.label}")
        for rule in (*_CHOSEN, Rule("top_share", "Top {rate} flagged"))
    ),
)
NAMES = [rule.name for rule in RULES]
