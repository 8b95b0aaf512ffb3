"""The rules of the operating points, as the page names and marks them."""

from typing import NamedTuple


class RuleLabel(NamedTuple):
    name: str
    # {rate} and {count} stand for the target.
    label: str
    symbol: str = ""
    glyph: str = ""


_CHOSEN = (
    RuleLabel("youden", "Best TPR \N{MINUS SIGN} FPR (Youden)", "diamond", "◆"),
    RuleLabel("max_f1", "Best F1", "square", "■"),
    RuleLabel("min_cost", "Least cost", "triangle-up", "▲"),
    RuleLabel("fpr", "FPR at most {rate}", "circle", "●"),
    RuleLabel("overall_fpr", "Overall threshold for FPR {rate}"),
    RuleLabel("tpr", "TPR at least {rate}", "circle-open", "○"),
    RuleLabel("precision", "Precision at least {rate}", "square-open", "□"),
    RuleLabel("top_count", "At most {count} flagged", "triangle-down", "▼"),
    RuleLabel("overall_top_count", "Overall threshold for {count} flagged"),
)
# This run's own `top_share` is absent, because the gains table shows the same points.
RULES = (
    *_CHOSEN,
    RuleLabel("threshold", "Your threshold", "star", "★"),
    *(
        RuleLabel(f"reference_{rule.name}", f"From the reference: {rule.label}")
        for rule in (*_CHOSEN, RuleLabel("top_share", "Top {rate} flagged"))
    ),
)
NAMES = [rule.name for rule in RULES]
