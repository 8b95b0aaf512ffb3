"""The first stage: finds the files behind `input`, with their format and their folders' columns."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from urllib.parse import unquote

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs import compression, live_files, partitions
from auc_spark.inputs.formats import EXTENSIONS
from auc_spark.inputs.source_options import OUR_READER_OPTIONS, Source
from auc_spark.inputs.storage import Disk, Store
from auc_spark.inputs.table import in_file
from auc_spark.sql.text import FILE_COLUMN

# What Spark skips, and the `~$scores.xlsx` that Excel keeps beside an open workbook.
_HIDDEN = re.compile(r"^\.|^_[^=]*$|\._COPYING_$|^~\$")
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class Listing:
    source: Source
    files: list[str]
    # What `input` names, with its patterns filled in.
    roots: list[str]
    format: str
    # The columns that folders such as `day=2027-01-01` give.
    partitions: dict[str, pa.DataType]
    store: Store
    # Whether the roots hold further files, which must not be read.
    leaves_out: bool = False
    # The listing that `within` narrowed.
    unpruned: Listing | None = None

    @classmethod
    def of(
        cls, source: Source, roots: dict[str, str], store: Store, logs: live_files.Logs
    ) -> Listing:
        """`roots` gives, for each file, the path through which `input` reached it."""
        live = live_files.among(roots, logs)
        if not live:
            raise InputError(
                f"The input {', '.join(source.input)} is empty, or holds no data files. In a "
                "folder, names that start with _ or a dot are skipped."
            )
        files, columns = partitions.of(source, live)
        file_format = source.input_format or _format_of(files, isinstance(store, Disk))
        source.check_fits(file_format)
        paths = sorted(set(live.values()))
        return cls(source, files, paths, file_format, columns, store, len(live) < len(roots))

    @property
    def is_local(self) -> bool:
        """Whether this process can open the files."""
        return isinstance(self.store, Disk)

    @property
    def folders(self) -> pa.Table:
        """A row for each folder, with the columns that it gives."""
        values = {
            key: pa.array([partitions.value_in(f"{path}/", key) for path in self._paths], "string")
            for key in self.partitions
        }
        return pa.table(values).cast(pa.schema(self.partitions))

    def within(self, kept: Sequence[bool]) -> Listing:
        """Only these rows of `folders`, so that the others' files are never opened."""
        paths = set(compress(self._paths, kept))
        return self.of_files([file for file in self.files if os.path.dirname(file) in paths])

    def of_files(self, files: list[str]) -> Listing:
        if files == self.files:
            return self
        return replace(self, files=files, leaves_out=True, unpruned=self.unpruned or self)

    def all_columns(self, own: Sequence[str]) -> list[str]:
        """The files' own columns, and then those that their paths add."""
        taken = set(map(str.lower, own))
        return [*own, *(n for n in (*self.partitions, FILE_COLUMN) if n.lower() not in taken)]

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(set(map(os.path.dirname, self.files)))


def locate(source: Source) -> Listing:
    """For files that this process can open."""
    roots = sorted({root for path in source.input for root in _roots(path, must_exist=True)})
    files = {file: root for root in roots for file in _walk(root) if os.path.getsize(file)}
    return Listing.of(source, files, Disk(), live_files.LogsOnDisk())


def why_spark_must_list(source: Source) -> str | None:
    """None if this process can find and open the files."""
    for name in source.reader_options:
        if name.lower() not in OUR_READER_OPTIONS:
            return f"the reader option {name!r}"
    if not source.input or source.input_format not in (None, *EXTENSIONS):
        return f"`{next(n for n in ('table', 'sql', 'input_format') if getattr(source, n))}`"
    if any(is_url(local_path(path)) for path in source.input):
        return "a remote path"
    for root in (root for path in source.input for root in _roots(path, must_exist=False)):
        if os.path.isdir(os.path.join(root, live_files.STREAM_LOG)):
            return "the output of a stream"
        extension = compression.extension_of(next(_walk(root), ""))
        if extension in ("avro", *compression.ONLY_IN_HADOOP):
            return f"a file that ends in .{extension}"
    return None


def is_url(path: str) -> bool:
    return bool(re.match(r"\w\w+:/", path))


def local_path(path: str) -> str:
    return re.sub(r"^file:(?://(?:localhost)?(?=/))?", "", path)


def python_patterns(pattern: str) -> list[str]:
    """Hadoop's pattern as Python's, which lacks `{a,b}`, `[^a]` and the backslash."""
    if found := re.fullmatch(r"(.*)(?<!\\)\{([^{}]*)\}(.*)", pattern):
        choices = (found[1] + choice + found[3] for choice in found[2].split(","))
        return [each for choice in choices for each in python_patterns(choice)]
    pattern = re.sub(r"(?<!\\)\[\^", "[!", pattern)
    return [re.sub(r"\\(.)", lambda m: glob.escape(m[1]), pattern) if os.sep == "/" else pattern]


def _roots(path: str, must_exist: bool) -> list[str]:
    """`scores [final].csv` is a file's name if there is such a file, and otherwise a pattern."""
    plain = local_path(path)
    exact = list(filter(os.path.exists, [plain, unquote(plain)] if plain != path else [plain]))
    roots = exact[:1] or [root for each in python_patterns(plain) for root in _matches(each)]
    if must_exist and not roots:
        raise InputError(f"The input {path} does not exist.")
    return list(map(os.path.abspath, roots))


def _matches(pattern: str) -> Iterator[str]:
    """No wildcard matches a hidden name, such as the `_temporary` of a job that failed."""
    fixed = _WILDCARD.split(pattern)[0].count("/")
    for found in glob.glob(pattern, recursive=True):
        names = set(found.split("/")[fixed:]) - set(pattern.split("/"))
        if not any(map(_HIDDEN.search, names)):
            yield found


def _walk(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path.replace(os.sep, "/")
        return
    for name in sorted(os.listdir(path)):
        yield from () if _HIDDEN.search(name) else _walk(os.path.join(path, name))


def _format_of(files: list[str], is_local: bool) -> str:
    examples = {}
    for file in files:
        with in_file(file):
            extension = compression.extension_of(compression.name_inside(file, is_local))
        if extension in EXTENSIONS or extension == "avro":
            examples[EXTENSIONS.get(extension, extension)] = file
    if len(examples) > 1:
        raise InputError(
            f"The input mixes formats: {' and '.join(examples.values())}. "
            "Name only the score files, with a glob such as 'scores/*.csv'."
        )
    # Spark's own default, for files such as Hive's 000000_0.
    return next(iter(examples), "parquet")
