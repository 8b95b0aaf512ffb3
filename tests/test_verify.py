import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import auc_spark
from auc_spark.verify import verify
from tests.engines import spark_settings


def test_each_model_is_checked_on_its_own_label_and_rows(spark):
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
        table, label=label, scores=list(label), only={"pcvr": "clicked = 1"}
    )
    found = [
        (check.model, check.from_ranks, check.from_pairs, check.agrees)
        for check in verify(table, result)
    ]
    assert found == [("pctr", 5 / 6, 5 / 6, True), ("pcvr", 0.5, 0.5, True)]


def test_classes_their_pairs_and_their_means_are_checked(spark):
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
    checks = verify(table, result)
    assert {"overall: 0 against the rest", "g=true: 1 against 2"} <= {
        c.segment for c in checks if c.from_pairs is not None
    }
    assert [check.segment for check in checks if not check.agrees] == [
        f"{segment}: hand_till_auc" for segment in ("overall", "g=false", "g=true")
    ]


def test_a_slice_is_checked_on_the_rows_of_its_condition(spark):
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
def test_rank_sums_add_up_across_buckets_and_large_ties(spark, amounts):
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
        checks = verify(table, result)
    assert [check.from_ranks for check in checks] == [check.from_pairs for check in checks]
    assert [check.agrees for check in checks] == [True] * 3
