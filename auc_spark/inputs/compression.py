"""Unpacks gzip, bzip2, Zstandard, xz and zip."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from auc_spark.errors import InputError

# By file extension.
CODECS = {
    **dict.fromkeys(("gz", "gzip"), "gzip"),
    **dict.fromkeys(("zst", "zstd"), "zstd"),
    **{name: name for name in ("bz2", "xz", "zip")},
}
ONLY_IN_HADOOP = ("deflate", "snappy", "lz4")
DAMAGED = "A file is truncated or damaged. Write it again, or leave it out."
_SIGNATURES = {
    "gzip": (b"\x1f\x8b",),
    "zstd": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
    "bz2": (b"BZh",),
    "xz": (b"\xfd7zXZ",),
    "zip": (b"PK",),
}
_SAMPLE_BYTES = 2**21


def extension_of(file: str) -> str:
    return os.path.splitext(file)[1][1:].lower()


def codec_of(file: str) -> str | None:
    return CODECS.get(extension_of(file))


def hadoop_unpacks(files: Iterable[str]) -> bool:
    return not any(file.lower().endswith((".xz", ".zip")) for file in files)


@contextmanager
def unpacked(stored: pa.NativeFile, file: str) -> Iterator[Any]:
    """A stream of what the file holds.

    The name alone is no proof of packing: `scores.parquet.gzip` is a plain Parquet file.
    """
    codec = codec_of(file)
    if not codec or not starts_with(stored, *_SIGNATURES[codec]):
        yield stored
        return
    try:
        if codec == "zip":
            archive = zipfile.ZipFile(stored)
            yield _opened(archive, _member(archive))
        elif codec == "xz":
            with lzma.open(stored) as stream:
                yield stream
        else:
            yield pa.CompressedInputStream(stored, codec)
    except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        # Only a failure of the disk has an error number, and a retry may get past that.
        raise (error if getattr(error, "errno", None) else InputError(DAMAGED)) from None


def starts_with(stored: pa.NativeFile, *signatures: bytes) -> bool:
    start = stored.read(max(map(len, signatures)))
    stored.seek(0)
    return start.startswith(signatures)


def unpacked_size(file: str) -> float:
    """Of a packed file, estimated from how its start unpacks."""
    size = os.path.getsize(file)
    if not codec_of(file):
        return size
    with suppress(InputError), pa.OSFile(file) as stored, unpacked(stored, file) as stream:
        length = len(stream.read(_SAMPLE_BYTES))
        return length * size / stored.tell() if length == _SAMPLE_BYTES else length
    return 0


def name_inside(file: str, is_local: bool) -> str:
    """The name without the codec's extension or, for a zip on this disk, that of its one file."""
    if codec_of(file) == "zip" and is_local and zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            return _member(archive)
    is_packed = codec_of(file) or extension_of(file) in ONLY_IN_HADOOP
    return os.path.splitext(file)[0] if is_packed else file


def _member(archive: zipfile.ZipFile) -> str:
    # macOS adds hidden files of its own, and folders end in a slash.
    names = [name for name in archive.namelist() if os.path.basename(name)[:1] not in ("", ".")]
    if len(names) != 1:
        raise InputError(
            f"A zip must hold one file, and this holds {', '.join(names[:5]) or 'none'}. Unpack "
            "it, and name the score files."
        )
    return names[0]


def _opened(archive: zipfile.ZipFile, name: str) -> Any:
    try:
        return archive.open(name)
    except RuntimeError:
        raise InputError(
            "The zip has a password, or a compression that Python lacks. Unpack it first."
        ) from None
