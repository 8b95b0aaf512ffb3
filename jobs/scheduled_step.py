"""The spark-submit entry point for schedulers: `run ...`, then `gate ...` as a step of its own.

Schedulers and YARN retry a job that exits with an error, and computing again cannot mend a failed
gate. So `run` succeeds once the result is saved, and only `gate` fails on the verdict.
"""

import argparse
import sys

try:
    from auc_spark.cli import main
    from auc_spark.cli.exits import DONE, GATE_FAILED
except ImportError as error:  # This Python is too old, or the zip was not shipped.
    print(f"error: {error}", file=sys.stderr)
    sys.exit(2)

if __name__ == "__main__":
    code = main(sys.argv[1:])
    step = sys.argv[1]
    if (step, code) == ("run", GATE_FAILED):
        code = DONE
    # spark-submit can exit with 0 after the driver failed, so a scheduler looks for this line.
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--run-id")
    if run_id := parser.parse_known_args()[0].run_id:
        print(f"auc-spark {step} {run_id} ended with code {code}.", flush=True)
    # Databricks takes any `sys.exit` for a failure, even with 0.
    if code:
        sys.exit(code)
