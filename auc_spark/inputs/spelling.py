"""Reads numbers, booleans and missing values that are written as text."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.options import limits

MISSING_WORDS = ("", "na", "n/a", "nan", "null", "#n/a", "#na", "<na>", "\\n", "(null)")
# The further ones are no numbers, but could be the name of a class.
NO_NUMBER_WORDS = (
    *MISSING_WORDS,
    "none",
    "nil",
    "missing",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    ".",
)
SPACES = " \t\r\n\u00a0\u202f\u2009"
SHOWN_CHARACTERS = 80
# The decimal mark of a column whose first lines showed none.
UNSETTLED = "?"
# That of a column whose first lines were all like 1.299. They are fractions, unless a whole number
# such as 700 turns up later.
PRESUMED = {".": ".?", ",": ",?"}
TOO_LARGE = (
    "a whole number past 2^53, where scores that differ would tie. Shift or scale it with `derive`."
)

# These patterns run both in Python and in Arrow.
WHOLE = "[+-]?(?:0|[1-9][0-9]*)"
DATE = "[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
_LEAD = "[+-]?[1-9][0-9]{0,2}"
_GROUPERS = {".": ",'\u2019 \u00a0\u202f\u2009", ",": ".'\u2019 \u00a0\u202f\u2009"}
_WITH_MARK = {
    mark: f"(?:{_LEAD}(?:[{groupers}][0-9]{{3}})+(?:[{mark}][0-9]*)?"
    f"|[+-]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+))[{SPACES}]?%?"
    f"|[+-]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)[eE][+-]?[0-9]+|[+-]?(?i:inf|infinity)"
    for mark, groupers in _GROUPERS.items()
}
NUMBER = "|".join(_WITH_MARK.values())
is_number = re.compile(NUMBER).fullmatch
is_doubtful = re.compile(f"{_LEAD}[.,][0-9]{{3}}").fullmatch
_CURRENCY_SIGNS = "$€£¥₹₩₽₺₪"
# With any letters before it, as in `R$` and `US$`.
_CURRENCY = f"(?:[A-Z]{{0,2}}[{_CURRENCY_SIGNS}])"
# Each takes the currency off an amount. Accountants write a negative one in brackets.
_WITHOUT_CURRENCY = (
    (rf"^(?:\({_CURRENCY}|{_CURRENCY}[{SPACES}]*\()[{SPACES}]*([0-9.,]+)\)$", r"-\1"),
    (f"^([+-]?){_CURRENCY}[{SPACES}]*", r"\1"),
    (f"[{SPACES}]*{_CURRENCY}$", ""),
)
_EITHER_WAY = "as a whole number or as a fraction. Set `decimal` to the file's mark, '.' or ','."


def present(values: Iterable[str]) -> set[str]:
    texts = {value.strip(SPACES).replace("\u2212", "-") for value in set(values)}
    return {text for text in texts if text.lower() not in NO_NUMBER_WORDS}


def kind_of(texts: set[str]) -> str:
    """One of the `column_types`, or else `empty`, `money`, or `mixed` for numbers among words."""
    if all(text.lower() in ("true", "false") for text in texts):
        return "boolean" if texts else "empty"
    if all(re.fullmatch(DATE, text) for text in texts):
        return "date"
    if all(re.fullmatch(WHOLE, text) for text in texts):
        return "whole" if all(abs(int(text[:30])) < 2**63 for text in texts) else "text"
    numbers = sum(map(bool, map(is_number, texts)))
    if numbers < len(texts) and all(is_number(_amount_in(text)) for text in texts):
        return "money"
    if 2 * numbers < len(texts) or re.search("^[+-]?0[0-9]", "\n".join(texts), re.MULTILINE):
        return "text"
    return "number" if numbers == len(texts) else "mixed"


def decimal_mark_of(texts: set[str]) -> str:
    """The mark that some value leaves no doubt about: `0,75` does, and `1,020` does not."""
    if any(map("".join(texts).count, _CURRENCY_SIGNS)):
        texts = set(map(_amount_in, texts))
    for mark, other in (".,", ",."):
        fits, fits_other = (re.compile(_WITH_MARK[m]).fullmatch for m in (mark, other))
        if any(not text.isdigit() and fits(text) and not fits_other(text) for text in texts):
            return mark
    return UNSETTLED


def without(texts: pa.Array, words: Sequence[str]) -> pa.Array:
    """Trimmed, and null for these words."""
    # Trimming also copies a slice, on which `if_else` goes wrong before pyarrow 24.
    texts = pc.utf8_trim(texts, SPACES)
    return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(words)), None, texts)


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def numbers(texts: pa.Array, decimal: str | None) -> tuple[pa.Array, pa.Array | None]:
    """Doubles and, if some text cannot be used, why not for each such row.

    `decimal` is None where no reader has looked at the column.
    """
    if (plain := _plain_numbers(texts, decimal)) is not None:
        return plain, None
    texts = without(texts, NO_NUMBER_WORDS)
    if (plain := _plain_numbers(texts, decimal)) is not None:
        return plain, None
    texts, in_other_currency = _amounts_in(pc.replace_substring(texts, "\u2212", "-"))
    marks = ".," if decimal in (UNSETTLED, *PRESUMED.values()) else decimal or "."
    fits = {mark: matches(texts, _WITH_MARK[mark]) for mark in marks}
    decimal = _settled(decimal, fits)
    values = pa.nulls(len(texts), pa.float64())
    for mark in ".," if decimal == UNSETTLED else (decimal or ".")[0]:
        bare = pc.if_else(fits[mark], texts, None)
        bare = pc.replace_substring_regex(bare, f"[+{_GROUPERS[mark]}{SPACES}]", "")
        # As an exponent, a percentage is rounded once and so equals the fraction written out.
        bare = pc.replace_substring(pc.replace_substring(bare, mark, "."), "%", "e-2")
        values = pc.coalesce(values, bare.cast(pa.float64()))
    limit = limits.MAX_EXACT_INTEGER
    unread = pc.and_(values.is_null(), texts.is_valid())
    is_whole = matches(texts, "[+-]?[0-9]+")
    is_past = pc.greater_equal(pc.abs(values), float(limit))
    faults = {}
    if decimal and decimal in PRESUMED.values():
        faults[f"so values above it such as 1{decimal[0]}299 can be read {_EITHER_WAY}"] = is_whole
    elif doubtful := {UNSETTLED: ".,", None: ","}.get(decimal):
        either = matches(texts, f"{_LEAD}[{doubtful}][0-9]{{3}}")
        faults[f"which can be read {_EITHER_WAY}"] = either
    faults |= {
        f"which does not fit the decimal mark {(decimal or '.')[0]!r} (`decimal`).": pc.and_(
            unread, matches(texts, NUMBER)
        ),
        "which is not a number.": unread,
        "but other rows are in another currency. Convert them to one.": in_other_currency,
        TOO_LARGE: pc.and_(is_past, pc.and_not(is_whole, matches(texts, f"[+-]?{limit}"))),
    }
    why = pc.case_when(pc.make_struct(*faults.values()), *faults)
    return values, why if why.null_count < len(why) else None


def faults(name: str, texts: pa.Array, why: pa.Array) -> pa.Array:
    """A message for each row that has a reason."""
    shown = pc.utf8_slice_codeunits(texts, 0, SHOWN_CHARACTERS)
    return pc.binary_join_element_wise(f"Column {name!r} holds '", shown, "', ", why, "")


def _amount_in(text: str) -> str:
    for pattern, kept in _WITHOUT_CURRENCY:
        text = re.sub(pattern, kept, text)
    return text


def _amounts_in(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The texts without their currency, and which rows have another than the first."""
    signs = pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{_CURRENCY})"), "sign")
    if signs.null_count == len(signs):
        return texts, signs.is_valid()
    for pattern, kept in _WITHOUT_CURRENCY:
        texts = pc.replace_substring_regex(texts, pattern, kept)
    return texts, pc.not_equal(signs, signs.drop_null()[0])


def _settled(decimal: str | None, fits: dict[str, pa.Array]) -> str | None:
    """Values below the first lines may show the mark that those left open."""
    if len(fits) < 2:
        return decimal
    shown = [m for m, other in (".,", ",.") if pc.any(pc.and_not(fits[m], fits[other])).as_py()]
    is_settled = len(shown) == 1 and decimal in (UNSETTLED, PRESUMED[shown[0]])
    return shown[0] if is_settled else decimal


def _plain_numbers(texts: pa.Array, decimal: str | None) -> pa.Array | None:
    """One cast, which nearly every column passes."""
    mark = (decimal or ".")[0]
    if mark != "." and b"." in bytes(texts.buffers()[2] or b""):
        return None
    if decimal in PRESUMED.values() and not pc.all(pc.match_substring(texts, mark)).as_py():
        return None
    with suppress(pa.ArrowInvalid):
        values = (pc.replace_substring(texts, ",", ".") if mark == "," else texts).cast("float64")
        if not pc.any(pc.greater_equal(pc.abs(values), float(limits.MAX_EXACT_INTEGER))).as_py():
            return values
    return None
