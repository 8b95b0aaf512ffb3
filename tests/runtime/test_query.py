"""What Spark makes of the main query: one read of the source, and one shuffle of its rows."""

import re
from pathlib import Path
from uuid import uuid4

import pytest

import auc_spark
from auc_spark.runtime import spark as runtime
from auc_spark.runtime import spark_flow
from tests.engines import row_of, spark_settings
from tests.runtime.support import plan_that_ran, spy

pytestmark = pytest.mark.core


@pytest.mark.parametrize("adaptive", [True, False])
def test_the_main_query_reads_once_and_shuffles_the_rows_once(
    spark, tmp_path, monkeypatch, adaptive
):
    def noted(batches):
        Path(tmp_path, uuid4().hex).touch()
        yield from batches

    rows = spark.range(0, 1000, 1, 2).selectExpr("id % 2 AS y", "double(id) AS s")
    monkeypatch.setattr(runtime, "cached_on_disk", lambda _: None)
    queries = spy(monkeypatch, spark_flow, "to_arrow")
    settings = {"spark.sql.adaptive.enabled": adaptive, "spark.auc.bucketRows": 400}
    with spark_settings(spark, settings):
        result = auc_spark.evaluate(rows.mapInArrow(noted, rows.schema), label="y", scores="s")
        ((query, _),) = queries
        plan = plan_that_ran(query)
    assert row_of(result.to_arrow("metrics"))["concordant_pairs"] == 500 * 501 // 2

    # Each of the two partitions, for the sample and for the main query.
    assert len(list(tmp_path.iterdir())) == 2 * 2
    # The rows; the same again for their counts; the counts to the window; and its offsets back.
    shuffles = re.findall(r"^[ :+-]*(\w*Exchange)", plan.partition("== Initial")[0], re.MULTILINE)
    assert sorted(shuffles) == ["Exchange"] * 3 + ["ReusedExchange"], plan


def test_rows_from_the_callers_cache_are_shuffled_once(spark, monkeypatch):
    rows = spark.range(0, 1000, 1, 2).selectExpr("id % 2 AS y", "double(id) AS s").cache()
    queries = spy(monkeypatch, spark_flow, "to_arrow")
    with spark_settings(spark, {"spark.auc.bucketRows": 400}):
        assert auc_spark.roc_auc(rows, "y", "s") == 0.501
    assert "ReusedExchange" in plan_that_ran(queries[0][0])
    assert rows.storageLevel.useDisk
    rows.unpersist()
