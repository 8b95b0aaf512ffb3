"""A card for each model."""

from dataclasses import dataclass

import numpy as np

from auc_spark.diagnosis import Diagnosis, Run
from auc_spark.diagnosis.grid import Grid
from auc_spark.diagnosis.measure import Measure
from auc_spark.diagnosis.run import OVERALL_ROW
from auc_spark.diagnosis.series import Series

MODEL_FIGURES = (
    "auc auc_low auc_high gauc gauc_low gauc_high positives negatives missing_label missing_score "
    "immature positive_weight negative_weight average_precision calibration_ratio"
)
STABILITY = "change mix_effect ranking_effect psi"
FOLDS = "mean_auc sd low high folds_used"
MEANS = "macro_auc weighted_auc hand_till_auc log_loss brier classes_used"
MOST_CLASSES_SHOWN = 6


@dataclass(frozen=True)
class BaselineLine:
    label: str
    change: int
    figures: dict[str, float]
    across_folds: bool


@dataclass(frozen=True)
class ModelCard:
    place: int
    series: Series
    figures: dict[str, float]
    # A word for the model as a whole, which may be empty, and its severity.
    reading: tuple[str, str]
    # By the primary metric, and then by the other if it disagrees.
    comparisons: list[BaselineLine]
    # The segments in which it is better than its baseline, and those in which it is worse.
    tally: tuple[int, int]
    # The two AUCs on the rows that both models scored, if those are not their own rows.
    shared: dict[str, float] | None
    stability: dict[str, float]
    folds: dict[str, float]


@dataclass(frozen=True)
class ClassesCard:
    """A model of several classes: its means, and its weakest classes."""

    model: str
    means: dict[str, float]
    classes: list[ModelCard]
    more: int


def classes_cards(run: Run, cards: list[ModelCard]) -> list[ClassesCard]:
    summaries = []
    for place, model in enumerate(run.info.models if run.options.is_multiclass else ()):
        own = [card for card in cards if card.series.model == model]
        own.sort(key=lambda card: np.nan_to_num(card.figures[run.primary.name], nan=2))
        means, shown = _overall(run.multiclass, MEANS, place), own[:MOST_CLASSES_SHOWN]
        summaries.append(ClassesCard(model, means, shown, len(own) - len(shown)))
    return summaries


def model_card(diagnosis: Diagnosis, model: int) -> ModelCard:
    run = diagnosis.run
    at = OVERALL_ROW, model
    series = run.series[model]
    measures = [run.primary] if series.baseline else []
    other = run.gauc if run.primary is run.auc else run.auc
    if measures and other.p_adjusted[at] >= 0 and other.change[at] != run.primary.change[at]:
        measures.append(other)
    shared = _overall(run.comparisons, "rows auc baseline_auc", model)
    moved = -diagnosis.answers["changed"].sign[at]
    return ModelCard(
        model,
        series,
        _overall(run.metrics, MODEL_FIGURES, model),
        diagnosis.reading(model),
        [_comparison(measure, model) for measure in measures],
        diagnosis.tally(model),
        shared if run.on_other_rows[at] else None,
        _overall(run.stability, STABILITY, model) | {"moved": moved},
        _overall(run.folds, FOLDS, model),
    )


def _overall(grid: Grid, names: str, model: int) -> dict[str, float]:
    return {name: grid[name][OVERALL_ROW, model] for name in names.split()}


def _comparison(measure: Measure, model: int) -> BaselineLine:
    names = ("difference", "difference_low", "difference_high", "p_adjusted")
    figures = {name: getattr(measure, name)[OVERALL_ROW, model] for name in names}
    change = int(measure.change[OVERALL_ROW, model])
    return BaselineLine(measure.label, change, figures, measure.across_folds)
