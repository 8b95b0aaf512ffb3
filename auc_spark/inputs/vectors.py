"""Scores that are vectors: lists, Spark ML's dense and sparse vectors, or `[0.1,0.9]` as text."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs import spelling
from auc_spark.sql.text import quoted

# What Spark ML stores for a vector; type 1 is dense and type 0 sparse.
FIELDS = {
    "type": pa.int64(),
    "size": pa.int64(),
    "indices": pa.list_(pa.int64()),
    "values": pa.list_(pa.float64()),
}
LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def are_vectors(values: pa.Array) -> bool:
    if pa.types.is_string(values.type):
        return bool(pc.any(pc.starts_with(values, "[")).as_py())
    return is_ml_vector(values.type) or isinstance(values.type, LISTS)


def is_ml_vector(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and {field.name for field in kind} == FIELDS.keys()


def as_lists(to_numbers: Callable[[pa.Array], pa.Array], vectors: pa.Array) -> pa.Array:
    """Text or Spark ML's vectors as lists of doubles, from which SQL can take an element."""
    if pa.types.is_string(vectors.type):
        parts = _split(vectors)
        sizes = pc.list_value_length(parts).fill_null(0).to_numpy()
        values, is_missing = to_numbers(parts.flatten()), parts.is_null()
    else:
        stored = pc.struct_field(vectors, "values")
        is_sparse, sizes = _sparse_rows_and_sizes(vectors)
        rows = pc.list_parent_indices(stored).to_numpy()
        counts = np.bincount(rows, minlength=len(vectors))
        places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        indices = pc.struct_field(vectors, "indices").cast(FIELDS["indices"])
        places[is_sparse[rows]] = indices.filter(pa.array(is_sparse)).flatten().to_numpy()
        values, is_missing = np.zeros(sizes.sum()), stored.is_null()
        values[(np.cumsum(sizes) - sizes)[rows] + places] = stored.flatten().to_numpy(False)
    offsets = pa.array(np.append(0, np.cumsum(sizes)), pa.int32())
    return pa.ListArray.from_arrays(offsets, values, mask=is_missing)


def _split(texts: pa.Array) -> pa.Array:
    bare = pc.utf8_trim(spelling.without(texts, spelling.NO_NUMBER_WORDS), "[] ")
    return pc.split_pattern_regex(bare, r"\s*,\s*|\s+")


def _sparse_rows_and_sizes(vectors: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    is_sparse = pc.equal(pc.struct_field(vectors, "type"), 0).fill_null(False).to_numpy(False)
    given = pc.struct_field(vectors, "size").cast(pa.int64()).fill_null(0).to_numpy()
    stored = pc.list_value_length(pc.struct_field(vectors, "values")).fill_null(0).to_numpy()
    return is_sparse, np.where(is_sparse, given, stored)


def elements(
    vectors: pa.Array, classes: int, to_numbers: Callable[[pa.Array], pa.Array], name: str
) -> tuple[Callable[[int], pa.Array], bool]:
    """Gives any one element of every vector, and tells whether some vector has more than one.

    With two classes, a vector of one value gives that for both.
    """
    if pa.types.is_string(vectors.type):
        vectors = _split(vectors)
    is_struct = pa.types.is_struct(vectors.type)
    lists = pc.struct_field(vectors, "values") if is_struct else vectors
    stored = sizes = pc.list_value_length(lists).fill_null(0).to_numpy()
    missing = lists.is_null().to_numpy(False)
    sparse = np.zeros(len(lists), bool)
    if is_struct:
        sparse, sizes = _sparse_rows_and_sizes(vectors)
    if (wrong := ~missing & (sizes != classes) & ((sizes != 1) | (classes > 2))).any():
        at = int(wrong.argmax())
        holds = (
            f"Column {name!r} holds a vector of {sizes[at]} values, {str(lists[at].as_py())[:80]}"
        )
        if classes > 2:
            raise InputError(f"{holds}, but there are {classes} `classes`.")
        raise InputError(
            f"{holds}, but a score has 1 or 2. Name its `classes`, or pick the positive class's "
            f"value with `derive`, counting from 0: p={quoted(name)}[1]."
        )
    values = to_numbers(lists.flatten()).to_numpy(False)
    if len(values) == classes * len(lists) and not sparse.any():
        return lambda index: pa.array(values[index::classes]), len(lists) > 0
    starts = np.cumsum(stored) - stored
    # What a sparse vector does not store is 0.
    padded = np.append(values, values.dtype.type(0))

    def element(index: int) -> pa.Array:
        wanted = np.minimum(index, sizes - 1)
        at = np.where(sparse | missing, len(values), starts + wanted)
        if sparse.any():
            indices = pc.struct_field(vectors, "indices").cast(FIELDS["indices"])
            counts = pc.list_value_length(indices).fill_null(0).to_numpy()
            rows = np.repeat(np.arange(len(counts)), counts)
            hits = np.flatnonzero(indices.flatten().to_numpy() == wanted[rows])
            at[rows[hits]] = hits + (starts - np.cumsum(counts) + counts)[rows[hits]]
        return pa.array(padded[at], mask=missing)

    return element, bool((sizes > 1).any())
