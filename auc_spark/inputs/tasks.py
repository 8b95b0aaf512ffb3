"""Moved to `spark/tasks.py`."""

from auc_spark.inputs.spark.tasks import Step, map_tables, no_rows_of

__all__ = ["Step", "map_tables", "no_rows_of"]
