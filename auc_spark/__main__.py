import sys

from auc_spark.cli import main

sys.exit(main())
