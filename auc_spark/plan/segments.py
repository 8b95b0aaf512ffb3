"""Finds the segments of some rows, and gives every segment a name of its own."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.inputs import bands
from auc_spark.metrics.columns import Array, narrow, renumbered
from auc_spark.options import Options

OVERALL = "overall"
# A value that could pass for null, for the overall row, or for the end of a name.
_AMBIGUOUS = rf'^(null|{OVERALL}|)$|[,="]|^\s|\s$'


def finest(options: Options) -> list[int]:
    """For each segmentation, the finest one that determines it. Rows carry only their codes."""
    columns = [set(cross) for cross in options.crosses]
    return [
        columns.index(max((other for other in columns if own <= other), key=len)) for own in columns
    ]


def coded_crosses(options: Options) -> dict[int, tuple[str, ...]]:
    """The finest segmentations by their numbers; none if there is only the whole table."""
    return {number: options.crosses[number] for number in sorted(set(finest(options)) - {0})}


def table_columns(cross: Sequence[str], options: Options) -> list[str]:
    return [f"segment_{options.segment_columns.index(column)}" for column in cross]


def encode(column: pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Each row's code, and the values that they number. Null is a value."""
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode()
    encoded = column.unify_dictionaries().combine_chunks()
    values = pa.concat_arrays([encoded.dictionary, pa.nulls(1, encoded.dictionary.type)])
    codes = encoded.indices
    codes = codes.cast(pa.int64()).fill_null(len(values) - 1) if codes.null_count else codes
    # A dictionary may hold a value twice, or one that no row has.
    distinct = values.dictionary_encode("encode")
    codes, used = renumbered(codes.to_numpy(), len(values), distinct.indices.to_numpy())
    return codes, distinct.dictionary.take(used)


def crossed(
    cross: Sequence[str], columns: Sequence[tuple[Array, pa.Array]]
) -> tuple[Array, pa.Table]:
    """From encoded columns: each row's code, and the segments that they number."""
    codes, values = columns[0][0], [columns[0][1]]
    for more_codes, more_values in columns[1:]:
        size = len(values[0]) * len(more_values)
        pair = np.multiply(codes, len(more_values), dtype=np.min_scalar_type(-size - 1))
        np.add(pair, more_codes, out=pair, casting="unsafe")
        codes, pairs = renumbered(pair, size)
        left, right = np.divmod(pairs.astype(np.int64), len(more_values))
        values = [*(column.take(left) for column in values), more_values.take(right)]
    return narrow(codes), _named(cross, values, len(values[0]))


def hashed(names: pa.ChunkedArray) -> Array:
    return pd.util.hash_array(names.to_numpy(), categorize=False)


def coarsened(seen: pa.Table, fine: Sequence[str], coarse: Sequence[str]) -> pa.Table:
    """The segment of the cross `coarse` that each of `seen`, of the cross `fine`, lies in."""
    if fine == coarse:
        return seen
    return _named(coarse, [seen[f"value_{fine.index(column)}"] for column in coarse], len(seen))


def segmentation_name(cross: Sequence[str]) -> str:
    return ",".join(_quoted(pa.array(cross)).to_pylist()) if cross else OVERALL


def describe(cross: Sequence[str], seen: pa.Table) -> pa.Table:
    """A segmentation's distinct segments in order, with `segmentation` and `segment_values`."""
    value_columns = [f"value_{i}" for i in range(len(cross))]
    seen = seen.group_by(["segment", *value_columns], use_threads=False).aggregate([])
    sortable = pa.table(
        [*(_sortable(seen[name]) for name in value_columns), seen["segment"]],
        names=[*value_columns, "segment"],
    )
    seen = seen.take(pc.sort_indices(sortable, [(n, "ascending") for n in sortable.column_names]))

    size, width = len(seen), len(cross)
    texts = [chunk for name in value_columns for chunk in seen[name].cast(pa.string()).chunks]
    column = np.tile(np.arange(width), size)
    row = np.arange(size).repeat(width)
    values = pa.MapArray.from_arrays(
        pa.array(np.arange(size + 1) * width, pa.int32()),
        pa.array(cross, pa.string()).take(column),
        pa.chunked_array(texts, pa.string()).combine_chunks().take(column * size + row),
    )
    return pa.table(
        {
            "segmentation": pa.repeat(segmentation_name(cross), size),
            "segment": seen["segment"],
            "segment_values": values,
        }
    )


def names(cross: Sequence[str], values: list[pa.Array]) -> pa.Array:
    parts = [
        pc.binary_join_element_wise(name, _quoted(column.cast(pa.string())).fill_null("null"), "=")
        for name, column in zip(_quoted(pa.array(cross)), values, strict=True)
    ]
    return pc.binary_join_element_wise(*parts, ", ")


def _named(cross: Sequence[str], values: list[pa.Array], size: int) -> pa.Table:
    segment = names(cross, values) if cross else pa.repeat(OVERALL, size)
    return pa.table({"segment": segment} | {f"value_{i}": v for i, v in enumerate(values)})


def _quoted(texts: pa.Array) -> pa.Array:
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, _AMBIGUOUS), quoted, texts)


def _sortable(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Fold 2 comes before fold 10, though a text file gave both as text. Bands ascend."""
    if pa.types.is_string(values.type):
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.float64())
        return bands.lower_edges(values) or values
    return values
