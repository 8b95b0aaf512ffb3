"""Findings from tables whose figures are typed in."""

from dataclasses import replace

import pyarrow as pa

from auc_spark.options import Options
from auc_spark.report import Report
from auc_spark.run_info import RunInfo

HEALTHY = {
    "auc": 0.8,
    "auc_se": 0.002,
    "rows": 10_000,
    "positives": 3_000,
    "negatives": 7_000,
    "missing_label": 0,
    "missing_score": 0,
    "small_sample": False,
}
GONE = {"model", "segmentation", "segment", "segment_values", "reference_auc"}
TINY = {"rows": 12, "positives": 4, "negatives": 8, "small_sample": True, "auc_se": 0.03}
BETTER = {"model": "b", "difference": 0.02, "low": 0.01, "high": 0.03, "p_adjusted": 1e-5}
WORSE = {"model": "b", "difference": -0.05, "low": -0.07, "high": -0.03, "p_adjusted": 1e-5}


def row(segment="overall", **figures):
    values = [tuple(part.split("=")) for part in segment.split(", ") if "=" in part]
    segmentation = ",".join(column for column, _ in values) or "overall"
    keys = {"model": "a", "segmentation": segmentation, "segment": segment}
    return keys | {"segment_values": values} | figures


def table_of(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    kinds = {"segment_values": pa.map_(pa.string(), pa.string())}
    return pa.table({n: pa.array([row.get(n) for row in rows], kinds.get(n)) for n in names})


def report(*metrics, rate=0.3, options=None, **others):
    """Rows name only what differs from a healthy segment; each model is healthy unless given."""
    models = ("a", "b") if "comparisons" in others else ("a",)
    baseline = "a" if "comparisons" in others else None
    options = replace(Options(label="y", scores=models, baseline=baseline), **options or {})
    compared = [*others.get("comparisons", ()), *others.get("stability", ())]
    segments = {"overall"} | {r["segment"] for r in [*metrics, *compared] if r.keys() != GONE}
    rows = {(m, s): HEALTHY | row(s, model=m) for m in models for s in segments}
    for given in metrics:
        rows[given["model"], given["segment"]] |= given
    tables = {
        name: table_of(rows) for name, rows in {"metrics": [*rows.values()], **others}.items()
    }
    return Report(tables, RunInfo(options, models, "1", rate, 10_000))


def findings(*metrics, **others):
    return report(*metrics, **others).findings


def about(word, found):
    return [finding for finding in found if word in finding.text]


def named(finding):
    return [example.segment for example in finding.examples]
