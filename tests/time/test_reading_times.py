import datetime

import pyarrow as pa
import pytest

from auc_spark import InputError
from auc_spark.inputs import times

HALF_PAST_ONE = datetime.datetime(2027, 1, 14, 13, 30)
THAT_DAY = datetime.datetime(2027, 1, 14)


def read(values):
    values = pa.array(values)
    day_first = values.type == pa.string() and times.is_day_first(times.day_orders(values), "at")
    return times.timestamps(values, "at", day_first).to_pylist()


@pytest.mark.parametrize(
    "written",
    [
        "2027-01-14 13:30:00",
        "2027-01-14T13:30:00Z",
        "2027-01-14T22:30:00+09:00",
        "2027-01-14 13:30:00.000000000 UTC",
        "2027/1/14 8:30 -0500",
        "14/01/2027 13:30",
        " 14.01.2027, 13:30:00,0 ",
        "1/14/27 1:30 PM",
        "01-14-2027 01:30:00 pm",
        "14JAN2027:13:30:00",
        "Thu, 14 Jan 2027 13:30:00 GMT",
        "January 14, 2027 at 1:30pm",
        "1799933400",
        1799933400000,
        1799933400.0,
    ],
)
def test_a_time_is_read_as_people_write_it(written):
    assert read([written, None]) == [HALF_PAST_ONE, None]


@pytest.mark.parametrize(
    "written", ["2027-01-14", "20270114", 20270114, 20270114.0, "14-Jan-27", "1/14/2027 12:00 AM"]
)
def test_a_date_is_its_midnight(written):
    assert read([written]) == [THAT_DAY]


def test_a_month_is_its_first_day_and_a_word_for_nothing_is_no_time():
    assert read(["2027-01", "Jan 2027", "202701", "NA", ""]) == [
        *[datetime.datetime(2027, 1, 1)] * 3,
        *[None] * 2,
    ]


def test_any_date_of_the_column_settles_whether_the_day_comes_first():
    assert read(["04/01/2027", "14/01/2027"])[0] == datetime.datetime(2027, 1, 4)
    assert read(["04/01/2027", "01/14/2027"])[0] == datetime.datetime(2027, 4, 1)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["04/01/2027", "05/01/2027"], "day first or the month first"),
        (["14/01/2027", "01/14/2027"], "have the day first, and others"),
        (["27-01-14"], "holds '27-01-14'"),
        (["2027-02-30"], "holds '2027-02-30'"),
        (["14 Jan"], "holds '14 Jan'"),
        (["2027-01-14 13:30 EST"], "13:30 EST"),
        (["13:30"], "holds '13:30'"),
        ([17], "holds '17'"),
        ([datetime.time(13, 30)], "must be a date"),
    ],
)
def test_what_could_mean_several_times_is_refused(written, message):
    with pytest.raises(InputError, match=message):
        read(written)
