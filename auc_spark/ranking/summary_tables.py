"""Step 9: the tables with a row for each model and segment, which the driver puts together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.metrics import breakdown, dominance, inference
from auc_spark.metrics.columns import Array, Columns, concat, length, take
from auc_spark.ranking.plan import Plan
from auc_spark.ranking.records import Record
from auc_spark.schema import EXACT, table_schemas

_EXACT_COLUMNS = ("rank_sum", "concordant_pairs", "tied_pairs")


def all_figures(records: list[Record], plan: Plan) -> Columns:
    """The totals and finished figures of every series. One without rows has NaN, 0 or False."""
    figures = dict(plan.layout.totals)
    for _, _, finished in records:
        for name, values in finished.items():
            if name not in figures:
                shape = (length(plan.layout.totals), *values.shape[1:])
                figures[name] = np.full(shape, np.nan if values.dtype == float else 0, values.dtype)
            figures[name][finished["series"]] = values
    return figures | {"series": np.arange(length(plan.layout.totals))}


def metrics_table(figures: Columns, plan: Plan) -> pa.Table:
    layout, options = plan.layout, plan.options
    rows = take(figures, layout.lane_of(figures["series"]) < len(layout.models))
    positives, negatives = rows["positives"], rows["negatives"]
    reasons = np.array([None, "no positives", "no negatives", "no rows"])
    least_clusters = np.minimum(rows["positive_clusters"], rows["negative_clusters"])
    columns = {
        "segment_values": layout.segments["segment_values"].take(layout.segment_of(rows["series"])),
        "rows": positives + negatives,
        "undefined_reason": reasons[(positives == 0) + 2 * (negatives == 0)],
        "small_sample": ~(least_clusters >= options.min_class_size),
        "gini": 2 * rows["auc"] - 1,
        "positive_weight": rows["positive_mass"] / layout.weight_scale,
        "negative_weight": rows["negative_mass"] / layout.weight_scale,
    }
    for name in _EXACT_COLUMNS:
        columns[name] = (
            pa.nulls(len(positives)) if options.weight else _halved(rows[f"twice_{name}"])
        )
    columns |= inference.interval(rows["auc"], rows["se"], options.confidence)
    table = as_table("metrics", rows | columns | layout.keys(rows["series"]), plan)
    for metric in plan.goal.metrics:
        if metric.column not in table.column_names:
            table = table.append_column(
                metric.column, pa.array(rows[metric.column], from_pandas=True)
            )
    return table


def comparisons_table(figures: Columns, plan: Plan) -> pa.Table:
    layout, options = plan.layout, plan.options
    if not layout.comparisons:
        return table_schemas(options)["comparisons"].empty_table()
    firsts = figures["series"][:: len(layout.lanes), None]
    ours, theirs = (
        take(figures, (firsts + lanes).ravel()) for lanes in np.transpose(layout.comparisons)
    )
    columns: dict[str, Any] = inference.test(
        ours["auc"] - theirs["auc"], ours["difference_se"], options.confidence
    )
    is_judged = ours["least_clusters"] >= options.min_class_size
    p_values = np.where(is_judged, columns["p_value"], np.nan).reshape(len(firsts), -1)
    families = np.split(p_values, layout.segmentations.ends[:-1])
    is_undefined = np.isnan(columns["difference"])
    bounds, runs = dominance.ranges(ours["ahead"])
    pairs = pa.ListArray.from_arrays(np.arange(0, bounds.size + 1, 2), bounds.ravel())
    sides = [ours] if options.paired else [ours, theirs]
    columns |= {
        "baseline": pa.repeat(options.baseline, len(is_judged)),
        "rows": sum(side["positives"] + side["negatives"] for side in sides),
        "auc": ours["auc"],
        "baseline_auc": theirs["auc"],
        "p_adjusted": np.vstack(
            [np.apply_along_axis(inference.holm, 0, p) for p in families]
        ).ravel(),
        "dominance": pa.array(ours["dominance"], pa.string(), mask=is_undefined),
        "ahead_fpr_ranges": pa.ListArray.from_arrays(
            np.append(0, np.cumsum(runs)), pairs, mask=pa.array(is_undefined)
        ),
    }
    return as_table("comparisons", columns | layout.keys(ours["series"]), plan)


def breakdown_table(figures: Columns, plan: Plan) -> pa.Table:
    layout, baseline = plan.layout, plan.options.baseline
    models = len(layout.models)
    auc, positives, negatives = (
        figures[name].reshape(-1, len(layout.lanes))[:, :models]
        for name in ("auc", "positive_mass", "negative_mass")
    )
    # Only two models that scored the same rows can be said to reverse.
    same_rows = [lane for lane, other in layout.comparisons if max(lane, other) < models]
    comparable = np.isin(np.arange(models), same_rows) & plan.options.paired
    parts = []
    for start, end in zip(
        layout.segmentations.starts[1:], layout.segmentations.ends[1:], strict=True
    ):
        part = breakdown.split(auc[0], auc[start:end], positives[start:end], negatives[start:end])
        part["series"] = start * len(layout.lanes) + np.arange(models)
        part["reversal"] = np.full(models, np.nan)
        if baseline is not None:
            reverses = breakdown.reversal(auc[0], part["within_auc"], layout.models.index(baseline))
            part["reversal"][comparable] = reverses[comparable]
        parts.append(part)
    if not parts:
        return table_schemas(plan.options)["breakdown"].empty_table()
    rows = concat(parts)
    reversal = pa.array(rows["reversal"] == 1, mask=np.isnan(rows["reversal"]))
    return as_table("breakdown", rows | layout.keys(rows["series"]) | {"reversal": reversal}, plan)


def as_table(name: str, columns: Mapping[str, Any], plan: Plan) -> pa.Table:
    """The columns of one result table, in its types, with null for NaN."""

    def typed(values: Any, kind: pa.DataType) -> pa.Array:
        if isinstance(values, np.ndarray):
            values = pa.array(values, from_pandas=True)
        return values.cast(kind)

    schema = table_schemas(plan.options)[name]
    return pa.table([typed(columns[field.name], field.type) for field in schema], schema=schema)


def _halved(twice: Array) -> pa.Array:
    tenths = pa.array(twice * 5, pa.decimal128(EXACT.precision, 0))
    return tenths.view(EXACT)
