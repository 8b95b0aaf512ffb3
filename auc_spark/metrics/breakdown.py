"""Splits the overall AUC into pairs inside one segment and pairs across segments."""

import numpy as np

from auc_spark.metrics.columns import Array, Columns, ratio


def split(overall_auc: Array, auc: Array, positives: Array, negatives: Array) -> Columns:
    """All but `overall_auc` have a row for each segment and a column for each model."""
    positives, negatives = positives.astype(float), negatives.astype(float)
    inside = positives * negatives
    within = inside.sum(axis=0)
    between = (positives * (negatives.sum(axis=0) - negatives)).sum(axis=0)
    wins_within = np.nansum(auc * inside, axis=0)
    wins_between = overall_auc * (within + between) - wins_within
    return {
        "within_auc": ratio(wins_within, within),
        "between_auc": np.clip(ratio(wins_between, between), 0, 1),
        "within_pair_share": ratio(within, within + between),
    }


def reversal(overall_auc: Array, within_auc: Array, baseline: int) -> Array:
    """1 or 0 for each model; NaN for the baseline and where an AUC is undefined."""
    overall_lead, within_lead = (auc - auc[baseline] for auc in (overall_auc, within_auc))
    beyond_rounding = np.minimum(np.abs(overall_lead), np.abs(within_lead)) > 1e-12
    opposed = (overall_lead * within_lead < 0) & beyond_rounding
    unknown = np.isnan(overall_lead + within_lead) | (np.arange(len(opposed)) == baseline)
    return np.where(unknown, np.nan, opposed)
