"""The AUC fell since the reference: why, as far as scores and labels can tell."""

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate, pooled
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.trend import LEAST_FALL
from auc_spark.metrics.columns import ratio
from auc_spark.plan.segments import segmentation_name

# An effect is named as a cause from this share of the fall.
CAUSE_SHARE = 1 / 3
# From this share of the rows outside the reference's range, the scores are on another scale.
OFF_SCALE = 0.25
# A smaller PSI of the segments' shares cannot move the AUC by much.
LEAST_SEGMENT_PSI = 0.02
_FELL = "The AUC of {models} fell since the reference {where}"
_RANKS_WORSE = (
    "Wrong labels, and positives that have not arrived yet, look the same. Otherwise check the "
    "features, or retrain."
)

FAULTS = {
    "scale": Fault(
        "change_of_scale",
        "problem",
        _FELL + ", and its scores are on another scale",
        "Check that this is the same model and the same column.",
        flag="decayed",
    ),
    "ranking lost": Fault(
        "change_of_ranking",
        "problem",
        _FELL + ", nearly to chance, because it ranks worse",
        "Check the features and labels, and the job that computes the score.",
        flag="decayed",
    ),
    "lost": Fault(
        "change",
        "problem",
        _FELL + ", nearly to chance",
        "The score may be broken, or only rows that it cannot tell apart are left.",
        flag="decayed",
    ),
    "ranking": Fault(
        "change_of_ranking",
        "warning",
        _FELL + ", because it ranks worse",
        f"The spread of the scores does not explain it. {_RANKS_WORSE}",
        flag="decayed",
    ),
    "both": Fault(
        "change_of_both",
        "warning",
        _FELL + ", through both the mix and the ranking",
        f"The scores are spread differently, and rank worse than that explains. {_RANKS_WORSE}",
        flag="decayed",
    ),
    "unsplit": Fault(
        "change",
        "warning",
        _FELL,
        "The data cannot tell a worse ranking from another mix of rows.",
        flag="decayed",
    ),
    "labels": Fault(
        "change_of_mix",
        "warning",
        _FELL + ", because other rows have labels",
        "The scores are spread as they were, but those of the labelled rows are not. Wait for the "
        "missing labels, or check their join.",
        flag="mix changed",
        is_of_the_rows=True,
    ),
    "mix": Fault(
        "change_of_mix",
        "warning",
        _FELL + ", because the mix changed",
        "The scores are spread differently, and the ranking is not shown to be worse than that "
        "explains. A cut-off, other rows or a lost input would all look like this.",
        flag="mix changed",
        is_of_the_rows=True,
    ),
    "shares": Fault(
        "change_of_shares",
        "warning",
        _FELL + ", because the segments' shares moved",
        "Look at who is scored, and judge the model within the segments.",
    ),
    "between": Fault(
        "change_between_segments",
        "warning",
        _FELL + ", but not within the segments",
        "Their scores or their positive rates moved against one another. Recalibrate by segment.",
    ),
}


class Changed(Check):
    name = "changed"
    order = 32
    question = f"Is the AUC {LEAST_FALL} or more below that of the reference, and why?"
    needs = "a reference, and `min_class_size` rows of each class in both"
    faults = tuple(FAULTS.values())

    def applies(self, run: Run) -> bool:
        return "stability" in run.tables

    def test(self, answers: Answers) -> Test:
        run, stability = answers.run, answers.run.stability
        fall = answers.shared(_fall)
        # The fall is proven by now, so its cause needs no more than an ordinary test.
        unexplained = -stability["unexplained_change"]
        ranking = unexplained > np.maximum(
            CAUSE_SHARE * fall.size, 2 * stability["ranking_effect_se"]
        )
        mix_share = stability["mix_effect"] / stability["change"]
        within = np.full(run.shape, "", object)
        for model, (cause, _, _) in answers.shared(_held_within).items():
            within[OVERALL_ROW, model] = cause
        is_lost = (
            run.auc.value + 2 * run.auc.estimate.error - 0.5
            < (stability["reference_auc"] - 0.5) / 5
        )
        causes = {
            "shares": within == "shares",
            "scale": stability["off_scale_share"] > OFF_SCALE,
            "between": within == "between",
            "ranking lost": ranking & is_lost,
            "both": ranking & (mix_share >= CAUSE_SHARE),
            "ranking": ranking,
            "lost": is_lost,
            "labels": (mix_share > 0.5) & answers["unlabelled"].fails & answers["shifted"].holds,
            "mix": mix_share > 0.5,
        }
        places = [list(FAULTS).index(name) for name in (*causes, "unsplit")]
        fault = np.select(list(causes.values()), places[:-1], places[-1])
        enough = run.testable & ~np.isnan(stability["p_adjusted"])
        return Test(fall, LEAST_FALL, enough, fault, singled_out=answers["weak"].fails)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        run = answers.run
        held = answers.shared(_held_within).get(model) if segment == OVERALL_ROW else None
        if held is None or not answers[self.name].fails[segment, model]:
            return against_reference(run, segment, model)
        _, segmentation, change = held
        within = f"changed by {run.figure(change, '+')} within {segmentation}"
        return f"{then_and_now(run, segment, model)}, but {within}"


def then_and_now(run: Run, segment: int, model: int) -> str:
    before, now = (run.stability[name][segment, model] for name in ("reference_auc", "auc"))
    return f"went from {run.figure(before)} to {run.figure(now)}"


def against_reference(run: Run, segment: int, model: int) -> str:
    mix, ranking = (run.stability[f"{name}_effect"][segment, model] for name in ("mix", "ranking"))
    split = f": ranking {run.figure(ranking, '+')}, mix {run.figure(mix, '+')}"
    return then_and_now(run, segment, model) + ("" if np.isnan(mix) else split)


def _fall(answers: Answers) -> Estimate:
    run, stability = answers.run, answers.run.stability
    ours, theirs = run.auc.estimate.error, stability["reference_auc_se"]
    # The table's error takes that of a constant score for 0.
    error = np.fmax(stability["change_se"], np.hypot(ours, theirs))
    smaller_sample = run.rarer_class * np.fmin(1, (ours / theirs) ** 2)
    return Estimate(-stability["change"], error).from_sample_of(2 * smaller_sample)


def _held_within(answers: Answers) -> dict[int, tuple[str, str, float]]:
    """For each model whose overall fall does not show within some segmentation: whether the
    "shares" moved or the order "between" the segments, that segmentation, and the change in it."""
    run, fall = answers.run, answers.shared(_fall)
    skill = run.stability["reference_auc"] - 0.5
    found: dict[int, tuple[str, str, float]] = {}
    for nesting in run.nestings:
        parts, name = nesting.parts, segmentation_name(nesting.columns)
        if nesting.wider_columns or (run.is_period | run.is_fold)[parts[0], 0]:
            continue
        weight = np.where(np.isnan(fall.size[parts]), 0, run.rarer_class[parts])
        within = pooled(fall[parts], weight, nesting.wholes, 1)[0]
        skill_within = pooled(Estimate(skill[parts], 0 * weight), weight, nesting.wholes, 1).size[0]
        # In bands of the score there is little ranking to lose, so the losses are held to that.
        kept = ratio(skill_within, skill[OVERALL_ROW])
        gap = fall.size[OVERALL_ROW] * kept - within.size
        holds = (kept > 0.6) & (gap > np.maximum(within.size, 2 * within.error))
        for model in np.flatnonzero(holds & (fall.size[OVERALL_ROW] > 0)).tolist():
            cause = "shares" if _shares_moved(run, name, model, len(parts)) else "between"
            if model not in found or (cause, found[model][0]) == ("shares", "between"):
                found[model] = cause, name, -within.size[model]
    return found


def _shares_moved(run: Run, segmentation: str, model: int, segments: int) -> bool:
    sizes = (
        run.stability[f"{side}effective_rows"][OVERALL_ROW, model] for side in ("", "reference_")
    )
    # By chance alone the PSI is a chi-square times 1/n + 1/m.
    chance = (segments - 1 + 4 * np.sqrt(2 * segments)) * sum(1 / size for size in sizes)
    return any(
        (row.get("segment_psi") or 0) > np.fmax(LEAST_SEGMENT_PSI, chance)
        for row in run.breakdown
        if (row["segmentation"], row["model"]) == (segmentation, run.models[model])
    )
