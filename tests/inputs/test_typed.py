"""SQL must never compare a text file's numbers as text."""

import pytest

from auc_spark.errors import InputError
from auc_spark.inputs.spark.source import read
from tests.inputs.support import both_engines, rows_of, write

HEADER = "label,score,amt,lim\n"
# As text, only the second has amt > lim.
ROWS = "1,0.9,10,9\n0,0.2,9,10\n"


@pytest.mark.core
@both_engines
def test_sql_sees_numbers_while_segments_keep_their_spelling(engine, tmp_path):
    text = "label;score;a;b;version;test\n"
    text += "1;0,5;10;9;1,10;FALSE\n0;1;9;10;1,1;FALSE\n0;1;NaN;1;2;TRUE\n"
    rows = rows_of(
        write(tmp_path / "s.csv", text),
        where="a > b AND version > 1 AND NOT test",
        derive={"half": "score / 2"},
        scores="half",
        segments="version",
        engine=engine,
    )
    assert rows == [("1", 0.25, "1,10")]


@both_engines
def test_columns_that_start_empty_are_compared_as_numbers(engine, tmp_path):
    file = write(tmp_path / "s.csv", HEADER + "1,0.5,,\n" * 1_100 + ROWS)
    assert rows_of(file, where="amt > lim", engine=engine) == [("1", 0.9)]


@both_engines
def test_numbers_among_words_are_refused_and_mended(engine, tmp_path):
    file = write(tmp_path / "s.csv", HEADER + "1,0.5,unknown,unknown\n" + ROWS)
    with pytest.raises(InputError, match=r"'amt' holds '10'.*9 > 10.*try_cast\(`amt` AS DOUBLE\)"):
        rows_of(file, where="amt > lim", engine=engine)
    where = "try_cast(`amt` AS DOUBLE) > try_cast(lim AS DOUBLE)"
    as_text = {"amt": "text", "lim": "text"}
    assert rows_of(file, where=where, column_types=as_text, engine=engine) == [("1", 0.9)]


@pytest.mark.parametrize(
    "given",
    [
        {"where": "amt > lim"},
        {"where": "(amt) > (lim)"},
        {"where": "NOT trim(amt) <= coalesce(lim, '0')"},
        {"where": "if(true, amt, NULL) BETWEEN lim AND '99'"},
        {"derive": {"a": "amt", "b": "lower(lim)", "c": "a"}, "where": "c > b"},
    ],
    ids=str,
)
def test_numbers_after_many_words_are_not_compared_as_text(given, tmp_path):
    file = write(tmp_path / "s.csv", HEADER + "1,0.5,unknown,unknown\n" * 1_100 + ROWS)
    with pytest.raises(InputError, match="which SQL would compare as text, so that 9 > 10"):
        rows_of(file, engine="local", **given)


@pytest.mark.core
@both_engines
def test_times_are_compared_as_times(engine, tmp_path):
    times = ["2027-01-03 00:00:00", "2027-01-03T09:00:00Z", "2027-01-03T13:00:00Z", "NA", "\\N"]
    lines = (f"1,{score},{at}\n" for score, at in enumerate(times))
    file = write(tmp_path / "s.csv", "label,score,at\n" + "".join(lines))
    derive = {
        "morning": "(at) > '2027-01-03' AND at < '2027-01-03 12:00'",
        "midnight": "'2027-01-03' = at",
        "late": "score > 0 AND at >= '2027-01-03 12:00:00+02:00'",
    }
    rows = rows_of(file, derive=derive, segments=list(derive), engine=engine)
    assert [row[2:] for row in rows] == [
        (False, True, False),
        (True, False, False),
        (False, False, True),
        *[(None, None, None)] * 2,
    ]


def test_money_is_a_number_only_where_sql_takes_it_as_one(tmp_path):
    file = write(tmp_path / "s.csv", HEADER + '1,0.9,"$3,643.22",$1\n0,0.2,$9.50,$2\n')
    given = {"derive": {"sign": "left(lim, 1)"}, "segments": "sign", "engine": "local"}
    assert rows_of(file, where="amt * 2 > 100", **given) == [("1", 0.9, "$")]


def test_a_column_that_sql_only_compares_with_text_may_hold_both(tmp_path):
    file = write(tmp_path / "s.csv", HEADER + "1,0.5,unknown,1\n" + ROWS)
    assert rows_of(file, where="amt NOT IN ('9', '10')", engine="local") == [("1", 0.5)]


@both_engines
def test_a_late_value_of_another_type_names_column_types(engine, tmp_path):
    file = write(tmp_path / "s.csv", "label,score,age\n" + "1,1,20\n" * 1_500 + "0,2,30.5\n")
    given = {"where": "age > 30", "engine": engine}
    with pytest.raises(InputError, match=r"'age' holds '30.5'.*`column_types`.*File: .*csv"):
        rows_of(file, **given)
    assert rows_of(file, column_types={"age": "number"}, **given) == [("0", 2.0)]


@both_engines
def test_where_can_leave_out_a_row_whose_score_is_unreadable(engine, tmp_path):
    file = write(tmp_path / "s.csv", HEADER + ROWS + "1,high,0,0\n")
    assert rows_of(file, where="amt > 9 AND score > 0", engine=engine) == [("1", 0.9)]
    with pytest.raises(
        InputError, match=r"'score' holds 'high', which is not a number. File: .*csv"
    ):
        rows_of(file, engine=engine)


@pytest.mark.core
def test_the_frame_of_read_has_numbers(spark, tmp_path):
    table = read(write(tmp_path / "s.csv", HEADER + ROWS)).filter("amt > lim")
    assert rows_of(table) == [(1, 0.9)]
    late = read(write(tmp_path / "t.csv", HEADER + "1,0.5,,\n" * 1_100 + ROWS))
    with pytest.raises(InputError, match="`column_types`"):
        rows_of(late.filter("amt > lim"))
    assert len(rows_of(late.filter("label = 0"))) == 1


def test_fractions_of_read_cannot_merge_two_segments(spark, tmp_path):
    file = write(tmp_path / "s.csv", "label,score,version\n1,1,1.10\n1,1,1.1\n")
    with pytest.raises(InputError, match=r"column_types=\{'version': 'text'\}"):
        rows_of(read(file).filter("label = 1"), segments="version")
    table = read(file, column_types={"version": "text"}).filter("label = 1")
    assert [row[2] for row in rows_of(table, segments="version")] == ["1.1", "1.10"]
