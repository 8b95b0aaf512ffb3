"""Pickles that load under another NumPy or Arrow, as a client's often differ from its cluster's."""

import io
import pickle
from typing import Any

import numpy as np
import pyarrow as pa

_WORTH_PACKING = 2048


def dumps(value: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file, protocol=5).dump(value)
    return file.getvalue()


def packed(step: Any) -> tuple[int, bytes]:
    """A step as it goes into a query plan, which Spark Connect limits to 128 MB."""
    pickled = dumps(step)
    return len(pickled), pa.compress(pickled, "zstd", asbytes=True)


def unpacked(work: tuple[int, bytes]) -> Any:
    size, compressed = work
    return pickle.loads(pa.decompress(compressed, size, "zstd"))


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return _objects, (value.ravel().tolist(), value.shape)
            if value.ndim == 1 and len(value) >= _WORTH_PACKING and value.dtype in (bool, np.int64):
                return _in_fewest_bits(value)
            data = pickle.PickleBuffer(np.ascontiguousarray(value).data)
            return _array, (data, value.dtype.str, value.shape)
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        if isinstance(value, pa.Table):
            # Unlike its own pickle, this holds only the rows of a slice.
            sink = pa.BufferOutputStream()
            options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
            with pa.ipc.new_stream(sink, value.schema, options=options) as writer:
                writer.write_table(value)
            return _table, (sink.getvalue().to_pybytes(),)
        return NotImplemented


def _in_fewest_bits(values: np.ndarray) -> tuple[Any, ...]:
    """Only the bits in which values differ: a byte costs more in a shuffle than it does to drop.

    The keys of one bucket share their high bits, and those of float32 scores their low bits too.
    """
    if values.dtype == bool:
        return _bits, (np.packbits(values), len(values))
    least = values.min()
    rest = (values - least).view(np.uint64)
    used = int(np.bitwise_or.reduce(rest)) or 1
    low = shift = (used & -used).bit_length() - 1
    size, planes = -(-(used.bit_length() - low) // 8), []
    for width in (width for width in (8, 4, 2, 1) if size & width):
        rest >>= np.uint64(shift)
        planes.append(rest.astype(f"u{width}"))
        shift = 8 * width
    return _integers, (planes, low, int(least))


def _bits(bits: np.ndarray, size: int) -> np.ndarray:
    return np.unpackbits(bits, count=size).view(bool)


def _integers(planes: list[np.ndarray], low: int, least: int) -> np.ndarray:
    values = planes[-1].astype(np.uint64)
    for plane in reversed(planes[:-1]):
        values <<= np.uint64(8 * plane.itemsize)
        values |= plane
    values <<= np.uint64(low)
    values += np.uint64(least % 2**64)
    return values.view(np.int64)


def _array(data: bytes, kind: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.frombuffer(data, kind).reshape(shape)


def _objects(values: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(values, object, len(values)).reshape(shape)


def _table(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()
