"""One trend, for saved dates and for the periods of one table."""

from functools import cache

import numpy as np
import pytest

from auc_spark.diagnosis import falls
from auc_spark.diagnosis.missing import missing_beyond_chance
from tests.diagnosis.support import (
    at,
    decayed,
    diagnosed,
    drawn,
    found,
    only,
    result_of,
    scored,
    warned,
)

SEGMENTS = {"segments": ["c", "channel"]}
PERIODS = {"time": "time", "every": ["day", "week"], "segments": ["c"]}


@cache
def healthy_days():
    return [result_of(drawn(day, rows=10_000), **SEGMENTS) for day in (1, 2, 3)]


def on_the_fourth_day(change):
    return diagnosed(change(drawn(4, rows=10_000)), healthy_days(), **SEGMENTS)


def thirty_days():
    rows = drawn(rows=90_000, centre=-1)
    day = np.arange(90_000) % 30
    return rows | {"day": day, "time": np.datetime64("2027-01-01") + day}


def test_a_fall_on_a_saved_date_is_placed_and_stays_dated_on_the_next():
    def broken(day):
        rows = drawn(day, rows=10_000)
        return decayed(rows, rows["c"] == 1, 0.6)

    earlier = [*healthy_days(), result_of(broken(4), **SEGMENTS)]
    diagnosis = diagnosed(broken(5), earlier, **SEGMENTS)
    assert warned(diagnosis) == [("fell", "c=1")]
    assert "before 2027-01-04" in diagnosis.findings[0].text
    that_day = diagnosis.trend.falls_on(3)
    assert (that_day["segment"][0], that_day["proven"][0]) == (at(diagnosis, "c=1")[0], True)


def test_a_constant_on_one_date_is_named_first_and_is_no_noise_in_the_trend():
    diagnosis = on_the_fourth_day(lambda rows: scored(rows, 0.1, rows["c"] == 2))
    assert warned(diagnosis) == [("few_values", "c=2")]
    today = diagnosis.trend.falls_on(3)
    assert (today["segment"][0], today["proven"][0]) == (at(diagnosis, "c=2")[0], True)


@pytest.mark.parametrize(
    ("change", "kind", "cause"),
    [
        (lambda rows: rows | {"y": rows["y"] & (rows["c"] != 2)}, "undefined", "has no positives"),
        (lambda rows: only(rows, rows["c"] != 2), "absent", "has no rows"),
    ],
)
def test_a_segment_that_loses_its_positives_or_its_rows_is_named(change, kind, cause):
    diagnosis = on_the_fourth_day(change)
    assert warned(diagnosis) == [(kind, "c=2")]
    assert cause in diagnosis.findings[0].text
    assert diagnosis.trend.falls_on(3)["cause"][0] == cause
    assert missing_beyond_chance(diagnosis)[at(diagnosis, "c=2")].startswith(cause)


def test_a_fall_among_periods_is_dated_placed_and_told_once():
    rows = thirty_days()
    diagnosis = diagnosed(decayed(rows, (rows["c"] == 0) & (rows["day"] >= 17), 0.6), **PERIODS)
    assert warned(diagnosis) == [("fell", "c=0")]
    assert "before day 2027-01-18" in diagnosis.findings[0].text
    assert diagnosis.flagged_segments == ["c=0"]
    assert list(diagnosis.trends) == ["day", "week"]
    assert diagnosis.trends["week"].partial[0]


def test_a_dip_that_recovered_is_put_down_to_its_days():
    rows = thirty_days()
    diagnosis = diagnosed(decayed(rows, np.isin(rows["day"], (20, 21)), 0.8), **PERIODS)
    [(kind, *segments)] = warned(diagnosis)
    assert (kind, sorted(segments)) == ("weak", ["day=2027-01-21", "day=2027-01-22"])


def test_a_period_in_which_a_segment_has_no_rows_or_a_constant_is_named():
    rows = thirty_days()
    rows = scored(rows, 0.5, (rows["c"] == 1) & (rows["day"] == 29))
    diagnosis = diagnosed(only(rows, (rows["c"] != 3) | (rows["day"] != 9)), **PERIODS)
    assert warned(diagnosis) == [("few_values", "day=2027-01-30, c=1"), ("absent", "c=3")]
    assert "no rows in 2027-01-10" in found(diagnosis, "absent").text


def test_late_labels_raise_no_warning_once_their_delay_is_given():
    rows = thirty_days()
    rows["y"] &= rows["chance"] * 7 < 29 - rows["day"]
    options = PERIODS | {"probabilities": ["s"]}
    hasty = diagnosed(rows, **options)
    advice = [each.advice for each in hasty.findings if each.severity != "note"]
    assert advice
    assert all("arrived" in words for words in advice)
    assert warned(diagnosed(rows, **options, label_delay="7d", as_of="2027-01-30")) == []


def lasting(*series, error=0.005):
    slot = np.repeat(np.arange(len(series)), [len(values) for values in series])
    date = np.concatenate([np.arange(len(values)) for values in series])
    sizes = dict.fromkeys(("size", "count"), np.full(len(slot), 1_000.0))
    levels = {"slot": slot, "date": date, "value": np.concatenate(series)} | sizes
    found = falls.lasting(levels | {"error": np.full(len(slot), error)}, np.full(99, 3), 1, 30)
    return [
        int(d) if is_so else None
        for d, is_so in zip(found["date"], found["is_proven"], strict=True)
    ]


def test_only_a_fall_that_lasts_is_dated():
    fell, dipped = [0.8] * 9 + [0.7] * 5, [0.8] * 9 + [0.7] * 3 + [0.8] * 2
    rose_and_fell = [0.7] * 20 + [0.8] * 5 + [0.72] * 3
    assert lasting(fell, dipped, rose_and_fell, [0.8], fell[::-1]) == [9, None, 25, None, None]


def test_days_that_wobble_beyond_their_errors_do_not_pass_for_a_fall():
    days = np.random.default_rng(0).normal(0.8, 0.02, (40, 60))
    assert sum(date is not None for date in lasting(*days, error=0.001)) <= 1
