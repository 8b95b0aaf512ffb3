"""Checks a CSV file's quotes. Arrow takes a stray one as given, and the next rows as one field."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.inputs import spelling
from auc_spark.metrics.columns import Array
from auc_spark.spark.arrow import in_one_piece


class Quoting(Enum):
    """What the quoted fields of a block do."""

    WITHIN_LINES = auto()
    ACROSS_LINES = auto()
    LAST_IS_OPEN = auto()
    MALFORMED = auto()


@dataclass(frozen=True)
class Quotes:
    # Each is one byte. A quote inside a field is doubled.
    delimiter: str
    quote: str

    def in_block(self, block: bytes) -> Quoting:
        if not self.quote or self.quote.encode() not in block:
            return Quoting.WITHIN_LINES
        (short, _), (field, opened) = self._patterns(r"\r\n"), self._patterns("")
        forms = {
            Quoting.WITHIN_LINES: f"(?:{short}{self._end})*{short}",
            Quoting.ACROSS_LINES: f"(?:{field}{self._end})*{field}",
            Quoting.LAST_IS_OPEN: f"(?:{field}{self._end})*{opened}",
        }
        data = pa.array([block], pa.large_binary())
        for quoting, form in forms.items():
            if pc.match_substring_regex(data, rf"\A{form}\z")[0].as_py():
                return quoting
        return Quoting.MALFORMED

    def first_fault(self, block: bytes) -> int:
        """Where the first field starts that is not well formed."""
        sound = rf"\A(?:{self._patterns('')[0]}{self._end})*"
        data = pa.array([block], pa.large_binary())
        rest = pc.replace_substring_regex(data, sound, "", max_replacements=1)
        return len(block) - len(rest[0].as_py())

    def without_padding(self, block: bytes) -> bytes:
        """To Arrow, a quote after a space opens no field."""
        signs = (self.quote, " ", f" {self.quote}", f"{self.delimiter} ")
        if not self.quote or not all(sign.encode() in block for sign in signs):
            return block
        delimiter, quote = re.escape(self.delimiter), re.escape(self.quote)
        quoted = f"(?m)(^|{delimiter}) *({quote}(?:[^{quote}]|{quote}{quote})*{quote})"
        return re.sub(quoted.encode(), rb"\1\2", block)

    def swallowed_rows(
        self, values: pa.ChunkedArray, position: int, width: int, numeric: Set[int]
    ) -> str | None:
        """The first value that is really the end of one row and the start of the next.

        `"Big sale` in one row and `TV 55"` in a later one make a valid field of all between them.
        Its first two lines then complete two rows, with numbers in the `numeric` columns.
        """
        texts = in_one_piece(values)
        texts = texts.filter(pa.array(_counts(texts, self.delimiter) >= width - 1))
        for value in texts.filter(pc.match_substring(texts, "\n")).to_pylist():
            lines = [line.split(self.delimiter) for line in value.split("\n") if line.strip()]
            lengths = [width - position, width if len(lines) > 2 else position + 1]
            if list(map(len, lines[:2])) == lengths and _has_numbers(
                [*enumerate(lines[0], position), *enumerate(lines[1])], numeric
            ):
                return value
        return None

    @property
    def _end(self) -> str:
        return rf"[\x{ord(self.delimiter):02x}\r\n]"

    def _patterns(self, forbidden: str) -> tuple[str, str]:
        """Of a field, and of a quoted one up to its closing quote, without these characters."""
        quote, end = rf"\x{ord(self.quote):02x}", self._end[1:-1]
        pad = {" ": "", "\t": " *"}.get(self.delimiter, r"[ \t]*")
        opened = f"{pad}{quote}(?:[^{quote}{forbidden}]|{quote}{quote})*"
        return f"(?:{opened}{quote}{pad}|{pad}(?:[^ {quote}{end}][^{end}]*)?)", opened


def _counts(texts: pa.Array, character: str) -> Array:
    """How often each text holds it. Arrow's own count takes as long as parsing the file."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32)[texts.offset :][: len(texts) + 1]
    places = np.flatnonzero(np.frombuffer(data or b"", np.uint8) == ord(character))
    return np.diff(places.searchsorted(bounds))


def _has_numbers(cells: Sequence[tuple[int, str]], numeric: Set[int]) -> bool:
    texts = spelling.present(cell for position, cell in cells if position in numeric)
    return bool(texts) and all(map(spelling.is_number, texts))
