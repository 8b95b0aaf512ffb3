import math

import pytest

from auc_spark.errors import InputError
from tests.inputs.support import read_rows, write


def test_values_are_read_as_written(spark, tmp_path):
    text = (
        '\ufeff{"Label": true, "score": 0.30000000000000004, "a.b": "007"}\r\n\n'
        '{"a.b": 7, "score": "1e-3", "Label": false}\n'
        '{"Label": 1, "score": NaN, "a.b": ""}\n'
        '{"Label": null, "score": -Infinity}\n'
    )
    assert repr(read_rows(spark, write(tmp_path / "s.jsonl", text), segments="a.b")) == repr(
        [
            ("1", math.nan, ""),
            ("false", 0.001, "7"),
            ("true", 0.30000000000000004, "007"),
            (None, -math.inf, None),
        ]
    )


def test_nested_values_in_one_array(spark, tmp_path):
    text = """[
        {"label": 1, "score": [0, 1], "user": {"country": "NA"}, "age": 9},
        {"label": 0, "score": [0.75, 0.25], "user": {"country": "US"}, "age": 10}
    ]"""
    given = {"derive": {"country": "user.country"}, "segments": "country", "where": "age > 9.5"}
    assert read_rows(spark, write(tmp_path / "s.json", text), **given) == [("0", 0.25, "US")]


def test_a_cut_line_is_refused_even_under_where(spark, tmp_path):
    file = write(tmp_path / "s.jsonl", '{"label": 1, "score": 0.9, "c": "US"}\n{"label": 0, "sco')
    with pytest.raises(InputError, match=r"""not a JSON object.*"sco'.*s\.jsonl$"""):
        read_rows(spark, file, where="c = 'US'")


@pytest.mark.core
@pytest.mark.parametrize("gap", ["", ", "])
def test_files_joined_without_a_newline_are_refused(spark, tmp_path, gap):
    line = '{"label": 1, "score": 0.9, "c": "US"}'
    write(tmp_path / "day=1/s.jsonl", f"{line}\n")
    write(tmp_path / "day=2/s.jsonl", f"{line}\n{line}{gap}{line}\n")
    with pytest.raises(InputError, match=r"more than one JSON object.*day=2/s\.jsonl$"):
        read_rows(spark, tmp_path, where="c = 'US'")
    assert read_rows(spark, tmp_path, where="day = 1") == [("1", 0.9)]


@pytest.mark.parametrize("end", ["\n", ",\r\n", "\r"])
def test_objects_within_an_object_are_no_second_record(spark, tmp_path, end):
    line = '{"label": 1, "score": 0.5, "note": "}{", "items": [{"a": NaN}, {"a": 2}]}'
    assert read_rows(spark, write(tmp_path / "s.jsonl", (line + end) * 2)) == [("1", 0.5)] * 2


def test_a_key_that_first_shows_late_can_be_declared(spark, tmp_path):
    file = write(tmp_path / "s.ndjson", '{"label": 1}\n' * 1_500 + '{"label": 0, "score": 2}\n')
    with pytest.raises(InputError, match="`column_types`"):
        read_rows(spark, file)
    rows = read_rows(spark, file, column_types={"score": "number"}, where="score > 1")
    assert rows == [("0", 2.0)]


def test_another_encoding_must_be_named(spark, tmp_path):
    line = '{"label": 1, "score": 1, "city": "Köln"}\n'
    file = write(tmp_path / "s.jsonl", (line.replace("ö", "o") * 1_500 + line).encode("cp1252"))
    with pytest.raises(InputError, match="`encoding`"):
        read_rows(spark, file, segments="city")
    assert ("1", 1.0, "Köln") in read_rows(spark, file, segments="city", encoding="cp1252")
