"""Reads numbers, booleans and missing values that are written as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from auc_spark import limits
from auc_spark.inputs import sql

MISSING_WORDS = ("", "na", "n/a", "nan", "null", "#n/a", "#na", "<na>", "\\n", "(null)")
# These are no numbers, but could be the name of a class.
DOUBTFUL_WORDS = ("none", "nil", "missing", "-", "--", "\u2013", "\u2014", "?", ".")
NO_NUMBER_WORDS = MISSING_WORDS + DOUBTFUL_WORDS
SPACES = " \t\r\n\u00a0\u202f\u2009"

# Keys of the column metadata in which the reader leaves what it learnt from a file's first rows.
KIND, DECIMAL = "auc_spark.kind", "auc_spark.decimal"
KINDS = ("text", "whole", "number", "boolean")
# The decimal mark of a column that showed none.
UNSETTLED = "?"

# These patterns run both in Python and in Java.
WHOLE = "[+-]?(0|[1-9][0-9]*)"
_LEAD = "[+-]?[1-9][0-9]{0,2}"
_GROUPERS = "'\u2019 \u00a0\u202f\u2009"
_OTHER_MARK = {".": ",", ",": "."}
_MINUS = "\u2212"

Problems = list[tuple[str, str]]


def _two_ways(marks: str) -> str:
    return f"{_LEAD}[{marks}][0-9]{{3}}"


def _number(mark: str) -> str:
    grouped = f"{_LEAD}([{_OTHER_MARK[mark]}{_GROUPERS}][0-9]{{3}})+([{mark}][0-9]*)?"
    plain = f"[+-]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][+-]?[0-9]+)?"
    return f"({grouped}|{plain}|[+-]?(?i:inf|infinity))[{SPACES}]?%?"


def is_number(text: str) -> bool:
    return any(re.fullmatch(_number(mark), text.replace(_MINUS, "-")) for mark in ".,")


def present(values: Iterable[str]) -> set[str]:
    texts = {value.strip(SPACES).replace(_MINUS, "-") for value in set(values)}
    return {text for text in texts if text.lower() not in NO_NUMBER_WORDS}


def kind_of(texts: set[str]) -> str:
    if not texts or any(re.match("[+-]?0[0-9]", text) for text in texts):
        return "text"
    if all(re.fullmatch(WHOLE, text) for text in texts):
        return "whole" if all(abs(int(text[:30])) < 2**63 for text in texts) else "text"
    if all(text.lower() in ("true", "false") for text in texts):
        return "boolean"
    return "number" if all(map(is_number, texts)) else "text"


def decimal_mark_of(texts: set[str]) -> str:
    """The mark that some value leaves no doubt about: `0,75` does, and `1,020` does not."""
    for mark, other in _OTHER_MARK.items():
        fits, fits_other = re.compile(_number(mark)).fullmatch, re.compile(_number(other)).fullmatch
        if any(fits(text) and not fits_other(text) for text in texts):
            return mark
    return UNSETTLED


@dataclass(frozen=True)
class Text:
    """A text column, as SQL. `decimal` is None where no reader has looked at it."""

    value: str
    name: str
    decimal: str | None = None
    file: str | None = None

    @property
    def trimmed(self) -> str:
        return f"btrim({self.value}, {sql.literal(SPACES)})"

    def is_missing(self, words: Iterable[str]) -> str:
        return f"({self.value} IS NULL OR {sql.one_of(f'lower({self.trimmed})', words)})"

    def without(self, words: Iterable[str]) -> str:
        return f"if({self.is_missing(words)}, NULL, {self.trimmed})"

    def matches(self, pattern: str) -> str:
        return f"{self._signed} RLIKE {sql.literal(f'^(?:{pattern})$')}"

    def fault(self, words: str) -> str:
        template = f"Column {self.name!r} holds '\0', {words}"
        return sql.message(template, self.value, file=self.file)

    def number(self) -> str:
        """A double; null where the text is missing, unreadable or can be read two ways."""
        # A plain cast comes first, as nearly every value passes it. Java would read `1d` as 1.
        plain = [f"NOT endswith({self.value}, '{suffix}')" for suffix in "dDfF"]
        text = self.value
        if self.decimal in (",", UNSETTLED):
            plain.append(f"NOT contains({self.value}, '.')")
        if self.decimal == ",":
            text = f"replace({text}, ',', '.')"
        quick = f"if({' AND '.join(plain)}, try_cast({text} AS DOUBLE), NULL)"
        marks = ".," if self.decimal == UNSETTLED else self.decimal or "."
        cases = [(self._is_ambiguous, "NULL")]
        cases += [(self.matches(_number(mark)), self._spelt_with(mark)) for mark in marks]
        return f"coalesce({quick}, {sql.first_of(cases)})"

    def number_problems(self, number: str) -> Problems:
        """Why the text cannot be used, given the SQL of its `number()`."""
        unread = f"{number} IS NULL AND {self._is_present}"
        two_ways = (
            "which can be read as a whole number or as a fraction. "
            "Set `decimal` to the file's decimal mark, '.' or ','."
        )
        other_mark = f"which does not fit the decimal mark {self.decimal or '.'!r} (`decimal`)."
        why = [
            (self._is_ambiguous, self.fault(two_ways)),
            (self.matches("|".join(map(_number, ".,"))), self.fault(other_mark)),
        ]
        limit = limits.MAX_EXACT_INTEGER
        too_large = (
            f"abs({number}) >= {limit} AND {self.matches('[+-]?[0-9]+')} "
            f"AND NOT {self.matches(f'[+-]?{limit}')}"
        )
        return [
            (unread, sql.first_of(why, self.fault("which is not a number."))),
            (too_large, self.fault(TOO_LARGE)),
        ]

    def typed(self, kind: str) -> str:
        """The column as `where` and `derive` see it. A value of another kind fails the job."""
        if kind == "number":
            value = self.number()
        elif kind == "whole":
            value = f"if({self.matches(WHOLE)}, try_cast({self._signed} AS BIGINT), NULL)"
        else:
            value = f"try_cast({self.trimmed} AS BOOLEAN)"
        unlike = self.fault(
            f"but `where` and `derive` take the column as {kind!r}. Set `column_types` "
            f"(--column-type {self.name}=...) to one of {', '.join(KINDS)}, or set `decimal`."
        )
        refused = sql.unless_refused([(self._is_present, unlike)], "NULL")
        return f"coalesce({value}, {refused})"

    @property
    def _is_present(self) -> str:
        # One pattern, because a list of words for each of 200 models takes Spark long to plan.
        words = "|".join(map(re.escape, NO_NUMBER_WORDS))
        return f"NOT {self.matches(f'(?i){words}')}"

    @property
    def _signed(self) -> str:
        return f"replace({self.trimmed}, {sql.literal(_MINUS)}, '-')"

    @property
    def _is_ambiguous(self) -> str:
        marks = {UNSETTLED: ".,", None: ","}.get(self.decimal)
        return self.matches(_two_ways(marks)) if marks else "false"

    def _spelt_with(self, mark: str) -> str:
        dropped = f"{_OTHER_MARK[mark]}{_GROUPERS}"
        bare = f"translate({self._signed}, {sql.literal(mark + dropped)}, '.')"
        # As an exponent, a percentage is rounded once and so equals the fraction written out.
        return f"try_cast(replace({bare}, '%', 'e-2') AS DOUBLE)"


TOO_LARGE = (
    "a whole number past 2^53, where scores that differ would tie. Shift or scale it with `derive`."
)
