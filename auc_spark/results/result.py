"""What `evaluate` and `load` return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from auc_spark.arrow import from_arrow, to_arrow
from auc_spark.options import Options


@dataclass(frozen=True)
class RunInfo:
    """What a reader needs to know beside the tables."""

    options: Options
    models: tuple[str, ...]
    positive: str
    positive_rate: float
    input_rows: int
    seconds: Mapping[str, float] = field(default_factory=dict)


class _Table:
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: "Result", owner: type) -> DataFrame:
        return result.table(self.name)


class Result:
    """The result tables of one run, each a Spark DataFrame."""

    metrics = _Table()
    curves = _Table()
    operating_points = _Table()
    gains = _Table()
    cost_curves = _Table()
    comparisons = _Table()
    breakdown = _Table()

    def __init__(
        self,
        spark: SparkSession,
        tables: Mapping[str, pa.Table | DataFrame],
        info: RunInfo,
        release: Callable[[], None] = lambda: None,
    ) -> None:
        self.spark = spark
        self.info = info
        # Small tables stay on the driver as Arrow, and reach Spark only when asked for.
        self.held = dict(tables)
        self._frames: dict[str, DataFrame] = {}
        self._release = release

    def table(self, name: str) -> DataFrame:
        if name not in self._frames:
            held = self.held[name]
            on_driver = isinstance(held, pa.Table)
            self._frames[name] = from_arrow(self.spark, held) if on_driver else held
        return self._frames[name]

    def to_arrow(self, name: str) -> pa.Table:
        """One whole table on the driver."""
        held = self.held[name]
        return held if isinstance(held, pa.Table) else to_arrow(held)

    def unpersist(self) -> None:
        """Frees what a result with very many segments keeps cached in Spark."""
        self._release()
