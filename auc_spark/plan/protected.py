"""The groups of each protected column, and the rows that each is compared with."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import OptionError, did_you_mean
from auc_spark.metrics.columns import Array
from auc_spark.options import Options
from auc_spark.plan.segments import segmentation_name

OTHER_ROWS = "the other rows"


class Protected(NamedTuple):
    """One protected column. Each field has a value for each of its segments."""

    segments: Array
    # A group is compared with the segments of the pool, less itself.
    in_pool: Array
    is_group: Array
    compared_with: Array
    # False for the second of two groups, whose row mirrors the first's.
    is_judged: Array

    @classmethod
    def of(cls, column: str, names: pa.Table, options: Options) -> Self:
        is_own = pc.equal(names["segmentation"], segmentation_name([column]))
        own = names.filter(is_own)
        values = pc.map_lookup(own["segment_values"], column, "first").to_pylist()
        labels = np.array(own["segment"].to_pylist(), object)
        # Null is no group, and is not among the other rows either.
        is_known = np.array([value is not None for value in values], bool)
        spellings = np.array([str(value).lower() for value in values])
        in_pool, is_group = is_known, is_known
        if column in options.reference_groups:
            in_pool = _named(options.reference_groups[column], values, column)
            is_group = is_known & ~in_pool
        elif set(spellings[is_known]) <= {"true", "false"}:
            is_group = spellings == "true"

        compared_with, is_judged = np.full(len(values), OTHER_ROWS, object), is_group.copy()
        if column in options.reference_groups:
            compared_with[:] = labels[in_pool]
        elif is_known.sum() == 2:
            compared_with[is_known] = labels[is_known][::-1]
            is_judged[np.flatnonzero(is_group)[1:]] = False
        return cls(np.flatnonzero(is_own.to_numpy()), in_pool, is_group, compared_with, is_judged)


def _named(wanted: str, values: list[str | None], column: str) -> Array:
    if wanted not in values:
        known = [value for value in values if value is not None]
        shown = ", ".join(map(repr, known[:8])) + ", ..." * (len(known) > 8)
        raise OptionError(
            f"`reference_groups` names {wanted!r}, but the groups of {column!r} are {shown}."
            f"{did_you_mean(wanted, known)}"
        )
    return np.array([value == wanted for value in values])
