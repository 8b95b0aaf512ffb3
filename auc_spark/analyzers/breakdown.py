"""Splits the overall AUC into pairs inside one segment and pairs across segments."""

from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.analyzer import Analyzer, Summary
from auc_spark.analyzers.declaration import Column, Kind
from auc_spark.metrics.columns import Array, Columns, concat, ratio


class Breakdown(Analyzer):
    table = "breakdown"
    keys = ("model", "segmentation", "class")

    def columns(self) -> list[Column]:
        return [
            Column("within_auc", label="AUC within segments"),
            Column("between_auc", label="AUC between segments"),
            Column("within_pair_share"),
            Column("reversal", Kind.FLAG),
        ]

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        rankings, ranges = summary.rankings, summary.segmentations
        auc, positives, negatives = (
            summary.figures[name].reshape(-1, len(rankings))[:, : rankings.shown]
            for name in ("auc", "positive_mass", "negative_mass")
        )
        parts = []
        for start, end in zip(ranges.starts[1:], ranges.ends[1:], strict=True):
            part = _split(auc[0], auc[start:end], positives[start:end], negatives[start:end])
            part["series"] = start * len(rankings) + np.arange(rankings.shown)
            parts.append(part | {"reversal": self._reversal(auc[0], part["within_auc"], summary)})
        if not parts:
            return {}
        rows = concat(parts)
        return rows | {"reversal": pa.array(rows["reversal"] == 1, mask=np.isnan(rows["reversal"]))}

    def _reversal(self, overall_auc: Array, within_auc: Array, summary: Summary) -> Array:
        """1 or 0 for a model that scored the same rows as the baseline, and otherwise NaN."""
        rankings, rows = summary.rankings, summary.figures["rows"]
        reversal = np.full(len(overall_auc), np.nan)
        for pair in rankings.pairs if self.options.paired else ():
            model, baseline = (rankings.each.index(rankings.each[side].own) for side in pair)
            leads = np.array([auc[model] - auc[baseline] for auc in (overall_auc, within_auc)])
            if rows[model] == rows[baseline] == rows[pair.challenger] and np.isfinite(leads).all():
                reversal[model] = leads.prod() < 0 and np.abs(leads).min() > 1e-12
        return reversal


def _split(overall_auc: Array, auc: Array, positives: Array, negatives: Array) -> Columns:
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
