import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from auc_spark import InputError, OptionError, with_average_rank
from auc_spark.spark.arrow import from_arrow, to_arrow
from tests.engines import spark_settings

pytestmark = pytest.mark.core


@pytest.mark.parametrize("bucket_rows", [20, 10**6])
@pytest.mark.parametrize("by", [[], ["g", "h"]])
def test_ranks_are_those_of_pandas(spark, by, bucket_rows):
    random = np.random.default_rng(0)
    special = [np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324, -5e-324, 0.5, 0.5, 0.5]
    table = pd.DataFrame(
        {
            "s": np.where(
                random.random(900) < 0.5, random.choice(special, 900), random.random(900).round(2)
            ),
            "g": random.choice(np.array(["a", None, "b"]), 900, p=[0.6, 0.39, 0.01]),
            "h": random.integers(2, size=900),
            "row": np.arange(900),
        }
    )
    frame = from_arrow(spark, pa.table(table)).toDF("my.score", "g", "h", "row").repartition(3)
    with spark_settings(spark, {"spark.auc.bucketRows": bucket_rows}):
        ranked = with_average_rank(frame, "my.score", by)
    assert ranked.columns == [*frame.columns, "rank"]
    expected = (table.groupby(by, dropna=False) if by else table)["s"].rank()
    np.testing.assert_array_equal(to_arrow(ranked).sort_by("row")["rank"].to_numpy(), expected)


def test_no_task_sorts_a_large_group_or_a_large_tie(spark):
    frame = spark.range(0, 20_000, 1, 8).selectExpr("IF(id % 10 = 0, id, 5) AS s")
    settings = {
        "spark.auc.bucketRows": 200,
        "spark.sql.shuffle.partitions": 16,
        "spark.sql.adaptive.enabled": False,
    }
    with spark_settings(spark, settings):
        ranked = with_average_rank(frame, "s")
        tasks = ranked.groupBy(F.spark_partition_id()).agg(F.count("*"), F.sum("rank")).collect()
    assert max(task[1] for task in tasks) < 10_000
    assert sum(task[2] for task in tasks) == 20_000 * 20_001 / 2


def test_thousands_of_buckets_can_be_planned(spark):
    frame = spark.range(0, 20_000, 1, 2).selectExpr("id AS s")
    with spark_settings(spark, {"spark.auc.bucketRows": 4}):
        assert with_average_rank(frame, "s").where("rank = s + 1").count() == 20_000


def test_a_wrong_name_is_blamed_on_its_own_argument(spark):
    table = pd.DataFrame({"s": [1.0], "g": ["a"]})
    with pytest.raises(InputError, match="`score` names 'x'"):
        with_average_rank(table, "x")
    with pytest.raises(InputError, match="`by` names 'x'"):
        with_average_rank(table, "s", ["g", "x"])


def test_an_existing_rank_column_is_not_overwritten(spark):
    table = pd.DataFrame({"s": [7, 7, 1], "Rank": ["x", "y", "z"]})
    with pytest.raises(OptionError, match="'rank' already"):
        with_average_rank(table, "s")
    ranked = with_average_rank(table, "s", name="place")
    assert sorted(map(tuple, ranked.collect())) == [(1, "z", 1), (7, "x", 2.5), (7, "y", 2.5)]
