"""Finds each score's row among the labels, with no JVM."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs import spelling, values
from auc_spark.inputs.hashing import xxhash64
from auc_spark.inputs.label_join import plan
from auc_spark.inputs.names import InputColumn
from auc_spark.metrics.columns import Array

# Whole ids that span at most so many times their count are looked up by position, with no hashing.
_DENSE_SPAN = 4


class Matches(NamedTuple):
    # For each score, the number of a label row with its id, or else the count of label rows.
    rows: Array
    # For the label row that stands for an id, how many rows have that id.
    copies: Array


def keys_of(raw: pa.Array | pa.ChunkedArray, column: InputColumn) -> pa.Array:
    """Ids as they are spelt, and null if missing. Whole numbers stay numbers, for speed."""
    ids = values.plain(raw)
    kind = ids.type
    if pa.types.is_nested(kind):
        raise plan.unfit_key(column, kind)
    if pa.types.is_floating(kind):
        exact = 2.0 ** (53 if kind == pa.float64() else 24)
        if (pc.max(pc.abs(ids)).as_py() or 0) >= exact:
            raise InputError(plan.inexact_key(column))
        ids = values.key(ids, column)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        with suppress(pa.ArrowInvalid):
            return ids.cast(pa.int64())
    if not pa.types.is_string(kind):
        is_named = pa.types.is_timestamp(kind) or pa.types.is_binary(kind)
        ids = values.plain(values.segment(ids, column) if is_named else ids).cast(pa.string())
    if (whole := _whole(ids)) is not None:
        return whole
    if pc.any(pc.ends_with(ids, "0")).as_py() and b"." in bytes(ids.buffers()[2]):
        ids = pc.replace_substring_regex(ids, plan.WHOLE_WITH_POINT, r"\1")
    ids = values.key(ids, column)
    return ids if (whole := _whole(ids)) is None else whole


def of_one_type(*sides: Sequence[pa.Array]) -> list[pa.ChunkedArray]:
    """Text, if any part of either side is."""
    is_whole = all(part.type == pa.int64() for side in sides for part in side)
    kind = pa.int64() if is_whole else pa.string()
    return [pa.chunked_array([part.cast(kind) for part in side], kind) for side in sides]


def matches(scores: pa.ChunkedArray, labels: pa.ChunkedArray) -> Matches:
    """A missing id matches nothing."""
    if labels.type == pa.int64() and labels.null_count < len(labels):
        low, high = pc.min_max(labels).as_py().values()
        if high - low < _DENSE_SPAN * (len(scores) + len(labels)) and max(-low, high) < 2**62:
            return _by_position(scores, labels, low, high)
    numbered = pa.table({"id": labels, "label_row": _numbers(labels)})
    distinct = numbered.drop_null() if labels.null_count else numbered
    copies = np.ones(len(labels), np.int32)
    if _may_repeat(distinct["id"]):
        groups = distinct.group_by("id").aggregate([("label_row", "min"), ("label_row", "count")])
        distinct = pa.table({"id": groups["id"], "label_row": groups["label_row_min"]})
        copies[:] = 0
        copies[distinct["label_row"].to_numpy()] = groups["label_row_count"].to_numpy()
    pairs = pa.table({"id": scores, "row": _numbers(scores)}).join(
        distinct, "id", join_type="inner"
    )
    rows: Array = np.full(len(scores), len(labels), _index_type(labels))
    rows[pairs["row"].to_numpy()] = pairs["label_row"].to_numpy()
    return Matches(rows, copies)


def alike_but_for_padding(
    scores: pa.ChunkedArray, labels: pa.ChunkedArray
) -> tuple[list[str], list[str]]:
    """A sample of the labels' ids, and the scores' ids that equal one of them once unpadded."""
    places = np.arange(0, len(labels), 1 + len(labels) // plan.SAMPLED_IDS)
    sample = labels.take(places).drop_null().to_pylist()
    cores = pc.ascii_rtrim(pc.ascii_ltrim(scores, plan.PADDING), " ")
    is_alike = pc.is_in(cores, pa.array(map(plan.unpadded, sample), pa.string()))
    return sample, pc.unique(scores.filter(is_alike)).to_pylist()


def _may_repeat(ids: pa.ChunkedArray) -> bool:
    """Sorting their hashes takes a fraction of the time that grouping them does."""
    parts = (xxhash64(part) if part.type == pa.string() else part.to_numpy() for part in ids.chunks)
    hashes = np.concatenate([np.empty(0, np.int64), *parts])
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any())


def _by_position(scores: pa.ChunkedArray, labels: pa.ChunkedArray, low: int, high: int) -> Matches:
    def places(ids: pa.Array) -> Array:
        """The first and the last place take the ids that are missing or out of range."""
        numbers = (ids.fill_null(low - 1) if ids.null_count else ids).to_numpy()
        return numbers.clip(low - 1, high + 1) - (low - 1)

    def looked_up(ids: pa.ChunkedArray) -> Array:
        return np.concatenate([row_at[:0], *(row_at[places(part)] for part in ids.chunks)])

    count, start = len(labels), 0
    row_at: Array = np.full(high - low + 3, count, _index_type(labels))
    for part in labels.chunks:
        row_at[places(part)] = np.arange(start, start := start + len(part), dtype=row_at.dtype)
    row_at[0] = count
    if np.count_nonzero(row_at != count) == count:
        return Matches(looked_up(scores), np.ones(count, np.int8))
    return Matches(looked_up(scores), np.bincount(looked_up(labels), minlength=count)[:count])


def _whole(texts: pa.Array) -> pa.Array | None:
    """None unless every text is a whole number that reads back the same, as `007` does not."""
    # A cast that fails is slow, so a few values are tried first.
    if pc.all(spelling.matches(texts[:16], spelling.WHOLE)).as_py() is False:
        return None
    with suppress(pa.ArrowInvalid):
        numbers = texts.cast(pa.int64())
        return numbers if numbers.cast(pa.string()).equals(texts) else None
    return None


def _numbers(ids: pa.ChunkedArray) -> Array:
    return np.arange(len(ids), dtype=_index_type(ids))


def _index_type(ids: pa.ChunkedArray) -> type:
    return np.int32 if len(ids) < 2**31 else np.int64
