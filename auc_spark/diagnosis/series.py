"""What the report draws as one line: a model, or with several classes one class of a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.diagnosis.fetch import Table
from auc_spark.options import Options

_JOINT = " \N{MIDDLE DOT} "


@dataclass(frozen=True)
class Series:
    name: str
    model: str
    class_: str | None
    label: str | None
    # The series that it is compared with.
    baseline: str | None
    lower_is_positive: bool


def name_of(model: str, class_: str | None) -> str:
    return model if class_ is None else f"{model}{_JOINT}{class_}"


def series_of(options: Options, models: Sequence[str]) -> list[Series]:
    """Class after class, so that the models that are compared stand together."""
    return [
        Series(
            name_of(model, class_),
            model,
            class_,
            class_ if options.is_multilabel else options.label_of(model),
            (baseline := options.baseline_of(model)) and name_of(baseline, class_),
            model in options.lower_is_positive,
        )
        for class_ in (options.classes if options.is_multiclass else [None])
        for model in models
    ]


def by_series(table: Table) -> Table:
    """The table with the series' name under `model`, so that no reader need know of classes."""
    if "class" not in table.schema.names:
        return table
    if isinstance(table, pa.Table):
        names = pc.binary_join_element_wise(table["model"], table["class"], _JOINT)
        return table.set_column(table.schema.names.index("model"), "model", names)
    from pyspark.sql import functions as F

    return table.withColumn("model", F.concat_ws(_JOINT, "model", "class"))
