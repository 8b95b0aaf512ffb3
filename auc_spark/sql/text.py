"""Writes Spark SQL. A whole select as text costs one call to the JVM; Columns cost one each."""

from collections.abc import Iterable, Sequence

REFUSAL_START = "auc-spark refuses the input: "
REFUSAL_END = " [end of refusal]"
FILE_COLUMN = "_source_file"


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def literal(text: str) -> str:
    """In hexadecimal, which no quote, backslash, `${variable}` or parser setting can affect."""
    return f"CAST(X'{text.encode().hex()}' AS STRING)"


def one_of(value: str, texts: Iterable[str]) -> str:
    return f"{value} IN ({', '.join(map(literal, texts))})"


def unless_refused(problems: Sequence[tuple[str, str]], value: str) -> str:
    """`value`, or if a condition holds a failed task, whose message `explained_failures` finds."""
    start, end = literal(REFUSAL_START), literal(REFUSAL_END)
    cases = (
        f"WHEN {found} THEN raise_error(concat({start}, {why}, {end}))" for found, why in problems
    )
    return f"CASE {' '.join(cases)} ELSE {value} END" if problems else value
