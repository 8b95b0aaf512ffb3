"""Writes a result to one local file, in the form that the file's ending names."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import pyarrow as pa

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

_OF_THE_RESULT: dict[str, Callable[[Result], bytes]] = {
    ".html": lambda result: result.to_html().encode(),
    ".xlsx": to_workbook,
    ".md": lambda result: to_markdown(result).encode(),
}
_OF_ONE_TABLE: dict[str, Callable[[pa.Table], bytes]] = {
    ".csv": to_csv,
    ".json": lambda table: "".join(to_json(table)).encode(),
}
FORMS = (*_OF_THE_RESULT, *_OF_ONE_TABLE)


def form_of(file: str) -> str:
    ending = Path(file).suffix.lower()
    if ending not in FORMS:
        raise OptionError(f"The name of the file must end in one of {', '.join(FORMS)}: {file}")
    return ending


def export(
    result: Result, file: str, table: str | None = None, columns: Sequence[str] = ()
) -> None:
    """`table` and `columns` choose what goes into a file that holds one table."""
    form = form_of(file)
    if form in _OF_THE_RESULT:
        write_file(file, _OF_THE_RESULT[form](result))
    else:
        rows = result.to_arrow(table or "metrics")
        write_file(file, _OF_ONE_TABLE[form](rows.select(columns) if columns else rows))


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
