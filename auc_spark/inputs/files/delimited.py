"""Reads CSV files as people export them. Every field is text, so `007` is not 7."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from auc_spark.errors import InputError
from auc_spark.inputs import spelling
from auc_spark.inputs.files import text
from auc_spark.inputs.files.layout import HEADER_WITHIN_ROWS, layout_of, rows_in
from auc_spark.inputs.names import Column, Wanted, folded
from auc_spark.inputs.source_options import Source
from auc_spark.secrets import redact

_LONGEST_QUOTED_BYTES = 2**26
_SPANS_LINES = " If a quoted field spans lines, set the reader option multiLine=true."


@dataclass(frozen=True)
class Delimited:
    source: Source
    columns: list[Column]
    # Folded, and empty if the files have none.
    header: list[str]
    delimiter: str
    quote: str
    escape: str
    # Whether tasks can share a file, as each line is a row.
    can_split: bool

    @classmethod
    def of(cls, head: str, source: Source, wanted: Wanted | None) -> Self | None:
        quote = source.reader_option("quote", '"')
        escape = source.reader_option("escape")
        named = {folded(name.partition("#")[0]) for _, name in wanted.columns} if wanted else set()
        head = _without_comments(head.encode(), source).decode()
        layout = layout_of(head, named, source.delimiter or "", quote, escape)
        if not layout:
            return None
        header = list(map(folded, layout.header))
        if source.reader_option("header") == "false":
            rows, header = [*layout.titles, layout.header, *layout.rows], []
            numbered = [f"_c{i}" for i in range(len(layout.header))]
            layout = replace(layout, header=numbered, rows=rows)
        samples = [(n, spelling.present(layout.column(i))) for i, n in enumerate(layout.names)]
        spans_lines = any("\n" in "".join(row) for row in (layout.header, *layout.rows))
        can_split = source.reader_option("multiLine", str(spans_lines).lower()) != "true"
        columns = text.columns_of(samples, source, wanted)
        return cls(source, columns, header, layout.delimiter, quote, layout.escape, can_split)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema((column.name, pa.string()) for column in self.columns)

    def tables(
        self, chunks: Iterable[bytes], positions: Sequence[int], at_start: bool
    ) -> Iterator[pa.Table]:
        waiting = b""
        for block in text.blocks(chunks, self.source.encoding):
            block = _without_comments(block, self.source)
            block = self._below_header(block) if at_start and self.header else block
            block = waiting + self._in_standard_form(block)
            waiting = b""
            at_start = False
            if self._ends_in_quotes(block):
                waiting = block
            elif block.strip():
                yield self._parsed(block, positions)
            if len(waiting) > _LONGEST_QUOTED_BYTES:
                break
        if waiting:
            raise InputError(f"A quoted field is not closed.{self._about_lines}")

    def _below_header(self, block: bytes) -> bytes:
        """Each file may have titles of its own."""
        rest = io.StringIO(block[: text.HEAD_BYTES].decode(errors="ignore"), newline="")
        rows = rows_in(rest, self.delimiter, self.quote)
        above = []
        for row in filter(lambda row: "".join(row).strip(), rows):
            if list(map(folded, row)) == self.header:
                return block[len(rest.getvalue()[: rest.tell()].encode()) :]
            above.append(row)
            if len(above) > HEADER_WITHIN_ROWS:
                break
        if not above:
            return b""
        nearest = max(above, key=lambda row: len(set(map(folded, row)) & set(self.header)))
        raise InputError(
            f"The files differ in their columns: one has {', '.join(c.name for c in self.columns)} "
            f"and another {', '.join(nearest)[:1000]}."
        )

    @property
    def _about_lines(self) -> str:
        return _SPANS_LINES if self.can_split else ""

    @property
    def _mark(self) -> str:
        return self.delimiter if self.delimiter.isascii() else "\x1f"

    def _in_standard_form(self, block: bytes) -> bytes:
        """With a delimiter of one byte, and quotes inside a field doubled."""
        quote, escape = self.quote.encode(), self.escape.encode()
        if escape not in (quote, b"") and escape in block:
            parts = block.split(escape * 2)
            block = escape.join(part.replace(escape + quote, quote * 2) for part in parts)
        is_wide = self._mark != self.delimiter
        return block.replace(self.delimiter.encode(), self._mark.encode()) if is_wide else block

    def _ends_in_quotes(self, block: bytes) -> bool:
        """Refuses a stray quote, with which Arrow would take the next rows into one field."""
        if not self.quote or self.quote.encode() not in block:
            return False
        mark, quote = (f"\\x{ord(character):02x}" for character in (self._mark, self.quote))
        pad = {" ": "", "\t": " *"}.get(self._mark, "[ \\t]*")
        end = f"{mark}\\r\\n"
        opened = f"{pad}{quote}(?:[^{quote}]|{quote}{quote})*"
        field = f"(?:{opened}{quote}{pad}|{pad}(?:[^ {quote}{end}][^{end}]*)?)"
        data = pa.array([block], pa.large_binary())
        for last in (field, opened):
            if pc.match_substring_regex(data, f"\\A(?:{field}[{end}])*{last}\\z")[0].as_py():
                return last == opened
        raise InputError(
            "A quote inside a quoted field is not doubled, or a quoted field is not closed. If the "
            "file escapes quotes with a backslash, set the reader option escape=\\."
            f"{self._about_lines}"
        )

    def _parsed(self, block: bytes, positions: Sequence[int]) -> pa.Table:
        is_padded = b" " in block or (self._mark != "\t" and b"\t" in block)
        if self.quote and all(
            s.encode() in block for s in (" ", f"{self._mark} ", f" {self.quote}")
        ):
            # To Arrow, a quote after a space opens no field.
            mark, quote = re.escape(self._mark), re.escape(self.quote)
            quoted = f"(?m)(^|{mark}) *({quote}(?:[^{quote}]|{quote}{quote})*{quote})"
            block = re.sub(quoted.encode(), rb"\1\2", block)
        table = self._split(block, positions, is_padded)
        if not pc.all(_is_filled(table)).as_py():
            whole = self._split(block, range(len(self.columns)), is_padded)
            table = table.filter(_is_filled(whole))
        return self._without_headers(table, positions) if self.header else table

    def _without_headers(self, table: pa.Table, positions: Sequence[int]) -> pa.Table:
        """Files that were joined end to end repeat their header."""
        is_header = None
        for position, column in zip(positions, table.columns, strict=True):
            is_name = pc.equal(column.fill_null(""), self.columns[position].name)
            is_header = is_name if is_header is None else pc.and_(is_header, is_name)
            if not pc.any(is_header).as_py():
                return table
        return table.filter(pc.invert(is_header))

    def _split(self, block: bytes, positions: Sequence[int], is_padded: bool) -> pa.Table:
        malformed: list[str] = []

        def judge(row: Any) -> str:
            if not row.text.strip(spelling.SPACES + self._mark + self.quote):
                return "skip"
            malformed.append(row.text)
            return "error"

        fields = [str(position) for position in positions]
        everything = [str(position) for position in range(len(self.columns))]
        reading = arrow_csv.ReadOptions(column_names=everything)
        reading.use_threads, reading.block_size = False, len(block) + 1
        parsing = arrow_csv.ParseOptions(delimiter=self._mark, invalid_row_handler=judge)
        parsing.quote_char = self.quote or False
        as_text = arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(fields, pa.string()),
            include_columns=fields,
            null_values=["", self.source.reader_option("nullValue", "")],
            strings_can_be_null=True,
        )
        try:
            table = arrow_csv.read_csv(pa.BufferReader(block), reading, parsing, as_text)
        except pa.ArrowInvalid:
            shown = redact(malformed[0])[: spelling.SHOWN_CHARACTERS] if malformed else ""
            words = f"A row does not have the header's {len(everything)} fields: '{shown}'."
            raise InputError(words) from None
        if not is_padded:
            return table
        trimmed = (
            pc.ascii_trim(column, " " if self._mark == "\t" else " \t") for column in table.columns
        )
        return pa.table([pc.if_else(pc.equal(c, ""), None, c) for c in trimmed], fields)


def _is_filled(table: pa.Table) -> pa.ChunkedArray:
    return reduce(pc.or_, (column.is_valid() for column in table.columns))


def _without_comments(block: bytes, source: Source) -> bytes:
    mark = source.reader_option("comment")
    return re.sub(rb"(?m)^%b.*\n?" % re.escape(mark.encode()), b"", block) if mark else block
