"""The columns that folders such as `day=2027-01-01/store=007` give."""

import os
from contextlib import suppress
from urllib.parse import unquote

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs.source_options import Source


def of(source: Source, roots: dict[str, str]) -> tuple[list[str], dict[str, pa.DataType]]:
    """The files to read, and their folders' columns. `roots` has the path that led to each file."""
    recursive = source.reader_option("recursiveFileLookup")
    base = source.reader_option("basePath")
    keys: dict[str, list[str]] = {}
    for file, root in roots.items():
        if base and (at := file.find(tail := os.path.normpath(base.split("://")[-1]) + "/")) >= 0:
            root = file[: at + len(tail) - 1]
        folders = file[len(root) :].split("/")[1:-1]
        if recursive == "true":
            keys[file] = []
        elif all("=" in folder[1:] for folder in folders):
            keys[file] = [unquote(folder.partition("=")[0]) for folder in folders]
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
    files = sorted(keys)
    return files, {key: _type_of({value_in(f, key) for f in files}) for key in keys[files[0]]}


def value_in(file: str, key: str, encoding: str = "utf-8") -> str | None:
    """What the file's folder of that name says. `encoding` is that of escapes such as `%C3%A3`."""
    folders = (folder.partition("=") for folder in reversed(file.split("/")[:-1]))
    value = next(
        v for name, equals, v in folders if equals and unquote(name).lower() == key.lower()
    )
    return None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value, encoding)


def _type_of(values: set[str | None]) -> pa.DataType:
    """Text wherever another type would change a spelling, as from `007` to 7."""
    texts = pa.array(values - {None}, pa.string())
    for kind in (pa.int64(), pa.date32()):
        with suppress(pa.ArrowException):
            if texts.cast(kind).cast(pa.string()).equals(texts):
                return kind
    return pa.string()
