"""Where the rows have moved since the reference: between score bands, and between segments."""

import numpy as np
import pyarrow.compute as pc

from auc_spark.analyzers.analyzer import Summary
from auc_spark.analyzers.declaration import Basis, Better, Column, Kind, declare
from auc_spark.analyzers.stability import AgainstReference
from auc_spark.metrics import bands
from auc_spark.metrics.columns import Array, Columns, ratio, take
from auc_spark.metrics.keys import to_keys
from auc_spark.plan.reference_bands import MASSES
from auc_spark.plan.segments import segmentation_name


class StabilityBands(AgainstReference):
    """Shows the rows that `Stability` counted in each band."""

    table = "stability_bands"
    gated = False

    def columns(self) -> list[Column]:
        names = "reference_share share reference_positive_rate positive_rate"
        ratings = Column("ratings", Kind.TEXT, option="ratings")
        return [*declare("score_from score_to"), ratings, *declare(names)]

    def summary_rows(self, summary: Summary) -> Columns:
        series = np.flatnonzero((self.row >= 0) & summary.figures["is_seen"])
        then = take(self.reference.bands.masses, self.row[series])
        now = {name: summary.figures[f"band_{name}"][series] for name in MASSES}
        edges = self.reference.bands.edge_scores[self.row[series]]
        edges = np.pad(edges, ((0, 0), (1, 1)), constant_values=np.nan)
        rows = {"score_from": edges[:, :-1], "score_to": edges[:, 1:]}
        if self.options.ratings:
            lower = summary.rankings.lower_is_positive[summary.rankings.ranking_of(series)]
            rows["ratings"] = self._ratings(self.reference.bands.edges[self.row[series]], lower)
        for prefix, side in (("reference_", then), ("", now)):
            labelled = side["positives"] + side["negatives"]
            rows[f"{prefix}share"] = bands.shares(side["scored"])
            rows[f"{prefix}positive_rate"] = ratio(side["positives"], labelled)
        is_band = then["scored"] + now["scored"] > 0
        shown = {name: values[is_band] for name, values in rows.items()}
        return {"series": series[np.nonzero(is_band)[0]]} | shown

    def _ratings(self, edges: Array, lower_is_positive: Array) -> Array:
        """The names of the ratings in each band. A rating's score is its place in the list."""
        names, series = np.full((len(edges), edges.shape[1] + 1), "", object), np.arange(len(edges))
        for place, rating in enumerate(self.options.ratings):
            key = to_keys(np.full(len(edges), place), lower_is_positive)
            band = (edges < key[:, None]).sum(axis=1)
            so_far = names[series, band]
            names[series, band] = np.where(so_far == "", rating, so_far + f", {rating}")
        return names


class SegmentPsi(AgainstReference):
    """The PSI in which each segment of a segmentation is a band."""

    table = "breakdown"

    def columns(self) -> list[Column]:
        label, basis = "PSI of the segments' shares", Basis.SCORED_ROWS
        return [Column("segment_psi", label=label, better=Better.LOWER, basis=basis)]

    def summary_rows(self, summary: Summary) -> Columns:
        rankings, segmentations = summary.rankings, summary.segmentations
        masses, rows = self.masses(summary.figures), self.rows(summary.figures)
        psi = np.full((len(segmentations) - 1, rankings.shown), np.nan)
        # The user's own segmentations come first. The reference has no periods or folds.
        for number, cross in enumerate(self.options.segments, start=1):
            segments = np.arange(segmentations.starts[number], segmentations.ends[number])
            theirs = pc.equal(self.reference.metrics["segmentation"], segmentation_name(cross))
            for ranking in range(rankings.shown):
                series = rankings.series(segments, ranking)
                now = bands.shares(masses[series]) * rows[ranking]
                psi[number - 1, ranking] = self._psi(theirs.to_numpy(), ranking, series, now)
        return {"segment_psi": psi.ravel()} if psi.size else {}

    def _psi(self, in_segmentation: Array, overall: int, series: Array, now: Array) -> Array:
        """Today's segments come first, and then those that only the reference has."""
        reference, row = self.reference, self.row[series]
        theirs = np.flatnonzero(in_segmentation & (reference.overall == self.row[overall]))
        gone = np.setdiff1d(theirs, row)
        then = np.nan_to_num(reference.shares[np.append(row, gone)])
        then *= reference.scored_rows[self.row[overall]]
        return bands.psi(then, np.append(now, np.zeros(len(gone))))
