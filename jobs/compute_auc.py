"""Exact AUC and ROC curves for every model and segment. Takes the flags of `auc-spark run`."""

import sys

from auc_spark.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
