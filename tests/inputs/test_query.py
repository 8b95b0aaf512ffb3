"""`where`, `derive` and `only` over a table, in both runtimes."""

import datetime
import tomllib

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import auc_spark
from auc_spark.errors import InputError, OptionError
from auc_spark.options import Options
from auc_spark.sql.settings import Settings
from benchmarks import demo_data
from tests.engines import spark_settings
from tests.inputs.support import both_engines, every_reader, opened, rows_of, write
from tests.manual import ROOT

TABLE = pa.table({"label": [1, 0], "score": [0.5, 0.25], "n": [2, 0], "city": ["Oslo", "Rome"]})


@pytest.fixture
def in_new_york(engine, request, monkeypatch):
    zone = "America/New_York"
    monkeypatch.setattr(Settings, "of_this_machine", lambda: Settings(True, zone))
    if engine == "local":
        yield
        return
    with spark_settings(request.getfixturevalue("spark"), {"spark.sql.session.timeZone": zone}):
        yield


@both_engines
def test_derived_columns_see_each_other_and_where_sees_them(engine):
    table = pa.table({"clicks": [2, 0, 0], "Score": [1.0, 2.0, 9.0]})
    derive = {"label": "clicks > 0", "score": "-SCORE", "twice.it": "2 * score"}
    rows = rows_of(table, scores="twice.it", derive=derive, where="`twice.it` > -10", engine=engine)
    assert rows == [(False, -4.0), (True, -2.0)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"where": "scor > 0"}, "`where`: 'scor' is not a column. Did you mean 'score'"),
        ({"where": "ln(n) > 0 AND city = Oslo"}, "If it is a text, put it in quotes: 'Oslo'"),
        ({"derive": {"a": "ln(n)", "b": "sqrt(c)", "c": "1"}}, "`derive` 'b': 'c' is not a column"),
        ({"only": {"score": "n >"}}, "`only`: Syntax error: nothing follows '>'"),
        ({"where": "city = 'Oslo"}, "a quote or a comment is not closed"),
        ({"where": "(n > 0"}, "its brackets do not pair up"),
        ({"where": "n + 1"}, "it gives bigint, and not true or false"),
        ({"where": "(n > 0) & (label = 1)"}, "SQL joins conditions with AND and OR"),
        ({"where": "n > 0 | city == 'Oslo'"}, "SQL joins conditions with AND and OR"),
        ({"where": "NOT label"}, "a number stands where true or false is needed"),
        ({"where": "to_date(city) > '31/01/2027'"}, "'31/01/2027' is no date or time"),
    ],
)
def test_a_mistake_is_reported_before_spark_starts(given, expected):
    with pytest.raises(OptionError, match=expected):
        opened(TABLE, engine="local", **given)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"where": "scor > 0"}, r"`where`: .*`scor`.*`score`"),
        ({"where": "score >"}, "`where`: Syntax error"),
        ({"derive": {"x": "nope(score)"}}, r"`derive` 'x': .*nope"),
    ],
)
def test_sql_that_spark_refuses_names_its_option_in_one_line(spark, given, expected):
    with pytest.raises(OptionError, match=expected) as raised:
        opened(TABLE, engine="spark", **given)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "where",
    [
        "city = 1",
        "city = 'O\\tslo'",
        "city = '${city}'",
        "0 < n & 2",
        "city RLIKE 'O'",
        "city LIKE 'O!%' ESCAPE '!'",
        "trim(BOTH 'O' FROM city) = 'slo'",
        "floor(score, 1) > 0",
        "string(score) = '0.5'",
        "to_date(city, 'yyyy') IS NULL",
        "city || n + 1 = 'x'",
        "element_at(array(1), 1) = 1",
        "exists(array(1), x -> x > n)",
        "dateadd(DAY, n, current_date) > current_date",
        "n IN (SELECT id FROM range(3))",
        "n >>> 1 >>>> 2",
    ],
)
def test_what_is_not_listed_is_left_to_spark(where):
    with pytest.raises(OptionError, match="in `where`, needs Spark"):
        opened(TABLE, where=where, engine="local")


def test_a_case_may_be_a_long_table_of_values():
    branches = " ".join(f"WHEN {n} THEN {n + 1}" for n in range(1_100, -1, -1))
    derive = {"score": f"CASE n {branches} END"}
    assert rows_of(TABLE, derive=derive, engine="local") == [(0, 1.0), (1, 3.0)]


def test_a_row_fails_only_if_it_is_reached(monkeypatch):
    monkeypatch.setattr(Settings, "of_this_machine", lambda: Settings(True, "UTC"))
    given = {"derive": {"ratio": "score / n"}, "scores": "ratio", "engine": "local"}
    assert rows_of(TABLE, where="n != 0 AND ratio > 0", **given) == [(1, 0.25)]
    with pytest.raises(InputError, match=r"failed on a row: Division by zero.*nullif"):
        rows_of(TABLE, **given)


@pytest.mark.core
@every_reader
def test_a_time_keeps_its_own_zone_as_in_pandas(engine, in_new_york, tmp_path):
    naive = pd.to_datetime(["2027-03-14 02:30", "2027-03-14 20:00", "2027-03-15 01:00"])
    table = pd.DataFrame(
        {"label": 1, "score": 1.0, "at": naive.tz_localize("Asia/Tokyo"), "n": naive}
    )
    table.to_parquet(file := tmp_path / "s.parquet")
    # Neither a cast of another column nor a use of the instant may change the day.
    where = "to_date(at) = '2027-03-14' AND cast(score AS double) > 0"
    where += " AND at >= '2027-03-13 17:30:00Z' AND at < '2027-03-14 21:00'"
    given = {"derive": {"day": "to_date(at)", "h": "hour(at)"}, "where": where, "engine": engine}
    expected = [
        (1, 1.0, at.date(), at.hour, str(at), str(n))
        for at, n in zip(table["at"][:2], naive, strict=False)
    ]
    for source in (table, file):
        assert rows_of(source, segments=["day", "h", "at", "n"], **given) == expected


def test_sql_on_instants_gets_them_beside_the_wall_time(spark):
    # The clocks go forward between these two.
    times = pd.to_datetime(["2027-03-28 00:30", "2027-03-28 04:30"]).tz_localize("Europe/Berlin")
    table = pd.DataFrame({"label": [1], "score": 1.0, "start": times[:1], "at": times[1:]})
    derive = {"s": "unix_seconds(at) + day(start)", "h": "timestampdiff(HOUR, start, at)"}
    rows = rows_of(table, derive=derive, segments=["s", "h"], engine="spark")
    assert rows == [(1, 1.0, int(times[1].timestamp()) + 28, 3)]


@both_engines
def test_an_option_may_name_a_nested_key(engine, tmp_path):
    lines = (
        f'{{"instance": {{"y": {y}, "at": {{"city": "Oslo"}}}}, "prediction": [0, {p}]}}\n'
        for y, p in ((1, 0.5), (0, 0.25))
    )
    file = write(tmp_path / "s.jsonl", "".join(lines))
    given = {"scores": "prediction", "segments": "instance.at.city", "engine": engine}
    assert rows_of(file, label="instance.y", **given) == [(0, 0.25, "Oslo"), (1, 0.5, "Oslo")]
    with pytest.raises(OptionError, match=r"instance\.z.*at"):
        opened(file, label="instance.z", **given)


def test_an_element_of_any_vector_needs_no_jvm():
    dense = {"type": 1, "size": None, "indices": None, "values": [0.1, 0.2, 0.7]}
    sparse = {"type": 0, "size": 3, "indices": [1, 2], "values": [0.25, 0.75]}
    texts = ["[0.1, 0.2, 0.7]", "[0 0.25 0.75]", None]
    table = pa.table({"label": [0, 1, 2], "v": [dense, sparse, None], "t": texts})
    derive = {"a": "v[0]", "b": "v[2]", "c": "t[1]"}
    rows = rows_of(table, scores=list(derive), derive=derive, engine="local")
    assert rows == [(0, 0.1, 0.7, 0.2), (1, 0.0, 0.75, 0.25), (2, None, None, None)]


def test_the_folders_that_where_rules_out_are_never_opened(tmp_path):
    write(tmp_path / "day=2027-01-01" / "s.csv", "label,score\n1,0.5\n0,0.25\n")
    write(tmp_path / "day=2027-01-02" / "s.csv", b"\xff broken, and the largest of the files")
    where = "(score BETWEEN 0.3 AND 1 AND (day < '2027-01-02'))"
    rows = rows_of(tmp_path, where=where, segments="day", engine="local")
    assert rows == [("1", 0.5, datetime.date(2027, 1, 1))]


def test_a_stream_serves_both_the_reference_and_the_evaluated_rows():
    columns = {"y": [1, 0, 1, 0], "s": [0.9, 0.1, 0.1, 0.9], "old": [True, True, False, False]}
    stream = pa.table(columns).to_reader()
    result = auc_spark.evaluate(
        stream, label="y", scores="s", reference_where="old", engine="local"
    )
    (row,) = result.to_arrow("stability").to_pylist()
    assert (row["reference_auc"], row["auc"]) == (1.0, 0.0)


@pytest.mark.slow
def test_the_demos_job_gives_the_same_tables_with_no_jvm(spark, tmp_path):
    table = demo_data.score_table()
    parquet.write_table(table.take(np.arange(0, len(table), 10)), file := tmp_path / "s.parquet")
    job = tomllib.loads((ROOT / "conf/demo.toml").read_text())
    given = {name: value for name, value in job.items() if name in Options.names()}
    ours, theirs = (auc_spark.evaluate(file, engine=each, **given) for each in ("local", "spark"))
    assert ours.held.keys() == theirs.held.keys()
    for name in ours.held:
        pd.testing.assert_frame_equal(ours.to_pandas(name), theirs.to_pandas(name), rtol=1e-9)
