"""Exact AUC and ROC curves for every model and segment of a score table, on Spark."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

# Before the other imports, which an older Python fails on with errors that name no cause.
if sys.version_info < (3, 11):  # noqa: UP036
    raise ImportError(
        f"auc-spark needs Python 3.11 or newer, and {sys.executable} is Python "
        f"{sys.version_info[0]}.{sys.version_info[1]}. Under Spark, name a newer one with "
        "--conf spark.pyspark.python=PATH, or in PYSPARK_PYTHON."
    )

from auc_spark.errors import AucSparkError, InputError, LimitError, OptionError, SourceChangedError
from auc_spark.version import VERSION as __version__

if TYPE_CHECKING:
    from auc_spark.api.evaluation import evaluate, roc_auc
    from auc_spark.inputs.spark.source import read
    from auc_spark.ranking.row_ranks import with_average_rank
    from auc_spark.results import Result, history, load

__all__ = [
    "AucSparkError",
    "InputError",
    "LimitError",
    "OptionError",
    "Result",
    "SourceChangedError",
    "__version__",
    "evaluate",
    "history",
    "load",
    "read",
    "roc_auc",
    "with_average_rank",
]

# Imported on first use, so that an executor loads the engine and nothing else.
_HOMES = {
    "evaluate": "api.evaluation",
    "roc_auc": "api.evaluation",
    "read": "inputs.spark.source",
    "with_average_rank": "ranking.row_ranks",
    "Result": "results",
    "history": "results",
    "load": "results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
