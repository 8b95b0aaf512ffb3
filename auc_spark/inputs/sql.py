"""Pieces of Spark SQL. Text costs one call to the JVM for a whole select; Columns cost one each."""

import re
from collections.abc import Iterable, Sequence

REFUSAL_START = "auc-spark refuses the input: "
REFUSAL_END = " [end of refusal]"
FILE_COLUMN = "_source_file"
TOKEN = re.compile(r"""`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\w+|[<>=!]+|\S""")


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def unquoted(token: str) -> str:
    return token[1:-1].replace("``", "`") if token.startswith("`") else token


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


def conjuncts(condition: str) -> list[str]:
    """The parts of a condition that must each hold."""
    parts, start, depth, in_between, outermost = [], 0, 0, False, 0
    for token in TOKEN.finditer(condition):
        word = token[0].upper()
        depth += (word in ("(", "CASE")) - (word in (")", "END"))
        outermost += depth == 0
        is_comment = condition.startswith(("--", "/*"), token.start())
        if depth < 0 or is_comment or (depth == 0 and word in ("OR", "SELECT")):
            return [condition]
        if (depth, word, in_between) == (0, "AND", False):
            parts.append(condition[start : token.start()])
            start = token.end()
        elif depth == 0 and word in ("BETWEEN", "AND"):
            in_between = word == "BETWEEN"
    if parts and not depth:
        return [piece for part in (*parts, condition[start:]) for piece in conjuncts(part)]
    is_bracketed = outermost == 1 and re.fullmatch(r"\(.*\)", condition.strip(), re.DOTALL)
    return conjuncts(condition.strip()[1:-1]) if is_bracketed else [condition]
