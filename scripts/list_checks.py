"""Rewrites the lists in docs/checks.md: `python -m scripts.list_checks`."""

import re
from pathlib import Path

from auc_spark.diagnosis.catalogue import CHECKS, REMARKS
from auc_spark.diagnosis.check import Check

PAGE = Path(__file__).parents[1] / "docs" / "checks.md"


def checks() -> list[str]:
    rows = ["| Finding (flag) | It asks | It needs | What to do |", "|---|---|---|---|"]
    for check in CHECKS:
        first = check.faults[0]
        if len({fault.advice for fault in check.faults}) > 2:
            names, advice = "see below", "It depends on the cause."
        else:
            names, advice = _names(check), first.advice
        rows.append(f"| {names} | {check.question} | {check.needs} | {advice} |")
    return rows


def causes() -> list[str]:
    rows = ["| Finding | The AUC fell since the reference | What to do |", "|---|---|---|"]
    for fault in next(check for check in CHECKS if check.name == "changed").faults:
        why = fault.headline.split("{where}")[1].strip(", ") or "for a cause that is not shown"
        rows.append(f"| `{fault.kind}` | {why} | {fault.advice} |")
    return rows


def remarks() -> list[str]:
    rows = ["| Finding | When | What to do |", "|---|---|---|"]
    return rows + [
        f"| `{kind}` | {when} | {advice} |"
        for remark in REMARKS
        for kind, (when, advice) in remark.kinds.items()
    ]


def _names(check: Check) -> str:
    kinds = ", ".join(f"`{kind}`" for kind in dict.fromkeys(each.kind for each in check.faults))
    flag = check.faults[0].flag
    return f"{kinds} ({flag})" if flag and f"`{flag}`" != kinds else kinds


def renewed(page: str) -> str:
    for rows in (checks, causes, remarks):
        start = f"<!-- {rows.__name__}: written by scripts/list_checks.py -->\n"
        table = start + "".join(f"{row}\n" for row in rows())
        page = re.sub(rf"{re.escape(start)}(\|.*\n)*", lambda _, table=table: table, page)
    return page


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text()))
