"""The first screen. It is plain HTML, so a mail preview that runs no script shows it too."""

from dataclasses import dataclass

import numpy as np

from auc_spark.report.attention import Attention
from auc_spark.report.run import OVERALL_ROW, Grid, Run
from auc_spark.report.wording import difference, fixed, reading

MOST_FLAGGED_SHOWN = 6
MODEL_FIGURES = (
    "auc auc_low auc_high rows positives negatives missing_label missing_score "
    "average_precision ks gauc"
)


@dataclass(frozen=True)
class ModelCard:
    name: str
    figures: dict[str, float]
    reading: str
    comparison: dict[str, float] | None


@dataclass(frozen=True)
class Flagged:
    """A segment that needs attention, told through the model that falls furthest short."""

    segment: str
    model: int
    figures: dict[str, float]
    kind: str
    reason: str
    other_models: int


def model_cards(run: Run, attention: Attention) -> list[ModelCard]:
    cards = []
    for model, name in enumerate(run.models):
        figures = _figures(run.metrics, OVERALL_ROW, model, MODEL_FIGURES)
        comparison = None
        if run.options.baseline not in (None, name):
            changes = run.change[OVERALL_ROW + 1 :, model]
            comparison = {
                **_figures(run.comparisons, OVERALL_ROW, model, "difference low high p_adjusted"),
                "change": run.change[OVERALL_ROW, model],
                "better": np.count_nonzero(changes > 0),
                "worse": np.count_nonzero(changes < 0),
            }
        cards.append(ModelCard(name, figures, _reading(run, attention, model), comparison))
    return cards


def most_flagged(run: Run, attention: Attention, segments: list[int]) -> list[Flagged]:
    shortfall, flagged = attention.shortfall, []
    for segment in segments[:MOST_FLAGGED_SHOWN]:
        model = int(shortfall[segment].argmax())
        figures = _figures(run.metrics, segment, model, "auc auc_low auc_high rows")
        if attention.inverted[segment, model]:
            kind, reason = "inverted", "ranks negatives first"
        elif attention.weak[segment, model] >= attention.worse[segment, model]:
            gap = run.metrics["auc"][OVERALL_ROW, model] - figures["auc"]
            kind, reason = "weak", f"is {fixed(gap, run.digits)} below its overall AUC"
        else:
            drop = difference(-run.comparisons["difference"][segment, model], sign="")
            kind, reason = "worse", f"is {drop} below {run.options.baseline}"
        others = int(np.count_nonzero(shortfall[segment])) - 1
        flagged.append(Flagged(run.segments[segment], model, figures, kind, reason, others))
    return flagged


def _reading(run: Run, attention: Attention, model: int) -> str:
    if not run.defined[OVERALL_ROW, model]:
        return run.metrics.values("undefined_reason", [OVERALL_ROW])[model]
    if not run.judged[OVERALL_ROW, model]:
        return "small sample"
    if attention.inverted[OVERALL_ROW, model]:
        return "inverted"
    return reading(run.metrics["auc"][OVERALL_ROW, model])


def _figures(grid: Grid, segment: int, model: int, names: str) -> dict[str, float]:
    return {name: float(grid[name][segment, model]) for name in names.split() if name in grid}
