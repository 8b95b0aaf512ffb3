"""The figure that a gate holds to its limit, for each model and segment."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.arrow import to_arrow
from auc_spark.errors import OptionError
from auc_spark.metrics import inference
from auc_spark.results.gates.gate import Gate
from auc_spark.results.tables import Tables
from auc_spark.schema import KEYS


def measure(result: Tables, gate: Gate, previous: pa.Table | None) -> pd.DataFrame:
    """The keys, `value` (NaN where it cannot be judged) and `p` (NaN where there is no test)."""
    metrics = result.to_arrow("metrics")
    rows = _chosen(_figures(metrics, gate.metric), gate)
    match gate.rule:
        case "min_rows":
            rows = rows.assign(value=rows["rows"])
        case "max_missing_share":
            missing = rows["missing_label"] + rows["missing_score"]
            rows = rows.assign(value=missing / (rows["rows"] + missing))
        case "min_tpr":
            rows = rows.merge(_tpr_at(result, gate), how="left", on=list(KEYS))
            rows = rows.assign(value=rows["tpr"].mask(rows["small_sample"]))
        case "max_drop_vs_baseline":
            rows = _drop_vs_baseline(result, gate, rows)
        case "max_drop_vs_previous":
            earlier = metrics.slice(0, 0) if previous is None else previous
            confidence = result.info.options.confidence
            rows = _drop_vs_previous(rows, _figures(earlier, gate.metric), confidence)
    return rows.reindex(columns=[*KEYS, "value", "p"])


def _figures(metrics: pa.Table, metric: str) -> pd.DataFrame:
    counts = ["rows", "missing_label", "missing_score"]
    rows = metrics.select([*KEYS, *counts, "auc_se"]).to_pandas()
    rows["small_sample"] = metrics["small_sample"].fill_null(True).to_numpy()
    # An earlier date may have been run without the option that adds this metric.
    column = metrics[metric] if metric in metrics.column_names else pa.nulls(len(metrics))
    rows["value"] = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    # A count means what it says in a segment of any size, and ranking quality does not.
    if not pa.types.is_integer(column.type) and not metric.endswith("_weight"):
        rows["value"] = rows["value"].mask(rows["small_sample"])
    return rows


def _chosen(rows: pd.DataFrame, gate: Gate) -> pd.DataFrame:
    if gate.models:
        rows = rows[rows["model"].isin(gate.models)]
    if gate.segmentations or gate.segments:
        rows = rows[
            rows["segmentation"].isin(gate.segmentations) | rows["segment"].isin(gate.segments)
        ]
    return rows


def _tpr_at(result: Tables, gate: Gate) -> pd.DataFrame:
    if gate.at_fpr not in result.info.options.fpr_targets:
        raise OptionError(f"Gate {gate.title!r}: add {gate.at_fpr} to `fpr_targets`.")
    points, columns = result.held["operating_points"], [*KEYS, "tpr"]
    if isinstance(points, pa.Table):
        points = points.filter((pc.field("rule") == "fpr") & (pc.field("target") == gate.at_fpr))
        return points.select(columns).to_pandas()
    points = points.where((points["rule"] == "fpr") & (points["target"] == gate.at_fpr))
    return to_arrow(points.select(columns)).to_pandas()


def _drop_vs_baseline(result: Tables, gate: Gate, rows: pd.DataFrame) -> pd.DataFrame:
    name = result.info.options.baseline
    everyone = _figures(result.to_arrow("metrics"), gate.metric)
    baseline = everyone[everyone["model"] == name].drop(columns="model")
    rows = rows[rows["model"] != name].merge(
        baseline, how="left", on=list(KEYS[1:]), suffixes=("", "_baseline")
    )
    drop = rows["value_baseline"] - rows["value"]
    if gate.metric != "auc":
        return rows.assign(value=drop)
    # The comparison is on the rows that both models scored, which may be a small sample alone.
    tests = result.to_arrow("comparisons").select([*KEYS, "difference", "p_value", "p_adjusted"])
    rows = rows.merge(tests.to_pandas(), how="left", on=list(KEYS))
    too_few = drop.isna() | (rows["p_value"].notna() & rows["p_adjusted"].isna())
    return rows.assign(value=-rows["difference"].mask(too_few), p=rows["p_adjusted"])


def _drop_vs_previous(rows: pd.DataFrame, earlier: pd.DataFrame, confidence: float) -> pd.DataFrame:
    rows = rows.merge(earlier, how="left", on=list(KEYS), suffixes=("", "_earlier"))
    drop = rows["value_earlier"] - rows["value"]
    # Two dates hold different rows, so their variances add. A perfect AUC has none.
    error = np.hypot(rows["auc_se"].fillna(0), rows["auc_se_earlier"].fillna(0))
    tested = inference.test(drop.to_numpy(), error.to_numpy(), confidence)
    rows = rows.assign(value=drop, p=tested["p_value"])
    # Adjusted within a model and segmentation, as the comparisons with the baseline are.
    families = rows.groupby(["model", "segmentation"])["p"]
    return rows.assign(p=families.transform(lambda p: inference.holm(p.to_numpy())))
