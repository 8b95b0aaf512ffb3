"""Findings on protected groups, on the slices that were searched for, and on pairs of classes."""

from collections.abc import Callable, Iterator

import numpy as np

from auc_spark.report import evidence
from auc_spark.report.attention import Attention
from auc_spark.report.charts import rules
from auc_spark.report.charts.rows import read_rows
from auc_spark.report.disparities import AT_THRESHOLDS, worst_by_slot
from auc_spark.report.findings.finding import Finding, Severity, across_segments, told
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.wording import fixed, listed, percent, times


def weak_slices(run: Run, attention: Attention) -> Iterator[Finding]:
    if not run.options.explore:
        return
    weak = (attention["weak"] + attention["inverted"]) * run.is_slice
    yield from across_segments(
        run,
        weak,
        ("weak_slice", "warning"),
        lambda slices: f"The search found {slices}",
        told(run, evidence.against_expected),
        "That holds after allowing for everything that was searched.",
        noun="weak slice",
    )
    if not weak.any():
        yield Finding(
            "no_weak_slice",
            "note",
            "The search found no slice that is clearly weak",
            "It tries one or two conditions at a time, and can miss a small slice.",
        )
    if skipped := [f"{name} ({why})" for name, why in run.info.unexplored.items()]:
        yield Finding("unexplored", "note", "Some columns were not searched", f"{listed(skipped)}.")


def disparities(run: Run, attention: Attention) -> Iterator[Finding]:
    yield from _across_groups(
        run,
        attention,
        ("tpr_gap", "fpr_gap"),
        ("unequal_errors", "warning"),
        lambda groups: f"One threshold errs differently in {groups} than in the other rows",
        "A gap is the group's rate less that of the others.",
    )
    yield from _across_groups(
        run,
        attention,
        ("selection_ratio",),
        ("unequal_selection", "warning"),
        lambda groups: (
            f"The share that is flagged is outside four fifths of the others' in {groups}"
        ),
        "Different positive rates can explain that, and whether they excuse it is your call.",
    )
    yield from _across_groups(
        run,
        attention,
        ("bpsn_auc", "bnsp_auc"),
        ("unequal_scores", "note"),
        lambda groups: f"The scores of {groups} sit apart from the others'",
        "A low BPSN means that the group's negatives score high, a low BNSP that its positives "
        "score low.",
    )


def _across_groups(
    run: Run,
    attention: Attention,
    figures: tuple[str, ...],
    what: tuple[str, Severity],
    headline: Callable[[str], str],
    advice: str,
) -> Iterator[Finding]:
    rows = attention.disparities
    size, places = worst_by_slot(run, rows, *figures)

    def tell(run: Run, segment: int, model: int) -> str:
        row = {name: values[places[segment, model]] for name, values in rows.items()}
        seen = listed([_WORDS[name](row[name]) for name in figures if row[f"proven_{name}"] > 0])
        if figures[0] not in AT_THRESHOLDS:
            return f"has {seen}"
        return f"has {seen}, {rules.deployed(row['rule'], row['target'])}"

    return across_segments(run, size, what, headline, told(run, tell), advice, noun="group")


def _points(gap: float) -> str:
    return f"{'+' if gap > 0 else '-'}{percent(abs(gap))[:-1]} points"


_WORDS: dict[str, Callable[[float], str]] = {
    "tpr_gap": lambda gap: f"a TPR gap of {_points(gap)}",
    "fpr_gap": lambda gap: f"an FPR gap of {_points(gap)}",
    "selection_ratio": lambda ratio: f"{times(ratio)} the others' share",
    "bpsn_auc": lambda auc: f"BPSN {fixed(auc, 3)}",
    "bnsp_auc": lambda auc: f"BNSP {fixed(auc, 3)}",
}


def hardest_pairs(run: Run) -> Iterator[Finding]:
    pairs = read_rows(run, "pairs", [OVERALL_ROW])
    cases: dict[str, str] = {}
    for row in np.argsort(pairs.get("auc", []), kind="stable"):
        if pairs["is_judged"][row]:
            series = run.series[pairs["slot"][row]]
            other = pairs["other_class"][row]
            cases.setdefault(
                series.model,
                f"{series.model} tells {series.class_} from {run.options.classes[other]} with AUC "
                + fixed(pairs["auc"][row], run.digits),
            )
    if cases:
        yield Finding(
            "hardest_pair",
            "note",
            "The hardest pair of classes",
            f"{listed([*cases.values()], 3)}. A class against all the rest can hide such a pair.",
        )
