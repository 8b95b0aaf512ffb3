"""Moved to `spark/query.py`."""

from auc_spark.inputs.spark.query import WAS_TEXT

__all__ = ["WAS_TEXT"]
