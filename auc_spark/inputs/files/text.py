"""What CSV and JSON share: a file's bytes, as UTF-8 in blocks of whole lines."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs import names, spelling
from auc_spark.inputs.files.listing import CODECS
from auc_spark.inputs.names import Column, Wanted
from auc_spark.inputs.source_options import Source

HEAD_LINES, HEAD_BYTES = 1_000, 2**22
BLOCK_BYTES = 2**22
CORRUPT = (
    "A file is truncated, corrupt or in another format. Write it again, leave it out, "
    "or set `input_format`."
)

# Of a plain file, the bytes within which a share of its lines start. None is the whole file.
Span = tuple[int, int] | None


def codec_of(file: str) -> str | None:
    return CODECS.get(os.path.splitext(file)[1][1:].lower())


def has_wide_newlines(encoding: str | None) -> bool:
    return (encoding or "").startswith(("utf-16", "utf-32"))


def chunks_of(file: str, span: Span = None) -> Iterator[bytes]:
    with open(file, "rb") as raw:
        if span is None:
            stream = pa.input_stream(file, codec_of(file))
            try:
                yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
            except OSError as error:
                raise error if error.errno else InputError(CORRUPT) from None
            return
        if span[0]:
            raw.seek(span[0] - 1)
            raw.readline()
        while raw.tell() < span[1] and (chunk := raw.read(min(BLOCK_BYTES, span[1] - raw.tell()))):
            yield chunk if chunk.endswith(b"\n") else chunk + raw.readline()


def blocks(
    chunks: Iterable[bytes], encoding: str | None, is_whole: bool = True, by_line: bool = True
) -> Iterator[bytes]:
    """Without `is_whole`, the bytes may stop in the middle of a character."""
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    waiting = []
    size = 0
    for chunk in chain(chunks, [None]):
        try:
            if chunk is None or encoding or not chunk.isascii() or decoder.getstate()[0]:
                waiting.append(decoder.decode(chunk or b"", is_whole and chunk is None).encode())
            else:
                waiting.append(chunk)
        except UnicodeError:
            raise InputError(
                f"A file holds bytes that are not {(encoding or 'utf-8').upper()} text. "
                "Set `encoding` to the file's, such as cp1252, gbk or utf-16."
            ) from None
        size += len(last := waiting[-1])
        end = last.rfind(b"\n") + 1 if chunk and by_line else len(last)
        if size and (chunk is None or (end and size >= BLOCK_BYTES // 2)):
            yield b"".join([*waiting[:-1], last[:end]]).removeprefix(codecs.BOM_UTF8)
            waiting, size = [last[end:]], len(last) - end


def columns_of(
    samples: Sequence[tuple[str, set[str]]], source: Source, wanted: Wanted | None
) -> list[Column]:
    """From the values that each column has in the first lines."""
    known = [name for name, _ in samples]
    declared = {
        position: kind
        for name, kind in source.column_types.items()
        for position in names.positions_of(name, known, "column_types")
    }
    marks = [spelling.decimal_mark_of(sample) for _, sample in samples]
    file_mark, columns = "," if "," in marks else ".", []
    for position, ((name, sample), mark) in enumerate(zip(samples, marks, strict=True)):
        # 1.020 is a thousand and twenty only among smaller whole numbers.
        if mark == spelling.UNSETTLED and sample and all(file_mark in text for text in sample):
            mark = file_mark
        # Nothing hangs on the kind of the others, and a table may have hundreds.
        matters = not wanted or wanted.explore or names.folded(name) in wanted.in_sql | wanted.keys
        kind = declared.get(position) or spelling.kind_of(
            sample if matters else {*islice(sample, 20)}
        )
        columns.append(Column(name, kind, source.decimal or mark, is_in_text=True))
    return columns


def unpacked_size(file: str) -> float:
    """Of a compressed file, estimated from how its start unpacks."""
    if not (codec := codec_of(file)):
        return os.path.getsize(file)
    with suppress(OSError), pa.CompressedInputStream(raw := pa.OSFile(file), codec) as stream:
        return len(stream.read(2**21)) * os.path.getsize(file) / raw.tell()
    return 0
