"""How many Spark tasks share some work, and which takes what."""

from dataclasses import dataclass

import numpy as np

from auc_spark.metrics.columns import Array
from auc_spark.metrics.groups import Groups

_MOST_TASKS = 8192
_BUCKETS_PER_TASK = 64
_WINDOW_ROWS_PER_TASK = 100_000


@dataclass(frozen=True)
class Tasks:
    # None where the platform does not tell, or adds executors as tasks wait.
    cores: int | None

    def count(self, buckets: int) -> int:
        """Whole waves of the cores, with enough work in each task to repay its start."""
        if self.cores is None:
            return max(1, min(-(-buckets // 2), _MOST_TASKS))
        waves = -(-buckets // (_BUCKETS_PER_TASK * self.cores))
        return max(1, min(buckets, waves * self.cores, max(_MOST_TASKS, self.cores)))

    def for_window(self, rows: int) -> int:
        return self.count(1 + rows // _WINDOW_ROWS_PER_TASK)

    def keys(self, destinations: int) -> Array:
        """A key for each destination, chosen so that Spark's hash deals them out in turn."""
        tasks = self.count(destinations)
        turn, task = np.divmod(np.arange(destinations), tasks)
        lands_in = _spark_hash(np.arange(2 * destinations + 100 * tasks)) % tasks
        candidates = lands_in.argsort(kind="stable")
        return candidates[Groups.matching(lands_in[candidates], task).starts + turn]


def _spark_hash(numbers: Array) -> Array:
    """Murmur3 of an int with seed 42. If a platform hashed otherwise, only balance would suffer."""

    def rotated(bits: Array, by: int) -> Array:
        return bits << np.uint32(by) | bits >> np.uint32(32 - by)

    bits = rotated(numbers.astype(np.uint32) * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
    bits = (rotated(bits ^ np.uint32(42), 13) * np.uint32(5) + np.uint32(0xE6546B64)) ^ np.uint32(4)
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        bits = (bits ^ bits >> np.uint32(shift)) * np.uint32(multiplier)
    return bits.view(np.int32)
