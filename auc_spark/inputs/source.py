"""Moved to `spark/source.py`."""

from auc_spark.inputs.spark.source import read

__all__ = ["read"]
