"""Pieces of Spark SQL. Text costs one call to the JVM for a whole select; Columns cost one each."""

from collections.abc import Iterable, Sequence

REFUSAL_START, REFUSAL_END = "auc-spark refuses the input: ", " [end of refusal]"
# The reader adds this column, so that a message can name the file of a bad row.
FILE_COLUMN = "_source_file"
SHOWN_CHARACTERS = 80


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def literal(text: str) -> str:
    """In hexadecimal, which no quote, backslash, `${variable}` or parser setting can affect."""
    return f"CAST(X'{text.encode().hex()}' AS STRING)"


def one_of(value: str, texts: Iterable[str]) -> str:
    return f"{value} IN ({', '.join(map(literal, texts))})"


def message(template: str, *values: str, file: str | None = None) -> str:
    """`template` with each NUL character replaced by a value, and then the file if known."""
    first, *rest = template.split("\0")
    parts = [literal(first)]
    for value, words in zip(values, rest, strict=True):
        shown = f"left(try_cast({value} AS STRING), {SHOWN_CHARACTERS})"
        parts += [f"coalesce({shown}, 'null')", literal(words)]
    if file:
        parts.append(f"coalesce(concat(' File: ', {file}), '')")
    return f"concat({', '.join(parts)})"


def first_of(cases: Sequence[tuple[str, str]], otherwise: str = "NULL") -> str:
    whens = " ".join(f"WHEN {condition} THEN {value}" for condition, value in cases)
    return f"CASE {whens} ELSE {otherwise} END" if cases else otherwise


def unless_refused(problems: Sequence[tuple[str, str]], value: str) -> str:
    """`value`, or a failed task whose message `explained_failures` finds again.

    For checks that must hold before any filter or join, which could drop a `problem` column's row.
    """
    start, end = literal(REFUSAL_START), literal(REFUSAL_END)
    refusals = [(found, f"raise_error(concat({start}, {why}, {end}))") for found, why in problems]
    return first_of(refusals, value)
