"""Findings on each challenger against the baseline."""

from collections.abc import Iterator

import numpy as np

from auc_spark.report import evidence
from auc_spark.report.attention import Attention
from auc_spark.report.findings.finding import (
    Finding,
    Severity,
    across_segments,
    baseline_names,
    by_cause,
    model_names,
)
from auc_spark.report.run import OVERALL_ROW, Measure, Run
from auc_spark.report.wording import difference, listed, p_value, rate_span

VERDICTS: tuple[tuple[int, Severity, str], ...] = (
    (-1, "warning", "worse than"),
    (1, "note", "better than"),
    (0, "note", "not clearly different from"),
)


def overall_verdicts(run: Run) -> Iterator[Finding]:
    measure = run.primary
    p_values = measure.p_adjusted[OVERALL_ROW]
    for change, severity, words in VERDICTS:
        models = np.flatnonzero((p_values >= 0) & (measure.change[OVERALL_ROW] == change))
        if len(models):
            seen = [
                f"{run.models[model]} {difference(measure.difference[OVERALL_ROW, model])} "
                f"({p_value(p_values[model])}{_shared(run, OVERALL_ROW, model)})"
                for model in models.tolist()
            ]
            yield Finding(
                "versus_baseline",
                severity,
                f"{model_names(run, models)} {'is' if len(models) == 1 else 'are'} {words} "
                f"{baseline_names(run, models)} overall",
                f"Difference in {measure.label}: {listed(seen)}.",
            )


def disagreements(run: Run) -> Iterator[Finding]:
    """One metric ranks all rows together and the other each unit's, so they can part ways."""
    auc, gauc = run.auc.change[OVERALL_ROW], run.gauc.change[OVERALL_ROW]
    tested = (run.auc.p_adjusted[OVERALL_ROW] >= 0) & (run.gauc.p_adjusted[OVERALL_ROW] >= 0)
    models = np.flatnonzero(tested & (auc != gauc))
    words = {1: "better", -1: "worse", 0: "not clearly different"}

    def by(measure: Measure, model: int) -> str:
        gap = difference(measure.difference[OVERALL_ROW, model])
        return f"{words[measure.change[OVERALL_ROW, model]]} by {measure.label} ({gap})"

    if len(models):
        cases = [f"{run.models[m]} is {by(run.auc, m)} and {by(run.gauc, m)}" for m in models[:3]]
        yield Finding(
            "disagreement",
            "warning" if np.any(np.minimum(auc, gauc)[models] < 0) else "note",
            f"AUC and GAUC disagree about {model_names(run, models)}",
            f"Against {baseline_names(run, models)}, {'; '.join(cases)}. Go by GAUC if you rank "
            f"for one {run.options.unit} at a time, and by AUC if one threshold serves all. This "
            f"report goes by {run.primary.label}; primary_metric sets that.",
        )


def worse_segments(run: Run, attention: Attention) -> Iterator[Finding]:
    # A model that is worse overall has been named once; its segments would only repeat that.
    drops = attention["worse"] * (run.primary.change[OVERALL_ROW] >= 0)
    losers = np.flatnonzero(drops.any(axis=0))
    who = run.models[losers[0]] if len(losers) == 1 else "A challenger"
    yield from across_segments(
        run,
        drops,
        ("worse", "warning"),
        lambda segments: f"{who} is worse than {baseline_names(run, losers)} in {segments}",
        lambda segment, models: listed([_difference(run, segment, model) for model in models]),
        "The drop holds after allowing for the number of segments tested.",
        by_cause(run, drops),
    )


def reversals(run: Run) -> Iterator[Finding]:
    found: dict[str, list[str]] = {}
    for row in run.breakdown:
        if row["reversal"]:
            found.setdefault(row["model"], []).append(row["segmentation"])
    differences = run.comparisons["difference"][OVERALL_ROW]
    cases = [
        f"{name} is {'ahead of' if differences[model] > 0 else 'behind'} "
        f"{run.series[model].baseline} overall, "
        f"but {'behind' if differences[model] > 0 else 'ahead'} within "
        f"{listed(found[name])}"
        for model, name in enumerate(run.models)
        # Between equally good models the signs flip by chance.
        if name in found and run.auc.change[OVERALL_ROW, model] != 0
    ]
    if cases:
        yield Finding(
            "reversal",
            "warning",
            f"A reversal: {'; '.join(cases[:3])}"
            + (f"; and likewise {len(cases) - 3:,} more" if len(cases) > 3 else ""),
            "The overall lead comes from ordering the segments, not the rows inside them. "
            "If you rank inside one segment, go by the segments.",
        )


def crossings(run: Run) -> Iterator[Finding]:
    crossing = run.comparisons.equals("dominance", "crossing") & run.judged
    crossing &= ~run.is_slice
    if not crossing.any():
        return
    baseline = baseline_names(run, np.flatnonzero(crossing.any(axis=0)))

    def leads(segment: int, models: np.ndarray) -> str:
        ranges = run.comparisons.values("ahead_fpr_ranges", [segment])
        return "; ".join(
            f"{run.models[model]} is ahead at FPR "
            + listed([rate_span(*span) for span in ranges[model]])
            for model in models[:3]
        )

    if crossing[OVERALL_ROW].any():
        models = np.flatnonzero(crossing[OVERALL_ROW])
        yield Finding(
            "crossing",
            "warning",
            f"The ROC curve of {model_names(run, models)} crosses that of {baseline}",
            f"{leads(OVERALL_ROW, models)}; elsewhere {baseline} is level or ahead. "
            "Choose by the FPR that you will run at, not by AUC.",
        )
    yield from across_segments(
        run,
        (crossing & ~crossing[OVERALL_ROW]) * run.sizes[:, None],
        ("crossing", "note"),
        lambda segments: f"A curve crosses that of {baseline} in {segments}",
        leads,
        f"Elsewhere on those curves {baseline} is level or ahead.",
    )


def _difference(run: Run, segment: int, model: int) -> str:
    gap = difference(run.primary.difference[segment, model])
    return f"{run.models[model]} {gap}{_shared(run, segment, model)}"


def _shared(run: Run, segment: int, model: int) -> str:
    shared = evidence.shared_rows(run, segment, model)
    return f"; {shared}" if shared else ""
