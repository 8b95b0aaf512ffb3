"""Two jobs that were given one folder neither erase each other nor are mixed."""

import json

import pytest

from auc_spark.results import OutputError, history, load, staging
from auc_spark.results.identity import JobIdentity
from auc_spark.results.past import trend
from auc_spark.results.storage import open_storage
from auc_spark.secrets import check_digits
from tests.engines import evaluated, labelled
from tests.results.samples import contents, files_in, of_job, sample

MONDAY, TUESDAY = "2027-02-01", "2027-02-02"


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr(staging, "render_page", lambda result, context: "")


def is_one_job(first, second, dates=(MONDAY, TUESDAY)):
    one, other = (
        JobIdentity.of_run(of_job(**given).info, date)
        for given, date in zip((first, second), dates, strict=True)
    )
    assert bool(one.difference(other)) == bool(other.difference(one))
    return one.difference(other) is None


@pytest.mark.parametrize("date", [None, MONDAY])
@pytest.mark.parametrize(
    ("other", "told"),
    [
        ({"label": "bought"}, "it has y as `label`, where this run has bought"),
        ({"positive": "0"}, "1 as the positive class"),
        ({"models": ("v1",)}, "it also has v2"),
        ({"models": ("a", "b")}, "v1, v2 as the models"),
        ({"where": "country = 'FR'"}, "nothing as `where`"),
    ],
)
def test_another_job_erases_nothing_unless_told_to(tmp_path, date, other, told):
    sample(2).save(tmp_path, date=date)
    before = files_in(tmp_path)

    with pytest.raises(OutputError, match=f"another job.*{told}.*--replace"):
        of_job(**other).save(tmp_path, date=date)
    assert files_in(tmp_path) == before


def test_replace_lets_another_job_take_the_place(tmp_path):
    sample(2).save(tmp_path)
    of_job(label="bought").save(tmp_path, replace=True)
    assert contents(load(tmp_path)) == contents(sample(3))


@pytest.mark.parametrize("dates", [(MONDAY, MONDAY), (MONDAY, TUESDAY), (None, None)])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"where": "region = 1"}, {"where": "region = 2"}),
        ({"where": "store = 202607"}, {"where": "store = 202608"}),
        ({"where": "city = 'a b'"}, {"where": "city = 'ab'"}),
        ({"where": "city = 'rome'"}, {"where": "city = 'Rome'"}),
        ({"where": "a = 'b'"}, {"where": "a = b"}),
        ({"where": "days_late = 1"}, {"where": "days_late = 2"}),
        ({"where": "token = 'USDT'"}, {"where": "token = 'USDC'"}),
        ({"where": "token IN (1, 2)"}, {"where": "token IN (1, 3)"}),
        ({"only": {"v2": "tier = 1"}}, {"only": {"v2": "tier = 2"}}),
        ({"reference_where": "fold = 1"}, {"reference_where": "fold = 2"}),
        ({"derive": {"Y": "dpd > 30"}}, {"derive": {"Y": "dpd > 90"}}),
        (
            {"where": "big", "derive": {"big": "usd > 5", "usd": "cents / 100"}},
            {"where": "big", "derive": {"big": "usd > 5", "usd": "cents / 10"}},
        ),
        ({"source": {"sql": "FROM t WHERE r = 1"}}, {"source": {"sql": "FROM t WHERE r = 2"}}),
        ({"source": {"table": "us"}}, {"source": {"input": "fr.csv"}}),
        (
            {"source": {"reader_options": {"dbTable": "us"}}},
            {"source": {"reader_options": {"dbTable": "fr"}}},
        ),
        ({"source": {"input": f"us/{MONDAY}"}}, {"source": {"input": f"fr/{TUESDAY}"}}),
        ({"label_input": f"clicks/{MONDAY}"}, {"label_input": f"sales/{TUESDAY}"}),
        ({"label_input": "clicks.csv"}, {}),
        ({"label_table": "clicks"}, {"label_table": "sales"}),
        ({"label_if_absent": "0"}, {}),
        ({"time": "at", "label_delay": "7d"}, {"time": "at", "label_delay": "1d"}),
    ],
)
def test_whatever_picks_other_rows_or_labels_is_another_job(first, second, dates):
    assert not is_one_job(first, second, dates)


@pytest.mark.parametrize(
    ("monday", "tuesday"),
    [
        ("day = '2027-02-01'", "day = '2027-02-02'"),
        ("at BETWEEN '2026-01-01' AND '2027-01-31'", "at BETWEEN '2026-01-01' AND '2027-02-01'"),
        ("region = 1 AND dt = 20270131", "region = 1 AND dt = 20270201"),
        ("year = 2027 AND month = 1 AND day = 31", "year = 2027 AND month = 2 AND day = 1"),
        ("month = '2027-01'", "month = '2027-02'"),
    ],
)
def test_a_filter_that_moves_with_the_date_is_one_job_but_not_on_one_date(monday, tuesday):
    jobs = {"where": monday}, {"where": tuesday}
    assert is_one_job(*jobs)
    assert is_one_job(*jobs, dates=(None, None))
    assert not is_one_job(*jobs, dates=(MONDAY, MONDAY))


def test_a_date_at_another_offset_is_another_job_unless_it_moves_by_months():
    assert is_one_job({"where": "at >= 1801440000000"}, {"where": "at >= 1801526400000"})
    week, fortnight = ({"where": f"day > '2027-01-{day}'"} for day in (25, 19))
    assert not is_one_job(week, fortnight)
    january = {"where": "day BETWEEN '2027-01-01' AND '2027-01-31'"}
    february = {"where": "day BETWEEN '2027-02-01' AND '2027-02-28'"}
    assert is_one_job(january, february, dates=("2027-02-05", "2027-03-05"))


@pytest.mark.parametrize(
    ("monday", "tuesday"),
    [
        ({"input": "in/3f9a.csv"}, {"input": "in/c2e7.csv"}),
        ({"input": "in/year=2027/month=01/day=31"}, {"input": "in/year=2027/month=02/day=01"}),
        ({"input": "in.xlsx", "sheet": "Mon"}, {"input": "in.xlsx", "sheet": "Tue"}),
        ({"table": "scores_2027_02_01"}, {"table": "scores_2027_02_02"}),
    ],
)
def test_each_date_may_have_a_source_of_its_own(monday, tuesday):
    jobs = {"source": monday}, {"source": tuesday}
    assert is_one_job(*jobs)
    assert not is_one_job(*jobs, dates=(MONDAY, MONDAY))


def test_a_rerun_may_add_a_model_or_spell_its_options_otherwise():
    saved = {"models": ("v1",), "where": "a AND token = 'abc'", "source": {"input": "in"}}
    rerun = {"label": "Y", "positive": "true", "where": "`A` and token='abc' -- why"}
    rerun |= {"only": {"v2": "new"}, "derive": {"new": "age < 7", "v1": "1 - p"}}
    saved |= {"label_delay": "7d", "label_if_absent": "0"}
    rerun |= {"label_delay": "1w", "label_if_absent": "False"}
    for source in ({"input": ("in/",)}, {}):
        assert is_one_job(saved, rerun | {"source": source}, (MONDAY, MONDAY))


def test_a_new_password_makes_no_new_job():
    jobs = ({"source": {"input": f"s3a://me:{word}@lake/in"}} for word in ("old", "new"))
    assert is_one_job(*jobs, dates=(MONDAY, MONDAY))


@pytest.mark.parametrize("spelling", ["./in", "in//", "~/in", "{home}/in", "file://{home}/in"])
def test_a_rerun_may_spell_the_path_of_its_input_otherwise(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    jobs = ({"source": {"input": path}} for path in (spelling.format(home=tmp_path), "in"))
    assert is_one_job(*jobs, dates=(MONDAY, MONDAY))


def test_hidden_values_tell_jobs_apart_by_four_digits_and_nothing_more(tmp_path):
    usdt, usdc = (of_job(where=f"token = '{name}'") for name in ("USDT", "USDC"))
    usdt.save(tmp_path, date=MONDAY)
    load(tmp_path, MONDAY).save(tmp_path, date=MONDAY)
    usdt.save(tmp_path, date=MONDAY)

    with pytest.raises(OutputError, match=r"another value in place of \*\*\*") as refusal:
        usdc.save(tmp_path, date=MONDAY)
    assert "USD" not in str(refusal.value) + str(files_in(tmp_path / f"date={MONDAY}").values())
    assert len(check_digits("where", "token = 'USDT'")) == 4


def test_a_daily_job_knows_the_results_that_an_earlier_release_saved(tmp_path):
    def daily(date):
        return of_job(where=f"token = 'USDT' AND day = '{date}'", source={"input": f"in/{date}"})

    daily(MONDAY).save(tmp_path, date=MONDAY)
    file = tmp_path / f"date={MONDAY}/run.json"
    manifest = json.loads(file.read_text()) | {"format_version": 1}
    del manifest["check_digits"]
    file.write_text(json.dumps(manifest))

    assert daily(TUESDAY).save(tmp_path, date=TUESDAY, gates=[{"max_drop_vs_previous": 0}]).passed
    daily(MONDAY).save(tmp_path, date=MONDAY)


def test_another_jobs_date_is_left_out_of_gates_trend_and_history(spark, tmp_path, caplog):
    of_job(where="region = 1").save(tmp_path, date=MONDAY)
    ours = of_job(where="region = 2")
    gates = [{"max_drop_vs_previous": 0, "allow_first_date": True}]
    (verdict,) = ours.save(tmp_path, date=TUESDAY, gates=gates).verdicts

    assert not verdict["passed"]
    assert "it has region = 1 as `where`" in verdict["summary"]
    earlier = trend(open_storage(tmp_path), "2027-02-03", ours)
    assert earlier["date"].unique().to_pylist() == [TUESDAY]
    assert history(tmp_path).count() == 8
    assert f"{MONDAY} is left out" in caplog.text


@pytest.mark.parametrize("date", [None, MONDAY])
def test_a_result_never_replaces_its_own_reference(tmp_path, date):
    rows, job = labelled([0.9, 0.4], [0.5, 0.1]), {"label": "y", "scores": "s"}
    evaluated(rows, **job).save(tmp_path / "out", date=date)
    (tmp_path / "link").symlink_to("out")
    before = files_in(tmp_path / "out")
    result = evaluated(rows, **job, reference=f"{tmp_path}/link/", reference_date=date)

    with pytest.raises(OutputError, match="its own reference"):
        result.save(tmp_path / "out", date=date, replace=True)
    assert files_in(tmp_path / "out") == before
    result.save(tmp_path / "out", date=TUESDAY)
