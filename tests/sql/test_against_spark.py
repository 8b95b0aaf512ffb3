"""What runs with no JVM gives Spark's values, types and errors."""

import re
from random import Random

import pyarrow as pa
import pytest

from auc_spark.errors import InputError
from auc_spark.spark.arrow import from_arrow, to_arrow
from auc_spark.sql.expression import Batch, NeedsSpark, Stored
from auc_spark.sql.settings import Settings
from auc_spark.sql.translate import FUNCTIONS, translate
from tests.engines import spark_settings
from tests.manual import ROOT
from tests.sql import drawn

ROUNDS = 3
# Each error costs a query of its own.
ERRORS = 5
ZONE = "America/New_York"


def translated(texts, table, settings):
    found = {}
    for text in texts:
        try:
            found[text] = translate(text, lambda name: Stored(table[name].type, name), settings)
        except NeedsSpark:
            continue
    return found


def values_and_failures(expression, table):
    """With null in the rows on which it fails, and the ids of those."""
    values, failures = [], []
    for at in range(len(table)):
        try:
            values.append(expression.values(Batch(table.slice(at, 1))))
        except InputError:
            values.append(pa.nulls(1, expression.type))
            failures.append(at)
    return pa.concat_arrays(values), failures


def differences(frame, table, expressions):
    """Those of the values and types, and a row on which each failing expression fails."""
    ours, failing, selected = {}, {}, []
    for number, (text, expression) in enumerate(expressions.items()):
        try:
            ours[text], failures = expression.values(Batch(table)), []
        except InputError:
            ours[text], failures = values_and_failures(expression, table)
            failing[text] = failures[0]
        value = f"if(id IN ({str(failures)[1:-1]}), NULL, {text})" if failures else text
        selected.append(f"{value} AS c{number}")
    theirs = to_arrow(frame.selectExpr("id", *selected)).sort_by("id").columns[1:]
    found = []
    for (text, own), other in zip(ours.items(), theirs, strict=True):
        if getattr(other.type, "tz", None):
            other = other.cast(pa.timestamp("us", "UTC"))
        if own.type != other.type:
            found.append((text, own.type, other.type))
        pairs = enumerate(zip(own.to_pylist(), other.to_pylist(), strict=True))
        found += [(text, at, a, b) for at, (a, b) in pairs if a != b and repr(a) != repr(b)][:1]
    return found, failing


@pytest.mark.core
@pytest.mark.parametrize("ansi", [True, False], ids=["ansi", "not ansi"])
def test_random_expressions_equal_sparks(spark, ansi):
    random = Random(int(ansi))
    table, texts = drawn.table(random), set(drawn.expressions(random, ROUNDS))
    expressions = translated(sorted(texts), table, Settings(ansi, ZONE))
    assert len(expressions) > 0.9 * len(texts)
    settings = {"spark.sql.ansi.enabled": ansi, "spark.sql.session.timeZone": ZONE}
    with spark_settings(spark, settings):
        frame = from_arrow(spark, table).coalesce(1).cache()
        found, failing = differences(frame, table, expressions)
        assert found == []
        assert bool(failing) == ansi
        for text in random.sample(sorted(failing), ERRORS if ansi else 0):
            with pytest.raises(Exception, match=r"CAST_|_BY_ZERO|_OVERFLOW|ARRAY_INDEX"):
                frame.where(f"id = {failing[text]}").selectExpr(text).collect()
        frame.unpersist()


def test_every_listed_function_is_drawn_and_documented():
    called = re.findall(r"(\w+)\(", " ".join(drawn.expressions(Random(0), 50)))
    assert FUNCTIONS.keys() <= set(called)
    assert FUNCTIONS.keys() <= set(re.findall(r"`(\w+)`", (ROOT / "docs/sql.md").read_text()))
