"""Moved to `inputs/typed.py`."""

from auc_spark.inputs.typed import TYPES, kind_in_sql, typed

__all__ = ["TYPES", "kind_in_sql", "typed"]
