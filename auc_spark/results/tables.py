"""The tables of one run, wherever they are held."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pyarrow as pa

from auc_spark.errors import OptionError, did_you_mean
from auc_spark.run_info import RunInfo
from auc_spark.spark.arrow import collect, from_arrow
from auc_spark.spark.session import get_session

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession


class Tables:
    def __init__(
        self,
        spark: SparkSession | None,
        tables: Mapping[str, pa.Table | DataFrame],
        info: RunInfo,
    ) -> None:
        # None for a result that was loaded or computed with no JVM, until a DataFrame is asked for.
        self.session = spark
        # Whatever is saved, shown or printed of a run's options comes from here.
        self.info = info.without_secrets()
        # Small tables stay on the driver as Arrow, and reach Spark only when asked for.
        self.held = dict(tables)
        self._frames: dict[str, DataFrame] = {}

    @property
    def spark(self) -> SparkSession:
        self.session = self.session or get_session()
        return self.session

    def table(self, name: str) -> DataFrame:
        if name not in self._frames:
            held = self._held(name)
            self._frames[name] = (
                from_arrow(self.spark, held) if isinstance(held, pa.Table) else held
            )
        return self._frames[name]

    def to_arrow(self, name: str) -> pa.Table:
        """One whole table on the driver."""
        return collect(self._held(name))

    def to_pandas(self, name: str) -> pd.DataFrame:
        """One whole table as a pandas DataFrame. A result that needed no JVM starts none."""
        return self.to_arrow(name).to_pandas(maps_as_pydicts="strict")

    def _held(self, name: str) -> pa.Table | DataFrame:
        if name not in self.held:
            raise OptionError(self._lacks(name))
        return self.held[name]

    def _lacks(self, name: str) -> str:
        known = f"This result has no table {name!r}, only {', '.join(self.held)}."
        return known + did_you_mean(name, self.held)
