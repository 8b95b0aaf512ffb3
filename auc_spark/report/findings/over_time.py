"""Findings against the reference period, and against the date before."""

from collections.abc import Iterator

import numpy as np

from auc_spark.metrics.columns import take
from auc_spark.report import evidence, flags
from auc_spark.report.attention import Attention
from auc_spark.report.findings.finding import (
    Finding,
    Severity,
    across_segments,
    by_cause,
    model_names,
    told,
)
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.trend import Trend
from auc_spark.report.wording import fixed

# An effect is named as a cause from this share of the change.
CAUSE_SHARE = 1 / 3
# By the direction of the change and its cause: how grave it is, what it is, and what to do.
CHANGES: dict[tuple[int, str], tuple[Severity, str, str]] = {
    (-1, "ranking"): (
        "warning",
        "fell since the reference, because it ranks worse",
        "A change in the mix of scores does not explain it. Check the features, or retrain.",
    ),
    (-1, "both"): (
        "warning",
        "fell since the reference, through both the mix and the ranking",
        "The rows changed, and they are also ranked worse than that explains.",
    ),
    (-1, "mix"): (
        "warning",
        "fell since the reference, because the mix changed",
        "The scores are spread differently, and that explains the fall. Look at who is scored, "
        "and at whether an input was lost.",
    ),
    (0, "ranking"): (
        "warning",
        "has not fallen since the reference, but the mix hides a worse ranking",
        "Check the features, or retrain.",
    ),
    (1, "ranking"): ("note", "rose since the reference, because it ranks better", ""),
    (1, "both"): ("note", "rose since the reference, through both the mix and the ranking", ""),
    (1, "mix"): (
        "note",
        "rose since the reference, because the mix changed",
        "The model itself is not shown to be better.",
    ),
    (0, ""): ("note", "has no clear change of 0.01 or more since the reference", ""),
}


def causes_of(run: Run, decayed: np.ndarray) -> np.ndarray:
    """Why each AUC moved: "mix", "ranking" or "both", and "" where nothing is proven."""
    moved = flags.moved(run)
    mix, ranking = (
        run.stability[effect] * moved >= CAUSE_SHARE * moved**2
        for effect in ("mix_effect", "ranking_effect")
    )
    ranking |= (decayed > 0) & (moved < 0)
    hidden_decay = (decayed > 0) & (moved >= 0)
    return np.select(
        [hidden_decay, moved == 0, mix & ranking, mix], ["ranking", "", "both", "mix"], "ranking"
    )


def overall_changes(run: Run, attention: Attention) -> Iterator[Finding]:
    decayed = attention["decayed"]
    moved = flags.moved(run)[OVERALL_ROW]
    causes = causes_of(run, decayed)[OVERALL_ROW]
    directions = np.where((decayed[OVERALL_ROW] > 0) & (moved > 0), 0, np.sign(moved))
    tested = ~np.isnan(run.stability["p_adjusted"][OVERALL_ROW])
    for (direction, cause), (severity, what, advice) in CHANGES.items():
        models = np.flatnonzero(tested & (directions == direction) & (causes == cause))
        if len(models):
            yield Finding(
                f"change_of_{cause}" if cause else "no_change",
                severity,
                f"The AUC of {model_names(run, models)} {what}",
                f"{told(run, evidence.against_reference)(OVERALL_ROW, models)}. {advice}".strip(),
            )


def segment_changes(run: Run, attention: Attention) -> Iterator[Finding]:
    decayed = attention["decayed"]
    tell = told(run, evidence.against_reference)
    yield from across_segments(
        run,
        decayed,
        ("change_of_ranking", "warning"),
        lambda segments: f"The ranking is worse than in the reference in {segments}",
        tell,
        "The mix does not explain it.",
        by_cause(run, decayed),
    )
    causes = causes_of(run, decayed)
    drops = -flags.moved(run)
    noise = run.z * run.error_within(run.stability["low"], run.stability["high"])
    is_news = (drops[OVERALL_ROW] <= 0) | (drops - noise > drops[OVERALL_ROW] + flags.MATERIAL_GAP)
    unclear = drops * (causes != "mix") * (decayed == 0) * is_news * (drops > noise)
    yield from across_segments(
        run,
        unclear,
        ("change", "warning"),
        lambda segments: f"The AUC fell since the reference in {segments}",
        tell,
        "The rows are too few to say how much of that is mix, and how much ranking.",
        by_cause(run, unclear),
    )
    drops = drops * (causes == "mix") * ((causes[OVERALL_ROW] != "mix") | is_news)
    yield from across_segments(
        run,
        drops,
        ("change_of_mix", "note"),
        lambda segments: f"The AUC fell because the mix changed in {segments}",
        tell,
        "Look at who is scored there, and at whether an input was lost.",
        by_cause(run, drops),
    )


def shifts(run: Run, attention: Attention) -> Iterator[Finding]:
    shifted = attention["shifted"]
    psi = run.stability["psi"]
    tell = told(run, evidence.shift)
    advice = f"A PSI from {flags.MODERATE_PSI} is moderate, and from {flags.LARGE_PSI} large."

    def severity(where: np.ndarray) -> Severity:
        return "warning" if np.any((shifted * where > 0) & (psi >= flags.LARGE_PSI)) else "note"

    everywhere = np.flatnonzero(shifted[OVERALL_ROW])
    if len(everywhere):
        yield Finding(
            "shifted",
            severity(~run.is_part),
            f"The scores of {model_names(run, everywhere)} have shifted since the reference",
            f"{tell(OVERALL_ROW, everywhere)}. {advice}",
        )
    yield from across_segments(
        run,
        shifted,
        ("shifted", severity(run.is_part)),
        lambda segments: f"The scores have shifted since the reference in {segments}",
        tell,
        advice,
        by_cause(run, shifted, np.inf),
    )


def on_one_side(run: Run) -> Iterator[Finding]:
    before = run.stability["reference_auc"]
    gone = np.flatnonzero((before[run.present :] >= 0).any(axis=1)) + run.present
    yield from across_segments(
        run,
        before + 1,
        ("absent", "warning"),
        lambda segments: f"This run has no rows in {segments} of the reference",
        lambda *_: "absent",
        "Check that their data arrived.",
        gone.tolist(),
    )
    if "psi" in run.stability:
        yield from across_segments(
            run,
            (run.judged & np.isnan(before) & ~np.isnan(before[OVERALL_ROW]))
            * (run.sizes[:, None] * ~run.is_slice),
            ("new", "note"),
            lambda segments: f"The reference has no AUC for {segments}",
            lambda _, models: model_names(run, models),
            "No change can be judged there.",
        )


def since_last_date(run: Run, trend: Trend) -> Iterator[Finding]:
    if not trend.dates:
        return
    falls = trend.falls_on(len(trend.earlier))
    falls = take(falls, falls["proven"] > 0)
    proven = np.zeros(run.defined.shape)
    places = np.zeros(run.defined.shape, int)
    proven[falls["segment"], falls["model"]] = falls["proven"]
    places[falls["segment"], falls["model"]] = np.arange(len(falls["proven"]))

    def tell(run: Run, segment: int, model: int) -> str:
        at = places[segment, model]
        before, after = (fixed(falls[side][at], run.digits) for side in ("before", "after"))
        return f"went from {before} on {trend.dates[falls['since'][at]]} to {after}"

    everywhere = np.flatnonzero(proven[OVERALL_ROW])
    label = run.primary.label
    if len(everywhere):
        yield Finding(
            "fell",
            "warning",
            f"The {label} of {model_names(run, everywhere)} fell since the date before",
            f"{told(run, tell)(OVERALL_ROW, everywhere)}.",
        )
    yield from across_segments(
        run,
        proven,
        ("fell", "warning"),
        lambda segments: f"The {label} fell since the date before in {segments}",
        told(run, tell),
        "Look at what changed in their data.",
        by_cause(run, proven),
    )
    yield from across_segments(
        run,
        np.ones(run.defined.shape),
        ("absent", "note"),
        lambda segments: f"This run has no rows in {segments} that {trend.earlier[-1]} had",
        lambda *_: "absent",
        "Check that their data arrived.",
        trend.missing_today(),
    )
