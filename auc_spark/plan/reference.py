"""An earlier result, boiled down to what a comparison with it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark import limits
from auc_spark.errors import LimitError, OptionError
from auc_spark.metrics import bands
from auc_spark.metrics.columns import Array, Columns, concat, take
from auc_spark.metrics.curve import join
from auc_spark.metrics.keys import to_keys
from auc_spark.metrics.rate_error import DECILES
from auc_spark.options import Options


@dataclass(frozen=True)
class Reference:
    """All of it has a row for each model and segment that had rows."""

    # The keys, `auc`, `auc_se`, `small_sample` and `rows`.
    metrics: pa.Table
    # As `bands.bands_of` gives them.
    deciles: Columns
    bands: Columns

    @classmethod
    def of(cls, table: Callable[[str], pa.Table], theirs: Options, ours: Options) -> Self:
        """`table` gives the tables of a result that was computed with the options `theirs`."""
        metrics = table("metrics").filter(pc.field("rows") > 0)
        _check(metrics, theirs, ours)
        points = [
            table("curves"),
            table("operating_points").filter(pc.field("rule") == "top_share"),
        ]
        found = concat([_points(each, metrics, theirs) for each in points])
        curve, _ = join(np.arange(len(metrics)), found)
        # Where the curve was thinned, it has more points than there are bands.
        ends = bands.band_ends(curve, curve.points.sizes - 1)
        deciles = curve.first_at_share(DECILES)
        columns = ["model", "segmentation", "segment", "auc", "auc_se", "small_sample", "rows"]
        columns += ["class"] if theirs.is_multiclass else []
        return cls(
            metrics.select(columns), bands.bands_of(curve, deciles), bands.bands_of(curve, ends)
        )


def positions(rows: pa.Table, among: pa.Table) -> Array:
    """Where the model, class and segment of each row stand in a table; -1 where they do not."""

    def joined(table: pa.Table) -> pa.Array:
        numbers = [
            pc.index_in(table[key], pc.unique(among[key])).cast(pa.string())
            for key in ("model", "class")
            if key in among.column_names
        ]
        return pc.binary_join_element_wise(*numbers, table["segment"].cast(pa.string()), " ")

    return pc.index_in(joined(rows), joined(among)).fill_null(-1).to_numpy().astype(int)


def _points(table: pa.Table, metrics: pa.Table, options: Options) -> Columns:
    table = table.filter(pc.is_valid(table["threshold"]))
    lower = pc.is_in(table["model"], pa.array(options.lower_is_positive, pa.string())).to_numpy()
    points = {
        "series": positions(table, metrics),
        "key": to_keys(table["threshold"].to_numpy(), lower),
        "tp": table["tp"].to_numpy(),
        "fp": table["fp"].to_numpy(),
    }
    return take(points, points["series"] >= 0)


def _check(metrics: pa.Table, theirs: Options, ours: Options) -> None:
    if len(metrics) > limits.MAX_REFERENCE_MODEL_SEGMENTS:
        raise LimitError(
            f"The reference has {len(metrics):,} AUCs (models x segments), and the limit is "
            f"{limits.MAX_REFERENCE_MODEL_SEGMENTS:,}. Compute it with fewer segments."
        )
    if theirs.bins < bands.BANDS or not set(DECILES.tolist()) <= set(theirs.top_shares):
        raise OptionError(
            "The reference does not hold its score bands: that takes `bins` of 100 or more, and "
            "0.1 to 1 in tenths among `top_shares`. Compute it again with the defaults of both."
        )
    if theirs.is_multiclass != ours.is_multiclass:
        raise OptionError("Only one of this run and the reference has more than two `classes`.")
    for model in pc.unique(metrics["model"]).to_pylist():
        is_ours = ours.model or model in ours.scores
        if is_ours and (model in theirs.lower_is_positive) != (model in ours.lower_is_positive):
            raise OptionError(
                f"`lower_is_positive` names {model!r} in only one of this run and the reference."
            )
