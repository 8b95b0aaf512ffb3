"""Result tables -> one self-contained HTML page. Nothing here imports the engine."""

from auc_spark.report.page import notebook_html, render_html

__all__ = ["notebook_html", "render_html"]
