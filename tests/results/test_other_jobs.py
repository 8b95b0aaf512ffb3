"""Two jobs that were given one folder neither erase each other nor are mixed."""

import pytest

from auc_spark.results import OutputError, history, load
from auc_spark.results.gates import read_verdicts
from auc_spark.results.identity import Job
from auc_spark.results.past import trend
from auc_spark.results.storage import open_storage
from tests.results.samples import contents, files_in, of_job, sample


@pytest.mark.parametrize("date", [None, "2027-01-01"])
@pytest.mark.parametrize(
    "other",
    [
        {"label": "bought"},
        {"positive": "0"},
        {"models": ("v1",)},
        {"models": ("a", "b")},
        {"where": "country = 'FR'"},
        {"only": {"v2": "clicked"}},
        {"reference_where": "sample = 'dev'"},
    ],
)
def test_another_job_erases_nothing_unless_told_to(tmp_path, date, other):
    sample(2).save(tmp_path, date=date)
    before = files_in(tmp_path)

    with pytest.raises(OutputError, match=r"another job \(models v1, v2; label y = 1\).*--replace"):
        of_job(**other).save(tmp_path, date=date)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("monday", "tuesday"),
    [
        ({"where": "month = 1 AND day = 9"}, {"where": "month = 1 AND day = 10"}),
        ({"source": {"input": "in/3f9a.csv"}}, {"source": {"input": "in/c2e7.csv"}}),
        ({"source": {"sql": "FROM us"}}, {"source": {"table": "fr"}}),
    ],
)
def test_what_may_hold_the_date_tells_jobs_apart_within_one_date_only(tmp_path, monday, tuesday):
    of_job(**monday).save(tmp_path, date="2027-01-01")
    with pytest.raises(OutputError, match="another job"):
        of_job(**tuesday).save(tmp_path, date="2027-01-01")

    gates = [{"max_drop_vs_previous": 0}]
    assert of_job(**tuesday).save(tmp_path, date="2027-01-02", gates=gates).passed
    of_job(**monday).save(tmp_path)
    of_job(**tuesday).save(tmp_path)


def test_other_rows_are_not_compared_but_stay_in_the_history(spark, tmp_path):
    of_job(where="country = 'US'").save(tmp_path, date="2027-01-01")
    gates = [{"max_drop_vs_previous": 0, "allow_first_date": True}]
    saved = of_job(where="country = 'FR'").save(tmp_path, date="2027-01-02", gates=gates)

    assert not saved.passed
    assert "where country = 'US'" in saved.verdicts[0]["summary"]
    assert load(tmp_path, "2027-01-02").report.trend.dates == []
    assert history(tmp_path).count() == 2 * 8


def test_replace_lets_another_job_take_the_place(tmp_path):
    sample(2).save(tmp_path)
    of_job(label="bought").save(tmp_path, replace=True)
    assert contents(load(tmp_path)) == contents(sample(3))


def test_a_rerun_may_add_a_model_or_spell_its_options_otherwise():
    saved = Job.of({"label": "y", "where": "token = ***"}, ["v1"], "1", {"input": "in"})
    options = {"label": "Y", "where": "token='abc123'", "only": {"v2": "clicked"}}
    for source in ({"input": ("in/",)}, {}):
        rerun = Job.of(options, ["v1", "v2"], "true", source)
        assert rerun.covers(saved)
        assert rerun.compares_with(saved)


@pytest.mark.parametrize("spelling", ["./in", "in//", "~/in", "{home}/in", "file://{home}/in"])
def test_a_rerun_may_spell_the_path_of_its_input_otherwise(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    of_job(source={"input": spelling.format(home=tmp_path)}).save("out", date="2027-01-01")
    of_job(source={"input": ("in",)}).save("out", date="2027-01-01", run_id="rerun")
    assert read_verdicts("out", "2027-01-01", run_id="rerun") == []


def test_the_trend_and_the_history_leave_out_another_label(spark, tmp_path, caplog):
    of_job(label="bought").save(tmp_path, date="2027-01-01")
    sample(2).save(tmp_path, date="2027-01-02")

    earlier = trend(open_storage(tmp_path), "2027-01-03", Job.of({"label": "y"}, ["v1"]))
    assert earlier["date"].unique().to_pylist() == ["2027-01-02"]
    assert history(tmp_path).count() == 6
    assert "2027-01-01 is left out" in caplog.text
