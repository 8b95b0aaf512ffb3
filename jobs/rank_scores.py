"""Every row's global average rank. Takes the flags of `auc-spark rank`."""

import sys

try:
    from auc_spark.cli import main
except ImportError as error:  # This Python is too old, or the zip was not shipped.
    print(f"error: {error}", file=sys.stderr)
    sys.exit(2)

# Databricks takes any `sys.exit` for a failure, even with 0.
if __name__ == "__main__" and (code := main(["rank", *sys.argv[1:]])):
    sys.exit(code)
