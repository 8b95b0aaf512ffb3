"""Why a figure fails its gate, in words that follow the name of its model and segment."""

from auc_spark.results.gates.gate import CHANGES, Gate


def cause(gate: Gate, value: float, against: str | None) -> str:
    if gate.rule == "max_missing_share":
        share, limit = _apart(100 * value, 100 * gate.limit)
        return f"{share}% of the rows lack a label or a score, above {limit}%"
    if gate.rule not in CHANGES:
        shown, limit = _apart(value, gate.limit)
        side = "below" if value < gate.limit else "above"
        if gate.rule == "min_rows":
            return f"has {shown} {'row' if value == 1 else 'rows'}, fewer than {limit}"
        return f"{gate.figure} is {shown}, {side} {limit}"
    gain = value if gate.rule.startswith("min") else -value
    shown, limit = _apart(abs(value), gate.limit)
    side = "above" if (gain >= 0) != gate.lower_is_better else "below"
    whose = f"that of {against}" if against else f"the {gate.rule.rpartition('_')[2]}'s"
    change = f"{gate.figure} is {shown} {side} {whose}"
    if gate.rule.startswith("max"):
        return f"{change}, and {limit} is allowed"
    if value < gate.limit:
        return f"{change}, and a gain of {limit} is needed"
    return f"{change}, but not significantly"


def _apart(value: float, limit: float) -> tuple[str, str]:
    """Both, with enough digits that a failing value does not read as the limit."""

    def shown(number: float, digits: int) -> str:
        return f"{number:,.0f}" if float(number).is_integer() else f"{number:,.{digits}g}"

    digits = next((n for n in range(4, 13) if shown(value, n) != shown(limit, n)), 4)
    return shown(value, max(digits, len(f"{abs(value):.0f}"))), shown(limit, 12)
