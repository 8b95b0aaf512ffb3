"""Compresses the tables that the page embeds. static/data.js unpacks them."""

import base64
import json
import zlib
from collections.abc import Mapping

import numpy as np

Columns = Mapping[str, np.ndarray | list]


def packed(tables: Mapping[str, Columns]) -> dict[str, dict[str, dict[str, str]]]:
    return {
        table: {name: _pack(column) for name, column in columns.items()}
        for table, columns in tables.items()
    }


def _pack(column: np.ndarray | list) -> dict[str, str]:
    """Numbers travel as doubles, so thresholds keep every digit, and infinity too."""
    if isinstance(column, list):
        return {"json": deflated(json.dumps(column, separators=(",", ":")).encode())}
    # All first bytes, then all second bytes, and so on: like bytes compress far better.
    planes = column.astype("<f8").view(np.uint8).reshape(-1, 8).T
    return {"doubles": deflated(planes.tobytes())}


def deflated(raw: bytes) -> str:
    return base64.b64encode(zlib.compress(raw, 3)).decode()
