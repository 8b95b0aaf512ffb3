import datetime
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.sql import types as T

from auc_spark.errors import InputError, LimitError, OptionError
from auc_spark.inputs.canonical import score_frame
from tests.inputs.support import options_of, ordered, rows_of


def values(spark, columns, *rows):
    return spark.sql(f"SELECT * FROM VALUES {', '.join(rows)} AS t({columns})")


def test_clean_typed_columns_pass_as_they_are(spark):
    table = values(spark, "label, a, b, city, user, other", "(1, 0.5D, 0.25F, 'Oslo', 7L, 'x')")
    options = options_of(scores=["a", "b"], segments="city", unit="user")
    scores = score_frame(table, options)
    assert scores.models == ("a", "b")
    assert scores.frame.dtypes == [
        ("label", "int"),
        ("score_0", "double"),
        ("score_1", "float"),
        ("segment_0", "string"),
        ("unit", "bigint"),
    ]


def test_any_name_can_be_a_column(spark):
    names = ["a.b", "x `y` z", "得分", "score_0", "problem", "Label", "label"]
    table = values(spark, "a, b, c, d, e, f, g", "(1D, 2D, 3D, '4', 'p', 0, 1)").toDF(*names)
    rows = rows_of(table, scores=["score_0", "a.b", "X `Y` Z", "得分"], segments=["problem"])
    assert rows == [(1, 4.0, 1.0, 2.0, 3.0, "p")]


def test_a_missing_column_lists_near_matches_and_a_repeated_one_is_refused(spark):
    table = values(spark, "label, model_score, b", "(1, 0.5D, 1D)")
    with pytest.raises(InputError, match=r"'model_scor'.*Did you mean 'model_score'"):
        rows_of(table, scores="model_scor")
    with pytest.raises(InputError, match="2 such columns"):
        rows_of(table.toDF("label", "score", "score"))


def test_derived_columns_see_each_other_and_where_sees_them(spark):
    table = values(spark, "clicks, score", "(2, 1D)", "(0, 2D)", "(0, 9D)")
    derive = {"label": "clicks > 0", "score": "-score", "twice.it": "2 * score"}
    rows = rows_of(table, scores="twice.it", derive=derive, where="`twice.it` > -10")
    assert rows == [(False, -4.0), (True, -2.0)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"where": "scor > 0"}, r"`where`: .*`scor`.*`score`"),
        ({"where": "score >"}, "`where`: Syntax error"),
        ({"derive": {"x": "nope(score)"}}, r"`derive` 'x': .*nope"),
    ],
)
def test_bad_sql_names_its_option_in_one_line(spark, given, expected):
    with pytest.raises(OptionError, match=expected) as raised:
        score_frame(values(spark, "label, score", "(1, 0.5D)"), options_of(**given))
    assert "\n" not in str(raised.value)


def test_scores_of_every_numeric_type_and_text(spark, either_ansi_mode):
    table = values(
        spark,
        "label, a, b, c, d, e, f",
        "(1, 3Y, 9007199254740992L, 0.25BD, true, ' 1e-3 ', array(0.2D, 0.8D))",
        "(0, NULL, -5L, NULL, false, 'N/A', array(0.3D))",
        "(0, 1Y, NULL, 1BD, NULL, '-inf', NULL)",
    )
    assert rows_of(table, scores=list("abcdef")) == [
        (0, 1.0, None, 1.0, None, -math.inf, None),
        (0, None, -5.0, None, 0.0, None, 0.3),
        (1, 3.0, 2.0**53, 0.25, 1.0, 0.001, 0.8),
    ]


def test_unreadable_scores_name_column_and_value(spark, either_ansi_mode):
    faults = {
        "'high'": "'score' holds 'high', which is not a number",
        "'5d'": "'5d', which is not a number",
        "'0,75'": "'0,75', which does not fit the decimal mark",
        "'9007199254740993'": r"past 2\^53",
        "-9223372036854775808L": r"past 2\^53",
        "9007199254740993BD": r"past 2\^53",
        "array(0.1D, 0.2D, 0.7D)": "vector of 3 values",
        "DATE '2027-01-01'": "has type date",
    }
    for score, expected in faults.items():
        with pytest.raises(InputError, match=expected):
            rows_of(spark.sql(f"SELECT 1 AS label, {score} AS score"))


def test_dense_and_sparse_vectors(spark):
    vectors = [
        Vectors.dense(0.2, 0.8),
        Vectors.sparse(2, {0: 0.7, 1: 0.3}),
        Vectors.sparse(2, {0: 1.0}),
        Vectors.sparse(1, {0: 0.4}),
        None,
    ]
    schema = T.StructType().add("label", "integer").add("score", VectorUDT())
    table = spark.createDataFrame(list(enumerate(vectors)), schema)
    assert rows_of(table) == [(0, 0.8), (1, 0.3), (2, 0.0), (3, 0.4), (4, None)]


def test_missing_words_are_missing_in_labels_but_not_in_segments(spark):
    table = values(spark, "label, score, country", "(' yes ', 1D, 'NA')", "('NA', 2D, '')")
    table = table.union(values(spark, "a, b, c", "('None', 3D, NULL)"))
    expected = [("yes", 1.0, "NA"), (None, 2.0, ""), (None, 3.0, None)]
    assert rows_of(table, segments="country") == expected
    # Beside a named positive class, "None" may well be the other one.
    assert rows_of(table, positive="yes") == [("None", 3.0), ("yes", 1.0), (None, 2.0)]


def test_segments_of_any_single_type(spark, either_ansi_mode):
    table = values(
        spark,
        "label, score, a, b, c, d, e",
        "(1, 1D, DATE '2027-01-02', true, 0.0000001BD, -0.0D, X'0A')",
    )
    day = datetime.date(2027, 1, 2)
    assert rows_of(table, segments=list("abcde")) == [(1, 1.0, day, True, "0.0000001", "0.0", "0A")]
    with pytest.raises(InputError, match="a segment must be a single value"):
        rows_of(table, derive={"list": "array(1)"}, segments="list")


def test_units_are_equal_where_the_values_are(spark):
    users = ["'007'", "'007'", "'7'", "NULL", "''"]
    table = values(spark, "label, score, user", *(f"({i}, 1D, {u})" for i, u in enumerate(users)))
    first, second, third, *missing = (row[2] for row in rows_of(table, unit="user"))
    assert first == second != third
    assert missing == [None, None]


def test_pandas_columns_of_awkward_types(spark):
    table = pd.DataFrame(
        {
            "label": pd.array([True, None], "boolean"),
            "a.b": np.array([0.5, np.nan], "float16"),
            0: np.array([3, 4], "uint64"),
            "mixed": pd.Series([0.25, "n/a"], dtype=object),
            "country": pd.Categorical(["NA", None]),
            "band": pd.cut([1, 7], [0, 5, 10]),
            "unused": [object(), object()],
        }
    ).set_index(pd.Index(["x", "y"], name="key"))
    assert rows_of(table, scores=["a.b", "0", "mixed"], segments=["country", "band", "key"]) == [
        (None, None, 4.0, None, None, "(5, 10]", "y"),
        (True, 0.5, 3.0, 0.25, "NA", "(0, 5]", "x"),
    ]


def test_an_arrow_table_gives_the_columns_that_sql_uses(spark):
    score = pa.array([[0.2, 0.8], [0.9, 0.1]], pa.list_(pa.float64(), 2))
    table = pa.table({"label": [Decimal(1), Decimal(0)], "score": score, "age": [20, 40]})
    assert rows_of(table, where="AGE < 30") == [(1.0, 0.8)]
    with pytest.raises(InputError, match="no rows"):
        rows_of(table.slice(0, 0))
    with pytest.raises(InputError, match=r"got str.*auc_spark.read"):
        rows_of("scores.csv")


LONG = "id, model, label, score"
PAIRED = {"model": "model", "id": "id", "baseline": "a"}


def test_a_long_table_names_its_models_in_a_column(spark):
    assert rows_of(values(spark, LONG, "(1, 2, 1, 0.5D)"), model="model") == [(1, 0.5, "2")]
    with pytest.raises(InputError, match="no model name in column 'model'"):
        rows_of(values(spark, LONG, "(1, 'a', 1, 0.5D)", "(1, NULL, 1, 0.5D)"), model="model")


def test_a_paired_long_table_turns_wide(spark):
    odd = r"'it\'s'"
    rows = [f"(1, {odd}, 1, 0.2D)", "(1, 'a', 1, 0.1D)", "(2, 'a', 0, NULL)"]
    scores = score_frame(values(spark, LONG, *rows), options_of(**PAIRED))
    assert (scores.models, scores.null_is_absent) == (("a", "it's"), True)
    wide = ordered(map(tuple, scores.frame.collect()))
    assert repr(wide) == repr([(0, math.nan, None, None), (1, 0.1, 0.2, None)])


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("(NULL, 'b', 1, 0.3D)", "no id in column 'id'"),
        ("(1, 'b', 1, 0.3D)", "id '1' has 3 rows for 2 model"),
        ("(1, 'c', NULL, 0.3D)", "id '1' disagree on column 'label': 'null' and '1'"),
        ("(1, NULL, 1, 0.3D)", "no model name"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(spark, row, expected):
    with pytest.raises(InputError, match=expected):
        rows_of(values(spark, LONG, "(1, 'a', 1, 0.1D)", "(1, 'b', 1, 0.2D)", row), **PAIRED)


def test_too_many_models_to_pair(spark):
    table = spark.range(500).selectExpr("id", "id AS model", "1 AS label", "0.5D AS score")
    with pytest.raises(LimitError, match="'model' names more than 200 models"):
        rows_of(table, **PAIRED)
