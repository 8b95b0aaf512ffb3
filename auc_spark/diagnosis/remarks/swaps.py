"""Which rows a challenger flags that its baseline does not, and the other way round."""

from collections.abc import Iterator
from typing import ClassVar

from auc_spark.analyzers.schema import OVERALL
from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.fetch import keep
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.wording import (
    mass,
    p_value,
)
from auc_spark.spark.arrow import collect

# Which shared threshold speaks for a model: the user's own, a review budget, or else an FPR.
RULES = {
    "threshold": "at the threshold {target:g}",
    "overall_top_count": "with {target:,.0f} rows flagged",
    "overall_fpr": "at an FPR of {percent:g}%",
}


class SwappedRows(Remark):
    order = 26
    kinds: ClassVar = {
        "swaps": (
            "With `swaps`: the positives and negatives that only one of two models flags.",
            "Weigh the positives that you would lose against those that you would gain.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        if "swaps" not in run.tables:
            return
        rows = collect(keep(run.table("swaps"), "segment", [OVERALL])).to_pylist()
        by_point: dict[tuple, dict[str, dict]] = {}
        for row in sorted(rows, key=lambda row: (list(RULES).index(row["rule"]), -row["target"])):
            by_point.setdefault((row["model"], row["rule"], row["target"]), {})[row["outcome"]] = (
                row
            )
        first_points: dict[str, dict[str, dict]] = {}
        for (model, _, _), outcomes in by_point.items():
            first_points.setdefault(model, outcomes)
        cases = [_told(**first_points[name]) for name in run.models if name in first_points]
        if cases:
            yield Finding(
                "swaps",
                "note",
                "What a switch would swap",
                f"{'. '.join(cases[:3])}. The table swaps has every threshold and segment.",
            )


def _told(positive: dict, negative: dict) -> str:
    where = RULES[positive["rule"]].format(
        target=positive["target"], percent=100 * positive["target"]
    )
    test = "" if positive["p_value"] is None else f" ({p_value(positive['p_value'])})"
    return (
        f"{where.capitalize()}, {positive['model']} catches {mass(positive['only_model'])} "
        f"positives that {positive['baseline']} misses, and misses "
        f"{mass(positive['only_baseline'])} that it catches{test}; it adds "
        f"{mass(negative['only_model'])} false alarms and drops {mass(negative['only_baseline'])}"
    )
