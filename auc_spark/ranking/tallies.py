"""Counts, for each model and segment of a chunk, the rows that are used and those left out."""

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import Array, Columns, sum_by
from auc_spark.metrics.keys import NO_SCORE
from auc_spark.options import Options
from auc_spark.schema import OVERALL

# What becomes of a row, for one model. Where several apply, the last does.
_FATES = ("negatives", "positives", "zero_weight", "missing_score", "missing_label", "absent")
NEGATIVE, POSITIVE, ZERO_WEIGHT, MISSING_SCORE, MISSING_LABEL, ABSENT = range(len(_FATES))
TALLIES = (*_FATES[:ABSENT], "missing_unit", "negative_mass", "positive_mass")
# Any value would do, but a real unit must not have it.
NO_UNIT = 0x7A6B_5C4D_3E2F_1A0B


def fate_of(rows: Columns, key: Array, unlabelled: Array, absent: Array | None) -> Array:
    fate = rows["positive"].astype(np.uint8)
    if "weight" in rows:
        fate[rows["weight"] == 0] = ZERO_WEIGHT
    fate[key == NO_SCORE] = MISSING_SCORE
    fate[unlabelled] = MISSING_LABEL
    if absent is not None:
        fate[absent] = ABSENT
    return fate


def mass_of(rows: Columns) -> Array | None:
    """What a row adds to its class, or None if every row adds 1."""
    if "weight" in rows and "count" in rows:
        return rows["weight"] * rows["count"]
    return rows.get("weight", rows.get("count"))


def tally(
    rows: Columns, fates: dict[str, Array], segments: dict[int, pa.Table], options: Options
) -> dict[int, pa.Table]:
    """A table for each of the `segments`, or else one for the whole chunk.

    A row holds a segment's `TALLIES` for one `model`: of all its rows, or, if `shared`, of those
    that the baseline scored too.
    """
    by_lane = {(model, False): fate for model, fate in fates.items()}
    if options.pairs_rows and options.baseline in fates:
        baseline = fates[options.baseline]
        by_lane |= {(model, True): np.maximum(fate, baseline) for model, fate in fates.items()}
    usual_fate = next(iter(by_lane.values()))
    # Models nearly always score the same rows, and then one count serves them all.
    unusual = {lane for lane, fate in by_lane.items() if not np.array_equal(fate, usual_fate)}

    tallies = {}
    for number, described in (segments or {0: pa.table({"segment": [OVERALL]})}).items():
        codes, size = rows.get(f"segment_{number}"), len(described)
        values = dict(zip(described.column_names, described.columns, strict=True))
        usual = _count(rows, usual_fate, codes, size)
        tables = []
        for (model, shared), fate in by_lane.items():
            counts = _count(rows, fate, codes, size) if (model, shared) in unusual else usual
            lane = {"model": pa.repeat(model, size), "shared": pa.repeat(shared, size)}
            tables.append(pa.table(values | lane | counts))
        tallies[number] = pa.concat_tables(tables)
    return tallies


def summed(tallies: pa.Table, keys: list[str]) -> pa.Table:
    sums = tallies.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in TALLIES])
    names = [name.removesuffix("_sum") for name in sums.column_names]
    # The result is slices of one buffer, which pickle would write once for each.
    return sums.rename_columns(names).select([*keys, *TALLIES]).combine_chunks()


def _count(rows: Columns, fate: Array, codes: Array | None, size: int) -> Columns:
    cells = fate
    if codes is not None:
        cells = np.multiply(codes, len(_FATES), dtype=np.min_scalar_type(-size * len(_FATES)))
        cells += fate.view(np.int8)

    def by_fate(values: Array | None) -> Array:
        return sum_by(cells, values, size * len(_FATES)).reshape(size, len(_FATES))

    counts = by_fate(rows.get("count"))
    masses = by_fate(mass_of(rows)) if "weight" in rows else counts
    missing_unit = np.zeros(size, np.int64)
    if "unit" in rows and (no_unit := rows["unit"] == NO_UNIT).any():
        missing_unit = by_fate(no_unit * rows.get("count", 1))[:, : POSITIVE + 1].sum(axis=1)
    values = [*counts.T[:ABSENT], missing_unit, masses[:, NEGATIVE], masses[:, POSITIVE]]
    return dict(zip(TALLIES, values, strict=True))
