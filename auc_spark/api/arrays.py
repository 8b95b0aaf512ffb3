"""`roc_auc(y, s)`. One unweighted AUC needs no buckets: only two sorts and a search."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.errors import InputError, no_rows
from auc_spark.inputs.canonical import RowCheck
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.names import InputColumn
from auc_spark.metrics.columns import Array
from auc_spark.options import Options

LABEL, SCORE = "y", "s"


def as_table(labels: Any, scores: Any, given: Mapping[str, Any]) -> tuple[pa.Table, dict[str, Any]]:
    """The arrays as columns, and the options with names in place of arrays."""
    amounts = [name for name in ("weight", "count") if given.get(name) is not None]
    arrays = {LABEL: labels, SCORE: scores} | {name: given[name] for name in amounts}
    columns = {name: _column(values, name) for name, values in arrays.items()}
    if len(set(map(len, columns.values()))) > 1:
        lengths = ", ".join(f"{name} has {len(column):,}" for name, column in columns.items())
        raise InputError(f"The arrays differ in length: {lengths}.")
    if not len(columns[LABEL]):
        raise no_rows(None)
    options = {name: value for name, value in given.items() if value is not None}
    return pa.table(columns), options | {name: name for name in amounts}


def auc(table: pa.Table, options: Options) -> float | None:
    names = {"label": InputColumn(LABEL), "score_0": InputColumn(SCORE)}
    table = RowCheck(options, names)(table.rename_columns(list(names)))
    labels = Labels(options)
    positive, unlabelled = labels.classify(table["label"])
    labels.check(final=True)
    scores = table["score_0"].to_numpy()
    positives, negatives = _sorted(scores[positive]), _sorted(scores[~(positive | unlabelled)])
    pairs = len(positives) * len(negatives)
    if not pairs:
        if not len(positives) + len(negatives):
            raise InputError("No row has both a label and a score.")
        return None
    # The rarer class is looked up in the other.
    rare, common = sorted((positives, negatives), key=len)
    below = common.searchsorted(rare)
    tied = np.flatnonzero(common.take(below, mode="clip") == rare)
    ties = common.searchsorted(rare[tied], "right") - below[tied]
    twice_wins = 2 * int(below.sum()) + int(ties.sum())
    if (rare is positives) == bool(options.lower_is_positive):
        twice_wins = 2 * pairs - twice_wins
    return twice_wins / (2 * pairs)


def _sorted(scores: Array) -> Array:
    """In place, and without the missing ones, which sort last."""
    scores.sort()
    return scores[: scores.searchsorted(scores.dtype.type("nan"))]


def _column(values: Any, name: str) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    is_table = isinstance(values, Mapping) or hasattr(values, "columns")
    if is_table or isinstance(values, str) or not hasattr(values, "__len__"):
        raise InputError(
            f"`roc_auc` takes a table with `label` and `score`, or two arrays; {name} is a "
            f"{type(values).__name__}."
        )
    try:
        if hasattr(values, "to_arrow"):
            return values.to_arrow()
        if not isinstance(values, list | tuple) and not hasattr(values, "isna"):
            values = np.asanyarray(values)
        if getattr(values, "ndim", 1) == 2:
            cells = pa.array(values.ravel())
            width = values.shape[1]
            return cells if width == 1 else pa.FixedSizeListArray.from_arrays(cells, width)
        # An array of floats keeps its NaNs, which are missing too, and so is not copied.
        is_floats = getattr(values, "dtype", None) in (float, np.float32)
        return pa.array(values, from_pandas=not is_floats)
    except pa.ArrowException as error:
        raise InputError(f"Cannot read {name} as one column: {error}.") from None
