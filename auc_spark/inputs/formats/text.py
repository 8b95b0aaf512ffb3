"""What the formats with no stored types share: lines of UTF-8, and kinds learnt from the first."""

import codecs
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.inputs import compression, names, spelling, storage
from auc_spark.inputs.formats.contents import PIECE_ROWS, Needs
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import InputColumn, Wanted
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.storage import HEAD_BYTES, HEAD_LINES, Share
from auc_spark.inputs.table import in_file

SMALLEST_SPAN_BYTES = 2**22
# A lost disk sector reads as this. Some databases write a single NUL for an empty string.
_LOST_SECTOR = bytes(512)
_TOTAL = re.compile(r"\W*(?:(?:grand )?totals?|sum|summe|gesamt|итого|合计|总计|合計)(?!\w)", re.I)


@dataclass(frozen=True)
class Head:
    """The start of the largest file."""

    file: str
    # The first `HEAD_LINES`, all whole.
    text: str
    # The bytes that were read, as they are encoded, and how many lines they hold.
    start: bytes
    lines: int


def head_of(listing: Listing, whole: bool = False) -> Head:
    file, start = listing.store.head(listing, whole)
    with in_file(file):
        decoded = b"".join(blocks([start], listing.source.encoding, is_whole=False))
    lines = decoded.splitlines(keepends=True)
    is_cut = len(lines) > 2 and len(start) >= HEAD_BYTES
    kept = lines if whole else lines[: min(HEAD_LINES, len(lines) - is_cut)]
    return Head(file, b"".join(kept).decode(), start, len(lines))


def empty(source: Source) -> InputError:
    return InputError(f"The input {', '.join(source.input)} is empty.")


def other_columns(expected: Sequence[str], found: Sequence[str]) -> InputError:
    return InputError(
        f"The files differ in their columns: one has {', '.join(expected)} "
        f"and another {', '.join(found)[:1000]}."
    )


def without_headers(table: pa.Table, header: Sequence[str]) -> pa.Table:
    """Tables that were joined end to end repeat their header."""
    is_header = None
    for name, column in zip(header, table.columns, strict=True):
        is_name = pc.equal(column.fill_null(""), name)
        is_header = is_name if is_header is None else pc.and_(is_header, is_name)
        if not pc.any(is_header).as_py():
            return table
    return table.filter(pc.invert(is_header))


def may_be_total(row: str) -> bool:
    return bool(_TOTAL.match(row))


def ends_in_sum(table: pa.Table, columns: Sequence[InputColumn]) -> bool:
    """Whether some column's last value is the sum of those above it."""
    for texts, column in zip(table.columns, columns, strict=True):
        numbers, _ = spelling.numbers(texts.combine_chunks(), column.decimal)
        last, above = numbers[-1].as_py(), pc.sum(numbers[:-1], min_count=2).as_py()
        if last and above and math.isclose(last, above, rel_tol=1e-6):
            return True
    return False


def columns_of(
    samples: Sequence[tuple[str, set[str]]],
    source: Source,
    wanted: Wanted | None,
    usual_mark: str = spelling.UNSETTLED,
) -> list[InputColumn]:
    """From the values that each column has in the first lines.

    `usual_mark` is the decimal mark of a column that has none there, if the format implies one.
    """
    known = [name for name, _ in samples]
    declared = {
        position: kind
        for name, kind in source.column_types.items()
        for position in names.positions_of(name, known, "column_types")
    }
    marks = [spelling.decimal_mark_of(sample) for _, sample in samples]
    file_mark, columns = "," if "," in marks else ".", []
    for position, ((name, sample), mark) in enumerate(zip(samples, marks, strict=True)):
        if not sample and usual_mark == file_mark:
            mark = file_mark
        elif mark == spelling.UNSETTLED and sample and all(file_mark in text for text in sample):
            mark = spelling.PRESUMED[file_mark]
        # Twenty values will do where nothing hangs on the kind, and a table may have hundreds.
        matters = not wanted or wanted.explore or names.folded(name) in wanted.in_sql | wanted.keys
        seen = sample if matters else {*islice(sample, 20)}
        kind, is_declared = declared.get(position) or spelling.kind_of(seen), position in declared
        decimal = source.decimal or mark
        columns.append(InputColumn(name, kind, decimal, is_in_text=True, is_declared=is_declared))
    return columns


def needs(listing: Listing, has_line_for_row: bool) -> Needs:
    if is_fetched_whole(listing):
        return Needs.WHOLE_FILE
    return Needs.ANY_LINES if has_line_for_row else Needs.ALL_LINES


def is_fetched_whole(listing: Listing) -> bool:
    """Whether Spark's reader of lines would fail to find them."""
    return not compression.hadoop_unpacks(listing.files) or _has_wide_newlines(listing.source)


def shares(
    listing: Listing, row_bytes: float, has_line_for_row: bool, cores: int
) -> Iterator[Share]:
    sizes = {file: os.path.getsize(file) for file in listing.files}
    step = max(min(sum(sizes.values()) / (2 * cores), PIECE_ROWS * row_bytes), SMALLEST_SPAN_BYTES)
    can_cut = has_line_for_row and not _has_wide_newlines(listing.source)
    for file, size in sizes.items():
        parts = int(-(-size // step)) if can_cut and not compression.codec_of(file) else 1
        rows = int(compression.unpacked_size(file) / parts / row_bytes) + 1
        for part in range(parts):
            span = (size * part // parts, size * (part + 1) // parts) if parts > 1 else None
            yield Share(file, rows, span)


def blocks(
    chunks: Iterable[bytes], encoding: str | None, is_whole: bool = True, by_line: bool = True
) -> Iterator[bytes]:
    """UTF-8, in whole lines. Without `is_whole`, the bytes may stop within a character."""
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
                f"A file holds bytes that are not {(encoding or 'utf-8').upper()} text. Set "
                "`encoding` to the file's, such as cp1252, gbk or utf-16. If it is no text file, "
                "set `input_format` (--input-format)."
            ) from None
        size += len(last := waiting[-1])
        end = last.rfind(b"\n") + 1 if chunk and by_line else len(last)
        if size and (chunk is None or (end and size >= storage.CHUNK_BYTES // 2)):
            yield _cleaned(b"".join([*waiting[:-1], last[:end]]))
            waiting, size = [last[end:]], len(last) - end


def line_number(share: Share, encoding: str | None, line: bytes) -> int | None:
    """Where the line first stands in the file. Counting is left until a message needs it."""
    whole_line, above = re.compile(rb"(?m)^%b\r?$" % re.escape(line)), 0
    whole_file = Share(share.file, content=share.content).chunks() if share.lines is None else ()
    for block in blocks(whole_file, encoding):
        if found := whole_line.search(block):
            return above + block.count(b"\n", 0, found.start()) + 1
        above += block.count(b"\n")
    return None


def _cleaned(block: bytes) -> bytes:
    """Without byte-order marks, of which files that were joined end to end have several."""
    # A search for one byte is much the faster, and nearly always says no.
    if b"\0" in block and _LOST_SECTOR in block:
        raise InputError(compression.DAMAGED)
    if codecs.BOM_UTF8[:1] in block:
        return block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return block


def _has_wide_newlines(source: Source) -> bool:
    return (source.encoding or "").startswith(("utf-16", "utf-32"))
