import sys

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import auc_spark
from auc_spark.analyzers.schema import TABLES, table_schemas
from tests.engines import labelled, row_of, spark_settings

pytestmark = pytest.mark.core
TABLE = labelled([0.35, 0.8], [0.1, 0.4])
BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"


def test_spark_pandas_and_arrow_tables_give_one_auc(spark):
    table = pa.table(TABLE)
    for given in (spark.createDataFrame(table.to_pylist()), table.to_pandas(), table):
        assert auc_spark.roc_auc(given, label="y", score="s") == 0.75
    assert auc_spark.roc_auc(table, "y", "s", lower_is_positive=True) == 0.25
    assert auc_spark.roc_auc(table, "y", "s", where="y = 1") is None


@pytest.mark.parametrize("bucket_rows", [2, 1000])
def test_every_table_is_a_spark_frame_with_the_documented_columns(spark, bucket_rows):
    table = pa.table(TABLE | {"t": [1, 2, 3, 4], "g": ["a", None, "a", "b"]})
    with spark_settings(spark, {"spark.auc.bucketRows": bucket_rows}):
        result = auc_spark.evaluate(table, label="y", scores=["s", "t"], segments="g", baseline="s")
    for name in TABLES:
        assert getattr(result, name).columns == table_schemas(result.info.options)[name].names
    found = result.metrics.where("model = 's' AND segment = 'g=null'").first()
    assert (found.segment_values, found.auc, str(found.rank_sum)) == ({"g": None}, None, "1.0")
    assert result.curves.where("model = 's' AND segment = 'overall'").count() == 5
    assert (result.info.positive, result.info.positive_rate) == ("1", 0.5)
    result.unpersist()


def test_the_callers_settings_are_restored_even_after_an_error(spark):
    with spark_settings(spark, {BATCH_ROWS: 77}):
        with pytest.raises(auc_spark.InputError, match="'0', '1', '2'"):
            auc_spark.evaluate(pd.DataFrame({"y": [0, 1, 2], "s": 1}), label="y", scores="s")
        assert spark.conf.get(BATCH_ROWS) == "77"


def test_a_filter_that_keeps_nothing_says_so(spark):
    with pytest.raises(auc_spark.InputError, match=r"No row meets `where` \(s > 9\)"):
        auc_spark.evaluate(pa.table(TABLE), label="y", scores="s", where="s > 9")


def test_tables_agree_though_the_source_changes_on_each_read(spark):
    # Unlike rand(), this is not seeded when the query is planned.
    fresh = F.expr("double(java_method('java.lang.Math', 'random'))")
    frame = spark.range(0, 3000, 1, 3).select((fresh < 0.5).alias("y"), fresh.alias("s"))
    with spark_settings(spark, {"spark.auc.bucketRows": 200}):
        result = auc_spark.evaluate(frame.where(fresh < 0.8), label="y", scores="s", bins=3000)
    metrics, curve = row_of(result.to_arrow("metrics")), result.to_arrow("curves").to_pandas()
    result.unpersist()
    assert (curve.tp.max(), curve.fp.max()) == (metrics["positives"], metrics["negatives"])
    assert (curve.fp.diff() * curve.tp).sum() == metrics["concordant_pairs"]


def test_a_path_takes_the_keywords_of_read_and_the_run_is_recorded(tmp_path):
    (file := tmp_path / "s.txt").write_text("y~s\n1~0.35\n1~0.8\n0~0.1\n0~0.4\n")
    assert auc_spark.roc_auc(file, "y", "s", delimiter="~", engine="local") == 0.75
    info = auc_spark.evaluate([file], label="y", scores="s", delimiter="~", engine="local").info
    assert (info.engine, info.source) == ("local", {"input": (str(file),), "delimiter": "~"})
    assert pd.Timestamp(info.computed_at).tzname() == "UTC"
    with pytest.raises(auc_spark.OptionError, match="`delimiter` goes with a path"):
        auc_spark.evaluate(pa.table(TABLE), label="y", scores="s", delimiter="~")


def test_columns_may_be_named_by_numbers_and_all_models_turned_round():
    table = pd.DataFrame({0: TABLE["y"], 1: TABLE["s"].to_pylist()})
    result = auc_spark.evaluate(table, label=0, scores=[1], lower_is_positive=True, engine="local")
    assert row_of(result.to_arrow("metrics"))["auc"] == 0.25


def test_the_positive_rate_is_weighted():
    table = pa.table(labelled([0.9], [0.1, 0.2], w=[1, 10, 10]))
    result = auc_spark.evaluate(table, label="y", scores="s", weight="w", engine="local")
    assert result.info.positive_rate == pytest.approx(1 / 21)


def test_a_job_that_needs_scipy_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(auc_spark.OptionError, match="`probabilities` needs SciPy"):
        auc_spark.evaluate("no-such-file.csv", label="y", scores="s", probabilities="s")
