"""Result tables -> findings, charts and one self-contained page. The engine is not imported."""

from auc_spark.report.findings import Finding
from auc_spark.report.flat import flat_metrics
from auc_spark.report.page import notebook_html
from auc_spark.report.report import Report, render_html

__all__ = ["Finding", "Report", "flat_metrics", "notebook_html", "render_html"]
