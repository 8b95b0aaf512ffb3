"""Whether a table fits in the local runtime."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from auc_spark.inputs.names import AMOUNTS
from auc_spark.options import Options
from auc_spark.session import memory_bytes

_WORKING_BYTES = 2**27


def needed_bytes(rows: int, options: Options, segments: int, explored: int = 0) -> int:
    further = sum(bool(getattr(options, role)) for role in (*AMOUNTS, "unit"))
    rankings = len(options.scores) * (len(options.classes) if options.is_multiclass else 1)
    row_bytes = (12 + 8 * further + 2 * len(options.segment_columns)) * rankings
    row_bytes = row_bytes * (3 if options.unit or options.pairs_rows else 1) + 8 * explored
    # Each core also holds the chunk that it is working on.
    working = min(4 * rows * row_bytes, _WORKING_BYTES * pa.cpu_count())
    return rows * row_bytes + working


def shortage(rows: int, options: Options, explored: int) -> str | None:
    """A sentence, if these rows need more memory than is free."""
    needed, free = needed_bytes(rows, options, 1, explored), _free_bytes()
    if needed <= 0.8 * free or needed < 2**24:
        return None
    sizes = f"{needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free"
    return f"About {rows:,} rows need some {sizes}."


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
