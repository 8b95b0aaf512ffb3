import datetime
import json
import shutil

import pyarrow as pa
import pytest

from auc_spark.results import NoResultError, OutputError, Result, history, load, loading, page
from auc_spark.results.past import trend
from auc_spark.results.storage import open_storage
from tests.results.samples import contents, files_in, sample, with_every_analysis


def test_a_newer_format_is_neither_loaded_nor_replaced(tmp_path):
    sample(2).save(tmp_path)
    run = tmp_path / "latest/run.json"
    run.write_text(json.dumps(json.loads(run.read_text()) | {"format_version": 4}))
    before = files_in(tmp_path)

    for attempt in (load, sample(3).save):
        with pytest.raises(OutputError, match=r"format 4.*Upgrade"):
            attempt(tmp_path)
    assert files_in(tmp_path) == before


def test_a_newer_format_of_another_date_does_not_stop_a_save(tmp_path):
    sample(2).save(tmp_path, date="2027-01-01")
    run = tmp_path / "date=2027-01-01/run.json"
    run.write_text(json.dumps(json.loads(run.read_text()) | {"format_version": 4}))

    sample(3).save(tmp_path, date="2027-01-02")
    assert contents(load(tmp_path, "2027-01-02")) == contents(sample(3))


@pytest.mark.parametrize("damage", ["unlink", "truncate"])
def test_a_damaged_result_is_refused_and_a_rerun_mends_it(tmp_path, damage):
    sample(2).save(tmp_path)
    (part,) = tmp_path.glob("latest/curves/*.parquet")
    if damage == "unlink":
        part.unlink()
    else:
        part.write_bytes(part.read_bytes()[:-1])

    with pytest.raises(NoResultError, match=f"does not match.*{part.name}"):
        load(tmp_path)
    sample(3).save(tmp_path)
    assert contents(load(tmp_path)) == contents(sample(3))


@pytest.mark.parametrize("place_in_file", [40, -6])
def test_a_corrupt_table_of_the_right_size_is_named(tmp_path, place_in_file):
    sample(2).save(tmp_path)
    (part,) = tmp_path.glob("latest/metrics/*.parquet")
    content = bytearray(part.read_bytes())
    content[place_in_file] ^= 0x55
    part.write_bytes(content)

    with pytest.raises(NoResultError, match=f"{part.name} is corrupt.*Run the job again"):
        load(tmp_path)


def test_history_gives_any_table_of_the_dates_that_have_it(spark, tmp_path):
    extra = sample(2).held | {"later": pa.table({"figure": [1.5]})}
    sample(2).save(tmp_path, date="2027-01-01")
    Result(None, extra, sample(2).info).save(tmp_path, date="2027-01-02")

    assert history(tmp_path, table="gains").count() == 2 * len(extra["gains"])
    assert history(tmp_path, table="later").collect() == [(datetime.date(2027, 1, 2), 1.5)]
    with pytest.raises(NoResultError, match="Did you mean 'gains'"):
        history(tmp_path, table="gain")


def test_a_part_of_another_run_is_not_mixed_in(tmp_path):
    sample(2).save(tmp_path / "a")
    sample(3).save(tmp_path / "b")
    shutil.copy(next(tmp_path.glob("b/latest/metrics/*.parquet")), tmp_path / "a/latest/metrics")

    assert contents(load(tmp_path / "a")) == contents(sample(2))


def test_a_missing_result_points_to_the_saved_ones(tmp_path):
    sample(2).save(tmp_path, date="2027-01-01")

    with pytest.raises(NoResultError, match="the latest are 2027-01-01"):
        load(tmp_path)
    with pytest.raises(NoResultError, match="one level up"):
        load(tmp_path / "date=2027-01-01")


@pytest.mark.core
@pytest.mark.parametrize("room", [2**20, 0])
def test_history_joins_the_dates_whatever_their_columns(spark, tmp_path, monkeypatch, room):
    monkeypatch.setattr(loading, "DRIVER_BYTES", room)
    metrics = sample(3).held["metrics"]
    wider = metrics.append_column("gauc", pa.repeat(0.5, len(metrics)))
    sample(2).save(tmp_path, date="2027-01-01")
    Result(None, sample(3).held | {"metrics": wider}, sample(3).info).save(
        tmp_path, date="2027-01-03"
    )
    sample(4).save(tmp_path)
    (tmp_path / "date=2027-01-02").mkdir()

    rows = history(tmp_path).collect()
    assert (
        sorted((row.date, row.gauc) for row in rows if row.gauc)
        == [(datetime.date(2027, 1, 3), 0.5)] * 8
    )
    assert [row.date for row in rows if not row.gauc] == [datetime.date(2027, 1, 1)] * 6


def test_history_needs_a_dated_result(spark, tmp_path):
    sample(2).save(tmp_path)
    with pytest.raises(NoResultError, match="No result with a date"):
        history(tmp_path)


def test_a_loaded_report_has_the_saved_gates_and_the_earlier_dates(tmp_path, monkeypatch):
    for date in ("2027-01-01", "2027-01-02", "2027-01-04"):
        sample(2).save(tmp_path, date=date)
    sample(2).save(tmp_path, date="2027-01-03", gates=[{"name": "Sky high", "min": 0.99}])
    loaded = load(tmp_path, "2027-01-03")

    assert "Sky high" in loaded.to_html(tmp_path / "new/report.html")
    assert "Sky high" in (tmp_path / "new/report.html").read_text()
    assert loaded._repr_html_().startswith("<iframe")
    monkeypatch.setattr(page.Report, "html", lambda report: report.run.history)
    assert loaded.to_html()["date"].unique().to_pylist() == ["2027-01-01", "2027-01-02"]


def test_earlier_dates_bring_their_psi_to_the_trend(tmp_path):
    result = with_every_analysis()
    result.save(tmp_path, date="2027-01-01")

    earlier = trend(open_storage(tmp_path), "2027-01-02", result)
    assert earlier["psi"].to_pylist() == [0, 0]
