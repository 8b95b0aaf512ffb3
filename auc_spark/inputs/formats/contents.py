"""What a format tells about its files: their columns, their shares, and how to read a share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from auc_spark.errors import AucSparkError, InputError
from auc_spark.inputs import compression
from auc_spark.inputs.names import InputColumn
from auc_spark.inputs.storage import Share

if TYPE_CHECKING:
    from auc_spark.inputs.formats.columnar import Footer

PIECE_ROWS = 2**21
# Gives a share's rows, with the columns at these positions. It is sent to Spark's tasks.
Read = Callable[[Share, Sequence[int]], Iterator[pa.Table]]


class Needs(Enum):
    """What Spark must fetch for a task that cannot open the file."""

    ANY_LINES = auto()
    ALL_LINES = auto()
    WHOLE_FILE = auto()
    # The rows were read when the files were described.
    NOTHING = auto()


@dataclass(frozen=True)
class Contents:
    columns: list[InputColumn]
    types: list[pa.DataType]
    # Cuts the files for so many cores. Unless it needs nothing, they must be on this disk.
    shares: Callable[[int], Iterable[Share]]
    read: Read
    needs: Needs
    # Of a format that stores its types, by file.
    footers: Mapping[str, Footer] = field(default_factory=dict)
    # By a column's position: why it cannot be used, and in which files.
    faults: Mapping[int, tuple[str, list[str]]] = field(default_factory=dict)


def not_in_format(title: str) -> InputError:
    return InputError(
        f"A file is not in the {title} format. Name its format with `input_format`, as in "
        "--input-format csv."
    )


@contextmanager
def opened_as(share: Share, title: str, *signatures: bytes) -> Iterator[pa.NativeFile]:
    """Explains a library's failure to read the file. `signatures` are how such files start."""
    with share.opened() as file:
        if signatures and not compression.starts_with(file, *signatures):
            raise not_in_format(title)
        try:
            yield file
        except (AucSparkError, MemoryError):
            raise
        except Exception as error:
            # Only a failure of the disk has an error number, and a retry may get past that.
            if getattr(error, "errno", None):
                raise
            reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
            raise InputError(
                f"A file cannot be read as {title} ({reason}). If it is truncated or damaged, "
                "write it again or leave it out."
            ) from None


def library(module: str, package: str, title: str) -> Any:
    """pip installs these with auc-spark, but the zip for spark-submit cannot hold native code."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{title} files need a further package: pip install {package}") from None
