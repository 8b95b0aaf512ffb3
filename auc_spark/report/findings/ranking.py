"""Findings on how well each model ranks."""

from collections.abc import Iterator

import numpy as np

from auc_spark.report.attention import Attention
from auc_spark.report.findings.finding import (
    Finding,
    Severity,
    across_segments,
    by_cause,
    model_aucs,
    model_names,
)
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.wording import RULE_OF_THUMB, fixed, listed, reading

READING_SEVERITY: dict[str, Severity] = {"weak": "warning", "needs rework": "problem"}
# Below the overall AUC by this much, the ranking within segments tells another story.
BETWEEN_SEGMENTS_GAP = 0.05


def inverted(run: Run, attention: Attention) -> Iterator[Finding]:
    everywhere = attention.inverted[OVERALL_ROW] > 0
    if everywhere.any():
        models = np.flatnonzero(everywhere)
        yield Finding(
            "problem",
            f"The score of {model_names(run, models)} looks inverted",
            f"It ranks negatives above positives (AUC: {model_aucs(run, OVERALL_ROW, models)}). "
            f"Check that {run.info.positive} is the positive label, and that lower_is_positive "
            "names exactly the models whose low scores mean positive.",
        )
    yield from across_segments(
        run,
        attention.inverted,
        "problem",
        lambda segments: f"A score looks inverted in {segments}",
        lambda segment, models: model_aucs(run, segment, models),
        "Negatives rank above positives there. Look for a flipped label or feature.",
        by_cause(run, attention.inverted),
    )


def few_values(run: Run, distinct_scores: np.ndarray) -> Iterator[Finding]:
    constant = np.flatnonzero(distinct_scores == 1)
    if len(constant):
        yield Finding(
            "problem",
            f"Every row has the same score from {model_names(run, constant)}",
            "A constant ranks nothing. Check the column and the job that fills it.",
        )
    two_valued = np.flatnonzero(distinct_scores == 2)
    if len(two_valued):
        yield Finding(
            "problem",
            f"The score of {model_names(run, two_valued)} has only two values",
            "It may be a predicted class, whose AUC is only the balanced accuracy at one "
            "threshold. Pass the probability or the raw score instead.",
        )


def weak_segments(run: Run, attention: Attention) -> Iterator[Finding]:
    yield from across_segments(
        run,
        attention.weak,
        "warning",
        lambda segments: f"The AUC is clearly below the overall one in {segments}",
        lambda segment, models: model_aucs(run, segment, models),
        "Check the features and the training data for these rows.",
        by_cause(run, attention.weak),
    )


def readings(run: Run, attention: Attention) -> Iterator[Finding]:
    readable = run.judged[OVERALL_ROW] & (attention.inverted[OVERALL_ROW] == 0)
    aucs = run.metrics["auc"][OVERALL_ROW]
    by_reading: dict[str, list[int]] = {}
    for model in sorted(np.flatnonzero(readable).tolist(), key=lambda model: aucs[model]):
        by_reading.setdefault(reading(aucs[model]), []).append(model)
    if by_reading:
        groups = [
            f'"{word}" ({model_aucs(run, OVERALL_ROW, np.array(models))})'
            for word, models in by_reading.items()
        ]
        yield Finding(
            READING_SEVERITY.get(next(iter(by_reading)), "note"),
            f"The overall AUC reads as {listed(groups)}",
            f"This is only a rule of thumb: {RULE_OF_THUMB}.",
        )


def mostly_between_segments(run: Run) -> Iterator[Finding]:
    overall = dict(zip(run.models, run.metrics["auc"][OVERALL_ROW], strict=True))
    judged = dict(zip(run.models, run.judged[OVERALL_ROW], strict=True))
    errors = dict(zip(run.models, run.metrics["auc_se"][OVERALL_ROW], strict=True))
    cases = [
        f"{row['model']} has {fixed(row['within_auc'], run.digits)} within {row['segmentation']} "
        f"against {fixed(overall[row['model']], run.digits)} overall"
        for row in run.breakdown
        if row["within_auc"] is not None
        and judged[row["model"]]
        # `within_auc` has no interval; its error grows as its share of the pairs shrinks.
        and (overall[row["model"]] - row["within_auc"] - BETWEEN_SEGMENTS_GAP)
        * np.sqrt(row["within_pair_share"])
        > 2 * errors[row["model"]]
    ]
    if cases:
        yield Finding(
            "note",
            "Part of the AUC comes from telling segments apart",
            f"{listed(cases, 2)}. If you rank inside one segment, expect the lower figure.",
        )
