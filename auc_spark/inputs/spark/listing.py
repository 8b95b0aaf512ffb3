"""Locates the files when Spark runs the job: by ourselves if we see its disk, else through it."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pyspark.sql import SparkSession

from auc_spark.errors import InputError
from auc_spark.inputs import live_files
from auc_spark.inputs.formats import EXTENSIONS
from auc_spark.inputs.locate import Listing, locate, python_patterns, why_spark_must_list
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark import fetch
from auc_spark.inputs.spark.store import SparkStore
from auc_spark.spark.session import is_connect


def locate_on_spark(spark: SparkSession, source: Source) -> Listing | None:
    """None for what Spark reads with none of our checks, such as a table or Avro."""
    if not source.input or source.input_format not in (None, "avro", *EXTENSIONS):
        return None
    if _shares_our_disk(spark) and not why_spark_must_list(source):
        listing = locate(source)
    else:
        listing = Listing.of(source, _roots(spark, source), SparkStore(spark), _Logs(spark, source))
    return listing if listing.format != "avro" else None


def _shares_our_disk(spark: SparkSession) -> bool:
    """Whether a path with no scheme means a file that this process sees."""
    with suppress(Exception):
        if not is_connect(spark):
            settings = spark.sparkContext._jsc.hadoopConfiguration()
            return settings.get("fs.defaultFS", "file:").startswith("file:")
    return False


def _is_databricks() -> bool:
    return "DATABRICKS_RUNTIME_VERSION" in os.environ or "databricks.connect" in sys.modules


def _roots(spark: SparkSession, source: Source) -> dict[str, str]:
    """Each file, with the part of its path that `input` matches."""
    # Hadoop takes `**` for `*`, so it lists all below that, and we match the rest.
    paths = [
        fetch.escaped(path) if os.path.exists(path) else path.partition("/**")[0]
        for path in source.input
    ]
    reader = spark.read.options(**source.reader_options).option("recursiveFileLookup", True)
    files = sorted(map(fetch.plain_path, reader.schema("line string").text(paths).inputFiles()))
    exact = [os.path.abspath(path) for path in source.input if os.path.exists(path)]
    given = [pattern for path in source.input for pattern in python_patterns(path)]
    patterns = list(map(_steps, [*exact, *given]))
    is_filtered = any("/**" in path for path in source.input)
    roots = {file: _root_of(file, patterns) for file in files}
    return {file: root or file for file, root in roots.items() if root or not is_filtered}


def _steps(pattern: str) -> list[str]:
    """The names in a path. A relative one may start at any depth."""
    path = re.sub(r"^\w\w+:(//[^/]*)?", "", pattern)
    steps = [step for step in os.path.normpath(path).split("/") if step not in ("", ".", "..")]
    return steps if path.startswith("/") else ["**", *steps]


def _root_of(file: str, patterns: list[list[str]]) -> str | None:
    names = file.split("/")
    top = 3 if "://" in file else 1
    ends = (_end_of_match(names, top, steps) for steps in patterns)
    return next(("/".join(names[:end]) for end in ends if end), None)


def _end_of_match(names: list[str], at: int, steps: list[str]) -> int | None:
    if not steps:
        return at
    if steps[0] == "**":
        # At the end of a pattern, it matches each file itself.
        starts = range(at, len(names)) if steps[1:] else [len(names)]
        return next(filter(None, (_end_of_match(names, to, steps[1:]) for to in starts)), None)
    is_match = at < len(names) and (names[at] == steps[0] or fnmatchcase(names[at], steps[0]))
    return _end_of_match(names, at + 1, steps[1:]) if is_match else None


@dataclass(frozen=True)
class _Logs:
    spark: SparkSession
    source: Source

    def folders(self, files: list[str]) -> Iterable[str]:
        """Only above the first and the last, since each search is a request to the store."""
        above = live_files.at_or_above(map(os.path.dirname, (files[0], files[-1])))
        return [folder for folder in above if "=" not in os.path.basename(folder)]

    def table_logs(self, folder: str) -> list[str]:
        if not self._has(folder, f"{{{','.join(live_files.TABLE_LOGS)}}}"):
            return []
        return [log for log in live_files.TABLE_LOGS if self._has(folder, log)]

    def markers(self, folder: str, names: list[str]) -> Mapping[str, str]:
        writes = {write for name in names for write in live_files.WRITE_ID.findall(name)}
        # Databricks' own listing follows the markers.
        if not writes or _is_databricks():
            return {}
        pattern = f"{{{','.join(live_files.MARKERS)}}}*"
        if not is_connect(self.spark):
            return self._texts(folder, pattern)
        # Spark Connect can tell that a hidden file exists, but cannot read it.
        is_one_commit = len(writes) == 1 and self._has(folder, f"_committed_{min(writes)}")
        if not is_one_commit and self._has(folder, pattern):
            raise InputError(
                f"Only the _committed_ files in {folder} tell which of its files count, and Spark "
                "Connect cannot read them. Read it on Databricks, or without Spark Connect."
            )
        return {}

    @property
    def _settings(self) -> dict[str, str]:
        return {name: value for name, value in self.source.reader_options.items() if "." in name}

    def _has(self, folder: str, pattern: str) -> bool:
        """Spark refuses a pattern that matches nothing, though it lists no hidden file."""
        # A folder above the input may be forbidden, and each store says so its own way.
        with suppress(Exception):
            reader = self.spark.read.format("binaryFile").options(**self._settings)
            # Given one path alone, Spark first looks for a stream's log in it, and logs a trace.
            return bool(reader.load([f"{fetch.as_pattern(folder)}/{pattern}"] * 2).columns)
        return False

    def _texts(self, folder: str, pattern: str) -> dict[str, str]:
        """Through Hadoop itself, as Spark's readers skip hidden files."""
        java = self.spark._jvm.org.apache  # type: ignore[union-attr]
        settings = self.spark._jsparkSession.sessionState().newHadoopConf()
        for name, value in self._settings.items():
            settings.set(name, value)
        path = java.hadoop.fs.Path(f"{fetch.as_pattern(folder)}/{pattern}")
        store, texts = path.getFileSystem(settings), {}
        for found in store.globStatus(path) or ():
            stream = store.open(found.getPath())
            texts[found.getPath().getName()] = java.commons.io.IOUtils.toString(stream, "UTF-8")
            stream.close()
        return texts
