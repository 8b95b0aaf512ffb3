"""What the tables say, in plain words. Each finding appears only when the data supports it."""

from typing import get_args

from auc_spark.report.attention import Attention
from auc_spark.report.findings import calibration, comparison, groups, over_time, ranking, sample
from auc_spark.report.findings.finding import Finding, Severity
from auc_spark.report.run import Run
from auc_spark.report.trend import Trend

__all__ = ["Finding", "findings_of"]


def findings_of(run: Run, attention: Attention, trend: Trend) -> list[Finding]:
    """The most important first: by severity, and then in this order."""
    findings = [
        *ranking.few_values(run),
        *sample.look_alike_segments(run),
        *ranking.inverted(run, attention),
        *comparison.overall_verdicts(run),
        *comparison.disagreements(run),
        *over_time.overall_changes(run, attention),
        *ranking.readings(run, attention),
        *comparison.reversals(run),
        *comparison.worse_segments(run, attention),
        *ranking.weak_segments(run, attention),
        *groups.weak_slices(run, attention),
        *groups.disparities(run, attention),
        *over_time.segment_changes(run, attention),
        *over_time.since_last_date(run, trend),
        *calibration.off_on_average(run, attention),
        *calibration.off_in_shape(run, attention),
        *over_time.shifts(run, attention),
        *comparison.crossings(run),
        *sample.rows_left_out(run),
        *over_time.on_one_side(run),
        *groups.hardest_pairs(run),
        *sample.imbalance(run),
        *ranking.mostly_between_groups(run),
        *sample.too_few_rows(run),
        *sample.undefined(run),
        *ranking.narrow_segments(run, attention),
    ]
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))
