"""The spark-submit entry point for schedulers: `run ...`, then `gate ...` as a step of its own.

Schedulers and YARN retry a job that exits with an error, and computing again cannot mend a failed
gate. So `run` succeeds once the result is saved, and only `gate` fails on the verdict.
"""

import sys

from auc_spark.cli import main

GATE_FAILED = 3

if __name__ == "__main__":
    code = main(sys.argv[1:])
    sys.exit(0 if code == GATE_FAILED and sys.argv[1] == "run" else code)
