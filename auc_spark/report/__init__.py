"""Draws what the tables, the diagnosis and the gates say, as charts and as one page."""

from auc_spark.report.flat import flat_metrics
from auc_spark.report.page import notebook_html
from auc_spark.report.report import Report, render_html

__all__ = ["Report", "flat_metrics", "notebook_html", "render_html"]
