"""Which segments lie inside which: `country=BR, channel=web` in `country=BR`, and all in all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.diagnosis.grid import places_of
from auc_spark.metrics.columns import Array

OVERALL_ROW = 0
# One `column=value` of a segment's name. A comma within it stands in quotes.
_PART = r'(?:"[^"]*"|[^",])+'


@dataclass(frozen=True)
class Nesting:
    """The segments of one segmentation, each with the wider segment that holds it."""

    columns: tuple[str, ...]
    wider_columns: tuple[str, ...]
    parts: Array
    wholes: Array


def nestings(
    names: pa.Array, segmentation: Array, crosses: Sequence[tuple[str, ...]]
) -> list[Nesting]:
    """`segmentation` is each segment's place among `crosses`."""
    found = []
    for number, columns in enumerate(crosses):
        parts = np.flatnonzero(segmentation == number)
        if not columns or not len(parts):
            continue
        found.append(Nesting(columns, (), parts, np.full(len(parts), OVERALL_ROW)))
        for wider in (cross for cross in crosses if cross and set(cross) < set(columns)):
            wholes = places_of(_shortened(names.take(parts), columns, wider), names)
            found.append(Nesting(columns, wider, parts[wholes >= 0], wholes[wholes >= 0]))
    return found


def inside(marked: Array, among: Sequence[Nesting]) -> Array:
    """The segments that lie in a marked one, other than the overall segment."""
    found = np.zeros(marked.shape, bool)
    for nesting in among:
        if nesting.wider_columns:
            found[nesting.parts] |= marked[nesting.wholes]
    return found


def _shortened(names: pa.Array, columns: Sequence[str], kept: Sequence[str]) -> pa.Array:
    pattern = ", ".join(f"(?P<part{place}>{_PART})" for place in range(len(columns)))
    parts = pc.extract_regex(names, f"^{pattern}$")
    return pc.binary_join_element_wise(*(parts.field(columns.index(name)) for name in kept), ", ")
