"""`run.json`: what a run was, what its gates said, and which files are its own."""

import dataclasses
import datetime
import json
import math
import platform
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.options import Options
from auc_spark.results.errors import OutputError
from auc_spark.results.identity import JobIdentity
from auc_spark.results.layout import MANIFEST
from auc_spark.results.storage import Storage
from auc_spark.run_info import RunInfo
from auc_spark.version import VERSION

NEWEST_FORMAT = 3
PRODUCER = "auc-spark"
_NEEDED = ("format_version", "files", "table_rows", "options", "models", "positive", "gates")

Manifest = dict[str, Any]


def describe(info: RunInfo) -> Manifest:
    """The part of the manifest that says what was computed, and with what."""
    lower = info.options.lower_is_positive
    return {
        "format_version": NEWEST_FORMAT,
        "producer": PRODUCER,
        "saved_at": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": {
            "auc_spark": VERSION,
            "pyspark": getattr(sys.modules.get("pyspark"), "__version__", None),
            "pyarrow": pa.__version__,
            "numpy": np.__version__,
            "python": platform.python_version(),
        },
        **vars(info),
        "options": vars(info.options),
        # Only those that tell jobs apart, so that no other secret leaves a trace.
        "check_digits": JobIdentity.of_run(info).check_digits,
        "directions": {
            model: "lower_is_positive" if model in lower else "higher_is_positive"
            for model in info.models
        },
    }


def run_info(manifest: Manifest) -> RunInfo:
    # A later release may record more within the same format, so unknown keys are passed over.
    known = {field.name for field in dataclasses.fields(RunInfo)}
    values = {name: value for name, value in manifest.items() if name in known}
    # They were checked when the run was made, and today's checks may be stricter.
    given = {name: manifest["options"].get(name) for name in Options.names()}
    values["options"] = Options(**Options.read(given))
    values["label_joins"] = tuple(manifest.get("label_joins", ()))
    values["models"] = tuple(manifest["models"])
    return RunInfo(**values)


def encode(content: Any) -> bytes:
    return (json.dumps(_plain(content), indent=2, allow_nan=False) + "\n").encode()


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, float) and math.isfinite(value):
        return value
    # JSON has no infinity; a threshold of "inf" reads back as one.
    return value if isinstance(value, str | int | None) else str(value)


def read_manifest(storage: Storage, folder: str) -> Manifest | None:
    """None if the folder has no `run.json`, or one that is cut short or another program's."""
    try:
        manifest = json.loads(storage.read(f"{folder}/{MANIFEST}"))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(manifest, dict) or manifest.get("producer") != PRODUCER:
        return None
    version = manifest.get("format_version")
    if isinstance(version, int) and version > NEWEST_FORMAT:
        raise OutputError(
            f"{storage.path(folder)} is saved in format {version}, and auc-spark {VERSION} "
            f"knows formats up to {NEWEST_FORMAT}. Upgrade auc-spark."
        )
    complete = all(key in manifest for key in _NEEDED)
    return manifest if complete else None
