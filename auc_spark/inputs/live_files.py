"""Keeps out the dead files of a folder: those of deleted rows, and those of jobs that failed."""

import glob
import json
import os
import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Protocol

from auc_spark.errors import InputError

STREAM_LOG = "_spark_metadata"
# Below a folder that has one of these, only that log knows which files count.
TABLE_LOGS = {
    "_delta_log/*.json": "delta",
    ".hoodie/hoodie.properties": "hudi",
    "metadata/*.metadata.json": "iceberg",
    f"{STREAM_LOG}/[0-9]*": "stream",
}
# Databricks notes each write in a folder with `_started_ID`, and then `_committed_ID`.
MARKERS = ("_started_", "_committed_")
WRITE_ID = re.compile(r"-tid-(\d+)-")
_HIVE_TRANSACTION = re.compile(r"/(?:base_\d{7}|(?:delete_)?delta_\d{7}_\d{7})(?:_v?\d+)*$")


class Logs(Protocol):
    """Looks at the hidden files that a listing skips."""

    def folders(self, files: list[str]) -> Iterable[str]:
        """The folders, at or above these files, that are worth searching for a table's log."""

    def table_logs(self, folder: str) -> list[str]:
        """Those of `TABLE_LOGS` that the folder has."""

    def markers(self, folder: str, names: list[str]) -> Mapping[str, str]:
        """The text of each of the `MARKERS`, by its name. `names` are the folder's data files."""


class LogsOnDisk:
    def folders(self, files: list[str]) -> Iterable[str]:
        own = set(map(os.path.dirname, files))
        return at_or_above(own | set(map(os.path.realpath, own)))

    def table_logs(self, folder: str) -> list[str]:
        return [log for log in TABLE_LOGS if glob.glob(f"{glob.escape(folder)}/{log}")]

    def markers(self, folder: str, names: list[str]) -> Mapping[str, str]:
        found = glob.glob(f"{glob.escape(folder)}/_*")
        markers = (Path(file) for file in found if os.path.basename(file).startswith(MARKERS))
        return {marker.name: marker.read_text(errors="replace") for marker in markers}


def among(roots: dict[str, str], logs: Logs) -> dict[str, str]:
    """Those that count, of files with the paths that led to them. Refuses where it cannot tell."""
    if roots:
        _refuse_tables(sorted(roots), set(roots.values()), logs)
    dead: set[str] = set()
    for folder, files in groupby(sorted(roots, key=os.path.split), os.path.dirname):
        _refuse_hive_transactions(folder)
        names = list(map(os.path.basename, files))
        if markers := logs.markers(folder, names):
            dead.update(f"{folder}/{name}" for name in _uncommitted(folder, names, markers))
    return {file: root for file, root in roots.items() if file not in dead}


def at_or_above(folders: Iterable[str]) -> set[str]:
    return {f[: end.start()] for f in folders for end in re.finditer(r"(?<=[^/:])(/|$)", f)}


def _refuse_tables(files: list[str], roots: set[str], logs: Logs) -> None:
    folders = set(logs.folders(files))
    for folder in sorted(folders):
        for name in map(TABLE_LOGS.get, logs.table_logs(folder)):
            # Spark follows a stream's log, but only when it is given that folder alone.
            if name == "stream" and roots != {folder}:
                raise InputError(
                    f"{folder} is the output of a stream, and holds the files of failed batches "
                    "too. Give that folder alone, and choose its rows with `where`."
                )
            if name != "stream" and (name != "iceberg" or f"{folder}/data" in folders):
                raise InputError(
                    f"{folder} is a table in the {name} format, whose files hold deleted rows too. "
                    f"Give that folder, set `input_format` to {name}, and add its jars to Spark. "
                    "Or read it with its own library, and pass the Arrow table."
                )


def _refuse_hive_transactions(folder: str) -> None:
    if _HIVE_TRANSACTION.search(folder):
        raise InputError(
            f"{folder} belongs to a transactional table of Hive, whose files hold deleted and "
            "replaced rows too. Export its rows with Hive, or read it through JDBC."
        )


def _uncommitted(folder: str, names: list[str], markers: Mapping[str, str]) -> set[str]:
    """A file is dead if a commit removed it, or if its own write did not commit it."""
    added: set[str] = set()
    removed: set[str] = set()
    for marker, text in markers.items():
        try:
            commit = json.loads(text) if marker.startswith("_committed_") else {}
            added.update(commit.get("added", ()))
            removed.update(commit.get("removed", ()))
        except (ValueError, AttributeError):
            raise InputError(
                f"{folder}/{marker} should list the files that count, and cannot be read. Wait "
                "for the job that writes the folder, or write it again."
            ) from None
    writes = {marker.rpartition("_")[2] for marker in markers}
    noted = {name for name in names if writes.intersection(WRITE_ID.findall(name))}
    return removed | (noted - added)
