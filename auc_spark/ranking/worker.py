"""Tunes one of Spark's Python workers, which serves many tasks."""

import ctypes
import functools
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@functools.cache
def prepare() -> None:
    # Spark collects garbage after every task. This spares it the imported libraries.
    gc.collect()
    gc.freeze()
    # glibc hands a freed array back to the system, and then faults the next one in page by page.
    with suppress(OSError, AttributeError):
        mallopt = ctypes.CDLL("libc.so.6").mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**27)
