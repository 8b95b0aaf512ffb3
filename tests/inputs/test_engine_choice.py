import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import pytest

import auc_spark
from auc_spark.errors import InputError, LimitError, OptionError
from auc_spark.inputs import memory
from tests.inputs.support import BASE, opened, rows_of

TABLE = pd.DataFrame(BASE, columns=["label", "score"])


@pytest.fixture
def no_spark_yet(monkeypatch):
    monkeypatch.setattr("auc_spark.inputs.scores._has_spark", lambda: False)


def test_local_files_need_no_java_and_only_sql_needs_sqlglot(tmp_path):
    for name in ("csv", "json", "parquet", "orc"):
        getattr(TABLE, f"to_{name}")(tmp_path / f"s.{name}")
    script = (
        "import auc_spark, glob, sys\n"
        "for where in (None, 'score > 0.1'):\n"
        "  for file in glob.glob('s.*'):\n"
        "    result = auc_spark.evaluate(file, label='label', scores='score', where=where)\n"
        "    auc = result.to_arrow('metrics')['auc'][0]\n"
        "    print(auc, [name for name in ('pyspark', 'sqlglot') if name in sys.modules])"
    )
    bare = {"PATH": "", "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=bare, capture_output=True, text=True
    )
    assert done.stdout == "0.75 []\n" * 4 + "0.5 ['sqlglot']\n" * 4, done.stderr


def test_tables_in_memory_of_any_library(no_spark_yet):
    polars = pytest.importorskip("polars")
    arrow = pa.Table.from_pandas(TABLE.assign(unused="x"))
    frame = polars.from_arrow(arrow)
    for table in (TABLE, arrow, arrow.to_batches()[0], arrow.to_reader(), frame, frame.lazy()):
        assert rows_of(table) == BASE
    with pytest.raises(InputError, match="got Series"):
        rows_of(TABLE["label"])
    with pytest.raises(InputError, match="no rows"):
        rows_of(arrow.slice(0, 0))


def test_auto_takes_spark_only_for_what_needs_it(spark, no_spark_yet, tmp_path, caplog):
    TABLE.to_csv(file := tmp_path / "s.csv")
    assert opened(file).spark is opened(TABLE).spark is None
    assert opened(file, where="score > 0", derive={"x": "1"}).spark is None
    assert opened(auc_spark.read(file)).spark is spark
    assert not caplog.text
    assert rows_of(TABLE, where="label = 1 AND sqrt(score) > 0.9") == [(1, 0.9)]
    assert "The SQL `sqrt(score)`, in `where`, needs Spark" in caplog.text
    assert opened(auc_spark.read(file, decimal="."), engine="local").source == {
        "input": (str(file),),
        "decimal": ".",
    }


def test_a_running_session_is_used(spark):
    assert opened(TABLE).spark is spark


@pytest.mark.parametrize(
    ("table", "given", "reason"),
    [
        (TABLE, {"derive": {"x": "1 + ln(score)"}}, r"`ln\(score\)`, in `derive` 'x',"),
        ("s3a://bucket/scores", {}, "a remote path"),
    ],
)
def test_local_says_what_needs_spark(table, given, reason):
    with pytest.raises(OptionError, match=f"{reason} needs Spark"):
        opened(table, engine="local", **given)


def test_a_file_too_large_for_memory_goes_to_spark_or_is_refused(
    spark, no_spark_yet, tmp_path, monkeypatch
):
    pa.parquet.write_table(
        pa.table({"label": pa.repeat(1, 10**7), "score": pa.repeat(0.5, 10**7)}),
        file := tmp_path / "s.parquet",
    )
    monkeypatch.setattr(memory, "_free_bytes", lambda: 10**8)
    assert opened(file).spark is spark
    with pytest.raises(LimitError, match=r"10,000,000 rows need.*Leave `engine` out"):
        opened(file, engine="local")
    monkeypatch.setattr(memory, "has_java", lambda: False)
    with pytest.raises(LimitError, match="Install Java"):
        opened(file)


def test_the_estimate_counts_the_segments_that_there_are(no_spark_yet, monkeypatch):
    rows = pa.array(range(200_000))
    table = pa.table({"label": pc.bit_wise_and(rows, 1), "score": rows, "shop": rows})
    table = table.append_column("few", pc.bit_wise_and(rows, 7))
    monkeypatch.setattr(memory, "_free_bytes", lambda: 3 * 10**8)
    assert opened(table, segments=["few"], engine="local").spark is None
    assert opened(table, bands={"shop": 5}, engine="local").spark is None
    with pytest.raises(LimitError, match="200,000 rows need some"):
        opened(table, segments=["shop"], engine="local")


def test_a_segment_of_fractions_is_known(no_spark_yet, tmp_path):
    TABLE.assign(whole=1).to_csv(file := tmp_path / "s.csv")
    for table in (file, TABLE.assign(whole=1)):
        assert opened(table, segments=["whole", "score"]).float_segments == {"score"}
