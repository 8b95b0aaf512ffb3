"""Writes a result to one local file, in the form that the file's ending names."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from auc_spark.errors import OptionError
from auc_spark.options import Options
from auc_spark.results.errors import OutputError, StorageError, cause_of
from auc_spark.results.exports.json_rows import to_json
from auc_spark.results.exports.markdown import to_markdown
from auc_spark.results.exports.spreadsheet import to_csv
from auc_spark.results.exports.workbook import to_workbook
from auc_spark.results.identity import paths_in
from auc_spark.results.storage import is_remote, local_path

if TYPE_CHECKING:
    from auc_spark.results.result import Result

# The first three hold the whole result, and the others the one table that is named.
FORMS: dict[str, Callable[[Result, str], bytes]] = {
    ".html": lambda result, _: result.to_html().encode(),
    ".xlsx": lambda result, _: to_workbook(result),
    ".md": lambda result, _: to_markdown(result).encode(),
    ".csv": lambda result, table: to_csv(result.to_arrow(table)),
    ".json": lambda result, table: "".join(to_json(result.to_arrow(table))).encode(),
}


def form_of(file: str) -> str:
    ending = Path(file).suffix.lower()
    if ending not in FORMS:
        raise OptionError(f"The name of the file must end in one of {', '.join(FORMS)}: {file}")
    return ending


def export(result: Result, file: str, table: str | None = None) -> None:
    write_file(file, FORMS[form_of(file)](result, table or "metrics"))


def refuse_to_replace_input(file: str, source: Mapping[str, Any], options: Options) -> None:
    """A file among the inputs would replace one of them, or be read as one by the next run."""
    path = local_file(file).resolve()
    for given in (*paths_in(source.get("input")), *paths_in(options.label_input)):
        pattern = os.path.realpath(local_path(given))
        # Readers take a folder's tables, and pass over a page or a note in it.
        places = [path] if path.suffix.lower() in (".html", ".md") else [path, *path.parents]
        if any(str(place) == pattern or place.match(pattern) for place in places):
            raise OutputError(f"{file} is part of the input {given}. Write it somewhere else.")


def local_file(file: str | os.PathLike[str]) -> Path:
    if is_remote(os.fspath(file)):
        raise OutputError(f"{file} is not on this machine. Write the file here, and then copy it.")
    return Path(local_path(os.fspath(file)))


def write_file(file: str | os.PathLike[str], content: bytes) -> None:
    path = local_file(file)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, must not be replaced.
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise OutputError(f"Cannot write {path}: {cause_of(error)}.") from None
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {cause_of(error)}.") from None


def _replace(path: Path, content: bytes) -> None:
    """Writes beside the file first, so that a full disk leaves an earlier one whole."""
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
