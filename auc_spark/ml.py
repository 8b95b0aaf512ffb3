"""An exact evaluator for Spark ML's pipelines and tuning."""

from typing import Any, Self

from pyspark import keyword_only
from pyspark.ml.evaluation import Evaluator
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasRawPredictionCol, HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from auc_spark.analyzers.precision_recall import AveragePrecision, TrapezoidArea
from auc_spark.api import one_figure
from auc_spark.errors import InputError, OptionError

_METRICS = {
    "areaUnderROC": None,
    "areaUnderPR": TrapezoidArea,
    "averagePrecision": AveragePrecision,
}


class AucEvaluator(
    Evaluator,
    HasLabelCol,
    HasRawPredictionCol,
    HasWeightCol,
    DefaultParamsReadable["AucEvaluator"],
    DefaultParamsWritable,
):
    """Stands in for `BinaryClassificationEvaluator`, and gives what it gives with `numBins=0`."""

    metricName: Param[str] = Param(
        Params._dummy(), "metricName", " | ".join(_METRICS), TypeConverters.toString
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
        if name not in _METRICS:
            raise OptionError(
                f"`metricName` is {name!r}, but must be one of {', '.join(_METRICS)}."
            )
        value = one_figure(
            dataset,
            _METRICS[name],
            score=self.getRawPredictionCol(),
            label=self.getLabelCol(),
            weight=(self.isDefined(self.weightCol) and self.getWeightCol()) or None,
        )
        if value is None:
            # A tuner would take NaN for the best metric, and 0 or 0.5 for a real one.
            raise InputError(
                f"{name} is undefined: these rows have only one class. "
                "In cross-validation, use fewer folds or a stratified `foldCol`."
            )
        return value
