"""What the tables say, in plain words. Each finding appears only when the data supports it."""

from typing import get_args

import numpy as np
import pyarrow as pa

from auc_spark.report.attention import Attention, assess
from auc_spark.report.fetch import Table, fetch
from auc_spark.report.findings import comparison, ranking, sample
from auc_spark.report.findings.finding import Finding, Severity
from auc_spark.report.run import OVERALL_ROW, Run, RunFacts
from auc_spark.schema import OVERALL

__all__ = ["Finding", "find", "findings_of"]


def find(
    metrics: pa.Table,
    comparisons: pa.Table,
    breakdown: pa.Table,
    info: RunFacts,
    *,
    curves: Table | None = None,
) -> list[Finding]:
    """The findings, most important first. Only `curves` reveals a score with one or two values."""
    run = Run(metrics, comparisons, breakdown, info)
    return findings_of(run, assess(run), curves)


def findings_of(run: Run, attention: Attention, curves: Table | None) -> list[Finding]:
    findings = [
        *ranking.few_values(run, _thresholds_on_overall_curve(run, curves)),
        *sample.look_alike_segments(run),
        *ranking.inverted(run, attention),
        *comparison.overall_verdicts(run),
        *ranking.readings(run, attention),
        *comparison.reversals(run),
        *comparison.worse_segments(run, attention),
        *ranking.weak_segments(run, attention),
        *comparison.crossings(run),
        *sample.rows_left_out(run),
        *sample.imbalance(run),
        *ranking.mostly_between_segments(run),
        *sample.too_few_rows(run),
        *sample.undefined(run),
    ]
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def _thresholds_on_overall_curve(run: Run, curves: Table | None) -> np.ndarray:
    """A curve keeps every distinct score when there are few, after its point at the origin."""
    # A curve with one corner has |Gini| = KS. Any other spares us what may be a Spark job.
    auc, ks = (run.metrics[name][OVERALL_ROW] for name in ("auc", "ks"))
    if curves is None or not np.isclose(np.abs(2 * auc - 1), ks).any():
        return np.zeros(len(run.models))
    points = fetch(curves, [OVERALL], run.models, [])
    return np.bincount(points["slot"], minlength=len(run.models)) - 1
