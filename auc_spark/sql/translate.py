"""The list of the SQL that runs with no JVM. A test holds all of it against real Spark."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp
from sqlglot.tokens import TokenType

from auc_spark.sql import arithmetic, casts, functions, logic, tree
from auc_spark.sql.expression import Expression, Literal, NeedsSpark, require
from auc_spark.sql.settings import Settings
from auc_spark.sql.tree import Node
from auc_spark.sql.zones import INSTANT, WALL_TIME

# Takes the settings and the arguments, and raises NeedsSpark for types that it does not know.
Rule = Callable[..., Expression]
_SHOWN_CHARACTERS = 120
_TYPES = {
    "BOOLEAN": pa.bool_(),
    "TINYINT": pa.int8(),
    "SMALLINT": pa.int16(),
    "INT": pa.int32(),
    "BIGINT": pa.int64(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "TEXT": pa.string(),
    "DATE": pa.date32(),
    "TIMESTAMPTZ": INSTANT,
    "TIMESTAMPNTZ": WALL_TIME,
}


def _cast_to(kind: pa.DataType) -> Rule:
    return partial(casts.written_cast, kind, False)


FUNCTIONS: dict[str, Rule] = {
    "coalesce": logic.coalesce,
    "nvl": logic.coalesce,
    "ifnull": logic.coalesce,
    "nullif": logic.null_if,
    "if": logic.if_else,
    "isnull": logic.is_null,
    "isnotnull": logic.is_not_null,
    "isnan": logic.is_nan,
    "abs": partial(arithmetic.signed, "abs"),
    **{name: partial(arithmetic.rounded, name) for name in ("floor", "ceil")},
    **{name: partial(functions.recased, name) for name in ("lower", "upper")},
    **{name: partial(functions.trimmed, name) for name in ("ltrim", "rtrim")},
    "length": functions.length,
    "substr": functions.substring,
    "left": functions.left,
    "concat": functions.concat,
    "chr": functions.character,
    **{name: _cast_to(_TYPES[name.upper()]) for name in ("int", "bigint", "float", "double")},
    "string": _cast_to(pa.string()),
    "date": _cast_to(pa.date32()),
    "to_date": _cast_to(pa.date32()),
    "to_timestamp": _cast_to(INSTANT),
    **{name: partial(functions.of_date, name) for name in ("year", "quarter", "month", "day")},
    "dayofmonth": partial(functions.of_date, "day"),
    "dayofweek": partial(functions.of_date, "day_of_week"),
    **{name: partial(functions.of_time, name) for name in ("hour", "minute", "second")},
    "date_trunc": functions.date_trunc,
}
_SIDES = ("this", "expression")
# Each node's rule, and the parts of the node that are its arguments.
_OPERATORS: dict[type[Node], tuple[Rule, tuple[str, ...]]] = {
    exp.EQ: (partial(logic.compared, pc.equal), _SIDES),
    exp.NEQ: (partial(logic.compared, pc.not_equal), _SIDES),
    exp.LT: (partial(logic.compared, pc.less), _SIDES),
    exp.LTE: (partial(logic.compared, pc.less_equal), _SIDES),
    exp.GT: (partial(logic.compared, pc.greater), _SIDES),
    exp.GTE: (partial(logic.compared, pc.greater_equal), _SIDES),
    exp.NullSafeEQ: (logic.same, _SIDES),
    exp.NullSafeNEQ: (logic.different, _SIDES),
    exp.Between: (logic.between, ("this", "low", "high")),
    exp.In: (logic.among, ("this", "expressions")),
    exp.Like: (functions.like, _SIDES),
    exp.ILike: (functions.like_in_any_case, _SIDES),
    exp.And: (logic.both, _SIDES),
    exp.Or: (logic.either, _SIDES),
    exp.Not: (logic.negated, ("this",)),
    exp.If: (logic.if_else, ("this", "true", "false")),
    exp.Add: (partial(arithmetic.combined, "add"), _SIDES),
    exp.Sub: (partial(arithmetic.combined, "subtract"), _SIDES),
    exp.Mul: (partial(arithmetic.combined, "multiply"), _SIDES),
    exp.Div: (arithmetic.divided, _SIDES),
    exp.Mod: (arithmetic.remainder, _SIDES),
    exp.Neg: (partial(arithmetic.signed, "negate"), ("this",)),
    exp.DPipe: (functions.concat, _SIDES),
    exp.Trim: (partial(functions.trimmed, "trim"), ("this",)),
    exp.Substring: (functions.substring, ("this", "start", "length")),
    exp.Bracket: (functions.element, ("this", "expressions")),
}
# What sqlglot notes on a node for the sake of other dialects, and `negate`, which is read below.
_NOTES = ("safe", "zero_start", "negate")


def translate(text: str, column: Callable[[str], Expression], settings: Settings) -> Expression:
    """`column` gives the column of a name. Raises NeedsSpark with the part that is not listed."""
    root = tree.parse(text)
    if root is None:
        raise NeedsSpark(_quoted(text))
    for token in tree.tokens_of(text):
        written = text[token.start : token.end + 1]
        # Spark has more escapes than sqlglot, and fills in `${variables}`.
        if token.token_type == TokenType.STRING and (
            written[1:-1].replace("\\'", "'") != token.text or "${" in written
        ):
            raise NeedsSpark(_quoted(written))
    try:
        return _Translator(column, settings).of(root)
    except RecursionError:
        raise NeedsSpark(_quoted(text)) from None


@dataclass(frozen=True)
class _Translator:
    column: Callable[[str], Expression]
    settings: Settings

    def of(self, node: Node) -> Expression:
        try:
            return self._of_node(node)
        except NeedsSpark as refusal:
            # The innermost part names itself, and those around it pass that on.
            raise refusal if refusal.args else NeedsSpark(_quoted(tree.shown(node))) from None

    def _of_node(self, node: Node) -> Expression:
        require(not _binds_otherwise_in_spark(node))
        if (constant := _constant(node)) is not None:
            return constant
        match node:
            case exp.Paren():
                return self.of(node.this)
            case exp.Column():
                first, *fields = (part.name for part in node.parts)
                return reduce(functions.field, fields, self.column(first))
            case exp.Dot(expression=exp.Identifier()):
                return functions.field(self.of(node.this), node.expression.name)
            case exp.Is():
                return self._is(node)
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                to = _TYPES.get(node.to.this.name)
                require(to and not node.to.expressions and _has_only(node, ("this", "to")))
                rule = partial(casts.written_cast, to, bool(node.args.get("safe")))
                return self._applied(rule, node, ("this",))
            case exp.Anonymous():
                return self._applied(FUNCTIONS.get(node.name.lower()), node, ("expressions",))
        operator, parts = _OPERATORS.get(type(node), (None, ()))
        require(_has_only(node, parts))
        found = self._applied(operator, node, parts)
        return logic.negated(self.settings, found) if node.args.get("negate") else found

    def _applied(self, rule: Rule | None, node: Node, parts: tuple[str, ...]) -> Expression:
        if rule is None:
            raise NeedsSpark
        given = (node.args.get(part) for part in parts)
        nodes = [n for each in given for n in (each if isinstance(each, list) else [each]) if n]
        try:
            inspect.signature(rule).bind(self.settings, *nodes)
        except TypeError:
            raise NeedsSpark from None
        arguments = list(map(self.of, nodes))
        try:
            return rule(self.settings, *arguments)
        except NeedsSpark:
            kinds = " and ".join(dict.fromkeys(casts.name_of(each.type) for each in arguments))
            raise NeedsSpark(f"{_quoted(tree.shown(node))} on {kinds}") from None

    def _is(self, node: exp.Is) -> Expression:
        require(isinstance(node.expression, exp.Null | exp.Boolean) and not node.args.get("negate"))
        value = self.of(node.this)
        if isinstance(node.expression, exp.Null):
            return logic.is_null(self.settings, value)
        return logic.is_so(self.settings, value, self.of(node.expression))

    def _case(self, node: exp.Case) -> Expression:
        tests = [self.of(branch.this) for branch in node.args["ifs"]]
        if node.this:
            subject = self.of(node.this)
            tests = [logic.compared(pc.equal, self.settings, subject, test) for test in tests]
        outcomes = [branch.args["true"] for branch in node.args["ifs"]]
        outcomes.append(node.args.get("default") or exp.Null())
        return logic.case(self.settings, tests, list(map(self.of, outcomes)))


def _constant(node: Node) -> Expression | None:
    match node:
        case exp.Null():
            return Literal(pa.null(), None)
        case exp.Boolean():
            return Literal(pa.bool_(), node.this)
        case exp.Literal(is_string=True):
            return Literal(pa.string(), node.this)
        case exp.Literal():
            return arithmetic.number(node.this)
        case exp.Neg(this=exp.Literal(is_string=False)):
            return arithmetic.number(f"-{node.this.this}")
    return None


def _has_only(node: Node, parts: tuple[str, ...]) -> bool:
    return all(not value or name in (*parts, *_NOTES) for name, value in node.args.items())


def _binds_otherwise_in_spark(node: Node) -> bool:
    """Where only brackets would make sure that sqlglot and Spark read the same tree."""
    looser: Mapping[type[Node], tuple[type[Node], ...]] = {
        exp.Predicate: (exp.Predicate, exp.Not),
        exp.DPipe: (exp.Add, exp.Sub),
    }
    return any(
        isinstance(node, kind) and any(isinstance(side, sides) for side in node.iter_expressions())
        for kind, sides in looser.items()
    )


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"`{text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + '...'}`"
