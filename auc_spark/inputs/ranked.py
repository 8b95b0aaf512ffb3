"""Moved to `spark/ranked.py`."""

from auc_spark.inputs.spark.ranked import table_to_rank, with_score

__all__ = ["table_to_rank", "with_score"]
