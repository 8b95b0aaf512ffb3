"""Spark's `xxhash64` of text, in NumPy, so that a unit has one number whoever reads its rows."""

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import Array

_SEED = 42
_P1 = 0x9E3779B185EBCA87
_P2 = 0xC2B2AE3D27D4EB4F
_P3 = 0x165667B19E3779F9
_P4 = 0x85EBCA77C2B2AE63
_P5 = 0x27D4EB2F165667C5


def xxhash64(texts: pa.Array) -> Array:
    texts = texts.cast(pa.large_binary())
    offsets = np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)
    sizes, hashes = np.diff(offsets), np.empty(len(texts), np.uint64)
    by_size = np.argsort(sizes.astype(np.min_scalar_type(sizes.max(initial=0))), kind="stable")
    for rows in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        # A few rows at a time stay in the processor's cache.
        for some in (rows[at : at + 2**14] for at in range(0, len(rows), 2**14)):
            hashes[some] = _of_one_size(texts.buffers()[2], offsets[some], int(sizes[some[0]]))
    return hashes.view(np.int64)


def _of_one_size(data: pa.Buffer, starts: Array, size: int) -> Array:
    def word(at: int, width: int) -> Array:
        everywhere = np.ndarray(len(data) - width + 1, f"<u{width}", data, strides=(1,))
        return everywhere[starts + at].astype(np.uint64, copy=False)

    def start(value: int) -> Array:
        return np.full(len(starts), (_SEED + value) % 2**64, np.uint64)

    state, at = start(_P5), size - size % 32
    if at:
        lanes = [start(value) for value in (_P1 + _P2, _P2, 0, -_P1)]
        for n in range(at // 8):
            lanes[n % 4] = _turned(lanes[n % 4] + word(8 * n, 8) * _P2, 31) * _P1
        state = np.add.reduce(list(map(_turned, lanes, (1, 7, 12, 18))))
        for lane in lanes:
            state = (state ^ _turned(lane * _P2, 31) * _P1) * _P1 + _P4
    state += size
    while at < size:
        if size - at >= 8:
            state = _turned(state ^ _turned(word(at, 8) * _P2, 31) * _P1, 27) * _P1 + _P4
            at += 8
        elif size - at >= 4:
            state = _turned(state ^ word(at, 4) * _P1, 23) * _P2 + _P3
            at += 4
        else:
            state = _turned(state ^ word(at, 1) * _P5, 11) * _P1
            at += 1
    for shift, prime in ((33, _P2), (29, _P3), (32, 1)):
        state = (state ^ state >> shift) * prime
    return state


def _turned(words: Array, bits: int) -> Array:
    return words << bits | words >> 64 - bits
