"""Lets SQL see a text file's numbers as numbers: as text, 9 > 10."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.inputs import spelling
from auc_spark.inputs.names import InputColumn, Wanted, folded
from auc_spark.sql.expression import nulled
from auc_spark.sql.text import quoted

# `words` is text that must hold no number, because SQL might take it for one.
TYPES = {
    "number": pa.float64(),
    "whole": pa.int64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "words": pa.string(),
}
_PATTERNS = {"whole": spelling.WHOLE, "boolean": "(?i)true|false", "date": spelling.DATE}


def kind_in_sql(
    column: InputColumn, wanted: Wanted | None, is_declared: bool = False
) -> str | None:
    """A key of `TYPES`, or None to leave the column as text."""
    kind, name = column.kind or "text", folded(column.name)
    if wanted is None:
        uses = {"any"}
    else:
        uses = wanted.uses.get(name, set()) if name in wanted.in_sql else set()
    if wanted and name in wanted.numbers and kind in ("whole", "mixed", "number", "money"):
        return "number"
    if not uses or (uses == {"text"} and kind not in TYPES):
        return None
    if is_declared or column.is_declared or kind in TYPES:
        return kind if kind in TYPES else None
    if kind in ("empty", "money") and uses & {"number", "order"}:
        return "number"
    if kind == "text" and "number" in uses and "text" not in uses:
        # With ANSI off, Spark would cut `0.5` to 0 to compare it with a whole number.
        return "number"
    return None if kind in ("text", "money") and "order" not in uses else "words"


def typed(
    values: pa.Array, column: InputColumn, kind: str, in_sql: bool
) -> tuple[pa.Array, pa.Array | None]:
    """The values as that kind and, if some are not, a message for each such row."""
    if values.type == TYPES[kind] != pa.string():
        return _without_nan(values) if kind == "number" else values, None
    texts, name = values.cast(pa.string()), column.name
    mend = (
        f"`column_types` (--column-type {name}=...) to one of text, whole, number, boolean or date"
    )
    if kind == "number":
        found, why = spelling.numbers(texts, column.decimal)
        if why is not None and in_sql:
            why = pc.binary_join_element_wise(why, f"Or set {mend}.", " ")
        return _without_nan(found), None if why is None else spelling.faults(name, texts, why)
    # Nearly every column passes one cast, and reads back the same.
    with suppress(pa.ArrowInvalid):
        if kind != "words" and (found := texts.cast(TYPES[kind])).cast(pa.string()).equals(texts):
            return found, None
    bare = pc.replace_substring(spelling.without(texts, spelling.NO_NUMBER_WORDS), "\u2212", "-")
    why = f"but SQL takes the column as {kind!r}. Set {mend}."
    if kind == "words":
        found, unfit = texts, spelling.matches(bare, spelling.NUMBER)
        why = (
            f"which SQL would compare as text, so that 9 > 10. Set {mend}. Where a column of "
            f"numbers holds words too, make it text and use try_cast({quoted(name)} AS DOUBLE)."
        )
    else:
        fits = spelling.matches(bare, _PATTERNS[kind])
        if kind == "whole":
            bare = pc.utf8_ltrim(pc.if_else(fits, bare, "0"), "+")
            fits = pc.and_(fits, pc.less(pc.abs(bare.cast(pa.float64())), 2.0**63))
        if kind == "date":
            # This takes February 30 for a day in March, which then reads back differently.
            days = pc.strptime(bare, "%Y-%m-%d", "s", error_is_null=True).cast(pa.date32())
            fits = pc.and_(fits, pc.equal(days.cast(pa.string()), bare).fill_null(False))
        found = pc.if_else(fits, bare, None).cast(TYPES[kind])
        unfit = pc.invert(fits)
    reasons = pc.if_else(unfit, why, None)
    return found, spelling.faults(name, texts, reasons) if pc.any(unfit).as_py() else None


def _without_nan(numbers: pa.Array) -> pa.Array:
    """To Spark, NaN is greater than any number."""
    return nulled(numbers, pc.is_nan(numbers))
