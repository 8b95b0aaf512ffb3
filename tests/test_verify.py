from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import auc_spark
from auc_spark.verify import local, verify
from tests.engines import spark_settings
from tests.inputs.support import both_engines


@pytest.fixture
def engine(request):
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


def verified(table, result, engine):
    result.info = replace(result.info, options=replace(result.info.options, engine=engine))
    return verify(table, result)


@both_engines
def test_each_model_is_checked_on_its_own_label_and_rows(engine):
    table = pa.table(
        {
            "clicked": [1, 1, 1, 0, 0],
            "bought": [1, 0, 0, 1, None],
            "pctr": [0.9, 0.4, 0.6, 0.5, 0.1],
            "pcvr": [0.5, 0.2, 0.7, 0.9, 0.3],
        }
    )
    label = {"pctr": "clicked", "pcvr": "bought"}
    result = auc_spark.evaluate(
        table, label=label, scores=list(label), only={"pcvr": "clicked = 1"}, engine="local"
    )
    found = [
        (check.model, check.from_ranks, check.from_pairs, check.agrees)
        for check in verified(table, result, engine)
    ]
    assert found == [("pctr", 5 / 6, 5 / 6, True), ("pcvr", 0.5, 0.5, True)]


@both_engines
def test_classes_their_pairs_and_their_means_are_checked(engine):
    random = np.random.default_rng(0)
    labels = np.arange(30) % 3
    # The second segment lacks a class.
    table = pa.table(
        {
            "y": labels,
            "s": list(random.random((30, 3)).round(1)),
            "g": (labels > 0) & (np.arange(30) < 12),
        }
    )
    result = auc_spark.evaluate(
        table, label="y", scores="s", classes=[0, 1, 2], segments="g", engine="local"
    )
    means = result.held["multiclass"]
    at = means.column_names.index("hand_till_auc")
    result.held["multiclass"] = means.set_column(at, "hand_till_auc", pc.add(means[at], 0.01))
    checks = verified(table, result, engine)
    assert {"overall: 0 against the rest", "g=true: 1 against 2"} <= {
        c.segment for c in checks if c.from_pairs is not None
    }
    assert [check.segment for check in checks if not check.agrees] == [
        f"{segment}: hand_till_auc" for segment in ("overall", "g=false", "g=true")
    ]


def test_a_slice_is_checked_on_the_rows_of_its_condition():
    random = np.random.default_rng(0)
    feature, labels = random.normal(size=3000), random.random(3000) < 0.4
    scores = random.normal(size=3000) + 2 * labels * (feature < 1)
    table = pa.table({"y": labels, "f": pa.array(feature, mask=feature < -2), "s": scores})
    result = auc_spark.evaluate(table, label="y", scores="s", explore="f", engine="local")
    checks = verify(table, result)
    assert [check.segment for check in checks] == result.to_arrow("metrics")["segment"].to_pylist()
    assert len(checks) > 1
    assert all(check.agrees and check.from_pairs is not None for check in checks)


@pytest.mark.core
@pytest.mark.parametrize("amounts", [{}, {"count": "n"}, {"weight": "n"}], ids=str)
def test_rank_sums_add_up_across_buckets_and_large_ties_as_with_no_jvm(spark, amounts):
    random = np.random.default_rng(0)
    table = pa.table(
        {
            "y": random.choice(["fraud", " FRAUD", "ok", "NA"], 600),
            "s": np.where(random.random(600) < 0.4, 0.5, random.random(600).round(2)),
            "g": random.choice(["large", "small"], 600, p=[0.97, 0.03]),
            "n": random.integers(4, size=600),
        }
    )
    options = {"label": "y", "positive": "fraud", "scores": "s", "segments": "g", **amounts}
    result = auc_spark.evaluate(table, **options, engine="local")
    with spark_settings(spark, {"spark.auc.bucketRows": 50}):
        checks = verified(table, result, "spark")
    assert checks == verified(table, result, "local")
    assert [check.from_ranks for check in checks] == [check.from_pairs for check in checks]
    assert [check.agrees for check in checks] == [True] * 3


@pytest.mark.parametrize(
    "engine", ["local", pytest.param("spark", marks=pytest.mark.slow)], indirect=True
)
def test_several_labels_in_periods_and_bands_are_checked(engine):
    random = np.random.default_rng(0)
    columns = {name: random.integers(2, size=60) for name in ("toxic", "insult")}
    columns |= {name: random.integers(9, size=60) for name in ("a", "b", "age")}
    table = pa.table({**columns, "at": np.datetime64("2027-01-30") + np.arange(60) % 5})
    given = {"label": ["toxic", "insult"], "scores": {"m": ["a", "b"]}, "bands": {"age": [4]}}
    given |= {"time": "at", "every": "month", "label_delay": "1d", "as_of": "2027-02-03"}
    checks = verified(table, auc_spark.evaluate(table, engine="local", **given), engine)
    # Two labels and their two means, in the whole and two months, each whole and in two bands.
    assert [check.agrees for check in checks] == [True] * 4 * 3 * 3


def test_counts_whose_products_pass_64_bits_stay_exact():
    counts = {"n": [2**50 + 1, 2**49 + 3, 7], "k": [2**49, 5, 0]}
    table = pa.table({"s": [0.9, 0.5, 0.5], **counts})
    result = auc_spark.evaluate(table, scores="s", count="n", positive_count="k", engine="local")
    (check,) = verify(table, result)
    assert (check.concordant, check.tied) == (
        2**49 * (2**49 + 5),
        2**49 * (2**49 + 1) + 5 * (2**49 + 5),
    )
    assert check.agrees


def test_rows_that_the_audit_cannot_hold_go_to_spark(spark, monkeypatch):
    table = pa.table({"y": [1, 1, 0, 0], "s": [0.9, 0.4, 0.5, 0.1]})
    result = auc_spark.evaluate(table, label="y", scores="s", engine="local")
    monkeypatch.setattr(local, "needed_bytes", lambda *_: 2**60)
    monkeypatch.setattr(local, "recomputed", None)
    assert [audit.from_ranks for audit in verify(table, result)] == [0.75]
