"""The AUC across folds or seeds, and its difference from the baseline's, paired by fold."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.analyzers.analyzer import Analyzer, Setting, Summary
from auc_spark.analyzers.declaration import Better, Column, Kind, declare
from auc_spark.errors import OptionError
from auc_spark.metrics.columns import Array, Columns, ratio, take
from auc_spark.plan import segments

# A difference or a spread of AUCs below this is only rounding.
_ROUNDING = 1e-13


class Folds(Analyzer):
    table = "folds"
    title = "Across folds"
    option = "fold"

    def columns(self) -> list[Column]:
        higher = Better.HIGHER
        return [
            Column("mean_auc", label="Mean AUC", better=higher, se="se", low="low", high="high"),
            Column("sd", label="Standard deviation", better=Better.LOWER),
            *declare("se low high"),
            Column("folds_used", Kind.WHOLE),
            Column("baseline", Kind.TEXT, option="baseline"),
            Column(
                "difference",
                label="Mean AUC difference",
                better=higher,
                option="baseline",
                p_value="p_value",
                p_adjusted="p_adjusted",
            ),
            *declare("difference_se difference_low difference_high", option="baseline"),
            *declare("p_value p_adjusted", option="baseline"),
        ]

    def prepare(self, setting: Setting) -> None:
        if self.options.primary_metric != "auc":
            raise OptionError("`fold` compares AUCs across folds, so leave out `primary_metric`.")

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        rankings, confidence = summary.rankings, self.options.confidence
        folds, wholes, listed = self._segments(summary)
        auc = summary.figures["auc"].reshape(-1, len(rankings))
        own = _student(auc[folds], wholes, len(auc), confidence)
        rows = {name: own[name] for name in ("sd", "se", "folds_used")} | {
            "mean_auc": own["mean"],
            "low": np.maximum(own["low"], 0),
            "high": np.minimum(own["high"], 1),
        }
        if rankings.pairs:
            rows |= self._differences(summary, folds, wholes)
        series = rankings.series(listed[:, None], np.arange(rankings.shown)).ravel()
        table: dict[str, Any] = take({name: grid.ravel() for name, grid in rows.items()}, series)
        baselines = [self.options.baseline_of(each.model) for each in rankings.each]
        table["baseline"] = pa.array(baselines, pa.string()).take(rankings.ranking_of(series))
        return table | {"series": series}

    def _differences(self, summary: Summary, folds: Array, wholes: Array) -> Columns:
        rankings, size = summary.rankings, len(summary.names)
        ours, theirs = summary.compared()
        differences = (ours["auc"] - theirs["auc"]).reshape(size, -1)
        test = _student(differences[folds], wholes, size, self.options.confidence)
        found = {
            "difference": test["mean"],
            "difference_se": test["se"],
            "difference_low": np.maximum(test["low"], -1),
            "difference_high": np.minimum(test["high"], 1),
            "p_value": test["p_value"],
            "p_adjusted": summary.adjusted(test["p_value"].ravel()).reshape(size, -1),
        }
        grids = {name: np.full((size, len(rankings)), np.nan) for name in found}
        for name, values in found.items():
            grids[name][:, [pair.challenger for pair in rankings.own_pairs]] = values
        return grids

    def _segments(self, summary: Summary) -> tuple[Array, Array, Array]:
        """The segments within a fold, the whole segment of each, and all the whole segments."""
        crosses, fold = self.options.crosses, self.options.fold
        assert fold is not None
        ranges, folds, wholes, listed = summary.segmentations, [], [], []
        for number, cross in enumerate(crosses):
            if (fold, *cross) not in crosses:
                continue
            crossed = crosses.index((fold, *cross))
            values = summary.names["segment_values"][ranges.starts[crossed] : ranges.ends[crossed]]
            of_fold, *others = (pc.map_lookup(values, name, "first") for name in (fold, *cross))
            own = summary.names["segment"][ranges.starts[number] : ranges.ends[number]]
            whole = np.zeros(len(values), int)
            if cross:
                names = segments.names(cross, others)
                whole = pc.index_in(names, own.combine_chunks()).to_numpy()
            # The rows with no fold are a segment, but no fold.
            at = np.flatnonzero(of_fold.is_valid())
            folds.append(ranges.starts[crossed] + at)
            wholes.append(ranges.starts[number] + whole[at])
            listed.append(np.arange(ranges.starts[number], ranges.ends[number]))
        return np.concatenate(folds), np.concatenate(wholes), np.concatenate(listed)


def _student(values: Array, group: Array, groups: int, confidence: float) -> Columns:
    """The mean of each group's rows of `values`, NaN aside, with Student's interval and test."""
    from scipy.special import stdtr, stdtrit

    def total(terms: Array) -> Array:
        sums = np.zeros((groups, terms.shape[1]))
        np.add.at(sums, group, np.nan_to_num(terms))
        return sums

    used = total(~np.isnan(values))
    mean = ratio(total(values), used)
    freedom = np.where(used > 1, used - 1, np.nan)
    sd = np.sqrt(total((values - mean[group]) ** 2) / freedom)
    sd[sd < _ROUNDING] = 0
    # Folds that agree exactly are copies of one result, and say nothing of its error.
    is_nothing = (sd == 0) & (np.abs(mean) < _ROUNDING)
    se = np.where((sd > 0) | is_nothing, ratio(sd, np.sqrt(used)), np.nan)
    margin = stdtrit(freedom, (1 + confidence) / 2) * se
    return {
        "mean": mean,
        "sd": sd,
        "se": se,
        "low": mean - margin,
        "high": mean + margin,
        "p_value": np.where(is_nothing, 1, 2 * stdtr(freedom, -np.abs(ratio(mean, se)))),
        "folds_used": used,
    }
