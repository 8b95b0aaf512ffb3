import os

import numpy as np
import pytest
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from sklearn.metrics import roc_auc_score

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


def test_soft_labels_and_longer_vectors_are_taken_as_mllib_takes_them(spark):
    labels, scores = (0.9, 0.6, 0.5, 0.0), (0.9, 0.4, 0.5, 0.1)
    data = [(y, Vectors.dense(0, s, 1 - s)) for y, s in zip(labels, scores, strict=True)]
    table = spark.createDataFrame(data, ["label", "rawPrediction"])
    assert AucEvaluator().evaluate(table) == BinaryClassificationEvaluator().evaluate(table) == 0.75
    with pytest.raises(InputError, match="'0', '1', '2', but a label has two values"):
        AucEvaluator().evaluate(table.replace(0.9, 2.0))


def test_a_row_of_weight_0_changes_nothing_though_it_has_the_top_score(spark):
    data = [(1.0, 0.9, 0.0), (0.0, 0.7, 1.0), (1.0, 0.7, 1.0), (1.0, 0.7, 1.0), (0.0, 0.1, 1.0)]
    table = spark.createDataFrame(data, ["label", "rawPrediction", "w"])
    params = {"metricName": "areaUnderPR", "weightCol": "w"}
    without_it = BinaryClassificationEvaluator(**params).evaluate(table.where("w > 0"))
    assert AucEvaluator(**params).evaluate(table) == pytest.approx(without_it)
    assert BinaryClassificationEvaluator(**params).evaluate(table) != pytest.approx(without_it)


def test_more_classes_give_scikit_learns_means(spark):
    random = np.random.default_rng(0)
    labels, chances = random.integers(3, size=60), random.dirichlet([1, 1, 1], 60)
    data = [(float(y), Vectors.dense(p)) for y, p in zip(labels, chances, strict=True)]
    table = spark.createDataFrame(data, ["label", "probability"])
    ways = {
        "macroAUC": ("ovr", "macro"),
        "weightedAUC": ("ovr", "weighted"),
        "handTillAUC": ("ovo", "macro"),
    }
    for name, (way, average) in ways.items():
        expected = roc_auc_score(labels, chances, multi_class=way, average=average)
        assert AucEvaluator(metricName=name).evaluate(table) == pytest.approx(expected, abs=1e-12)
