"""Findings on how well each model ranks."""

from collections.abc import Iterator

import numpy as np

from auc_spark.report.attention import Attention
from auc_spark.report.fetch import fetch
from auc_spark.report.findings.finding import (
    Finding,
    Severity,
    across_segments,
    by_cause,
    model_figures,
    model_names,
    told,
)
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.wording import fixed, grade, grading, listed
from auc_spark.schema import OVERALL

GRADE_SEVERITY: dict[str, Severity] = {"weak": "warning", "needs rework": "problem"}
# Below the overall AUC by this much, the ranking within segments tells another story.
BETWEEN_SEGMENTS_GAP = 0.05


def inverted(run: Run, attention: Attention) -> Iterator[Finding]:
    everywhere = attention["inverted"][OVERALL_ROW] > 0
    if everywhere.any():
        models = np.flatnonzero(everywhere)
        suspect = f"{run.info.positive} is the positive label"
        if len(run.targets) > 1:
            is_multiclass = run.options.is_multiclass
            suspect = "the classes are in order" if is_multiclass else "the right label is positive"
        aucs = model_figures(run, run.auc.value[OVERALL_ROW], models)
        yield Finding(
            "inverted",
            "problem",
            f"The score of {model_names(run, models)} looks inverted",
            f"It ranks negatives above positives (AUC: {aucs}). "
            f"Check that {suspect}, and that lower_is_positive names exactly the models whose low "
            "scores mean positive.",
        )
    yield from across_segments(
        run,
        attention["inverted"],
        ("inverted", "problem"),
        lambda segments: f"A score looks inverted in {segments}",
        lambda segment, models: model_figures(run, run.auc.value[segment], models),
        "Negatives rank above positives there. Look for a flipped label or feature.",
        by_cause(run, attention["inverted"]),
    )


def few_values(run: Run) -> Iterator[Finding]:
    distinct_scores = _thresholds_on_overall_curve(run)
    constant = np.flatnonzero(distinct_scores == 1)
    if len(constant):
        yield Finding(
            "few_values",
            "problem",
            f"Every row has the same score from {model_names(run, constant)}",
            "A constant ranks nothing. Check the column and the job that fills it.",
        )
    two_valued = np.flatnonzero(distinct_scores == 2)
    if len(two_valued):
        yield Finding(
            "few_values",
            "problem",
            f"The score of {model_names(run, two_valued)} has only two values",
            "It may be a predicted class, whose AUC is only the balanced accuracy at one "
            "threshold. Pass the probability or the raw score instead.",
        )


def weak_segments(run: Run, attention: Attention) -> Iterator[Finding]:
    weak = attention["weak"] * ~run.is_slice
    yield from across_segments(
        run,
        weak,
        ("weak", "warning"),
        lambda segments: f"The AUC is clearly below the expected one in {segments}",
        told(run, _beside_expected),
        "Check the features and the training data for these rows.",
        by_cause(run, weak),
    )
    label = run.primary.label
    yield from across_segments(
        run,
        attention["low"],
        ("low", "warning"),
        lambda segments: f"The {label} is clearly below the overall one in {segments}",
        lambda segment, models: model_figures(run, run.primary.value[segment], models),
        f"No expected {label} is at hand to tell a weak segment from one whose rows are just "
        "alike, as in a score band.",
        by_cause(run, attention["low"]),
    )


def narrow_segments(run: Run, attention: Attention) -> Iterator[Finding]:
    yield from across_segments(
        run,
        attention["narrow"],
        ("narrow", "note"),
        lambda segments: f"The AUC is low, but not clearly below the expected one, in {segments}",
        told(run, _beside_expected),
        "The scores vary little there. That is natural in a score band or a bin of a strong "
        "feature, but a model that lost an input looks the same.",
        by_cause(run, attention["narrow"]),
    )


def _beside_expected(run: Run, segment: int, model: int) -> str:
    auc, expected = (run.metrics[name][segment, model] for name in ("auc", "expected_auc"))
    return f"{fixed(auc, run.digits)}, expected {fixed(expected, run.digits)}"


def readings(run: Run, attention: Attention) -> Iterator[Finding]:
    grades = run.options.grades
    values = run.primary.value[OVERALL_ROW]
    readable = run.judged[OVERALL_ROW] & (attention["inverted"][OVERALL_ROW] == 0) & (values >= 0)
    by_grade: dict[str, list[int]] = {}
    for model in sorted(np.flatnonzero(readable).tolist(), key=lambda model: values[model]):
        by_grade.setdefault(grade(values[model], grades), []).append(model)
    if grades and by_grade:
        groups = [
            f'"{word}" ({model_figures(run, values, np.array(models))})'
            for word, models in by_grade.items()
        ]
        yield Finding(
            "grade",
            GRADE_SEVERITY.get(next(iter(by_grade)), "note"),
            f"The overall {run.primary.label} reads as {listed(groups)}",
            f"This is only a rule of thumb, which the option grades sets: {grading(grades)}.",
        )


def mostly_between_groups(run: Run) -> Iterator[Finding]:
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
            "between_segments",
            "note",
            "Part of the AUC comes from telling segments apart",
            f"{listed(cases, 2)}. If you rank inside one segment, expect the lower figure.",
        )
    best_gauc = run.gauc.high[OVERALL_ROW]
    gaps = run.auc.low[OVERALL_ROW] - best_gauc
    models = np.flatnonzero(run.judged[OVERALL_ROW] & (gaps > BETWEEN_SEGMENTS_GAP))
    if len(models):
        yield Finding(
            "between_units",
            "warning" if np.any(run.gauc.low[OVERALL_ROW, models] <= 0.5) else "note",
            f"Part of the AUC comes from telling one {run.options.unit} from another",
            f"The GAUC is only {model_figures(run, run.gauc.value[OVERALL_ROW], models)}. "
            f"If you rank for one {run.options.unit} at a time, go by that.",
        )


def _thresholds_on_overall_curve(run: Run) -> np.ndarray:
    """A curve keeps every distinct score when there are few, after its point at the origin."""
    # A curve with one corner has |Gini| = KS. Any other spares us what may be a Spark job.
    auc, ks = (run.metrics[name][OVERALL_ROW] for name in ("auc", "ks"))
    if "curves" not in run.tables or not np.isclose(np.abs(2 * auc - 1), ks).any():
        return np.zeros(len(run.models))
    points = fetch(run.table("curves"), [OVERALL], run.models, [])
    return np.bincount(points["slot"], minlength=len(run.models)) - 1
