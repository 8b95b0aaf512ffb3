"""Whether a table fits in the local runtime."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from auc_spark.inputs.names import AMOUNTS
from auc_spark.inputs.values import plain
from auc_spark.options import Options, limits
from auc_spark.spark.session import memory_bytes

# The rows of a score bucket, and of the chunk that a core reads at a time.
_BUCKET_ROWS, _CHUNK_ROWS = 2**19, 2**20
_LEAST_BYTES = 2**25
_SERIES_BYTES = 5_000
_POINT_BYTES = 20


def shortage(
    rows: int, options: Options, explored: int, segment_columns: Callable[[], Iterable[pa.Table]]
) -> str | None:
    """A sentence, if these rows need more memory than is free.

    `segment_columns` gives the checked `segment_N` of all rows. They are read only if the most
    segments that there could be would not fit.
    """
    each = min(rows, limits.MAX_SEGMENTS // max(len(options.crosses) - 1, 1))
    most = [each if cross else 1 for cross in options.crosses]
    if fits(needed_bytes(rows, options, most, explored)):
        return None
    needed = needed_bytes(rows, options, [1] * len(most), explored)
    if fits(needed):
        needed = needed_bytes(rows, options, _segments_in(segment_columns(), options), explored)
    if fits(needed):
        return None
    sizes = f"{needed / 1e9:.1f} GB of memory, and {_free_bytes() / 1e9:.1f} GB are free"
    return f"About {rows:,} rows need some {sizes}."


def fits(needed: int) -> bool:
    return needed < 2 * _LEAST_BYTES or needed <= 0.8 * _free_bytes()


def needed_bytes(rows: int, options: Options, segments: Sequence[int], explored: int = 0) -> int:
    """The peak of a run that has so many segments in each segmentation, rounded well up.

    The numbers are fitted to the suite `footprint` of the benchmarks.
    """
    # A long table has a row for each score, and its models are not known yet.
    rankings = len(options.scores) * options.rankings_of_a_model
    amounts = sum(bool(getattr(options, role)) for role in (*AMOUNTS, "unit"))
    score_bytes = 16 + 8 * amounts + 3 * len(options.segment_columns)
    if options.swaps or options.mistakes:
        # These read the rows again, so the rows stay.
        score_bytes *= 2
    if options.unit or options.pairs_rows:
        # Each row travels on with its place on the curve of every segmentation.
        score_bytes += 16 + 8 * len(segments)
    joined = options.label_input is not None
    row_bytes = rankings * score_bytes + 8 * explored + 60 * len(options.keep) + 100 * joined

    is_wide = options.weight or options.unit or options.pairs_rows or options.probabilities
    # Thousands of segments get larger buckets, and each core may hold another ranking's.
    per_core = _CHUNK_ROWS * (2 if sum(segments) > 3_000 else 1)
    in_hand = min(rows * min(rankings, pa.cpu_count()), per_core * pa.cpu_count())
    working = in_hand * (2 * score_bytes + (250 if is_wide else 110))
    # A bucket keeps every point of a segment that has few rows in it.
    kept_whole = 2 * options.bins * (1 + rows // _BUCKET_ROWS)
    points = sum(min(rows, count * kept_whole) for count in segments)
    curves = rankings * (points * _POINT_BYTES + sum(segments) * _SERIES_BYTES)
    return _LEAST_BYTES + rows * row_bytes + working + curves


def _segments_in(tables: Iterable[pa.Table], options: Options) -> list[int]:
    """How many each segmentation has, up to the limit."""
    seen = [np.empty(0, np.uint64) for _ in options.crosses]
    for table in tables:
        for number, cross in enumerate(options.crosses):
            if cross and len(seen[number]) < limits.MAX_SEGMENTS:
                names = [f"segment_{options.segment_columns.index(column)}" for column in cross]
                values = pa.table({n: plain(table[n], keep_dictionary=True) for n in names})
                distinct = values.group_by(names).aggregate([]).to_pandas()
                hashes = pd.util.hash_pandas_object(distinct, index=False)
                seen[number] = np.union1d(seen[number], hashes)
    return [max(len(hashes), 1) for hashes in seen]


def has_java() -> bool:
    return bool(shutil.which("java") or "JAVA_HOME" in os.environ)


def _free_bytes() -> int:
    """What the machine has without swapping, or less under a container's or a `ulimit`'s cap."""
    free = [memory_bytes() - _stated("self/status", "VmRSS", 0), _stated("meminfo", "MemAvailable")]
    with suppress(ImportError):
        import resource

        for limit, used in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
            if (cap := resource.getrlimit(limit)[0]) > 0:
                free.append(cap - _stated("self/status", used, 0))
    return max(0, min(free))


def _stated(file: str, name: str, otherwise: int = 2**63) -> int:
    with suppress(OSError):
        if found := re.search(rf"{name}:\s*(\d+) kB", Path("/proc", file).read_text()):
            return 1024 * int(found[1])
    return otherwise
