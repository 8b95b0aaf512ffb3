"""Cuts an axis of integer keys into buckets of about equal size, from a sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from auc_spark.metrics.columns import Array, narrow
from auc_spark.metrics.groups import Groups


@dataclass(frozen=True)
class Splits:
    """Bucket b holds the keys from `edges[b - 1]` up to, but without, `edges[b]`.

    A key with more rows than fit a bucket gets a `tied` bucket to itself, whose rows are dealt out
    to several shards. Every other bucket is one shard.
    """

    edges: Array
    tied: Array
    shards: Groups

    @classmethod
    def of_sample(cls, sample: Array, per_bucket: float, cores: int = 1) -> Self:
        sample = np.sort(sample)
        buckets = int(np.ceil(len(sample) / per_bucket))
        if buckets > cores:
            buckets += -buckets % cores
        values, counts = np.unique(sample, return_counts=True)
        is_heavy = (counts > per_bucket) & (values < np.iinfo(np.int64).max)
        heavy = values[is_heavy]
        quantiles = sample[np.arange(1, buckets) * len(sample) // max(buckets, 1)]
        edges = np.unique(np.concatenate([quantiles, heavy, heavy + 1]))
        heavy_buckets = edges.searchsorted(heavy, "right")
        tied = np.zeros(len(edges) + 1, bool)
        shards = np.ones(len(edges) + 1, int)
        tied[heavy_buckets] = True
        shards[heavy_buckets] = np.ceil(counts[is_heavy] / per_bucket)
        return cls(edges, tied, Groups.of_sizes(shards))

    def __len__(self) -> int:
        return int(self.shards.ends[-1])

    def shards_of(self, buckets: Array, turn: Array) -> Array:
        """Deals a tie's rows out to its shards by `turn`, a hash of each row's values."""
        sizes = self.shards.sizes.take(buckets).astype(np.uint32)
        return self.shards.starts.take(buckets) + turn.astype(np.uint32) % sizes

    def buckets_of(self, keys: Array) -> Array:
        """`edges.searchsorted(keys, "right")`. A table over the keys' leading bits answers nearly
        all of them, without the branches that a search mispredicts."""
        edges, keys = self.edges, keys.astype(np.int64, copy=False)
        if not len(edges):
            return np.zeros(len(keys), np.uint8)
        span_bits = (int(edges[-1]) - int(edges[0])).bit_length()
        shift = max(2, span_bits - min(18, len(keys).bit_length()))
        origin = (edges[0] >> shift) - 1
        edge_cells = (edges >> shift) - origin
        answers = narrow(np.arange(len(edges) + 2))
        table = answers[:-1].repeat(np.diff(edge_cells, prepend=0, append=edge_cells[-1] + 2))
        table[edge_cells] = answers[-1]
        cells = keys >> shift
        cells -= origin
        bucket = table.take(cells, mode="clip")
        unsure = np.flatnonzero(bucket == answers[-1])
        bucket[unsure] = edges.searchsorted(keys.take(unsure), "right")
        return bucket
