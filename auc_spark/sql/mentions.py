"""How SQL uses each column that it names, as told by the nodes around the name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.tokens import TokenType

from auc_spark.sql import tree
from auc_spark.sql.tree import Node, function_name

_ORDERS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg)
_PICKING = ("coalesce", "nvl", "nvl2", "ifnull", "nullif", "if")
_RANKING = ("greatest", "least")
_TIDYING = ("ltrim", "rtrim", "btrim", "lower", "upper", "replace", "regexp_replace", "string")
_OF_LISTS = (
    *("size", "cardinality", "element_at", "try_element_at", "get", "slice", "sort_array"),
    *("aggregate", "reduce", "transform", "filter", "forall", "zip_with"),
)
# These read the clock or the calendar, and so need a zone.
_OF_WALL_TIME = (
    *("to_date", "date", "date_format", "date_part", "datepart", "string", "trunc", "last_day"),
    *("year", "quarter", "month", "weekofyear", "day", "dayofmonth", "dayofweek", "dayofyear"),
    *("weekday", "hour", "minute", "second", "datediff", "date_add", "date_sub", "add_months"),
)
# These take or give a point in time, whatever the zone.
_OF_INSTANTS = (
    *("unix_seconds", "unix_millis", "unix_micros", "unix_timestamp", "to_unix_timestamp"),
    *("from_utc_timestamp", "to_utc_timestamp", "convert_timezone", "bigint", "int", "double"),
    *("now", "current_timestamp", "from_unixtime"),
    *("timestamp_seconds", "timestamp_millis", "timestamp_micros"),
)
_OF_TWO_TIMES = ("timestampdiff", "timediff", "date_diff")
# Both are for the value of a text, such as '2027-01-02 09:00:00+09:00'.
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d.*)?")
_ZONE_AFTER_TIME = re.compile(r":\d\d(?:\.\d*)?\s*(?:[+-]\d|[A-Z])")


@dataclass(frozen=True)
class Mention:
    name: str
    # Where the name stands in the text.
    start: int
    end: int
    # None if sqlglot could not read the text.
    node: Node | None

    @property
    def is_taken_as_list(self) -> bool:
        """Whether it is indexed, or is the first argument of a function of arrays."""
        node = self.node
        while node and isinstance(node.parent, exp.Paren):
            node = node.parent
        if node is None:
            return False
        if isinstance(node.parent, exp.Bracket | exp.Exists):
            return node.arg_key == "this"
        name = function_name(node.parent) or ""
        return node.index == 0 and (name in _OF_LISTS or name.startswith(("array_", "arrays_")))

    @property
    def use(self) -> str:
        """Whether the value is taken as `text` or a `number`, or held against another by `order`.

        Otherwise it is the `outcome` of the whole expression, or has `any` use. Where the text
        could not be read, the safe guess is `order`.
        """
        if self.node is None:
            return "order"
        node = self.node
        while node.parent and _hands_on_text(node.parent, node):
            node = node.parent
        parent = node.parent
        if parent is None:
            return "outcome"
        if isinstance(parent, _ARITHMETIC) and not parent.find(exp.Interval):
            return "number"
        is_ordered = isinstance(parent, _ORDERS) or function_name(parent) in _RANKING
        if not is_ordered and not isinstance(parent, exp.Predicate):
            return "any"
        others = [other.unnest() for other in parent.iter_expressions() if other is not node]
        if any(other.is_number for other in others):
            return "number"
        if all(other.is_string or isinstance(other, exp.Null) for other in others):
            return "text"
        return "order" if is_ordered else "any"

    @property
    def time_type(self) -> str | None:
        """If the value is compared with dates or times in quotes, the SQL type that they have."""
        node = self.node
        while node and isinstance(node.parent, exp.Paren):
            node = node.parent
        if not (node and isinstance(node.parent, (*_ORDERS, exp.EQ, exp.NEQ))):
            return None
        others = [other.unnest() for other in node.parent.iter_expressions() if other is not node]
        if not all(other.is_string and _DATE_OR_TIME.fullmatch(other.name) for other in others):
            return None
        has_zone = any(_ZONE_AFTER_TIME.search(other.name) for other in others)
        return "TIMESTAMP" if has_zone else "TIMESTAMP_NTZ"

    def needs_instant(self, zones: Mapping[str, str | None]) -> bool:
        """Whether a time must stay an instant here, and not be read on the clock of its zone.

        `zones` has every column of instants, in lower case. Only what the time itself flows into
        counts, so that no other part of a condition can change the day that it picks.
        """
        node, own = self.node, zones[self.name.lower()]
        while node and (parent := node.parent) and not _reads_wall_time(parent):
            if _is_of_instants(parent):
                return True
            others = [other for other in parent.iter_expressions() if other is not node]
            met = {zone for other in others for zone in _instants_in(other, zones)}
            # On the wall, the time between two instants would be wrong across a clock change.
            is_measured = isinstance(parent, exp.Predicate | exp.Sub)
            if met - {own} or (met and (is_measured or function_name(parent) in _OF_TWO_TIMES)):
                return True
            if isinstance(parent, exp.Predicate):
                break
            node = parent
        return False


def mentions_in(text: str) -> list[Mention]:
    """In the order of the text."""
    root = tree.parse(text)
    if root is None:
        tokens = tree.tokens_of(text)
        return [
            Mention(token.text, token.start, token.end + 1, None)
            for token, following in zip(tokens, [*tokens[1:], None], strict=False)
            if token.token_type != TokenType.STRING and not (following and following.text == "(")
        ]
    columns = [(column, column.parts[0]) for column in root.find_all(exp.Column)]
    found = [
        Mention(first.name, first.meta["start"], first.meta["end"] + 1, column)
        for column, first in columns
        if "start" in first.meta
    ]
    return sorted(found, key=lambda mention: mention.start)


def _hands_on_text(parent: Node, node: Node) -> bool:
    """Whether the text of a number that goes in still comes out as one."""
    if isinstance(parent, exp.If | exp.Case):
        return node.arg_key != "this"
    if isinstance(parent, exp.Cast):
        return parent.to.is_type(*exp.DataType.TEXT_TYPES)
    is_listed = function_name(parent) in (*_PICKING, *_TIDYING)
    return is_listed or isinstance(parent, exp.Paren | exp.Trim)


def _reads_wall_time(node: Node) -> bool:
    if isinstance(node, exp.Cast):
        return node.to.is_type("date", "timestampntz", *exp.DataType.TEXT_TYPES)
    return isinstance(node, exp.Extract) or function_name(node) in _OF_WALL_TIME


def _is_of_instants(node: Node) -> bool:
    if isinstance(node, exp.Cast):
        return node.to.is_type(*exp.DataType.NUMERIC_TYPES)
    return isinstance(node, exp.CurrentTimestamp) or function_name(node) in _OF_INSTANTS


def _instants_in(node: Node, zones: Mapping[str, str | None]) -> Iterator[str | None]:
    """The zone of each instant that flows into this node's value, or None if it has none."""
    for each in node.walk(prune=lambda n: _reads_wall_time(n) or isinstance(n, exp.Predicate)):
        if isinstance(each, exp.Column) and each.name.lower() in zones:
            yield zones[each.name.lower()]
        elif _is_of_instants(each) or (each.is_string and _ZONE_AFTER_TIME.search(each.name)):
            yield None
