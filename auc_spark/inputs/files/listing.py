"""The files behind `input`: their names, their format and their partition columns."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import product
from typing import TYPE_CHECKING
from urllib.parse import unquote

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs.source_options import FILE_FORMATS, OUR_READER_OPTIONS, Source

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CODECS = {"gz": "gzip", "gzip": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd"}
# Beside one of these, a folder also holds the files of deleted and rewritten rows.
TABLE_LOGS = {
    "_delta_log/*.json": "delta",
    ".hoodie/hoodie.properties": "hudi",
    "metadata/*.metadata.json": "iceberg",
}
_HADOOP_CODECS = ("deflate", "snappy", "lz4")
_HIDDEN = re.compile(r"^\.|^_[^=]*$|\._COPYING_$")
_UNREADABLE = ("xlsx", "xls", "ods", "zip", "feather", "arrow", "pkl")
# The files in a folder that match `TABLE_LOGS`.
Logs = Callable[[str], list[str]]


@dataclass(frozen=True)
class Listing:
    source: Source
    files: list[str]
    # What `input` names, with its patterns filled in.
    roots: list[str]
    format: str
    # The columns that folders such as `day=2027-01-01` give.
    partitions: dict[str, pa.DataType]
    # Whether this process can open the files.
    is_local: bool
    spark: SparkSession | None = None

    @classmethod
    def local(cls, source: Source) -> Listing:
        roots = sorted({root for path in source.input for root in local_roots(path)})
        files = {file: root for root in roots for file in _walk(root) if os.path.getsize(file)}
        return cls.of(source, files, _local_logs, True)

    @classmethod
    def of(cls, source: Source, roots: dict[str, str], logs_in: Logs, is_local: bool) -> Listing:
        """`roots` gives, for each file, the path through which `input` reached it."""
        if not roots:
            raise InputError(
                f"The input {', '.join(source.input)} is empty, or holds no data files. In a "
                "folder, names that start with _ or a dot are skipped."
            )
        _refuse_table_formats(list(roots), logs_in, is_local)
        keys = _partition_keys(source, roots)
        files = sorted(keys)
        file_format = source.input_format or _format_of(files)
        source.check_fits(file_format)
        partitions = {
            key: _type_of({folder_value(f, key) for f in files}) for key in keys[files[0]]
        }
        return cls(source, files, sorted(set(roots.values())), file_format, partitions, is_local)


def why_spark_must_list(source: Source) -> str | None:
    """None if this process can find and open the files."""
    for name in source.reader_options:
        if name.lower() not in OUR_READER_OPTIONS:
            return f"the reader option {name!r}"
    if not source.input or source.input_format not in (None, *FILE_FORMATS):
        return f"`{next(n for n in ('table', 'sql', 'input_format') if getattr(source, n))}`"
    if any(re.match(r"\w\w+:/", local_path(path)) for path in source.input):
        return "a remote path"
    for root in (root for path in source.input for root in local_roots(path, must_exist=False)):
        if os.path.isdir(os.path.join(root, "_spark_metadata")):
            return "the output of a stream"
        extension = os.path.splitext(next(_walk(root), ""))[1][1:].lower()
        if extension in ("avro", *_HADOOP_CODECS):
            return f"a file that ends in .{extension}"
    return None


def local_path(path: str) -> str:
    return re.sub(r"^file:(?://(?:localhost)?(?=/))?", "", path)


def local_roots(path: str, must_exist: bool = True) -> list[str]:
    """`scores [final].csv` is a file's name if there is such a file, and otherwise a pattern."""
    plain = local_path(path)
    exact = list(filter(os.path.exists, [plain, unquote(plain)] if plain != path else [plain]))
    matches = (found for pattern in without_braces(plain) for found in glob.glob(pattern))
    roots = exact[:1] or [root for root in matches if not _HIDDEN.search(os.path.basename(root))]
    if must_exist and not roots:
        raise InputError(f"The input {path} does not exist.")
    return list(map(os.path.abspath, roots))


def without_braces(pattern: str) -> list[str]:
    if not (found := re.fullmatch(r"(.*)\{([^{}]*)\}(.*)", pattern)):
        return [pattern]
    return [p for one in found[2].split(",") for p in without_braces(found[1] + one + found[3])]


def folder_value(file: str, key: str) -> str | None:
    value = unquote(re.findall(f"/{re.escape(key)}=([^/]*)(?=/)", file, re.IGNORECASE)[-1])
    return None if value == "__HIVE_DEFAULT_PARTITION__" else value


def escaped(path: str) -> str:
    """So that Spark takes no character of it for a pattern."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path)


def _walk(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path.replace(os.sep, "/")
        return
    for name in sorted(os.listdir(path)):
        yield from () if _HIDDEN.search(name) else _walk(os.path.join(path, name))


def _local_logs(folder: str) -> list[str]:
    return [file for log in TABLE_LOGS for file in glob.glob(f"{glob.escape(folder)}/{log}")[:1]]


def _refuse_table_formats(files: list[str], logs_in: Logs, is_local: bool) -> None:
    folders = set(map(os.path.dirname, files if is_local else (files[0], files[-1])))
    folders |= set(map(os.path.realpath, folders)) if is_local else set()
    above = {f[: end.start()] for f in folders for end in re.finditer(r"(?<=[^/:])(/|$)", f)}
    for folder in sorted(f for f in above if is_local or "=" not in os.path.basename(f)):
        for file, (log, name) in product(logs_in(folder), TABLE_LOGS.items()):
            if fnmatch(file, f"*/{log}") and (name != "iceberg" or f"{folder}/data" in above):
                raise InputError(
                    f"{folder} is a table in the {name} format, whose files hold deleted rows too. "
                    f"Give that folder, set `input_format` to {name}, and add its jars to Spark. "
                    "Or read it with its own library, and pass the Arrow table."
                )


def _partition_keys(source: Source, roots: dict[str, str]) -> dict[str, list[str]]:
    """The files to read, each with the names in its `name=value` folders."""
    recursive = source.reader_option("recursiveFileLookup")
    base = source.reader_option("basePath")
    keys: dict[str, list[str]] = {}
    for file, root in roots.items():
        if base and (at := file.find(tail := os.path.normpath(base.split("://")[-1]) + "/")) >= 0:
            root = file[: at + len(tail) - 1]
        folders = file[len(root) :].split("/")[1:-1]
        if recursive == "true" or all("=" in folder[1:] for folder in folders):
            keys[file] = [] if recursive == "true" else [f.partition("=")[0] for f in folders]
        elif recursive is None:
            raise InputError(
                f"The input has a subfolder that is not named like day=2027-01-01: {file}. Set the "
                "reader option recursiveFileLookup to true to read it, or to false to leave it out."
            )
    examples = {"/".join(names).lower(): file for file, names in keys.items()}
    if len(examples) != 1:
        two = " and ".join(list(examples.values())[:2])
        raise InputError(
            f"The input's files are not partitioned alike: {two}. Set the reader option "
            "recursiveFileLookup=true to read them all, without the folders' columns."
        )
    return keys


def _type_of(values: set[str | None]) -> pa.DataType:
    """Text wherever another type would change a spelling, as from `007` to 7."""
    texts = pa.array(values - {None}, pa.string())
    for kind in (pa.int64(), pa.date32()):
        with suppress(pa.ArrowException):
            if texts.cast(kind).cast(pa.string()).equals(texts):
                return kind
    return pa.string()


def _format_of(files: list[str]) -> str:
    examples = {}
    for file in files:
        stem = re.sub(rf"\.({'|'.join([*CODECS, *_HADOOP_CODECS])})$", "", file.lower())
        extension = os.path.splitext(stem)[1][1:]
        if extension in _UNREADABLE:
            raise InputError(f"auc-spark cannot read {file}. Save it as CSV or Parquet.")
        if extension in FILE_FORMATS or extension == "avro":
            examples[FILE_FORMATS.get(extension, extension)] = file
    if len(examples) > 1:
        raise InputError(
            f"The input mixes formats: {' and '.join(examples.values())}. "
            "Name only the score files, with a glob such as 'scores/*.csv'."
        )
    # Spark's own default, for files such as Hive's 000000_0.
    return next(iter(examples), "parquet")
