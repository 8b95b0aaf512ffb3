"""Numbers the segments of a chunk, and gives every segment a name of its own."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.metrics.columns import Array, narrow, renumbered
from auc_spark.options import Options
from auc_spark.schema import OVERALL

# A value that could pass for null, for the overall row, or for the end of a name.
_AMBIGUOUS = rf'^(null|{OVERALL}|)$|[,="]|^\s|\s$'


def carriers(options: Options) -> list[int]:
    """For each segmentation, the finest one that determines it. Rows carry only their codes."""
    columns = [set(cross) for cross in options.crosses]
    return [
        columns.index(max((other for other in columns if own <= other), key=len)) for own in columns
    ]


def encode(table: pa.Table, options: Options) -> dict[int, tuple[Array, pa.Table]]:
    """For each carrier but the whole table: each row's code, and the segments that they number."""
    columns = {}
    for i, name in enumerate(options.segment_columns):
        encoded = table[f"segment_{i}"].dictionary_encode("encode").combine_chunks()
        columns[name] = encoded.indices.to_numpy(), encoded.dictionary
    segmentations = {}
    for number in sorted(set(carriers(options)) - {0}):
        cross = options.crosses[number]
        codes, first_values = columns[cross[0]]
        values = [first_values]
        for more_codes, more_values in (columns[name] for name in cross[1:]):
            pair = np.multiply(codes, len(more_values), dtype=np.int64)
            pair += more_codes
            codes, pairs = renumbered(pair, len(values[0]) * len(more_values))
            left, right = np.divmod(pairs, len(more_values))
            values = [*(column.take(left) for column in values), more_values.take(right)]
        segmentations[number] = narrow(codes), _named(cross, values, len(values[0]))
    return segmentations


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
    column, row = np.tile(np.arange(width), size), np.arange(size).repeat(width)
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
    """Fold 2 comes before fold 10, though a text file gave both as text."""
    if pa.types.is_string(values.type):
        try:
            return values.cast(pa.float64())
        except pa.ArrowInvalid:
            pass
    return values
