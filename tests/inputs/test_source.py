import os
import subprocess
import sys
import textwrap

import pytest

from auc_spark.errors import AucSparkError, InputError, OptionError
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.inputs.spark.source import read
from tests.inputs.support import (
    rows_of,
)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, "Say where the scores are"),
        ({"input": "a", "sql": "SELECT 1"}, "only one of `input` and `sql`"),
        ({"table": "t", "input_format": "csv"}, "`input_format` goes with `input`"),
        ({"table": "t", "encoding": "gbk"}, "`encoding` does not apply"),
        ({"input": "a", "input_format": "orc", "decimal": ","}, "`decimal` does not apply to orc"),
        ({"input": "a", "input_format": "csv", "reader_options": ["mode=x"]}, "`spark.read`"),
        ({"input": "a", "input_format": "csv", "reader_options": ["quote=ab"]}, "one plain"),
        ({"input": "a", "encoding": "utf-9"}, "'utf-9' is not an encoding"),
        ({"input": "a", "delimiter": "ab"}, "one character"),
        ({"input": "a", "column_types": ["a=numbr"]}, "Did you mean 'number'"),
        ({"input": "a", "input_format": "tsv", "reader_options": ["sep=;"]}, "`delimiter`"),
    ],
)
def test_mistakes_in_the_options_fail_without_spark(given, expected):
    with pytest.raises(OptionError, match=expected):
        Source.of(given)


def test_a_query_and_a_view(spark):
    query = "SELECT 1 AS label, 0.5D AS score, '{x}' AS note"
    read(sql=query).createOrReplaceTempView("scored")
    assert rows_of(read(table="scored"), segments="note") == [(1, 0.5, "{x}")]
    with pytest.raises(OptionError, match=r"`table`: .*`unscored` cannot be found"):
        read(table="unscored")
    with pytest.raises(OptionError, match="`sql`: Syntax error"):
        read(sql="SELEC 1")


def test_an_unknown_source_asks_for_its_jar(spark):
    with pytest.raises(InputError, match=r"no source named 'lakehouse'.*--packages"):
        read("scores", input_format="lakehouse")


def test_jdbc_is_read_and_its_password_stays_out_of_errors(spark):
    url = "jdbc:derby:memory:scores;create=true;user=ann;password=hunter22"
    query = "SELECT * FROM (VALUES (1, 0.5E0)) AS t(label, score)"
    table = read(input_format="jdbc", reader_options={"url": url, "query": query})
    assert rows_of(table) == [(1, 0.5)]
    for wrong in (url, url.replace("derby", "nodb"), url.replace("create=true", "create=false;x")):
        with pytest.raises(AucSparkError) as raised:
            read(input_format="jdbc", reader_options={"url": wrong, "dbtable": "absent"})
        assert "hunter22" not in str(raised.value)


def test_sql_that_fails_on_a_row_is_explained_and_other_failures_pass(spark):
    table = spark.range(1).selectExpr("1 AS label", "id AS score")
    before = spark.conf.get("spark.sql.ansi.enabled")
    spark.conf.set("spark.sql.ansi.enabled", "true")
    try:
        with pytest.raises(InputError, match="SQL expression failed on a row: Division by zero"):
            rows_of(table, where="1 / score > 0")
    finally:
        spark.conf.set("spark.sql.ansi.enabled", before)
    full_disk = "FileNotFoundException: shuffle_0 (No space left on device)"
    with pytest.raises(Exception, match="No space left") as raised, explained_failures():
        table.selectExpr(f"raise_error('{full_disk}')").collect()
    assert not isinstance(raised.value, AucSparkError)


@pytest.mark.slow
def test_a_partitioned_table_in_a_hive_metastore(tmp_path):
    script = """
        from pyspark.sql import SparkSession
        from auc_spark.inputs.spark.source import read
        from tests.inputs.support import rows_of

        builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        spark = builder.config("spark.driver.host", "127.0.0.1").enableHiveSupport().getOrCreate()
        spark.sql("CREATE DATABASE ads")
        spark.sql(
            "CREATE TABLE ads.scores (label INT, score DOUBLE, store VARCHAR(5)) "
            "PARTITIONED BY (day STRING) STORED AS TEXTFILE"
        )
        spark.sql("INSERT INTO ads.scores PARTITION (day='01') VALUES (1, 0.9, '007')")
        spark.sql("INSERT INTO ads.scores PARTITION (day='02') VALUES (0, 0.2, '7')")
        print(rows_of(read(table="ads.scores"), segments=["store", "day"], where="day = '01'"))
    """
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        capture_output=True,
        text=True,
    )
    assert done.stdout.endswith("[(1, 0.9, '007', '01')]\n"), done.stderr
