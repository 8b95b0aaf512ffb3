"""`max_drop_vs_previous`: which date it compares with, and how."""

import dataclasses

import pytest

from auc_spark.gates import judge
from auc_spark.results import staging
from tests.gates.typed_in import OPTIONS, outcome, result_of, row
from tests.results.samples import sample

GATE = {"max_drop_vs_previous": 0.02, "allow_first_date": True}


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr(staging, "render_page", lambda result, context: "")


@pytest.fixture
def day(tmp_path):
    """Saves an AUC for a day of January, and returns the verdict."""

    def save(number, auc, gate=GATE, label="y", **figures):
        options = dataclasses.replace(OPTIONS, label=label)
        result = result_of(row(auc=auc, **figures), options=options)
        return result.save(tmp_path, date=f"2027-01-0{number}", gates=[gate]).verdicts[0]

    return save


@pytest.mark.parametrize("change", [{}, {"name": "Renamed"}, {"max_drop_vs_previous": 0.05}])
def test_a_lasting_regression_fails_until_it_is_mended(day, change):
    verdicts = [day(1, 0.86), day(2, 0.69), day(3, 0.69, GATE | change), day(4, 0.85), day(5, 0.84)]

    assert [verdict["passed"] for verdict in verdicts] == [True, False, False, True, True]
    against = [None, *["2027-01-01"] * 3, "2027-01-04"]
    assert [verdict["against"] for verdict in verdicts] == against
    assert "is 0.17 below that of 2027-01-01" in verdicts[2]["failures"][0]["cause"]


@pytest.mark.parametrize("on_tuesday", [[], [row("FR", auc=0.5, small_sample=True)]])
def test_a_segment_is_held_to_the_last_date_that_had_it(tmp_path, on_tuesday):
    days = [[row("FR", auc=0.86)], on_tuesday, [row("FR", auc=0.5)], [row("FR", auc=0.5)]]
    verdicts = [
        result_of(row(auc=0.8), *rows)
        .save(tmp_path, date=f"2027-01-0{n}", gates=[GATE])
        .verdicts[0]
        for n, rows in enumerate(days, start=1)
    ]
    assert [verdict["passed"] for verdict in verdicts] == [True, True, False, False]
    assert "is 0.36 below that of 2027-01-01" in verdicts[3]["failures"][0]["cause"]


def test_a_segment_that_is_new_while_the_gate_fails_is_watched_from_then_on(tmp_path):
    days = [[row(auc=0.9)], [row(auc=0.7), row("FR", auc=0.8)], [row(auc=0.9), row("FR", auc=0.6)]]
    for n, rows in enumerate(days, start=1):
        saved = result_of(*rows).save(tmp_path, date=f"2027-01-0{n}", gates=[GATE])
    assert list(saved.verdicts[0]["failing"]) == ["country=FR"]


@pytest.mark.parametrize("today", ["2", "2.0"])
def test_a_whole_float_is_one_segment_under_either_spelling(tmp_path, today):
    result_of(row(auc=0.8), row("2.0", auc=0.8)).save(tmp_path, date="2027-01-01")
    result = result_of(row(auc=0.8), row(today, auc=0.5))
    assert not result.save(tmp_path, date="2027-01-02", gates=[GATE]).passed


def test_since_accepts_a_new_level_and_guards_it(day):
    day(1, 0.86)
    day(2, 0.69)
    gate = {"max_drop_vs_previous": 0.02, "since": "2027-01-02"}

    assert day(3, 0.69, gate)["passed"]
    assert not day(4, 0.6, gate)["passed"]
    assert day(4, 0.6, gate | {"since": "2027-01-04"})["passed"]
    assert not day(5, 0.6, gate | {"since": "2072-01-04"})["passed"]


def test_a_first_date_that_failed_for_being_first_is_the_level_to_keep(day):
    gate = {"max_drop_vs_previous": 0.02}
    passed = [day(n, auc, gate)["passed"] for n, auc in enumerate([0.8, 0.7, 0.7, 0.8], start=1)]
    assert passed == [False, False, False, True]


def test_a_date_that_could_not_be_judged_hides_no_regression(day):
    day(1, 0.86)
    day(2, 0.5, small_sample=True)
    assert day(3, 0.69)["failures"][0]["value"] == pytest.approx(0.17)


@pytest.mark.parametrize("lost", ["run.json", "metrics/*.parquet"])
def test_a_damaged_previous_date_is_no_pass(day, tmp_path, lost):
    day(1, 0.7)
    day(2, 0.9)
    next(tmp_path.glob(f"date=2027-01-02/{lost}")).unlink()

    verdict = day(3, 0.7)
    assert not verdict["passed"]
    assert "2027-01-02 cannot be read" in verdict["summary"]
    assert not day(4, 0.7)["passed"]
    assert day(4, 0.7, GATE | {"since": "2027-01-03"})["passed"]


def test_another_jobs_date_is_not_compared(day):
    day(1, 0.6, label="bought")
    verdict = day(2, 0.8)
    assert (verdict["passed"], verdict["judged"]) == (False, 0)
    assert "it has bought as `label`" in verdict["summary"]

    day(3, 0.99, label="bought")
    assert day(4, 0.8)["against"] == "2027-01-02"


def test_a_drop_against_the_previous_date_is_tested_with_holms_correction():
    # The errors add to 0.05, so z is 4, 2.1 and 2: p is 0.00006, 0.036 and 0.046 before Holm.
    today = {"a": 0.7, "b": 0.795, "c": 0.8}
    previous = result_of(
        *(row(name, auc=0.9, auc_se=0.03) for name in today),
        row("was small", auc=1, small_sample=True),
    )
    result = result_of(
        *(row(name, auc=auc, auc_se=0.04) for name, auc in today.items()),
        row("was small", auc=0.5),
        row("new", auc=0.5),
    )

    gate = {"max_drop_vs_previous": 0.02}
    assert outcome(result, previous, **gate) == (False, 3, 2, ["a", "b", "c"])
    assert outcome(result, previous, **gate, significant=True) == (False, 3, 2, ["a"])
    assert outcome(result, previous, **gate, significant=True, segments="country=c")[3] == ["c"]


def test_the_previous_date_is_the_latest_saved_before_this_one(tmp_path):
    gate = {"max_drop_vs_previous": 0.5}
    lenient = gate | {"allow_first_date": True}
    first = sample(2).save(tmp_path, date="2027-01-01", gates=[gate, lenient])
    for date in ("2027-01-03", "2027-01-07", "2027-01-09"):
        sample(2).save(tmp_path, date=date)
    backfill = sample(2).save(tmp_path, date="2027-01-07", gates=[gate])

    assert [verdict["passed"] for verdict in first.verdicts] == [False, True]
    assert "no earlier date" in first.verdicts[0]["summary"]
    assert backfill.passed
    assert "(against 2027-01-03)" in backfill.verdicts[0]["summary"]


def test_without_a_date_a_gate_on_the_previous_one_never_passes(tmp_path):
    gate = {"max_drop_vs_previous": 0.5, "allow_first_date": True}
    assert not sample(2).save(tmp_path, gates=[gate]).passed
    assert not judge(sample(2), [gate])[0]["passed"]
