"""Every row's global average rank. Takes the flags of `auc-spark rank`."""

import sys

from auc_spark.cli import main

# Databricks takes any `sys.exit` for a failure, even with 0.
if __name__ == "__main__" and (code := main(["rank", *sys.argv[1:]])):
    sys.exit(code)
