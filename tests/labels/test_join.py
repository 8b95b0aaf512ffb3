"""Labels in a second table give what a merge in pandas gives, or a refusal."""

import decimal
import gc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark.errors import InputError, OptionError
from auc_spark.spark.arrow import from_arrow
from tests.inputs.support import checked_rows, opened, ordered, write

SCORES = pd.DataFrame({"id": [1, 2, 3, 4], "score": [0.9, 0.4, 0.5, 0.1]})
LABELS = pd.DataFrame({"id": [4, 9, 2, 1, 3], "label": [0, 1, 1, 1, 0]})
both_engines = pytest.mark.parametrize(
    "engine", ["local", pytest.param("spark", marks=pytest.mark.jvm)], indirect=True
)
KEYS = {
    "whole": lambda ids: pa.array(ids),
    "narrow": lambda ids: pa.array(ids, pa.uint32()),
    "float": lambda ids: pa.array(ids.astype(float)),
    "text": lambda ids: pa.array(ids.astype(str)),
    "text of floats": lambda ids: pa.array(ids.astype(float).astype(str)),
    "decimal": lambda ids: pa.array(map(decimal.Decimal, ids.tolist()), pa.decimal128(14, 2)),
    "category": lambda ids: pa.array(ids.astype(str)).dictionary_encode(),
}


@pytest.fixture
def engine(request):
    name = getattr(request, "param", "local")
    if name == "spark":
        request.getfixturevalue("spark")
    return name


def joined(scores=SCORES, labels=LABELS, /, **given):
    """The checked rows, each a label, a score and any other columns, and the join's counts."""
    given = {"id": "id", "label_input": labels, **given}
    found = opened(scores, **given)
    counts = found.label_joins()[0]
    return checked_rows(found), (counts["matched"], counts["unmatched"], counts["left_over"])


def seeded(step):
    random = np.random.default_rng(7)
    scores = pd.DataFrame({"id": random.permutation(400) * step, "score": random.random(400)})
    ids = random.permutation(np.arange(100, 450)) * step
    return scores, pd.DataFrame({"id": ids, "label": random.integers(0, 2, 350)})


def check_against_pandas(ours, theirs, step, spark=None):
    scores, labels = seeded(step)
    merged = scores.merge(labels, on="id")
    score_table = pa.table(scores).set_column(0, "id", KEYS[ours](scores["id"].to_numpy()))
    label_table = pa.table(labels).set_column(0, "id", KEYS[theirs](labels["id"].to_numpy()))
    label_table = from_arrow(spark, label_table) if spark else label_table
    engine = "spark" if spark else "local"
    result = auc_spark.evaluate(
        score_table, label="label", scores="score", id="id", label_input=label_table, engine=engine
    )
    (row,) = result.to_arrow("metrics").to_pylist()
    assert row["auc"] == pytest.approx(roc_auc_score(merged["label"], merged["score"]), abs=1e-12)
    assert row["missing_label"] == 100
    (counts,) = result.info.label_joins
    assert (counts["matched"], counts["unmatched"], counts["left_over"]) == (300, 100, 50)


@pytest.mark.parametrize("step", [1, 1_000_003], ids=["dense", "sparse"])
@pytest.mark.parametrize("kind", KEYS)
def test_keys_of_any_type_match_as_in_pandas(kind, step):
    check_against_pandas(kind, "text", step)
    check_against_pandas("whole", kind, step)


@pytest.mark.core
def test_spark_matches_them_alike(spark):
    check_against_pandas("float", "text of floats", 1_000_003, spark)


@both_engines
def test_ids_match_by_spelling_and_missing_ones_match_nothing(engine, tmp_path):
    scores = write(tmp_path / "s.csv", "id,score\n007,0.9\n7,0.4\nu,0.5\n")
    labels = write(tmp_path / "l.csv", "Labels\nID;label\n7;0\n007;1\nU;1\nNA;1\nNA;0\n;1\n")
    assert joined(scores, str(labels), engine=engine) == (
        [("0", 0.4), ("1", 0.9), (None, 0.5)],
        (2, 1, 4),
    )


@both_engines
def test_an_id_that_repeats_is_refused_and_multiplies_no_row(engine):
    labels = pd.concat([LABELS, LABELS[LABELS["id"] == 9]])
    with pytest.raises(InputError, match="`label_input`: The id '9' is in 2 rows"):
        joined(SCORES, labels, engine=engine)


def test_no_match_at_all_shows_the_ids_of_both_sides(engine):
    with pytest.raises(InputError, match=r"No id matches.*have '\d'.*have 'u\d'"):
        joined(SCORES, LABELS.assign(id="u" + LABELS["id"].astype(str)), engine=engine)


@both_engines
def test_events_may_repeat_and_a_row_with_none_is_negative(engine):
    clicks = pd.DataFrame({"id": [2, 1, 2, 8, 8], "at": range(5)})
    rows = [(False, 0.1), (False, 0.5), (True, 0.4), (True, 0.9)]
    for far in (8, 10**12) if engine == "local" else (8,):
        assert joined(SCORES, clicks.replace(8, far), engine=engine) == (rows, (2, 2, 2))


@both_engines
def test_ids_with_other_padding_do_not_pass_for_absent(engine):
    clicks = pd.DataFrame({"id": ["01", "10"]})
    with pytest.raises(InputError, match="such as '01' where the scores have '1'"):
        joined(SCORES.replace(4, 10), clicks, engine=engine)


def test_events_take_the_name_of_the_positive_class():
    rows, _ = joined(SCORES, SCORES[["id"]][:1], positive="fraud", engine="local")
    assert {label for label, _ in rows} == {"fraud", "not fraud"}


def test_a_label_of_another_name_is_not_taken_for_events():
    with pytest.raises(InputError, match="Did you mean 'labels'"):
        joined(SCORES, LABELS[:3].rename(columns={"label": "labels"}), engine="local")
    with pytest.raises(InputError, match="Did you mean 'y'"):
        joined(SCORES, LABELS[:3].rename(columns={"label": "y"}), engine="local")
    with pytest.raises(InputError, match=r"every scored row is positive.*'id', 'bad'"):
        joined(SCORES, LABELS.rename(columns={"label": "bad"}), engine="local")


@both_engines
def test_label_if_absent_leaves_a_missing_label_missing(engine):
    labels = pa.table({"id": [1, 2], "label": [True, None]})
    rows, _ = joined(SCORES.assign(label=1), labels, label_if_absent="0", engine=engine)
    assert rows == [(False, 0.1), (False, 0.5), (None, 0.4), (True, 0.9)]


def test_label_if_absent_must_fit_the_labels():
    with pytest.raises(OptionError, match="`label_if_absent` is 'good'"):
        joined(label_if_absent="good", engine="local")


@both_engines
def test_sql_and_roles_may_use_the_columns_of_both_tables(engine, tmp_path):
    scores = write(tmp_path / "s.csv", "user,n,score\na,1,0.9\na,2,0.4\nb,1,0.5\nb,10,0.1\n")
    labels = write(tmp_path / "l.csv", "id,late,plan\na-1,100,1.10\na-2,9,1.1\nb-10,95,1.1\n")
    given = {
        "derive": {"id": "concat(user, '-', n)", "label": "late > 90"},
        "segments": "plan",
        "engine": engine,
    }
    rows, counts = joined(scores, str(labels), where="n < 9", **given)
    assert rows == ordered([(True, 0.9, "1.10"), (False, 0.4, "1.1"), (None, 0.5, None)])
    assert counts == (2, 1, 1)
    rows, counts = joined(scores, str(labels), where="plan > 1 AND label", **given)
    assert (rows, counts) == ([(True, 0.1, "1.1"), (True, 0.9, "1.10")], (3, 1, 0))


def test_each_model_may_have_its_own_table(engine):
    rows, _ = joined(
        SCORES.assign(other=[0.1, 0.2, 0.3, 0.4]),
        {"score": LABELS, "other": pd.DataFrame({"id": [4, 4]})},
        scores=["score", "other"],
        label={"score": "label", "other": "bought"},
        engine=engine,
    )
    assert [row[:2] for row in rows] == [(0, False), (0, True), (1, False), (1, False)]


def test_a_long_table_gives_each_model_the_label_of_its_id():
    long = pd.concat([SCORES.assign(model="a"), SCORES.assign(model="b", score=-SCORES["score"])])
    result = auc_spark.evaluate(
        long,
        label="label",
        scores="score",
        model="model",
        id="id",
        label_input=LABELS,
        engine="local",
    )
    assert result.to_arrow("metrics")["auc"].to_pylist() == [0.75, 0.25]
    assert result.info.label_joins[0]["left_over"] == 1


def test_counts_of_positives_may_come_separately_too():
    given = {"label": None, "count": "shown", "positive_count": "clicks", "label_if_absent": "0"}
    clicks = pd.DataFrame({"id": [1, 3], "clicks": [4, 2]})
    rows, _ = joined(SCORES.assign(shown=9), clicks, engine="local", **given)
    assert rows == [(0.1, 9, 0), (0.4, 9, 0), (0.5, 9, 2), (0.9, 9, 4)]


def test_a_slice_of_a_table_of_text_is_joined_as_a_copy_is():
    ids = [f"u{i}" for i in range(600)]
    scores = pa.table({"id": ids, "score": [f"{i}%" for i in range(600)]})[500:]
    labels = pa.table({"id": [*ids, "NA"], "label": ["0", "1"] * 300 + [""], "paid": ["$5"] * 601})
    rows, counts = joined(scores, labels[400:], amount="paid", engine="local")
    assert rows == ordered((str(i % 2), i / 100, 5.0) for i in range(500, 600))
    assert counts == (100, 0, 101)


def test_ids_that_a_float_cannot_hold_are_refused():
    with pytest.raises(InputError, match="lose their last digits"):
        joined(SCORES, LABELS.assign(id=LABELS["id"] + 2.0**60), engine="local")


def test_the_pieces_of_a_large_file_each_get_their_own_labels(tmp_path, monkeypatch):
    monkeypatch.setattr("auc_spark.inputs.formats.text.SMALLEST_SPAN_BYTES", 1000)
    monkeypatch.setattr("auc_spark.inputs.storage.CHUNK_BYTES", 500)
    scores, labels = seeded(3)
    scores.to_csv(file := tmp_path / "s.csv")
    merged = scores.merge(labels, on="id", how="left").fillna(0).astype({"label": int})
    rows, _ = joined(file, labels, label_if_absent="0", engine="local")
    assert rows == ordered(zip(merged["label"], merged["score"], strict=True))


@pytest.mark.core
def test_a_catalog_table_is_joined_once_and_its_copy_is_dropped(spark):
    # Read again, this view would give other labels.
    drawn = spark.range(1, 5).selectExpr("id", "java_method('java.lang.Math', 'random') AS label")
    drawn.createOrReplaceTempView("outcomes")
    given = {"id": "id", "label_table": "outcomes"}
    scores = opened(from_arrow(spark, pa.table(SCORES)), **given)
    frame = scores.frame
    first = sorted(frame.collect())
    assert sorted(frame.select("*").collect()) == first
    del scores
    gc.collect()
    assert sorted(frame.select("*").collect()) != first
