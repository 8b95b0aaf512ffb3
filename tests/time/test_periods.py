"""Periods and late labels, against pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark import InputError, OptionError
from auc_spark.spark.arrow import from_arrow
from tests.engines import evaluated, row_of, rows_of, spark_settings

JOB = {"label": "y", "scores": "s", "time": "at"}
NAMES = {
    "hour": lambda at: at.strftime("%Y-%m-%d %H:00") + at.isoformat()[-6:].replace("+00:00", ""),
    "day": lambda at: str(at.date()),
    "week": lambda at: str(at.date() - pd.Timedelta(days=at.weekday())),
    "month": lambda at: at.strftime("%Y-%m"),
    "quarter": lambda at: f"{at.year}-Q{at.quarter}",
    "year": lambda at: str(at.year),
}


def rows(start, end, zone="UTC", size=3000):
    random = np.random.default_rng(0)
    start, end = pd.Timestamp(start, tz=zone), pd.Timestamp(end, tz=zone)
    seconds = random.integers((end - start).total_seconds(), size=size)
    y = random.random(size) < 0.4
    return pd.DataFrame(
        {
            "at": (start + pd.to_timedelta(seconds, "s")).as_unit("us"),
            "y": y,
            "s": random.normal(y).round(2),
            "g": random.choice(["a", "b"], size),
        }
    )


def expected_aucs(frame, every):
    found = {}
    for period in every:
        names = f"{period}=" + frame["at"].map(NAMES[period])
        for segments in (names, names + ", g=" + frame["g"]):
            for name, part in frame.groupby(segments):
                found[name] = roc_auc_score(part["y"], part["s"])
    return found


def aucs_of_periods(result):
    metrics = result.to_pandas("metrics")
    periods = metrics[~metrics["segmentation"].isin(["overall", "g"])]
    return dict(zip(periods["segment"], periods["auc"], strict=True))


@pytest.mark.parametrize(
    ("start", "end", "zone", "every"),
    [
        ("2026-12-20", "2027-01-09", "Asia/Kathmandu", ["day", "week", "month", "quarter", "year"]),
        ("2026-10-31 22:00", "2026-11-01 05:00", "America/New_York", ["hour", "day"]),
        ("2027-03-27 22:00", "2027-03-28 05:00", "Europe/London", ["hour", "week"]),
    ],
)
def test_periods_follow_the_clock_on_the_wall(start, end, zone, every):
    frame = rows(start, end, zone)
    result = evaluated(frame, partitions=3, bucket_rows=700, **JOB, every=every, segments="g")
    assert aucs_of_periods(result) == pytest.approx(expected_aucs(frame, every), abs=1e-12)


@pytest.mark.core
def test_on_spark_periods_and_delays_follow_the_sessions_zone(spark):
    frame = rows("2026-10-23", "2026-10-27", "Europe/Berlin")
    settings = {"spark.sql.session.timeZone": "Europe/Berlin", "spark.auc.bucketRows": 900}
    late = {"label_delay": "1d", "as_of": "2026-10-27 12:00"}
    with spark_settings(spark, settings):
        table = from_arrow(spark, pa.table(frame)).repartition(3)
        result = auc_spark.evaluate(table, **JOB, **late, every=["day", "week"], segments="g")
        periods = result.to_pandas("periods")
    result.unpersist()
    mature = frame[frame["at"] <= pd.Timestamp("2026-10-26 12:00", tz="Europe/Berlin")]
    assert aucs_of_periods(result) == pytest.approx(expected_aucs(mature, ["day", "week"]))
    assert list(periods["mature"]) == [True, True, True, False, True, False]
    assert list(periods["partial"]) == [False] * 4 + [True] * 2


def test_the_repeated_hour_is_listed_in_time_order():
    frame = rows("2026-10-25 01:00", "2026-10-25 04:00", "Europe/Berlin")
    listed = evaluated(frame, **JOB, every="hour").to_pandas("periods")["period"]
    assert [name[11:] for name in listed] == [
        *("01:00+02:00", "02:00+02:00", "02:00+01:00", "03:00+01:00")
    ]


@pytest.mark.parametrize(
    ("times", "every", "partial"),
    [
        (pd.date_range("2027-01-06", "2027-01-24"), "week", [True, False, False]),
        (pd.date_range("2027-01-04", "2027-01-23"), "week", [False, False, True]),
        (pd.bdate_range("2027-01-04", "2027-01-22"), "week", [False] * 3),
        (pd.date_range("2027-01-01", periods=3, freq="MS"), "month", [False] * 3),
        (pd.date_range("2027-01-01", "2027-03-30"), "month", [False, False, True]),
        (
            pd.date_range("2027-01-04", "2027-01-06 15:00", freq="20min"),
            "day",
            [False, False, True],
        ),
        (pd.date_range("2027-01-04", "2027-01-10"), "week", [False]),
    ],
)
def test_a_period_that_the_data_covers_in_part_is_marked(times, every, partial):
    frame = pd.DataFrame({"at": times.repeat(2), "y": [0, 1] * len(times), "s": 0.5})
    assert list(evaluated(frame, **JOB, every=every).to_pandas("periods")["partial"]) == partial


def test_a_csv_file_gives_the_same_however_it_spells_its_times(tmp_path):
    frame = rows("2027-01-01", "2027-01-20").sort_values("at")
    spelt = frame.assign(at=frame["at"].dt.strftime("%d.%m.%Y %H:%M"))
    spelt.to_csv(tmp_path / "a.csv", sep=";", index=False)
    result = auc_spark.evaluate(tmp_path / "a.csv", **JOB, every="week", segments="g")
    assert aucs_of_periods(result) == pytest.approx(expected_aucs(frame, ["week"]))


def test_rows_with_no_time_are_a_segment_but_no_period():
    table = {"at": ["2027-01-04", "2027-01-04", None], "y": [0, 1, 1], "s": [1, 2, 3]}
    result = evaluated(table, **JOB, every="day")
    assert row_of(result.to_arrow("metrics"), segment="day=null")["rows"] == 1
    assert result.to_arrow("periods")["segment"].to_pylist() == ["day=2027-01-04"]
    with pytest.raises(InputError, match="A row has no time in column 'at'"):
        evaluated(table, **JOB, label_delay="1d")


def test_immature_rows_are_unlabelled_even_if_positive_and_are_not_missing():
    frame = rows("2027-01-01", "2027-01-11")
    labels = frame["y"].astype("boolean").mask(frame.index % 50 == 0)
    result = evaluated(frame.assign(y=labels), **JOB, label_delay="36h", as_of="2027-01-11")
    is_mature = frame["at"] <= pd.Timestamp("2027-01-09 12:00", tz="UTC")
    used = frame[is_mature & labels.notna()]
    (overall,) = rows_of(result.to_arrow("metrics"))
    assert overall["auc"] == pytest.approx(roc_auc_score(used["y"], used["s"]))
    assert overall["immature"] == (~is_mature).sum()
    assert overall["missing_label"] == (is_mature & labels.isna()).sum()


def test_as_of_is_now_by_default_and_is_recorded():
    now = pd.Timestamp.now("UTC")
    at = [now - pd.Timedelta(days=days) for days in (9, 8, 6)]
    result = evaluated({"at": at, "y": [0, 1, 1], "s": [1, 2, 0]}, **JOB, label_delay="7d")
    assert row_of(result.to_arrow("metrics"))["auc"] == 1
    assert abs(pd.Timestamp(result.info.options.as_of) - now) < pd.Timedelta(hours=1)
    assert (
        auc_spark.roc_auc(
            pd.DataFrame({"at": at, "y": [0, 1, 1], "s": [1, 2, 0]}),
            "y",
            "s",
            time="at",
            label_delay="7d",
        )
        == 1
    )


def test_a_long_table_keeps_its_periods_when_it_is_paired():
    frame = rows("2027-01-01", "2027-01-04", size=600).reset_index()
    long = pd.concat([frame.assign(m="old"), frame.assign(m="new", s=-frame["s"])])
    job = JOB | {"every": "day", "label_delay": "1d", "as_of": "2027-01-04"}
    result = evaluated(long.reset_index(drop=True), **job, model="m", id="index", baseline="old")
    assert list(result.to_pandas("periods")["mature"]) == [True, True, False]
    auc = expected_aucs(frame, ["day"])["day=2027-01-02"]
    compared = row_of(result.to_arrow("comparisons"), segment="day=2027-01-02")
    assert compared["difference"] == pytest.approx(1 - 2 * auc)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "`time` needs `every`"),
        ({"every": "fortnight"}, "expected one of hour, day"),
        ({"label_delay": "7"}, "such as 30min, 36h, 7d"),
        ({"label_delay": "3m"}, "such as 30min, 36h, 7d"),
        ({"every": "day", "segments": "day"}, "another name with `derive`"),
    ],
)
def test_options_of_time_that_have_no_meaning_are_refused(given, message):
    with pytest.raises(OptionError, match=message):
        evaluated(rows("2027-01-01", "2027-01-02", size=4), **JOB, **given)
