"""An overall AUC that did not fall since the reference, and segments that are new."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.checks.changed import CAUSE_SHARE, against_reference, then_and_now
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.diagnosis.telling import across_segments, model_names
from auc_spark.diagnosis.trend import LEAST_FALL

_ROSE = "rose since the reference"
OUTCOMES = {
    "ranking": ("change_of_ranking", f"{_ROSE}, because it ranks better", ""),
    "both": ("change_of_both", f"{_ROSE}, through both the mix and the ranking", ""),
    "mix": (
        "change_of_mix",
        f"{_ROSE}, because the mix changed",
        "The model is not shown to be better.",
    ),
    "unsplit": ("change", _ROSE, "The data cannot tell a better ranking from another mix of rows."),
    "held": ("no_change", "has held since the reference", ""),
    "unclear": (
        "no_change",
        "has no clear change since the reference",
        f"The rows are too few to rule out a fall of {LEAST_FALL}.",
    ),
}


class NoFall(Remark):
    order = 34
    kinds: ClassVar = {
        "no_change": (
            "The overall AUC neither fell nor rose clearly since the reference. A clear rise is a "
            "note of the kind `change_of_ranking`, `change_of_mix`, `change_of_both` or `change`.",
            "If it says that the rows are too few, pool dates.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run, answer = answers.run, answers["changed"]
        change, unexplained, error, mix = (
            run.stability[name][OVERALL_ROW]
            for name in ("change", "unexplained_change", "ranking_effect_se", "mix_effect")
        )
        rose = answer.reversed[OVERALL_ROW]
        ranking = rose & (unexplained > np.maximum(CAUSE_SHARE * change, 2 * error))
        is_tested = ~np.isnan(run.stability["p_adjusted"][OVERALL_ROW])
        outcomes = {
            "both": ranking & (mix >= CAUSE_SHARE * change),
            "ranking": ranking,
            "mix": rose & (mix > change / 2),
            "unsplit": rose,
            "held": answer.holds[OVERALL_ROW],
            "unclear": is_tested & ~answer.fails[OVERALL_ROW],
        }
        outcome = np.select(list(outcomes.values()), list(outcomes), "")
        for name, (kind, what, advice) in OUTCOMES.items():
            if len(models := np.flatnonzero(outcome == name)):
                # A change that is not clear has nothing to split.
                tell = then_and_now if kind == "no_change" else against_reference
                seen = [f"{run.models[m]} {tell(run, OVERALL_ROW, m)}" for m in models.tolist()]
                headline = f"The AUC of {model_names(run, models)} {what}"
                yield Finding(kind, "note", headline, f"{'; '.join(seen[:3])}. {advice}".strip())


class NotInReference(Remark):
    order = 84
    kinds: ClassVar = {
        "new": ("The reference lacks one of today's segments.", "No change can be judged there."),
        "labelled_only": (
            "The reference was saved without its unlabelled rows, so the PSI is of labelled rows.",
            "Compute the reference again.",
        ),
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        lacks = np.isnan(run.stability["reference_auc"])
        yield from across_segments(
            run,
            run.judged
            & lacks
            & ~lacks[OVERALL_ROW]
            & ~run.is_slice
            & ~run.is_period
            & ~run.is_fold,
            ("new", "note"),
            "The reference has no AUC for {segments}",
            lambda _, models: model_names(run, models),
            "No change can be judged there.",
        )
        if np.any(run.stability["labelled_only"][OVERALL_ROW] == 1):
            yield Finding(
                "labelled_only",
                "note",
                "The PSI compares the labelled rows only",
                "The reference was saved without the scores of its unlabelled rows. Compute it "
                "again to compare all scored rows.",
            )
