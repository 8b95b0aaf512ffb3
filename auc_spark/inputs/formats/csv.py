"""CSV files as people export them. Every field is read as text, so `007` is not 7."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from auc_spark.errors import InputError
from auc_spark.inputs import spelling
from auc_spark.inputs.formats import csv_layout, text
from auc_spark.inputs.formats.contents import Contents
from auc_spark.inputs.formats.csv_quotes import Quotes, Quoting
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import InputColumn, Wanted, folded
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.storage import HEAD_BYTES, Share
from auc_spark.secrets import redact

_LONGEST_QUOTED_BYTES = 2**26
_SPANS_LINES = " If a quoted field spans lines, set the reader option multiLine=true."
_PLAIN_QUOTES = " If quotes are plain text in this file, set the reader option quote to nothing."


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    source, head = listing.source, text.head_of(listing)
    quote = source.reader_option("quote", '"')
    layout = csv_layout.layout_of(
        _without_comments(head.text.encode(), source).decode(),
        csv_layout.names_to_find(wanted),
        source.delimiter or "",
        quote,
        source.reader_option("escape"),
    )
    if not layout:
        raise text.empty(source)
    header = list(map(folded, layout.header))
    if source.reader_option("header") == "false":
        rows, header = [*layout.titles, layout.header, *layout.rows], []
        layout = replace(layout, header=[f"_c{i}" for i in range(len(layout.header))], rows=rows)
    samples = [(name, spelling.present(layout.column(i))) for i, name in enumerate(layout.names)]
    # Those who separate fields with commas write fractions with points.
    usual_mark = "." if layout.delimiter == "," else spelling.UNSETTLED
    columns = text.columns_of(samples, source, wanted, usual_mark)
    spans_lines = any("\n" in "".join(row) for row in (layout.header, *layout.rows))
    by_line = source.reader_option("multiLine", str(spans_lines).lower()) != "true"
    reader = _Reader(source, columns, header, layout.delimiter, quote, layout.escape, by_line)
    shares = partial(text.shares, listing, len(head.start) / head.lines, by_line)
    types = [pa.string()] * len(columns)
    return Contents(columns, types, shares, reader.tables, text.needs(listing, by_line))


@dataclass(frozen=True)
class _Reader:
    source: Source
    columns: list[InputColumn]
    # Folded, and empty if the files have none.
    header: list[str]
    delimiter: str
    quote: str
    escape: str
    has_line_for_row: bool

    def tables(self, share: Share, positions: Sequence[int]) -> Iterator[pa.Table]:
        waiting, at_start = b"", share.starts_file
        for block in text.blocks(share.chunks(), self.source.encoding):
            block = _without_comments(block, self.source)
            block = self._below_header(block) if at_start and self.header else block
            block = waiting + self._in_standard_form(block)
            quoting = self._quotes.in_block(block)
            if at_start and quoting is Quoting.WITHIN_LINES:
                block = self._without_total(share, block)
            waiting, at_start = b"", False
            if quoting is Quoting.MALFORMED:
                raise self._bad_quote(share, block)
            if quoting is Quoting.LAST_IS_OPEN:
                waiting = block
            elif block and not block.isspace():
                yield self._rows(share, block, positions, quoting)
            if len(waiting) > _LONGEST_QUOTED_BYTES:
                break
        if waiting:
            raise self._bad_quote(share, waiting)

    def _below_header(self, block: bytes) -> bytes:
        """Each file may have titles of its own."""
        rest = io.StringIO(block[:HEAD_BYTES].decode(errors="ignore"), newline="")
        rows = csv_layout.rows_in(rest, self.delimiter, self.quote)
        above = []
        for row in filter(lambda row: "".join(row).strip(), rows):
            if list(map(folded, row)) == self.header:
                return block[len(rest.getvalue()[: rest.tell()].encode()) :]
            above.append(row)
            if len(above) > csv_layout.HEADER_WITHIN_ROWS:
                break
        if not above:
            return b""
        nearest = max(above, key=partial(csv_layout.named_in, wanted=set(self.header)))
        raise text.other_columns([column.name for column in self.columns], nearest)

    def _without_total(self, share: Share, block: bytes) -> bytes:
        """A table that was saved by hand fits in its first block, and may end in a row of sums."""
        end = block.rfind(b"\n", 0, len(block) - 1) + 1
        if not text.may_be_total(block[end : end + 1000].decode(errors="ignore")):
            return block
        table = self._split(share, self._quotes.without_padding(block), range(len(self.columns)))
        return block[:end] if len(table) and text.ends_in_sum(table, self.columns) else block

    @property
    def _quotes(self) -> Quotes:
        """Arrow takes a delimiter of one byte only."""
        return Quotes(self.delimiter if self.delimiter.isascii() else "\x1f", self.quote)

    def _in_standard_form(self, block: bytes) -> bytes:
        """With the delimiter of `_quotes`, and quotes inside a field doubled."""
        quote, escape = self.quote.encode(), self.escape.encode()
        if escape not in (quote, b"") and escape in block:
            parts = block.split(escape * 2)
            block = escape.join(part.replace(escape + quote, quote * 2) for part in parts)
        if self.delimiter.isascii():
            return block
        return block.replace(self.delimiter.encode(), self._quotes.delimiter.encode())

    def _rows(
        self, share: Share, block: bytes, positions: Sequence[int], quoting: Quoting
    ) -> pa.Table:
        width, block = len(self.columns), self._quotes.without_padding(block)
        numeric = {at for at, c in enumerate(self.columns) if c.kind in ("whole", "number")}
        # Naming the quote character is how a user vouches for such fields.
        is_doubted = quoting is Quoting.ACROSS_LINES and not self.source.reader_option("quote")
        texts = set(range(width)) - numeric if is_doubted else set()
        table = self._split(share, block, sorted(texts.union(positions)))
        for at in texts:
            if value := self._quotes.swallowed_rows(table[str(at)], at, width, numeric):
                raise self._swallowed(share, block, value)
        table = self._trimmed(table.select(list(map(str, positions))), block)
        if not pc.all(_is_filled(table)).as_py():
            whole = self._trimmed(self._split(share, block, range(width)), block)
            table = table.filter(_is_filled(whole))
        names = [self.columns[at].name for at in positions]
        return text.without_headers(table, names) if self.header else table

    def _split(self, share: Share, block: bytes, positions: Sequence[int]) -> pa.Table:
        delimiter, malformed = self._quotes.delimiter, []

        def judge(row: Any) -> str:
            if not row.text.strip(spelling.SPACES + delimiter + self.quote):
                return "skip"
            malformed.append(row.text)
            return "error"

        fields = [str(position) for position in positions]
        everything = [str(position) for position in range(len(self.columns))]
        reading = arrow_csv.ReadOptions(column_names=everything)
        reading.use_threads, reading.block_size = False, len(block) + 1
        parsing = arrow_csv.ParseOptions(delimiter=delimiter, invalid_row_handler=judge)
        parsing.quote_char = self.quote or False
        as_text = arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(fields, pa.string()),
            include_columns=fields,
            null_values=["", self.source.reader_option("nullValue", "")],
            strings_can_be_null=True,
        )
        try:
            return arrow_csv.read_csv(pa.BufferReader(block), reading, parsing, as_text)
        except pa.ArrowInvalid:
            line, shown = self._line(share, "".join(malformed[:1]).encode(), 0)
            fault = f"{line} does not have the header's {len(everything)} fields: {shown}."
            raise InputError(fault) from None

    def _trimmed(self, table: pa.Table, block: bytes) -> pa.Table:
        padding = " " if self.delimiter == "\t" else " \t"
        if not any(character.encode() in block for character in padding):
            return table
        trimmed = (pc.ascii_trim(column, padding) for column in table.columns)
        return pa.table([pc.if_else(pc.equal(c, ""), None, c) for c in trimmed], table.column_names)

    def _bad_quote(self, share: Share, block: bytes) -> InputError:
        line, shown = self._line(share, block, self._quotes.first_fault(block))
        return InputError(
            f"{line} opens a quoted field that is not closed, or in which a quote is not doubled: "
            f"{shown}. If the file escapes quotes with a backslash, set the reader option "
            f"escape=\\.{_SPANS_LINES if self.has_line_for_row else ''}{_PLAIN_QUOTES}"
        )

    def _swallowed(self, share: Share, block: bytes, value: str) -> InputError:
        quoted = self.quote + value.replace(self.quote, self.quote * 2)
        line, shown = self._line(share, block, max(block.find(quoted.encode()), 0))
        following = value.count("\n")
        return InputError(
            f"{line} opens a quote that would take the next {following:,} row(s) into one field: "
            f"{shown}.{_PLAIN_QUOTES} If that is one field, set it to {self.quote}."
        )

    def _line(self, share: Share, block: bytes, at: int) -> tuple[str, str]:
        """What to call the line around this byte, and its text for a message."""
        line = block[block.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0].rstrip(b"\r")
        number = text.line_number(share, self.source.encoding, line)
        shown = redact(line[:1000].decode(errors="ignore"))[: spelling.SHOWN_CHARACTERS]
        return f"Line {number:,}" if number else "A line", f"'{shown}'"


def _is_filled(table: pa.Table) -> pa.ChunkedArray:
    return reduce(pc.or_, (column.is_valid() for column in table.columns))


def _without_comments(block: bytes, source: Source) -> bytes:
    mark = source.reader_option("comment")
    return re.sub(rb"(?m)^%b.*\n?" % re.escape(mark.encode()), b"", block) if mark else block
