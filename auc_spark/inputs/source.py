"""Where the score table comes from: files, a catalog table, a query or any Spark source."""

from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from auc_spark.declare import OptionGroup, option, several, text
from auc_spark.inputs.failures import explained_failures
from auc_spark.options import Options


@dataclass(frozen=True)
class Source(OptionGroup):
    input: tuple[str, ...] = option(
        (), several(text), "file, folder or glob", flag="input", value="PATH"
    )


def read_source(spark: SparkSession, source: Source, options: Options | None = None) -> DataFrame:
    with explained_failures("`input`"):
        if source.input[0].endswith(".csv"):
            return spark.read.csv(list(source.input), header=True, enforceSchema=False)
        return spark.read.parquet(*source.input)
