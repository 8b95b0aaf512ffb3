"""Exact AUC and ROC curves for every model and segment. Takes the flags of `auc-spark run`."""

import sys

from auc_spark.cli import main

# Databricks takes any `sys.exit` for a failure, even with 0.
if __name__ == "__main__" and (code := main(["run", *sys.argv[1:]])):
    sys.exit(code)
