"""Results that need no Spark, and ways to compare them."""

from functools import cache

from auc_spark.results import Result
from auc_spark.schema import TABLES
from benchmarks.report_tables import binormal_result


@cache
def sample(segments):
    """Results with different numbers of segments differ in every table."""
    return Result(None, *binormal_result(segments, models=("v1", "v2"), points=5))


def in_spark(spark, result):
    """The same tables, held as a result with very many segments holds them."""
    frames = Result(spark, result.held, result.info)
    large = {name: frames.table(name).repartition(2) for name in ("curves", "operating_points")}
    return Result(spark, result.held | large, result.info)


def contents(result):
    return {name: sorted(map(repr, result.to_arrow(name).to_pylist())) for name in TABLES}


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
