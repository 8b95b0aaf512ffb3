import sys

from auc_spark.cli import main

if code := main():
    sys.exit(code)
