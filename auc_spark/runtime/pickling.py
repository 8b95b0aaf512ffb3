"""Pickles that load under another NumPy or Arrow, as a client's often differ from its cluster's."""

import io
import pickle
from typing import Any

import numpy as np
import pyarrow as pa


def dumps(value: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file, protocol=5).dump(value)
    return file.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return _objects, (value.ravel().tolist(), value.shape)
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


def _array(data: bytes, kind: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.frombuffer(data, kind).reshape(shape)


def _objects(values: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(values, object, len(values)).reshape(shape)


def _table(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()
