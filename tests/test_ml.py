import os

import numpy as np
import pytest
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder

from auc_spark import InputError
from auc_spark.ml import AucEvaluator
from tests.engines import spark_settings

pytestmark = pytest.mark.skipif("AUC_SPARK_TEST_CONNECT" in os.environ, reason="looks into the JVM")


@pytest.fixture(scope="module")
def rows(spark):
    random = np.random.default_rng(0)
    labels = random.random(300) < 0.4
    features = (random.standard_normal((300, 2)) + np.outer(labels, [1, 0.3])).round(1)
    data = [
        (float(y), Vectors.dense(x), random.random()) for y, x in zip(labels, features, strict=True)
    ]
    return spark.createDataFrame(data, ["label", "features", "w"]).coalesce(1)


def cached_blocks(spark):
    return spark.sparkContext._jsc.getPersistentRDDs().size()


@pytest.mark.parametrize("metric", ["areaUnderROC", "areaUnderPR"])
@pytest.mark.parametrize("weight", [{}, {"weightCol": "w"}])
def test_it_equals_mllib_without_bins_and_leaves_nothing_cached(spark, rows, metric, weight):
    params = {"rawPredictionCol": "features", "metricName": metric, **weight}
    expected = BinaryClassificationEvaluator(numBins=0, **params).evaluate(rows)
    before = cached_blocks(spark)
    with spark_settings(spark, {"spark.auc.bucketRows": 50 if weight else 1000}):
        assert AucEvaluator(**params).evaluate(rows) == pytest.approx(expected, abs=1e-12)
    assert cached_blocks(spark) <= before


def test_it_tunes_in_parallel_and_survives_saving(spark, rows, tmp_path):
    model = LogisticRegression(maxIter=3)
    grid = ParamGridBuilder().addGrid(model.regParam, [0.0, 10.0]).build()

    def validator(evaluator):
        return CrossValidator(
            estimator=model,
            estimatorParamMaps=grid,
            evaluator=evaluator,
            numFolds=2,
            parallelism=2,
            seed=1,
        )

    validator(AucEvaluator(metricName="areaUnderPR")).save(str(tmp_path / "tuner"))
    loaded = CrossValidator.load(str(tmp_path / "tuner"))
    assert isinstance(loaded.getEvaluator(), AucEvaluator)
    theirs = validator(BinaryClassificationEvaluator(metricName="areaUnderPR", numBins=0))
    assert loaded.fit(rows).avgMetrics == pytest.approx(theirs.fit(rows).avgMetrics)
    assert spark.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch") == "10000"


def test_one_class_is_an_error_and_no_made_up_figure(rows):
    with pytest.raises(InputError, match="only one class"):
        AucEvaluator(rawPredictionCol="features").evaluate(rows.where("label = 1"))
