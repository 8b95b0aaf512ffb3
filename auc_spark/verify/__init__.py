"""Checks a result's AUCs against the table, in plain Spark SQL."""

from auc_spark.verify.checks import Check, verify

__all__ = ["Check", "verify"]
