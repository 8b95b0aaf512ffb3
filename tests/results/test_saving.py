import csv
import dataclasses
import datetime
import json
import math
import os

import pandas as pd
import pyarrow as pa
import pytest

import auc_spark
from auc_spark.errors import OptionError
from auc_spark.options import Options
from auc_spark.results import OutputError, Result, load, loading
from auc_spark.results.destination import Destination
from auc_spark.results.exports.spreadsheet import to_csv
from tests.results.samples import contents, files_in, in_spark, sample, with_every_analysis

DAY = "2027-01-02"


def check_output(spark, output, date=None, inputs=()):
    Destination.of(output, date, spark=spark).check_plan(Options(), {"input": inputs})


@pytest.mark.core
def test_a_result_loads_as_it_was_saved(place):
    saved = sample(2).save(f"{place.url}/out", date=DAY)

    loaded = load(f"{place.url}/out", datetime.date(2027, 1, 2))
    assert contents(loaded) == contents(sample(2))
    assert loaded.info == sample(2).info
    assert saved.report == f"{place.url}/out/date={DAY}/report.html"
    assert os.listdir(place.disk / "out") == [f"date={DAY}"]


def test_the_tables_of_further_analyses_are_saved_and_loaded(tmp_path):
    result = with_every_analysis()
    result.save(tmp_path)

    loaded = load(tmp_path)
    assert {"calibration", "stability", "stability_bands"} <= loaded.held.keys()
    assert (contents(loaded), loaded.info) == (contents(result), result.info)


@pytest.mark.core
def test_plain_spark_and_pandas_read_an_evaluated_result(spark, tmp_path):
    scores = pd.DataFrame({"y": [1, 1, 0, 0], "s": [0.35, 0.8, 0.1, 0.4]})
    auc_spark.evaluate(scores, label="y", scores="s").save(tmp_path)

    folder = tmp_path / "latest"
    assert {path.name for path in folder.glob("[!.]*")} == {
        *auc_spark.load(tmp_path).held,
        "metrics.csv",
        "report.html",
        "run.json",
    }
    assert spark.read.parquet(str(folder / "metrics")).first().auc == 0.75
    assert pd.read_parquet(folder / "metrics")["rank_sum"].tolist() == [6]
    assert pd.read_csv(folder / "metrics.csv")["auc"].tolist() == [0.75]
    assert auc_spark.load(tmp_path).metrics.first().auc == 0.75
    assert auc_spark.load(tmp_path).comparisons.count() == 0


@pytest.mark.core
@pytest.mark.parametrize("place", ["local", "viewfs"], indirect=True)
def test_large_tables_stay_in_spark_both_ways(spark, place, monkeypatch):
    output = f"{place.url}/an [odd] 100% name"
    in_spark(spark, sample(3)).save(output)
    assert contents(load(output)) == contents(sample(3))

    monkeypatch.setattr(loading, "DRIVER_BYTES", 0)
    loaded = load(output)
    assert isinstance(loaded.held["curves"], pa.Table) == ("AUC_SPARK_TEST_CONNECT" in os.environ)
    assert loaded.curves.count() == len(sample(3).held["curves"])

    sample(2).save(output)
    assert not list(place.disk.glob("*/.*"))


def test_a_rerun_replaces_its_date_and_no_other(place):
    for date in ("2027-01-01", DAY, None):
        sample(2).save(place.url, date=date)
    others = [files_in(place.disk / name) for name in ("date=2027-01-01", "latest")]

    sample(3).save(place.url, date=DAY)

    assert contents(load(place.url, DAY)) == contents(sample(3))
    assert len(pd.read_parquet(place.disk / f"date={DAY}/metrics")) == 8
    assert [files_in(place.disk / name) for name in ("date=2027-01-01", "latest")] == others


def test_other_peoples_files_stay_where_they_were(place):
    sample(2).save(place.url)
    theirs = ["scores.csv", "latest/notes.txt", "latest/plots/roc.png", "latest/metrics/_notes"]
    for name in theirs:
        (place.disk / name).parent.mkdir(exist_ok=True)
        (place.disk / name).write_text(name)

    sample(3).save(place.url, source={"input": [f"{place.url}/scores.csv"]})

    assert [(place.disk / name).read_text() for name in theirs] == theirs
    assert sorted(os.listdir(place.disk)) == ["latest", "scores.csv"]
    assert contents(load(place.url)) == contents(sample(3))


@pytest.mark.parametrize("name", ["part-0.parquet", "report.html", "run.json", "metrics/a.parquet"])
def test_a_folder_that_we_did_not_write_is_refused(tmp_path, name):
    theirs = tmp_path / f"date={DAY}" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text('{"format_version": 1}')
    before = files_in(tmp_path)

    with pytest.raises(OutputError, match="left alone"):
        sample(2).save(tmp_path, date=DAY)
    assert files_in(tmp_path) == before


def test_a_link_to_another_date_is_not_followed(tmp_path):
    sample(2).save(tmp_path, date=DAY)
    (tmp_path / "latest").symlink_to(f"date={DAY}")

    with pytest.raises(OutputError, match="a file or a link"):
        sample(3).save(tmp_path)
    assert contents(load(tmp_path)) == contents(sample(2))


@pytest.mark.parametrize("given", ["out", "out/", "out/*", "out/latest/metrics", ".", "link"])
def test_a_result_may_not_overlap_its_input(tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to("out")
    with pytest.raises(OutputError, match="overlaps the input"):
        check_output(None, "out", None, [given])


def test_checking_an_output_beside_the_input_writes_nothing(tmp_path):
    check_output(None, tmp_path / "out", DAY, [f"{tmp_path}/out/*.parquet", f"{tmp_path}/outer"])
    assert os.listdir(tmp_path) == []


def test_an_output_that_cannot_be_written_is_named(place):
    (place.disk / "file").write_text("mine")
    with pytest.raises(OutputError, match=r"Cannot write to .*file/out"):
        check_output(None, f"{place.url}/file/out")


@pytest.mark.core
def test_a_file_system_that_spark_lacks_is_named(spark):
    with pytest.raises(OutputError, match="Cannot reach nosuch://bucket/out"):
        check_output(spark, "nosuch://bucket/out")


@pytest.mark.parametrize("date", ["2027-02-30", "../elsewhere", "", 20270102])
def test_a_date_must_be_a_day(tmp_path, date):
    with pytest.raises(OptionError, match="`date` must be a day"):
        sample(2).save(tmp_path, date=date)


def test_run_json_is_strict_json_that_records_the_run_without_its_secrets(tmp_path):
    base = sample(2)
    options = dataclasses.replace(
        base.info.options, thresholds={"v1": (math.inf, 0.5)}, lower_is_positive=("v2",)
    )
    result = Result(None, base.held, dataclasses.replace(base.info, options=options))
    source = {"reader_options": {"password": "hunter22", "url": "jdbc:x://me:hunter22@db/x"}}
    result.save(tmp_path, run_id="r1", source=source)

    text = (tmp_path / "latest/run.json").read_text()
    run = json.loads(text, parse_constant=pytest.fail)
    assert "hunter22" not in text
    assert (run["format_version"], run["run_id"], run["table_rows"]["metrics"]) == (3, "r1", 6)
    assert run["directions"] == {"v1": "higher_is_positive", "v2": "lower_is_positive"}
    assert run["files"].keys() == files_in(tmp_path / "latest").keys() - {"run.json"}
    assert load(tmp_path).info.options == options


def test_a_secret_in_any_option_is_in_no_file_and_no_repr(tmp_path):
    options = {
        "where": "api_key = 'abc123'",
        "derive": {"mine": "token IN ('abc123')", "api_key": "'abc123'"},
    }
    base = sample(2)
    info = dataclasses.replace(
        base.info,
        options=dataclasses.replace(base.info.options, **options),
        source={"sql": "SELECT * FROM t WHERE secret = 'abc123'"},
    )
    result = Result(None, base.held, info)
    result.save(tmp_path)

    outputs = [*files_in(tmp_path).values(), result.to_html().encode(), repr(result.info).encode()]
    assert not [output for output in outputs if b"abc123" in output]
    assert b"api_key = ***" in (tmp_path / "latest/report.html").read_bytes()


def test_a_table_comes_as_pandas_with_no_session():
    result = Result(None, sample(2).held, sample(2).info)
    metrics = result.to_pandas("metrics")
    assert metrics["auc"].tolist() == result.held["metrics"]["auc"].to_pylist()
    assert {"part": "0"} in metrics["segment_values"].tolist()
    assert result.session is None
    with pytest.raises(OptionError, match="Did you mean 'curves'"):
        result.to_pandas("curve")


def test_a_connect_client_is_told_what_to_write_in_place_of_dbfs():
    client = type("SparkSession", (), {"__module__": "pyspark.sql.connect.session"})()
    with pytest.raises(OutputError, match=r"with no scheme: /Volumes/main/auc$"):
        check_output(client, "dbfs:/Volumes/main/auc")


def test_a_spreadsheet_gets_names_as_text_and_numbers_in_full():
    names = ["=1+1", "+x", "-x", "@x", " =x", 'a,"b"\nc', "a=b", "é"]
    table = pa.table({"model": names, "difference": [-0.30000000000000004] * len(names)})

    rows = list(csv.DictReader(to_csv(table).decode().splitlines(keepends=True)))
    assert [row["model"] for row in rows] == [*(f"'{name}" for name in names[:5]), *names[5:]]
    assert {row["difference"] for row in rows} == {"-0.30000000000000004"}
