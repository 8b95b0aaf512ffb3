"""Long segment values, which Spark counts by their hashes before it fetches any."""

import pytest

import auc_spark
from auc_spark.options import limits
from auc_spark.runtime import spark_profile
from tests.engines import spark_settings
from tests.runtime.support import spy

pytestmark = pytest.mark.core


def by_text(spark, text):
    rows = spark.range(0, 40, 1, 2).selectExpr("id % 2 AS y", "double(id) AS s", f"{text} AS g")
    with spark_settings(spark, {"spark.auc.bucketRows": 100}):
        return auc_spark.evaluate(rows, label="y", scores="s", segments="g")


def test_values_that_differ_only_at_their_end_are_segments_of_their_own(spark):
    metrics = by_text(spark, "concat(repeat('é', 999), id DIV 20)").to_arrow("metrics")
    assert metrics["segment"].to_pylist()[1:] == [f"g={'é' * 999}{end}" for end in "01"]
    assert metrics["auc"].to_pylist()[1:] == [0.55, 0.55]


@pytest.mark.parametrize(
    ("most", "length", "why"), [(30, 900, "too many segments"), (50, 5000, "1,?000")]
)
def test_too_many_or_too_long_are_refused_before_they_reach_the_driver(
    spark, monkeypatch, most, length, why
):
    monkeypatch.setattr(limits, "MAX_SEGMENTS", most)
    fetched = spy(monkeypatch, spark_profile, "to_arrow")
    with pytest.raises(auc_spark.LimitError, match=why):
        by_text(spark, f"concat(id, repeat('x', {length}))")
    assert sum(table.nbytes for _, table in fetched) < 10_000
