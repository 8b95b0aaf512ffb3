"""The figures of a run as one flat dict, for an experiment tracker."""

import hashlib
import math
import re
from collections.abc import Mapping

import pyarrow as pa

from auc_spark.analyzers.schema import OVERALL
from auc_spark.diagnosis.fetch import Table, keep
from auc_spark.spark.arrow import collect

# The tables with one row for each model and segment, and what their figures' names start with.
PREFIXES = {
    "metrics": "",
    "multiclass": "",
    "folds": "folds_",
    "comparisons": "vs_baseline_",
    "stability": "vs_reference_",
}
# MLflow's keys are paths of at most 250 word characters, spaces, dots and dashes.
_PLAIN = re.compile(r"\w[\w .-]*(?<![ .])")
_LONGEST_PATH = 200


def flat_metrics(tables: Mapping[str, Table], segments: bool = True) -> dict[str, float]:
    """`model/auc` overall, and `model/country/BR/auc` in a segment. Nulls are left out."""
    flat: dict[str, float] = {}
    values: dict[str, list[tuple[str, str | None]]] = {}
    for name in filter(tables.__contains__, PREFIXES):
        table = collect(tables[name] if segments else keep(tables[name], "segment", [OVERALL]))
        figures = [field.name for field in table.schema if _is_number(field.type)]
        for row in table.to_pylist():
            if name == "metrics":
                is_slice = not row["segment_values"] and row["segment"] != OVERALL
                pairs = [("slice", row["segment"])] if is_slice else row["segment_values"]
                values[row["segment"]] = pairs or []
            if row["segment"] in values:
                of_class = [("class", row["class"])] if "class" in row else []
                path = _path(row["model"], of_class + values[row["segment"]])
                for figure in figures:
                    if row[figure] is not None and math.isfinite(row[figure]):
                        flat[f"{path}/{PREFIXES[name]}{figure}"] = float(row[figure])
    return flat


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _path(model: str, values: list[tuple[str, str | None]]) -> str:
    path = "/".join(map(_step, [model, *(part for pair in values for part in pair)]))
    return path if len(path) <= _LONGEST_PATH else _marked(path[: _LONGEST_PATH - 10], path)


def _step(name: str | None) -> str:
    if name is None:
        return "null"
    if _PLAIN.fullmatch(name) and name != "null":
        return name
    return _marked(re.sub(r"\W+", "_", name), name)


def _marked(shown: str, name: str) -> str:
    """The digest keeps two names apart that read alike, and is the same in every run."""
    return f"{shown}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
