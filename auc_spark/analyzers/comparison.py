"""Each model against the baseline: the difference in AUC, its test, and which curve is ahead."""

from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.analyzers.analyzer import Analyzer, Need, State, Stretches, Summary, Units, Whole
from auc_spark.analyzers.declaration import Better, Column, Kind, declare
from auc_spark.metrics import delong, dominance, inference
from auc_spark.metrics.columns import Array, Columns, only, take


class Comparison(Analyzer):
    table = "comparisons"
    title = "Against the baseline"

    @property
    def needs(self) -> Need:
        if self.options.baseline is None:
            return Need.NOTHING
        return Need.POINTS | Need.PAIRS if self.options.paired else Need.POINTS

    def columns(self) -> list[Column]:
        return [
            *declare("baseline", Kind.TEXT),
            *declare("rows", Kind.WHOLE),
            Column("auc", label="AUC", better=Better.HIGHER),
            Column("baseline_auc", label="Baseline's AUC"),
            Column("difference", label="AUC difference", better=Better.HIGHER, prefix=""),
            *declare("se low high z p_value p_adjusted"),
            *declare("dominance", Kind.TEXT),
            Column("ahead_fpr_ranges", Kind.RANGES, "Ahead at FPR"),
            Column("behind_fpr_ranges", Kind.RANGES, "Behind at FPR"),
        ]

    def points(self, stretches: Stretches) -> list[Array]:
        return dominance.needed(stretches.curve)

    def of_pairs(self, differences: Units) -> Columns:
        sums = delong.of_rows if differences.are_rows else delong.of_units
        return sums(differences.groups, differences.columns)

    def finish(self, state: State, whole: Whole) -> Columns:
        """Every series against its baseline's; one that is no challenger's, against itself."""
        if not whole.rankings.pairs:
            return {}
        partner = np.arange(len(whole.series)).reshape(-1, len(whole.rankings))
        for challenger, baseline in whole.rankings.pairs:
            partner[:, challenger] += baseline - challenger
        clusters = [f"{name}_clusters" for name in delong.CLASSES]
        ours = only(
            whole.figures, "auc", "se", "effective_positives", "effective_negatives", *clusters
        )
        ours["heights"] = dominance.heights(whole.curve)
        theirs = take(ours, partner.ravel())
        se = np.hypot(ours["se"], theirs["se"])
        if self.options.paired:
            difference = ours["auc"] - theirs["auc"]
            error = delong.finish(state.groups, state.columns, difference, whole.figures)
            ours, theirs, se = ours | error, theirs | error, error["se"]
        return dominance.compare(ours, theirs, self.options.confidence) | {
            "difference_se": se,
            "least_clusters": np.min(
                [side[n] for side in (ours, theirs) for n in clusters], axis=0
            ),
        }

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        options = self.options
        if not summary.rankings.pairs:
            return {}
        ours, theirs = summary.compared()
        rows: dict[str, Any] = inference.test(
            ours["auc"] - theirs["auc"], ours["difference_se"], options.confidence
        )
        is_judged = ours["least_clusters"] >= options.min_class_size
        is_undefined = np.isnan(rows["difference"])
        return rows | {
            "series": ours["series"],
            "baseline": summary.rankings.keys_of(theirs["series"], summary.names)["model"],
            "rows": ours["rows"] if options.paired else ours["rows"] + theirs["rows"],
            "auc": ours["auc"],
            "baseline_auc": theirs["auc"],
            "p_adjusted": summary.adjusted(np.where(is_judged, rows["p_value"], np.nan)),
            "dominance": pa.array(ours["dominance"], pa.string(), mask=is_undefined),
            "ahead_fpr_ranges": _ranges(ours["ahead"], is_undefined),
            "behind_fpr_ranges": _ranges(ours["behind"], is_undefined),
        }


def _ranges(marks: Array, is_undefined: Array) -> pa.ListArray:
    bounds, runs = dominance.ranges(marks)
    ranges = pa.ListArray.from_arrays(np.arange(0, bounds.size + 1, 2), bounds.ravel())
    offsets = np.append(0, np.cumsum(runs))
    return pa.ListArray.from_arrays(offsets, ranges, mask=pa.array(is_undefined))
