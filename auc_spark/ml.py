"""An exact evaluator for Spark ML's pipelines and tuning."""

from typing import Any, Self

from pyspark import keyword_only
from pyspark.ml.evaluation import Evaluator
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import (
    HasLabelCol,
    HasProbabilityCol,
    HasRawPredictionCol,
    HasWeightCol,
)
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from auc_spark.analyzers.precision_recall import AveragePrecision, TrapezoidArea
from auc_spark.api.evaluation import evaluate, one_figure
from auc_spark.errors import InputError, OptionError
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.sql.text import quoted

_METRICS = {
    "areaUnderROC": None,
    "areaUnderPR": TrapezoidArea,
    "averagePrecision": AveragePrecision,
}
_MULTICLASS = {
    "macroAUC": "macro_auc",
    "weightedAUC": "weighted_auc",
    "handTillAUC": "hand_till_auc",
}
_NAMES = [*_METRICS, *_MULTICLASS]


class AucEvaluator(
    Evaluator,
    HasLabelCol,
    HasProbabilityCol,
    HasRawPredictionCol,
    HasWeightCol,
    DefaultParamsReadable["AucEvaluator"],
    DefaultParamsWritable,
):
    """Stands in for `BinaryClassificationEvaluator` with `numBins=0`, and takes more classes too.

    docs/python.md lists where it differs.
    """

    metricName: Param[str] = Param(
        Params._dummy(), "metricName", " | ".join(_NAMES), TypeConverters.toString
    )
    numBins: Param[int] = Param(
        Params._dummy(), "numBins", "has no effect: the result is exact", TypeConverters.toInt
    )

    _input_kwargs: dict[str, Any]

    @keyword_only
    def __init__(
        self,
        *,
        rawPredictionCol: str = "rawPrediction",
        labelCol: str = "label",
        probabilityCol: str = "probability",
        metricName: str = "areaUnderROC",
        weightCol: str | None = None,
        numBins: int = 0,
    ) -> None:
        super().__init__()
        self._setDefault(metricName="areaUnderROC", numBins=0)
        self.setParams(**self._input_kwargs)

    def setParams(self, **params: Any) -> Self:
        return self._set(**params)

    def setRawPredictionCol(self, value: str) -> Self:
        return self._set(rawPredictionCol=value)

    def setProbabilityCol(self, value: str) -> Self:
        return self._set(probabilityCol=value)

    def setLabelCol(self, value: str) -> Self:
        return self._set(labelCol=value)

    def setWeightCol(self, value: str) -> Self:
        return self._set(weightCol=value)

    def setMetricName(self, value: str) -> Self:
        return self._set(metricName=value)

    def setNumBins(self, value: int) -> Self:
        return self._set(numBins=value)

    def getMetricName(self) -> str:
        return self.getOrDefault(self.metricName)

    def getNumBins(self) -> int:
        return self.getOrDefault(self.numBins)

    def _evaluate(self, dataset: DataFrame) -> float:
        name = self.getMetricName()
        if name not in _NAMES:
            raise OptionError(f"`metricName` is {name!r}, but must be one of {', '.join(_NAMES)}.")
        weight = (self.isDefined(self.weightCol) and self.getWeightCol()) or None
        value = (self._of_classes if name in _MULTICLASS else self._of_two)(dataset, name, weight)
        if value is None:
            # A tuner would take NaN for the best metric, and 0 or 0.5 for a real one.
            raise InputError(
                f"{name} is undefined: these rows have only one class. "
                "In cross-validation, use fewer folds or a stratified `foldCol`."
            )
        return value

    def _of_two(self, dataset: DataFrame, name: str, weight: str | None) -> float | None:
        label, score = self.getLabelCol(), self.getRawPredictionCol()
        kinds, derive = dict(dataset.dtypes), {}
        if kinds.get(label) in ("float", "double"):
            # A soft label is positive above a half, as in MLlib. A label of 2 is a third class.
            derive[label] = "if({0} BETWEEN 0 AND 1, double({0} > 0.5), {0})".format(quoted(label))
        if kinds.get(score, "").startswith(("vector", "array")):
            derive[score] = "{0}[least(size({0}), 2) - 1]".format(quoted(score))
        return one_figure(dataset, _METRICS[name], score, label=label, weight=weight, derive=derive)

    def _of_classes(self, dataset: DataFrame, name: str, weight: str | None) -> float | None:
        """From the probabilities, because raw margins do not compare across rows."""
        score = self.getProbabilityCol()
        with explained_failures("`probabilityCol`"):
            first = dataset.select(quoted(score)).dropna().first()
        if first is None or not hasattr(first[0], "__len__") or len(first[0]) < 3:
            raise InputError(f"{name} needs vectors of three or more probabilities in {score!r}.")
        classes = range(len(first[0]))
        result = evaluate(
            dataset, label=self.getLabelCol(), scores=score, classes=classes, weight=weight
        )
        means = result.to_arrow("multiclass")
        result.unpersist()
        return means[_MULTICLASS[name]][0].as_py()
