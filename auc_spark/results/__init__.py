"""The result tables, saving and loading them, and the gates that judge them."""

from auc_spark.results.errors import NoResultError, OutputError
from auc_spark.results.loading import history, load
from auc_spark.results.result import Result
from auc_spark.results.saving import Saved
from auc_spark.run_info import RunInfo

__all__ = ["NoResultError", "OutputError", "Result", "RunInfo", "Saved", "history", "load"]
