"""The data that the page's script reads. static/data.js unpacks it."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from auc_spark.report.attention import Attention
from auc_spark.report.charts import RULES
from auc_spark.report.run import Grid, Run
from auc_spark.report.selection import Selection

METRICS = (
    "positives negatives missing_label missing_score small_sample auc auc_low auc_high ks "
    "average_precision partial_auc positive_weight negative_weight gauc units"
)
COMPARISONS = "rows difference low high p_adjusted"
Columns = Mapping[str, np.ndarray | list]


def segment_tables(
    run: Run, attention: Attention, selection: Selection, failed_gate: Sequence[int]
) -> dict[str, Columns]:
    listed = selection.listed

    def numbers(grid: Grid, names: str) -> dict[str, np.ndarray]:
        return {name: grid[name][listed].ravel() for name in names.split() if name in grid}

    flags = {name: (gaps[listed] > 0).ravel() for name, gaps in vars(attention).items()}
    return {
        "segments": {
            "name": [run.segments[index] for index in listed],
            "segmentation": run.metrics.of_segment("segmentation", listed),
            "values": run.metrics.of_segment("segment_values", listed),
            "rows": run.sizes[listed],
            "failed_gate": np.isin(listed, failed_gate),
        },
        "metrics": {
            **numbers(run.metrics, METRICS),
            **flags,
            "undefined_reason": run.metrics.values("undefined_reason", listed),
        },
        "comparisons": {
            **numbers(run.comparisons, COMPARISONS),
            "change": run.change[listed].ravel(),
            "dominance": run.comparisons.values("dominance", listed),
            "ahead": run.comparisons.values("ahead_fpr_ranges", listed),
        },
    }


def settings(run: Run, selection: Selection) -> dict[str, Any]:
    options = run.options
    return {
        "models": run.models,
        "baseline": options.baseline,
        "lowerIsPositive": options.lower_is_positive,
        "crosses": [cross for cross in options.segments if len(set(cross)) == 2],
        "weighted": bool(options.weight),
        "maxFpr": options.max_fpr,
        "digits": run.digits,
        "rules": RULES,
        "leftOut": len(run.segments) - len(selection.listed),
        "charted": selection.charted,
        "full": selection.full,
    }


def packed(tables: Mapping[str, Columns]) -> dict[str, dict[str, dict[str, str]]]:
    return {
        table: {name: _pack(column) for name, column in columns.items()}
        for table, columns in tables.items()
    }


def _pack(column: np.ndarray | list) -> dict[str, str]:
    """Numbers travel as doubles, so thresholds keep every digit, and infinity too."""
    if isinstance(column, list):
        kind, raw = "json", json.dumps(column, separators=(",", ":")).encode()
    else:
        # All first bytes, then all second bytes, and so on: like bytes compress far better.
        kind, raw = "doubles", column.astype("<f8").view(np.uint8).reshape(-1, 8).T.tobytes()
    return {kind: base64.b64encode(zlib.compress(raw, 3)).decode()}
