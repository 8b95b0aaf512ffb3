"""Several labels, a filter for each model, more classes, and the columns to explore."""

import datetime
import math

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from pyspark.ml.linalg import Vectors

import auc_spark
from auc_spark.errors import InputError, LimitError, OptionError
from auc_spark.inputs.labels import Labels
from auc_spark.options import Options
from tests.inputs.support import both_engines, opened, rows_of, write

THREE = {"classes": ["a", "b", "c"], "engine": "local"}


@both_engines
def test_each_model_may_have_its_own_label_and_rows(engine, tmp_path):
    file = write(
        tmp_path / "s.csv", "clicked,bought,pctr,pcvr\n1,1,0.9,0.5\n0,-1,0.2,0.1\n,,0.3,\n"
    )
    given = {"scores": ["pctr", "pcvr"], "label": {"pctr": "clicked", "pcvr": "bought"}}
    given["engine"] = engine
    only = {"pcvr": "clicked > 0 -- a comment"}
    assert rows_of(file, only=only, **given) == [
        ("0", None, 0.2, None, False),
        ("1", "1", 0.9, 0.5, True),
        (None, None, 0.3, None, False),
    ]
    with pytest.raises(OptionError, match=r"`only`: .*clickd.*clicked"):
        opened(file, only={"pcvr": "clickd > 0"}, **given)


@pytest.mark.parametrize("score", [[[0.2, 0.3, 0.5], None], ["[0.2, 0.3, 0.5]", "NA"]])
def test_a_vector_gives_a_score_for_each_class(score):
    table = pa.table({"label": ["a", "c"], "score": score})
    assert rows_of(table, **THREE) == [("a", 0.2, 0.3, 0.5), ("c", None, None, None)]
    assert rows_of(table[:1], **THREE) == [("a", 0.2, 0.3, 0.5)]


def test_sparse_vectors_of_more_classes(spark):
    vectors = [(0, Vectors.sparse(3, {0: 0.25, 2: 0.75})), (1, Vectors.dense(0.1, 0.2, 0.7))]
    table = spark.createDataFrame(vectors, ["label", "score"])
    assert rows_of(table, classes=[0, 1, 2]) == [(0, 0.25, 0, 0.75), (1, 0.1, 0.2, 0.7)]


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ([[0.5, 0.25], [0, 0, 0, 1]], r"2 values, \[0.5, 0.25\], but there are 3"),
        ([0.5, 0.5], "3 `classes` need a vector"),
    ],
)
def test_a_vector_of_another_length_is_shown(score, expected):
    with pytest.raises(InputError, match=expected):
        rows_of(pa.table({"label": ["a", "b"], "score": score}), **THREE)


def test_a_column_for_each_class():
    table = pa.table({"label": ["None"], "x": [0.2], "y": [0.3], "z": [0.5]})
    given = {"scores": {"m": ["z", "x", "y"]}, "classes": ["None", "b", "c"], "engine": "local"}
    assert (opened(table, **given).models, rows_of(table, **given)) == (
        ("m",),
        [("None", 0.5, 0.2, 0.3)],
    )
    given |= {"scores": {"m": ["z", "x"]}, "classes": ["None", "b"], "positive": "b"}
    assert rows_of(table, **given) == [("None", 0.2)]


@pytest.mark.parametrize("form", ["{}", "p_{}", "{} (GBM)"])
def test_score_columns_that_are_named_as_the_classes_may_come_in_any_order(form):
    yes, no, scores = form.format("Yes"), form.format("No"), np.array([0.9, 0.4, 0.5, 0.1])
    table = pa.table({"y": ["yes", "yes", "no", "no"], yes: scores, no: 1 - scores})
    given = {"classes": ["yes", "no"], "positive": "yes", "engine": "local"}
    result = auc_spark.evaluate(table, label="y", scores={"m": [no, yes]}, **given)
    assert result.to_arrow("metrics")["auc"].to_pylist() == [0.75]


@both_engines
def test_a_rating_is_scored_by_its_place(engine, tmp_path):
    file = write(tmp_path / "s.csv", "label,score\n1, b\n0,AAA\n0,NA\n1,1\n0,D\n")
    given = {"ratings": ["AAA", "1", "B"], "engine": engine}
    rows = rows_of(file, where="score != 'D'", **given)
    assert rows == [("0", 0.0), ("0", None), ("1", 1.0), ("1", 2.0)]
    with pytest.raises(InputError, match="'score' holds 'D', which is not among `ratings`"):
        rows_of(file, **given)


def test_each_of_several_labels_has_two_values():
    table = pa.table({"toxic": ["true", "false", "NA"], "insult": [0, 1, 2], "a": [3, 2, 1]})
    given = {"label": ["toxic", "insult"], "scores": {"m": ["a", "b"]}, "derive": {"b": "-a"}}
    result = auc_spark.evaluate(table, where="insult < 2", engine="local", **given)
    assert result.to_arrow("metrics")["auc"].to_pylist() == [1.0, 1.0]
    with pytest.raises(InputError, match="'insult' holds '0', '1', '2', but a label has two"):
        auc_spark.evaluate(table, engine="local", **given)


@both_engines
def test_a_mistake_keeps_its_id_and_the_first_value_of_each_kept_column(engine):
    columns = {"id": ["x", "x"], "model": ["a", "b"], "label": [1, 1], "score": [0.5, 0.25]}
    table = pa.table({**columns, "note": [None, "seen"], "tags": [["é"], []]})
    given = {"id": "id", "mistakes": 1, "keep": ["note", "tags"], "engine": engine}
    assert rows_of(table.slice(0, 1), **given) == [(1, 0.5, "x", None, '["é"]')]
    ((*shown, tags, _, _),) = rows_of(table, model="model", baseline="a", **given)
    assert (shown, tags in ('["é"]', "[]")) == (["x", 1, "seen"], True)


@pytest.mark.parametrize("given", [{"keep": ["api_key"]}, {"id": "api_key"}], ids=str)
def test_a_mistake_shows_no_column_that_is_named_like_a_secret(given):
    table = pa.table({"label": [1], "score": [0.5], "api_key": ["k"]})
    with pytest.raises(OptionError, match="'api_key', which is named like a secret"):
        opened(table, mistakes=1, engine="local", **given)


def test_only_with_a_reference_may_the_label_be_absent():
    table = pa.table({"score": [0.5]})
    assert rows_of(table, reference="earlier", engine="local") == [(None, 0.5)]
    with pytest.raises(InputError, match="`label` names 'label', which is not a column"):
        opened(table, engine="local")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([7, 1, None, 3], [1, 3, 7]),
        ([10**9, -1, None, 3], [-1, 3, 10**9]),
        ([2.0, 0.0, math.nan, 1.0], [0, 1, 2]),
        (pa.array(["x", "C", "a", None, "b"]).dictionary_encode()[1:], ["a", "b", "c"]),
    ],
)
def test_labels_become_positions_among_the_classes(labels, classes):
    options = Options(label="y", classes=tuple(map(str, classes)))
    codes, unlabelled = Labels(options).codes(pa.chunked_array([labels]))
    assert (codes.tolist(), unlabelled.tolist()) == ([2, 0, 0, 1], [False, False, True, False])
    with pytest.raises(InputError, match="'other' holds '5', but `classes` are"):
        Labels(options, "other").codes(pa.array([5, None]))


@both_engines
def test_explore_takes_names_and_patterns_and_names_what_it_skips(engine, tmp_path):
    table = {"label": [1], "score": [0.5], "F1": [3], "f_list": [[1]], "f2": ["x"], "g": [True]}
    parquet.write_table(pa.table(table), file := tmp_path / "s.parquet")
    scores = opened(file, explore=["f*"], engine=engine)
    assert (list(scores.explored.values()), list(scores.unexplored)) == (["F1", "f2"], ["f_list"])
    assert rows_of(file, explore=["*"], engine=engine) == [(1, 0.5, 3, "x", True)]
    with pytest.raises(InputError, match=r"`explore` names 'h\*'"):
        opened(file, explore=["h*"], engine=engine)
    derived = rows_of(file, explore=["h*", "G"], derive={"h1": "F1 + 1"}, engine=engine)
    assert derived == [(1, 0.5, True, 4)]


@both_engines
def test_explore_sees_a_text_file_as_where_does(engine, tmp_path):
    text = "label;score;n;x;day;zip\n1;1;7;0,5;2027-01-31;007\n0;2;NA;NaN;NA;\n"
    file, day = write(tmp_path / "s.csv", text), datetime.date(2027, 1, 31)
    first, second = ("1", 1.0, 7, 0.5, day, "007"), ("0", 2.0, None, None, None, None)
    assert rows_of(file, explore="*", engine=engine) == [second, first]
    where = "day > DATE '2027-01-01' AND n = 7"
    assert rows_of(file, explore="*", where=where, engine=engine) == [first]


def test_a_day_that_does_not_exist_is_no_date(tmp_path):
    file = write(tmp_path / "s.csv", "label,score,day\n1,1,2027-02-30\n")
    with pytest.raises(InputError, match=r"'2027-02-30'.*`column_types`"):
        rows_of(file, explore="day", engine="local")


def test_too_many_columns_to_explore():
    table = pa.table({"label": [1], "score": [1], **{f"f{i}": [i] for i in range(201)}})
    with pytest.raises(LimitError, match="201 columns, and the limit is 200"):
        opened(table, explore="f*", engine="local")
