import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyspark import SparkFiles

import auc_spark
from auc_spark.ranking.records import Kind, Record, from_pages, to_pages
from auc_spark.ranking.scratch import put_aside
from tests.engines import in_process, spark_settings

RANDOM = np.random.default_rng(0)
TABLE = pa.table({"y": RANDOM.integers(2, size=400), "s": RANDOM.random(400).round(2)})
MANY_BUCKETS = {"spark.auc.bucketRows": 20}


def test_only_the_address_of_rows_goes_through_spark(tmp_path):
    rows = {"key": np.arange(100_000), "every other": np.arange(10)[::2], "none": np.empty(0)}
    pages = list(to_pages(put_aside([Record(Kind.ROWS, 7, rows)] * 2, str(tmp_path))))
    assert sum(page.nbytes for page in pages) < 1000
    arrived = list(from_pages(pages))
    assert [record.key for record in arrived] == [7, 7]
    np.testing.assert_equal(arrived[1].value, rows)

    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(OSError, match="cut short"):
        list(from_pages(pages))


@pytest.mark.core
@pytest.mark.parametrize("scratch_files", [True, False])
def test_tables_outlive_the_files_and_the_cache(spark, scratch_files):
    with spark_settings(spark, MANY_BUCKETS | {"spark.auc.scratchFiles": scratch_files}):
        result = auc_spark.evaluate(TABLE, label="y", scores="s")
    expected = in_process(TABLE, label="y", scores="s")["curves"].to_pylist()
    assert result.to_arrow("curves").to_pylist() == expected
    result.unpersist()
    assert result.to_arrow("curves").to_pylist() == expected
    assert result.curves.where("tp > 0").count() == sum(row["tp"] > 0 for row in expected)


def test_no_file_is_left_by_a_run_or_by_an_error(spark):
    def files():
        for thread in threading.enumerate():
            if thread.name == "auc-spark-cleanup":
                thread.join()
        return set(Path(SparkFiles.getRootDirectory()).rglob("*"))

    auc_spark.roc_auc(TABLE, "y", "s")
    before = files()
    with spark_settings(spark, MANY_BUCKETS):
        auc_spark.roc_auc(TABLE, "y", "s")
        with pytest.raises(auc_spark.InputError):
            auc_spark.roc_auc(TABLE, "y", "s", positive="yes")
    assert files() == before
