"""Two jobs that were given one folder neither erase each other nor are mixed."""

import pytest

from auc_spark.results import OutputError, history, load
from auc_spark.results.identity import Job
from auc_spark.results.past import trend
from auc_spark.results.storage import open_storage
from tests.results.samples import contents, files_in, of_job, sample


@pytest.mark.parametrize("date", [None, "2027-01-01"])
@pytest.mark.parametrize(
    "other", [{"label": "bought"}, {"positive": "0"}, {"models": ("v1",)}, {"models": ("a", "b")}]
)
def test_another_job_erases_nothing_unless_told_to(tmp_path, date, other):
    sample(2).save(tmp_path, date=date)
    before = files_in(tmp_path)

    with pytest.raises(OutputError, match=r"another job \(label y = 1; models v1, v2\).*--replace"):
        of_job(**other).save(tmp_path, date=date)
    assert files_in(tmp_path) == before


def test_replace_lets_another_job_take_the_place(tmp_path):
    sample(2).save(tmp_path)
    of_job(label="bought").save(tmp_path, replace=True)
    assert contents(load(tmp_path)) == contents(sample(3))


def test_a_rerun_may_add_a_model_or_spell_its_label_otherwise():
    saved = Job.of({"label": "y"}, ["v1"], "1")
    rerun = Job.of({"label": "Y"}, ["v1", "v2"], "true")
    rerun.refuse_to_erase(saved, "out")
    assert rerun.compares_with(saved)


def test_the_trend_and_the_history_leave_out_another_label(spark, tmp_path, caplog):
    of_job(label="bought").save(tmp_path, date="2027-01-01")
    sample(2).save(tmp_path, date="2027-01-02")

    earlier = trend(open_storage(tmp_path), "2027-01-03", Job.of({"label": "y"}, ["v1"]))
    assert earlier["date"].unique().to_pylist() == ["2027-01-02"]
    assert history(tmp_path).count() == 6
    assert "2027-01-01 is left out" in caplog.text
