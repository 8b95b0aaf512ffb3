"""The spark-submit entry point for schedulers: `run ...`, then `gate ...` as a step of its own.

Schedulers and YARN retry a job that exits with an error, and computing again cannot mend a failed
gate. So `run` succeeds once the result is saved, and only `gate` fails on the verdict.
"""

import sys

from auc_spark.cli import main
from auc_spark.cli.exits import GATE_FAILED

if __name__ == "__main__":
    code = main(sys.argv[1:])
    # Databricks takes any `sys.exit` for a failure, even with 0.
    if code and (code, sys.argv[1]) != (GATE_FAILED, "run"):
        sys.exit(code)
