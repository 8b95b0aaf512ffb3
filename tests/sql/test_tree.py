import pytest

from auc_spark.sql.mentions import mentions_in
from auc_spark.sql.tree import conjuncts


@pytest.mark.parametrize(
    ("condition", "parts"),
    [
        ("a = 1 AND (b BETWEEN 1 AND 2 and c)", ["a = 1", "b BETWEEN 1 AND 2", "c"]),
        ("a AND b OR c", ["a AND b OR c"]),
        ("(a OR b) AND NOT (b AND c)", ["a OR b", "NOT (b AND c)"]),
        (
            "CASE WHEN a AND b THEN c END AND d = ' AND '",
            ["CASE WHEN a AND b THEN c END", "d = ' AND '"],
        ),
        ("(a -- AND b\n) AND (c\n) IS NOT TRUE", ["a -- AND b", "(c\n) IS NOT TRUE"]),
        ("a AND b >>>> 1", ["a AND b >>>> 1"]),
    ],
)
def test_a_condition_is_cut_only_where_each_part_must_hold(condition, parts):
    assert [part.strip() for part in conjuncts(condition)] == parts


@pytest.mark.parametrize("name", ["set", "group", "order", "show", "comment", "date", "from"])
def test_a_column_may_be_named_like_a_keyword(name):
    mentions = mentions_in(f"{name} = 'a' AND cast(x AS double) > {name}")
    assert [(each.name, each.use) for each in mentions] == [
        (name, "text"),
        ("x", "any"),
        (name, "order"),
    ]
