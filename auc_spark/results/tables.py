"""The tables of one run, wherever they are held."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from auc_spark.arrow import from_arrow, to_arrow
from auc_spark.inputs.failures import source_changes_explained
from auc_spark.options import Options
from auc_spark.session import get_session


@dataclass(frozen=True)
class RunInfo:
    """What a reader needs to know beside the tables."""

    options: Options
    models: tuple[str, ...]
    positive: str
    positive_rate: float
    input_rows: int
    seconds: Mapping[str, float] = field(default_factory=dict)
    engine: str = "spark"
    # The options of `read`, where the table came from files, a catalog or a query.
    source: Mapping[str, Any] = field(default_factory=dict)
    computed_at: str | None = None


class Tables:
    def __init__(
        self,
        spark: SparkSession | None,
        tables: Mapping[str, pa.Table | DataFrame],
        info: RunInfo,
    ) -> None:
        # None for a loaded result, so that reading a small one starts no JVM.
        self.session = spark
        self.info = info
        # Small tables stay on the driver as Arrow, and reach Spark only when asked for.
        self.held = dict(tables)
        self._frames: dict[str, DataFrame] = {}

    @property
    def spark(self) -> SparkSession:
        self.session = self.session or get_session()
        return self.session

    def table(self, name: str) -> DataFrame:
        if name not in self._frames:
            held = self.held[name]
            on_driver = isinstance(held, pa.Table)
            self._frames[name] = from_arrow(self.spark, held) if on_driver else held
        return self._frames[name]

    @source_changes_explained()
    def to_arrow(self, name: str) -> pa.Table:
        """One whole table on the driver."""
        held = self.held[name]
        return held if isinstance(held, pa.Table) else to_arrow(held)
