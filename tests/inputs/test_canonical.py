import datetime
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.sql import types as T

import auc_spark
from auc_spark.errors import InputError, LimitError, OptionError
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.pairing import widened_in_order
from auc_spark.options import Options
from tests.engines import spark_settings
from tests.inputs.support import (
    both_engines,
    opened,
    ordered,
    rows_of,
    write,
)


def values(spark, columns, *rows):
    return spark.sql(f"SELECT * FROM VALUES {', '.join(rows)} AS t({columns})")


def test_any_name_can_be_a_column(spark):
    names = ["a.b", "x `y` z", "得分", "score_0", "problem", "Label", "label"]
    table = values(spark, "a, b, c, d, e, f, g", "(1D, 2D, 3D, '4', 'p', 0, 1)").toDF(*names)
    rows = rows_of(table, scores=["score_0", "a.b", "X `Y` Z", "得分"], segments=["problem"])
    assert rows == [(1, 4.0, 1.0, 2.0, 3.0, "p")]


def test_dense_and_sparse_vectors(spark):
    vectors = [
        Vectors.dense(0.2, 0.8),
        Vectors.sparse(2, {0: 0.7, 1: 0.3}),
        Vectors.sparse(2, {0: 1.0}),
        Vectors.sparse(1, {0: 0.4}),
        None,
    ]
    schema = T.StructType().add("label", "integer").add("score", VectorUDT())
    table = spark.createDataFrame([(1, vector) for vector in vectors], schema)
    assert rows_of(table) == [(1, 0.0), (1, 0.3), (1, 0.4), (1, 0.8), (1, None)]


def test_missing_words_are_missing_in_labels_but_not_in_segments(spark):
    table = values(spark, "label, score, country", "(' yes ', 1D, 'NA')", "('NA', 2D, '')")
    table = table.union(values(spark, "a, b, c", "('None', 3D, NULL)"))
    expected = [("yes", 1.0, "NA"), (None, 2.0, ""), (None, 3.0, None)]
    assert rows_of(table, segments="country") == expected
    # Beside a named positive class, "None" may well be the other one.
    assert rows_of(table, positive="yes") == [("None", 3.0), ("yes", 1.0), (None, 2.0)]


def test_segments_of_any_single_type(spark):
    table = values(
        spark,
        "label, score, a, b, c, d, e",
        "(1, 1D, DATE '2027-01-02', true, 0.0000001BD, -0.0D, X'0A')",
    )
    day = datetime.date(2027, 1, 2)
    assert rows_of(table, segments=list("abcde")) == [(1, 1.0, day, True, "0.0000001", "0", "0A")]
    with pytest.raises(InputError, match="a segment must be a single value"):
        rows_of(table, derive={"list": "array(1)"}, segments="list")


@pytest.mark.parametrize("saved_as", [None, "csv", "parquet"])
def test_a_gap_among_whole_segments_does_not_rename_them(saved_as, tmp_path):
    table = pd.DataFrame({"label": 1, "score": 1.0, "h": [2, 12_345_678_901_234, 2.5, None]})
    if saved_as:
        getattr(table, f"to_{saved_as}")(file := tmp_path / f"s.{saved_as}")
    rows = rows_of(file if saved_as else table, segments="h", engine="local")
    assert {row[2] for row in rows} == {"2", "12345678901234", "2.5", None}


@pytest.mark.core
@pytest.mark.parametrize("role", ["unit", "id"])
def test_text_keys_of_a_sliced_table(role):
    table = pa.table({"label": [1] * 600, "score": [0.5] * 600, "k": list(map(str, range(600)))})
    found = rows_of(table.slice(500), engine="local", **{role: "k"})
    assert found == rows_of(table.take(np.arange(500, 600)), engine="local", **{role: "k"})
    assert len(set(found)) == (100 if role == "unit" else 1)


def test_a_collation_merges_no_segments(spark):
    table = values(spark, "label, score, g", "(1, 1D, 'US')", "(1, 1D, 'us')")
    table = table.selectExpr("label", "score", "collate(g, 'UTF8_LCASE') AS g")
    # Such small buckets keep the rows off the driver, so Spark lists the segments.
    with spark_settings(spark, {"spark.auc.bucketRows": 2}):
        result = auc_spark.evaluate(table, label="label", scores="score", segments="g")
    assert result.to_arrow("metrics")["segment"].to_pylist() == ["overall", "g=US", "g=us"]


def test_units_are_equal_where_the_values_are(spark):
    users = ["'007'", "'007'", "'7'", "NULL", "''"]
    table = values(spark, "label, score, user", *(f"({i}, 1D, {u})" for i, u in enumerate(users)))
    first, second, third, *missing = (row[2] for row in rows_of(table, unit="user"))
    assert first == second != third
    assert missing == [None, None]


@both_engines
def test_pandas_columns_of_awkward_types(engine):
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
    assert rows_of(
        table, scores=["a.b", 0, "mixed"], segments=["country", "band", "key"], engine=engine
    ) == [
        (None, None, 4.0, None, None, "(5, 10]", "y"),
        (True, 0.5, 3.0, 0.25, "NA", "(0, 5]", "x"),
    ]


LONG = "id, model, label, score"
PAIRED = {"model": "model", "id": "id", "baseline": "a"}


def local_rows(score, label=1, **given):
    columns = {name: given.pop(name) for name in ("g", "n", "k") if name in given}
    labels = label if isinstance(label, list) else [label] * len(score)
    return rows_of(pa.table({"label": labels, "score": score, **columns}), engine="local", **given)


def test_clean_columns_are_not_copied_and_a_check_takes_any_of_them():
    table = pa.table({"label": [1], "score": pa.array([0.5], "f4"), "user": [7], "g": ["Oslo"]})
    scores = opened(table, segments="g", unit="user", engine="local")
    (raw,) = scores.pieces[0].read()
    for name, column in zip(raw.column_names, scores.check(raw).columns, strict=True):
        assert column.chunk(0).buffers()[1].address == raw[name].chunk(0).buffers()[1].address
    some = scores.check(pa.table({"segment_0": [1.0], "rows": ["x"]}))
    assert some.to_pylist() == [{"segment_0": "1", "rows": "x"}]


def test_a_missing_column_lists_near_matches():
    with pytest.raises(InputError, match=r"`scores` names 'scor'.*Did you mean 'score'"):
        local_rows([0.5], scores="scor")


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        (pa.array([3, None], "i1"), [3.0, None]),
        ([2**53, -5], [2.0**53, -5.0]),
        ([Decimal("0.1"), None], [0.1, None]),
        ([True, False], [1.0, 0.0]),
        ([" 1e-3 ", "N/A", "-inf", "25%", "+1 020"], [0.001, None, -math.inf, 0.25, 1020.0]),
        ([[0.2, 0.8], [0.3], None], [0.8, 0.3, None]),
        (pa.array([[0.2, 0.8]], pa.list_(pa.float64(), 2)), [0.8]),
    ],
)
def test_scores_of_every_type(score, expected):
    assert local_rows(score) == ordered((1, value) for value in expected)


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ("high", "'score' holds 'high', which is not a number"),
        ("5d", "'5d', which is not a number"),
        ("0,75", "'0,75', which does not fit the decimal mark"),
        ("9007199254740993", r"past 2\^53"),
        (-(2**63), r"past 2\^53"),
        (Decimal(2**53 + 1), r"past 2\^53"),
        (datetime.date(2027, 1, 1), "has type date"),
    ],
)
def test_an_unreadable_score_names_column_and_value(score, expected):
    with pytest.raises(InputError, match=expected):
        local_rows([score])


def test_the_mends_for_a_score_that_cannot_be_used(spark):
    table = values(spark, "label, score, day", "(1, 9007199254740993L, DATE '1970-01-03')")
    derive = {"score": "score - 9007199254740000", "day": "unix_date(day)"}
    assert rows_of(table, scores=["score", "day"], derive=derive) == [(1, 993.0, 2.0)]


@pytest.mark.core
def test_derive_picks_one_value_of_a_long_vector(spark):
    rows = [
        (1, Vectors.dense(0.1, 0.2, 0.7), [0.1, 0.2, 0.7], "[0.1, 0.2, 0.7]"),
        (0, Vectors.sparse(3, {2: 1.0}), [0.0, 0.0, 1.0], "[0 0 1]"),
    ]
    table = spark.createDataFrame(rows, ["label", "a", "b", "c"])
    for name in "abc":
        with pytest.raises(InputError, match=rf"vector of 3 values.*`derive`.*p=`{name}`\[1\]"):
            rows_of(table, scores=name)
    derive = {f"p{name}": f"`{name}`[size({name}) - 2]" for name in "abc"}
    assert rows_of(table, scores=list(derive), derive=derive) == [(0, 0, 0, 0), (1, 0.2, 0.2, 0.2)]


def test_vectors_that_pandas_loaded_from_sparks_files():
    dense = {"type": 1, "size": None, "indices": None, "values": np.array([0.1, 0.9])}
    sparse = {"type": 0, "size": 2.0, "indices": np.array([0]), "values": np.array([1.0])}
    table = pd.DataFrame({"label": [1, 0], "score": [dense, sparse]})
    assert rows_of(table, engine="local") == [(0, 0.0), (1, 0.9)]


PAIRS = [[0.25, 0.75], [0.875, 0.125]]


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        ([1, 0], {}, [0.75, 0.125]),
        ([True, False], {"positive": "false"}, [0.25, 0.875]),
        ([1, 0], {"positive": 0}, [0.25, 0.875]),
        ([1, -1], {"positive": -1}, [0.25, 0.875]),
        ([1, 0], {"classes": [1, 0]}, [0.25, 0.875]),
        (["ok", "fraud"], {"positive": "fraud", "classes": ["fraud", "ok"]}, [0.25, 0.875]),
        (["ok", "fraud"], {"positive": "fraud", "classes": "ok,fraud"}, [0.75, 0.125]),
    ],
)
def test_a_vector_gives_the_positive_classs_value(labels, given, expected):
    assert local_rows(PAIRS, labels, **given) == ordered(zip(labels, expected, strict=True))


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        (["ok", "fraud"], {"positive": "fraud"}, "in which order.*`classes`"),
        ([1, 2], {"positive": 1}, "in which order.*`classes`"),
        (
            ["ok", "fraud"],
            {"positive": "fraud", "classes": ["fraud", "good"]},
            "holds 'ok', but `classes` are",
        ),
        (["ok", "fraud"], {"classes": ["fraud", "ok"]}, "Set `positive` to one of `classes`"),
    ],
)
def test_a_vector_in_an_unknown_order_is_refused(labels, given, expected):
    with pytest.raises((InputError, OptionError), match=expected):
        local_rows(PAIRS, labels, **given)


def test_a_null_count_of_positives_is_refused_and_mended():
    table = pa.table({"score": [0.9, 0.1], "shown": [5, 4], "clicks": [2, None]})
    given = {"label": None, "count": "shown", "positive_count": "clicks"}
    with pytest.raises(
        InputError, match=r"'clicks' holds a missing value.*coalesce\(`clicks`, 0\)"
    ):
        rows_of(table, engine="local", **given)
    rows = rows_of(table, derive={"clicks": "coalesce(`clicks`, 0)"}, engine="local", **given)
    assert rows == [(0.1, 4, 0), (0.9, 5, 2)]


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [False, False],
        [1, 1],
        [-1, 1],
        [0.0, 1.0],
        [1.0, math.nan],
        [0, None],
        ["0", "1"],
    ],
)
def test_labels_are_classified_alike_on_the_quick_path_and_the_general_one(labels):
    for column in (pa.array(labels), pa.array(labels, from_pandas=True).dictionary_encode()):
        positive, missing = Labels(Options()).classify(pa.chunked_array([column]))
        assert positive.tolist() == [label in (1, "1") for label in labels]
        assert missing.tolist() == [label is None or label != label for label in labels]


def test_a_third_label_between_the_ends_is_found():
    with pytest.raises(InputError, match="'-1', '0', '1'"):
        Labels(Options()).classify(pa.chunked_array([[-1, 0, 1]]))


@both_engines
def test_a_very_long_segment_is_refused(engine):
    table = pa.table({"label": [1, 0], "score": [1, 2], "g": ["é" * 1_000, "x" * 2**20]})
    assert len(rows_of(table.slice(0, 1), segments="g", engine=engine)[0][2]) == 1_000
    with pytest.raises(LimitError, match=r"over 1,000 characters.*left\(`g`, 100\)"):
        rows_of(table, segments="g", engine=engine)
    assert len(rows_of(table, segments="g", derive={"g": "left(`g`, 100)"}, engine=engine)) == 2


@pytest.mark.core
def test_the_hour_that_a_clock_change_repeats_is_two_segments(spark):
    times = [
        "(1, 1D, TIMESTAMP '2026-11-01 05:00:00Z')",
        "(1, 1D, TIMESTAMP '2026-11-01 06:00:00Z')",
    ]
    with spark_settings(spark, {"spark.sql.session.timeZone": "America/New_York"}):
        rows = rows_of(values(spark, "label, score, at", *times), segments="at")
    assert [row[2] for row in rows] == ["2026-11-01 01:00:00-04:00", "2026-11-01 01:00:00-05:00"]


def long_table(*rows):
    return pa.table(list(map(list, zip(*rows, strict=True))), ["id", "model", "label", "score"])


def test_a_long_table_names_its_models_in_a_column():
    assert rows_of(long_table((1, 2, 1, 0.5)), model="model", engine="local") == [(1, 0.5, "2")]


@both_engines
def test_a_paired_long_table_turns_wide(engine):
    rows = [(i, m, i % 2, i + len(m) / 8) for m in ("it's", "a") for i in range(9)]
    table = long_table(*rows, (9, "a", 0, None))
    scores = opened(table, engine=engine, **PAIRED)
    assert (scores.models, scores.null_is_absent) == (("a", "it's"), True)
    expected = [(i % 2, i + 1 / 8, i + 4 / 8) for i in range(9)] + [(0, math.nan, None)]
    assert repr(rows_of(table, engine=engine, **PAIRED)) == repr(ordered(expected))


def test_an_id_that_spans_two_batches_is_one_row():
    table = long_table(*((i, m, 1, 0.5) for i in range(4) for m in "ab"))
    check = opened(table, model="model", id="id", engine="local").check
    raw = table.rename_columns(["id", "model", "label", "score_0"])
    wide = widened_in_order([raw[:3], raw[3:4], raw[4:]], ("a", "b"), check)
    assert pa.concat_tables(wide).to_pylist() == [{"label": 1, "score_0": 0.5, "score_1": 0.5}] * 4


@both_engines
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ((None, "b", 1, 0.3), "no id in column 'id'"),
        ((1, "b", 1, 0.3), "id '1' has more than one row for the model 'b'"),
        ((1, "c", None, 0.3), "id '1' disagree on column 'label': '1' and 'null'"),
        ((1, None, 1, 0.3), "no model name"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(engine, row, expected):
    with pytest.raises(InputError, match=expected):
        rows_of(long_table((1, "a", 1, 0.1), (1, "b", 1, 0.2), row), engine=engine, **PAIRED)


def test_too_many_models_to_pair():
    with pytest.raises(LimitError, match="'model' names more than 200 models"):
        rows_of(long_table(*((i, i, 1, 0.5) for i in range(500))), engine="local", **PAIRED)


@both_engines
def test_an_id_without_models_shows_a_row_that_is_there_twice(engine):
    def rows(*ids):
        return rows_of(long_table(*((i, "a", 1, 0.5) for i in ids)), id="id", engine=engine)

    assert rows("007", "7") == [(1, 0.5)] * 2
    with pytest.raises(InputError, match="id '7' is in 3 rows of column 'id'"):
        rows("7", "007", "7", "7")
    with pytest.raises(InputError, match="no id in column 'id'"):
        rows("7", "NA")


def test_a_paired_long_table_may_have_a_folder_of_nulls(tmp_path):
    for folder, i in (("x", 1), ("__HIVE_DEFAULT_PARTITION__", 2)):
        write(tmp_path / f"g={folder}" / "s.csv", f"id,model,label,score\n{i},a,1,3\n{i},b,1,4\n")
    rows = rows_of(tmp_path, segments="g", engine="local", **PAIRED)
    assert rows == [("1", "x", 3.0, 4.0), ("1", None, 3.0, 4.0)]
