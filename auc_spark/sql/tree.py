"""Reads SQL with sqlglot, and finds the mistakes that need no Spark to be sure of."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import SqlglotError, TokenError
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokens import Token, TokenType

from auc_spark.errors import did_you_mean
from auc_spark.sql.expression import Mistake

Node = exp.Expr
_SPARK = Spark()
_WITH_OWN_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "TRIM")
# Words that Spark reads as something else where no column has their name.
_NO_COLUMNS = ("user", "session_user", "current_schema", "current_time", "_metadata")
_UNFINISHED = (
    *(TokenType.AND, TokenType.OR, TokenType.NOT, TokenType.IN, TokenType.IS, TokenType.LIKE),
    *(TokenType.EQ, TokenType.NEQ, TokenType.LT, TokenType.LTE, TokenType.GT, TokenType.GTE),
    *(TokenType.PLUS, TokenType.DASH, TokenType.SLASH, TokenType.COMMA),
)
_OF_EXPRESSIONS = {
    *(TokenType.STRING, TokenType.IDENTIFIER, TokenType.ALIAS, TokenType.SELECT),
    *(TokenType.AND, TokenType.OR, TokenType.NOT, TokenType.IN, TokenType.IS, TokenType.BETWEEN),
    *(TokenType.LIKE, TokenType.ILIKE, TokenType.RLIKE, TokenType.TRUE, TokenType.FALSE),
    *(TokenType.CASE, TokenType.WHEN, TokenType.THEN, TokenType.ELSE, TokenType.END),
    *(TokenType.CURRENT_DATE, TokenType.CURRENT_TIMESTAMP, *SparkParser.TYPE_TOKENS),
    TokenType.NULL,
}
# Its warnings would quote the SQL, secrets and all.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class _Tokenizer(Spark.Tokenizer):
    """An expression is no command, so a first word such as `show` is a column."""

    COMMANDS: ClassVar[set[TokenType]] = set()


class _Parser(SparkParser):
    """Keeps functions under Spark's names. sqlglot would merge some that differ in Spark."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: SparkParser.FUNCTION_PARSERS[name] for name in _WITH_OWN_SYNTAX
    }


@lru_cache(2**10)
def tokens_of(text: str) -> Sequence[Token]:
    """None at all if a quote or a comment is not closed."""
    try:
        return _Tokenizer(dialect=_SPARK).tokenize(text)
    except TokenError:
        return ()


@lru_cache(2**10)
def parse(text: str) -> Node | None:
    """None if sqlglot cannot read it, which Spark still may."""
    tokens = tokens_of(text)
    # Spark takes most keywords as columns too, such as `group` and `order`.
    for reading in (tokens, map(_as_name, tokens)) if tokens else ():
        with suppress(SqlglotError, RecursionError):
            trees = _Parser(dialect=_SPARK).parse_into(exp.Condition, list(reading), text)
            return trees[0] if len(trees) == 1 else None
    return None


def _as_name(token: Token) -> Token:
    if token.token_type in _OF_EXPRESSIONS or not token.text.isidentifier():
        return token
    return Token(TokenType.VAR, token.text, token.line, token.col, token.start, token.end)


def function_name(node: Node | None) -> str | None:
    return node.name.lower() if isinstance(node, exp.Anonymous) else None


def shown(node: Node) -> str:
    return node.sql(_SPARK, comments=False, normalize_functions="lower")


def words_in(text: str) -> set[str]:
    """Every word that could be a column. Keywords and functions are among them."""
    return {token.text for token in tokens_of(text) if token.token_type != TokenType.STRING}


def conjuncts(text: str) -> Iterator[str]:
    """The parts of a condition that must each hold, as the user wrote them."""
    tree, tokens = parse(text), tokens_of(text)
    if isinstance(tree, exp.Paren) and tokens[0].token_type == TokenType.L_PAREN:
        yield from conjuncts(text[tokens[0].end + 1 : tokens[-1].start])
        return
    for token in reversed(tokens if isinstance(tree, exp.And) else ()):
        # `BETWEEN` and inner brackets have an AND too, so the tree must confirm the cut.
        left, right = text[: token.start], text[token.end + 1 :]
        if token.token_type == TokenType.AND and tree and parse(right) == tree.expression:
            yield from conjuncts(left)
            yield from conjuncts(right)
            return
    yield text


def find_mistakes(text: str, columns: Sequence[str]) -> None:
    """Raises Mistake, which saves the wait for Spark to start and say the same."""
    tree = parse(text)
    known = {name.lower() for name in (*columns, *_NO_COLUMNS)}
    if tree is None:
        _find_syntax_error(tokens_of(text), known)
    if tree is None or tree.find(exp.Select):
        return
    if any(map(_joins_conditions, tree.find_all(exp.BitwiseAnd, exp.BitwiseOr))):
        raise Mistake("SQL joins conditions with AND and OR. & and | work on the bits of numbers.")
    for column in tree.find_all(exp.Column):
        name = column.parts[0].name
        if name.lower() not in known and not _may_be_a_unit(column):
            hint = did_you_mean(name, columns) or _hint_at_quotes(column)
            raise Mistake(f"{name!r} is not a column.{hint}")


def _find_syntax_error(tokens: Sequence[Token], columns: set[str]) -> None:
    kinds = [token.token_type for token in tokens]
    if not kinds:
        raise Mistake("Syntax error: a quote or a comment is not closed.")
    if kinds.count(TokenType.L_PAREN) != kinds.count(TokenType.R_PAREN):
        raise Mistake("Syntax error: its brackets do not pair up.")
    for token, following in zip(tokens, [*kinds[1:], TokenType.R_PAREN], strict=True):
        is_last = following == TokenType.R_PAREN
        if is_last and token.token_type in _UNFINISHED and token.text.lower() not in columns:
            raise Mistake(f"Syntax error: nothing follows {token.text!r}.")


def _joins_conditions(node: Node) -> bool:
    """As in pandas: `(a > 1) & (b < 2)`, or `a > 1 & b < 2`, which is `(a > (1 & b)) < 2`."""
    if any(isinstance(side.unnest(), exp.Predicate) for side in node.iter_expressions()):
        return True
    inner = node.parent
    if node.arg_key != "expression" or not isinstance(inner, exp.Predicate):
        return False
    outer = inner.parent.parent if isinstance(inner.parent, exp.Paren) else inner.parent
    return isinstance(outer, exp.Predicate) and isinstance(outer.expression, exp.Literal)


def _may_be_a_unit(column: exp.Column) -> bool:
    """As is DAY in `dateadd(DAY, 1, at)`."""
    name = function_name(column.parent) or ""
    return column.index == 0 and name.endswith(("add", "diff"))


def _hint_at_quotes(column: exp.Column) -> str:
    is_value = isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
    return f" If it is a text, put it in quotes: '{column.name}'." if is_value else ""
