"""What the gates know about the columns that they judge."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from auc_spark.options import Options
from auc_spark.schema import table_columns, table_schemas

# The metrics that have a test: the prefix of their columns in `comparisons`.
TESTED = {"auc": "", "gauc": "gauc_"}
# These are about all rows, so a large segment with few of one class is no small sample for them.
OF_ALL_ROWS = {"psi", "positive_rate", "mean_score", "flagged_share", "selection_ratio"}
# An option that adds columns, and a value that turns it on.
_WIDENING: dict[str, Any] = {
    "unit": "any",
    "weight": "any",
    "amount": "any",
    "probabilities": ("any",),
    "protected": ("any",),
    "classes": ("a", "b", "c"),
    "reference": "any",
    "explore": ("any",),
}
# The tables that a gate can judge, in the order in which a metric is looked for.
PLAIN_TABLES = ("metrics", "multiclass", "disparities", "stability", "slices")
POINT_TABLES = ("operating_points", "disparities")
# The columns of `disparities` that belong to a deployed threshold, and the rules of those.
AT_A_THRESHOLD = {"selection_ratio", "tpr_gap", "fpr_gap"}
DEPLOYED = ("overall_fpr", "threshold")


def baselines_of(options: Options, models: Iterable[str]) -> dict[str, str]:
    """For each model that is compared with another, that one."""
    return {model: other for model in models if (other := options.baseline_of(model)) is not None}


def numeric_columns(options: Options, table: str) -> list[str]:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    fields = table_schemas(options).get(table, ())
    return [field.name for field in fields if any(is_kind(field.type) for is_kind in kinds)]


def lower_is_better(column: str, options: Options, table: str) -> bool:
    """Where neither is better, as for `rows`, a drop is a fall."""
    return any(c.name == column and c.better < 0 for c in table_columns(options)[table])


def table_with(column: str, options: Options, tables: Iterable[str]) -> str | None:
    return next((table for table in tables if column in numeric_columns(options, table)), None)


def option_that_adds(column: str, options: Options, tables: Sequence[str]) -> str | None:
    for name, value in _WIDENING.items():
        if table_with(column, dataclasses.replace(options, **{name: value}), tables):
            return name
    return None
