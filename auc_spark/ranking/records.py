"""What travels between the steps of the engine, and its form inside Spark.

Spark moves a few large records far faster than many rows. A record is cut into small pages all the
same, because Spark 3.5 bounds a batch for Python by its rows and not by its bytes.
"""

import enum
import itertools
import os
import pickle
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from auc_spark.metrics.groups import Groups


class Kind(enum.IntEnum):
    INPUT = enum.auto()
    CHUNK = enum.auto()
    CENSUS = enum.auto()
    DEFERRED_CENSUS = enum.auto()
    ROWS = enum.auto()
    # Made by Spark SQL, so its value is plain bytes and not a pickle.
    OFFSETS = enum.auto()
    PARTIAL = enum.auto()
    OVERALL = enum.auto()
    FIGURES = enum.auto()
    CURVES = enum.auto()
    TABLE = enum.auto()


class Record(NamedTuple):
    kind: Kind
    key: int
    value: Any


PAGE_BYTES = 8192
# Curves are read after the run, under the caller's settings: by default 10,000 pages at a time.
_CURVE_PAGE_BYTES = 512
PAGE_SCHEMA = "kind tinyint, key int, record bigint, page int, bytes binary"
_FLUSH_BYTES = 2**21


def to_pages(records: Iterable[Record]) -> Iterator[pa.RecordBatch]:
    # Unique across tasks and stages, so that sorting brings a record's pages together.
    numbers = itertools.count(int.from_bytes(os.urandom(7)) << 6)
    headers: list[tuple[int, int, int]] = []
    payloads: list[bytes] = []
    waiting = 0
    for kind, key, value in records:
        headers.append((kind, key, next(numbers)))
        payloads.append(pickle.dumps(value, protocol=5))
        waiting += len(payloads[-1])
        if waiting >= _FLUSH_BYTES:
            yield from _batches(headers, payloads)
            headers, payloads, waiting = [], [], 0
    if headers:
        yield from _batches(headers, payloads)


def from_pages(batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    for (kind, key, _), pieces in itertools.groupby(_pieces(batches), lambda piece: piece[0]):
        parts = [data for _, data in pieces]
        payload = parts[0] if len(parts) == 1 else b"".join(parts)
        value = bytes(payload) if kind == Kind.OFFSETS else pickle.loads(payload)
        yield Record(Kind(kind), key, value)


def _batches(headers: list[tuple[int, int, int]], payloads: list[bytes]) -> list[pa.RecordBatch]:
    sizes = np.array([len(payload) for payload in payloads])
    kind, key, record = np.array(headers).T
    page_bytes = _CURVE_PAGE_BYTES if Kind.CURVES in kind else PAGE_BYTES
    pages = Groups.of_sizes(-(-sizes // page_bytes))
    page = np.arange(pages.ends[-1]) - pages.spread(pages.starts)
    offsets = np.append(pages.spread(np.cumsum(sizes) - sizes) + page * page_bytes, sizes.sum())
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(b"".join(payloads))]
    columns = {
        "kind": pages.spread(kind.astype(np.int8)),
        "key": pages.spread(key.astype(np.int32)),
        "record": pages.spread(record),
        "page": page.astype(np.int32),
        "bytes": pa.Array.from_buffers(pa.binary(), len(page), buffers),
    }
    return pa.table(columns).to_batches(_FLUSH_BYTES // page_bytes)


def _pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[tuple[int, ...], memoryview]]:
    """The bytes of each record that a batch holds, which lie side by side in it."""
    for batch in batches:
        if not batch.num_rows:
            continue
        header = [batch.column(name).to_numpy() for name in ("kind", "key", "record")]
        pages = batch.column("bytes").cast(pa.large_binary())
        offsets = np.frombuffer(pages.buffers()[1], np.int64)[pages.offset :]
        data = memoryview(pages.buffers()[2])
        records = Groups.of(*header)
        for start, end in zip(records.starts, records.ends, strict=True):
            yield tuple(int(field[start]) for field in header), data[offsets[start] : offsets[end]]
