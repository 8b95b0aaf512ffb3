"""A card for each model."""

from dataclasses import dataclass

import numpy as np

from auc_spark.report import evidence, flags
from auc_spark.report.attention import Attention
from auc_spark.report.run import OVERALL_ROW, Measure, Run
from auc_spark.report.series import Series
from auc_spark.report.wording import grade

MODEL_FIGURES = (
    "auc auc_low auc_high gauc gauc_low gauc_high positives negatives missing_label missing_score "
    "positive_weight negative_weight average_precision calibration_ratio"
)
MEANS = ("macro_auc", "weighted_auc", "hand_till_auc", "classes_used")
MOST_CLASSES_SHOWN = 6


@dataclass(frozen=True)
class Comparison:
    label: str
    change: int
    figures: dict[str, float]
    better: int
    worse: int


@dataclass(frozen=True)
class ModelCard:
    place: int
    series: Series
    figures: dict[str, float]
    reading: str | None
    # By the primary metric, and then by the other if it disagrees.
    comparisons: list[Comparison]
    shared_rows: str
    stability: dict[str, float]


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
        means = {name: run.multiclass[name][OVERALL_ROW, place] for name in MEANS}
        shown = own[:MOST_CLASSES_SHOWN]
        summaries.append(ClassesCard(model, means, shown, len(own) - len(shown)))
    return summaries


def model_cards(run: Run, attention: Attention) -> list[ModelCard]:
    cards = []
    moved = flags.moved(run)
    for model, series in enumerate(run.series):
        at = OVERALL_ROW, model
        measures = [run.primary] if series.baseline else []
        other = run.gauc if run.primary is run.auc else run.auc
        if measures and other.p_adjusted[at] >= 0 and other.change[at] != run.primary.change[at]:
            measures.append(other)
        stability = ("reference_auc", "change", "mix_effect", "ranking_effect", "psi")
        cards.append(
            ModelCard(
                model,
                series,
                {figure: run.metrics[figure][at] for figure in MODEL_FIGURES.split()},
                _reading(run, attention, model),
                [_comparison(run, measure, model) for measure in measures],
                evidence.shared_rows(run, *at),
                {figure: run.stability[figure][at] for figure in stability} | {"moved": moved[at]},
            )
        )
    return cards


def _comparison(run: Run, measure: Measure, model: int) -> Comparison:
    names = ("difference", "difference_low", "difference_high", "p_adjusted")
    changes = (measure.change * (run.is_part & ~run.is_slice))[:, model]
    return Comparison(
        measure.label,
        int(measure.change[OVERALL_ROW, model]),
        {name: getattr(measure, name)[OVERALL_ROW, model] for name in names},
        better=int(np.count_nonzero(changes > 0)),
        worse=int(np.count_nonzero(changes < 0)),
    )


def _reading(run: Run, attention: Attention, model: int) -> str | None:
    value = run.primary.value[OVERALL_ROW, model]
    if not run.defined[OVERALL_ROW, model]:
        return run.metrics.values("undefined_reason", [OVERALL_ROW])[model]
    if not run.judged[OVERALL_ROW, model]:
        return "small sample"
    if attention["inverted"][OVERALL_ROW, model]:
        return "inverted"
    return grade(value, run.options.grades) if run.options.grades and value >= 0 else None
