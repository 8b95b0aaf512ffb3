"""Every row's global average rank. Takes the flags of `auc-spark rank`."""

import sys

from auc_spark.cli import main

if __name__ == "__main__":
    sys.exit(main(["rank", *sys.argv[1:]]))
