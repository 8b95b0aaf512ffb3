"""Finds the whole result of a date, and reads its tables."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from auc_spark.results import upgrading
from auc_spark.results.errors import NoResultError, StorageError, cause_of
from auc_spark.results.identity import JobIdentity
from auc_spark.results.layout import GATE_FAILURES, MANIFEST, DateFolder, dates_among
from auc_spark.results.manifest import NEWEST_FORMAT, Manifest, read_manifest, run_info
from auc_spark.results.storage import Entry, Storage
from auc_spark.run_info import RunInfo

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

# Each try after the second means that a rerun has moved files meanwhile.
MOST_TRIES = 200
# Without a checksum, a damaged page can read as other numbers. Spark's files have one on each
# page, which pyarrow checks from version 15. Ours have one of the whole file in their name.
_CHECKS_PAGES = int(pa.__version__.partition(".")[0]) > 14
_CHECKSUM = re.compile(r"-crc[0-9a-f]{8}\.parquet$")
RERUN = "Run the job again to replace it."

T = TypeVar("T")


@dataclass(frozen=True)
class StoredRun:
    storage: Storage
    manifest: Manifest
    # For each table, where its Parquet files are now, and their sizes.
    parts: Mapping[str, Mapping[str, int]]

    @property
    def tables(self) -> list[str]:
        return list(self.manifest["table_rows"])

    @cached_property
    def info(self) -> RunInfo:
        return run_info(self.manifest)

    @property
    def job(self) -> JobIdentity:
        return JobIdentity.of_run(self.info, self.manifest["date"])

    @property
    def verdicts(self) -> list[dict[str, Any]]:
        """As `run.json` has them: with each gate's worst failures only."""
        saved = self.manifest["gates"]
        return list(map(upgrading.upgraded_verdict, saved)) if self._is_older else saved

    def size(self, table: str) -> int:
        return sum(self.parts[table].values())

    def arrow(self, table: str) -> pa.Table:
        rows = pa.concat_tables(map(self._read_part, self.parts[table]))
        if not self._is_older:
            return rows
        if table == GATE_FAILURES:
            return upgrading.upgraded_failures(rows)
        return upgrading.upgraded_table(rows, table, self.info.options)

    def large(self, spark: SparkSession, table: str) -> pa.Table | DataFrame:
        """The table, left in its files for Spark to read unless it must be worked on here."""
        if self._is_older and upgrading.has_formulas(table, self.info.options):
            return self.arrow(table)
        rows = read_parts(spark, [self.storage.url(name) for name in self.parts[table]])
        return upgrading.upgraded_frame(rows, table, self.info.options) if self._is_older else rows

    @property
    def _is_older(self) -> bool:
        return self.manifest["format_version"] < NEWEST_FORMAT

    def _read_part(self, name: str) -> pa.Table:
        content = self.storage.read(name)
        checked = {"page_checksum_verification": True} if _CHECKS_PAGES else {}
        try:
            if _CHECKSUM.search(name) and not name.endswith(checksum_suffix(content)):
                raise ValueError("its checksum does not match")
            return pq.ParquetFile(pa.BufferReader(content), **checked).read()
        except (OSError, ValueError, pa.ArrowException) as error:
            path = self.storage.path(name)
            raise NoResultError(f"{path} is corrupt ({cause_of(error)}). {RERUN}") from None


def checksum_suffix(content: bytes) -> str:
    return f"-crc{zlib.crc32(content):08x}.parquet"


def read_parts(spark: SparkSession, urls: list[str]) -> DataFrame:
    """Reads these very files: once a rerun has replaced them, Spark fails and mixes nothing."""
    reader = spark.read.options(ignoreMissingFiles=False, ignoreCorruptFiles=False)
    return reader.parquet(*map(no_pattern, urls))


def no_pattern(path: str) -> str:
    """The path, spelled so that Spark takes no character of it for a glob."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path)


def table_parts(files: Mapping[str, int], table: str) -> dict[str, int]:
    return {
        name: size
        for name, size in sorted(files.items())
        if name.startswith(f"{table}/") and name.endswith(".parquet")
    }


def read_run(
    storage: Storage,
    date_folder: DateFolder,
    read: Callable[[StoredRun], T],
    listing: Mapping[str, Entry] | None = None,
) -> T:
    """Applies `read` to the date's whole result, and again if a rerun moved it meanwhile."""
    listing = storage.entries() if listing is None else listing
    before = None
    for _ in range(MOST_TRIES):
        with suppress(FileNotFoundError):
            if run := _find(storage, date_folder, listing):
                return read(run)
        listing = storage.entries()
        # By names and sizes: S3A gives the present moment as the time of every folder.
        now = {folder: storage.files(folder) for folder in date_folder.candidates(listing)}
        if now == before:
            raise NoResultError(_why_not(storage, date_folder, listing))
        before = now
    raise StorageError(f"{storage.path(date_folder.name)} keeps changing while it is read.")


def _find(
    storage: Storage, date_folder: DateFolder, listing: Mapping[str, Entry]
) -> StoredRun | None:
    folders = date_folder.candidates(listing)
    places: dict[tuple[str, int], str] = {}
    manifests = [found for folder in folders if (found := read_manifest(storage, folder))]
    # A rename that was cut short on an object store leaves one run's files in two folders.
    # No two runs give a Parquet file the same name, so each is taken from wherever it is.
    for folder in reversed(folders if manifests else []):
        for name, size in storage.files(folder).items():
            places[name, size] = f"{folder}/{name}"
    for manifest in manifests:
        tables = [*manifest["table_rows"], GATE_FAILURES]
        wanted = {table: table_parts(manifest["files"], table) for table in tables}
        if all(part in places for parts in wanted.values() for part in parts.items()):
            located = {
                table: {places[name, size]: size for name, size in parts.items()}
                for table, parts in wanted.items()
            }
            return StoredRun(storage, manifest, located)
    return None


def _why_not(storage: Storage, date_folder: DateFolder, listing: Mapping[str, Entry]) -> str:
    folder = storage.path(date_folder.name)
    if date_folder.name in listing:
        manifest = read_manifest(storage, date_folder.name)
        if manifest is None:
            return f"{folder} holds no result: it has no readable {MANIFEST} of auc-spark."
        present = storage.files(date_folder.name)
        faulty = [name for name, size in manifest["files"].items() if present.get(name) != size]
        return (
            f"{folder} does not match its {MANIFEST}. Missing or changed: "
            f"{', '.join(faulty[:5])}. {RERUN}"
        )
    if dates := dates_among(listing):
        hint = (
            " Give a saved date, for a reference as `reference_date`; the latest are "
            f"{', '.join(dates[-5:])}."
        )
    elif DateFolder(None).name in listing:
        hint = " One was saved without a date."
    elif MANIFEST in listing:
        hint = " Name the output folder, which is one level up, and the date if there is one."
    else:
        hint = ""
    return f"No result is saved at {folder}.{hint}"
