import json
import math

import pandas as pd
import pytest

from auc_spark.errors import InputError
from tests.inputs.support import (
    BASE,
    both_engines,
    every_reader,
    in_spark,
    pairs_of,
    rows_of,
    write,
)


@every_reader
def test_values_are_read_as_written(engine, tmp_path):
    text = (
        '\ufeff{"Label": true, "score": 0.30000000000000004, "a.b": "007"}\r\n\n'
        '{"a.b": 7, "score": "1e-3", "Label": false}\n'
        '{"Label": 1, "score": "n/a", "a.b": ""}\n'
        '{"Label": null, "score": -Infinity}\n'
    )
    assert repr(rows_of(write(tmp_path / "s.jsonl", text), segments="a.b", engine=engine)) == repr(
        [
            ("1", None, ""),
            ("false", 0.001, "7"),
            ("true", 0.30000000000000004, "007"),
            (None, -math.inf, None),
        ]
    )


@in_spark
def test_nested_values_in_one_array(engine, tmp_path):
    text = """[
        {"label": 1, "score": [0, 1], "user": {"country": "NA"}, "age": 9},
        {"label": 0, "score": [0.75, 0.25], "user": {"country": "US"}, "age": 10}
    ]"""
    given = {"derive": {"country": "user.country"}, "segments": "country", "where": "age > 9.5"}
    assert rows_of(write(tmp_path / "s.json", text), engine=engine, **given) == [("0", 0.25, "US")]


@in_spark
def test_a_cut_line_is_refused_even_under_where(engine, tmp_path):
    file = write(tmp_path / "s.jsonl", '{"label": 1, "score": 0.9, "c": "US"}\n{"label": 0, "sco')
    with pytest.raises(InputError, match=r"""not a JSON object.*"sco'.*s\.jsonl$"""):
        rows_of(file, where="c = 'US'", engine=engine)


@pytest.mark.parametrize("end", ["\n", ",\r\n", "\r"])
def test_objects_within_an_object_are_no_second_record(engine, tmp_path, end):
    line = '{"label": 1, "score": 0.5, "note": "}{", "items": [{"a": NaN}, {"a": 2}]}'
    assert pairs_of(write(tmp_path / "s.jsonl", (line + end) * 2), engine=engine) == [(1, 0.5)] * 2


def test_a_key_that_first_shows_late_can_be_declared(engine, tmp_path):
    file = write(tmp_path / "s.ndjson", '{"label": 1}\n' * 1_500 + '{"label": 0, "score": 2}\n')
    with pytest.raises(InputError, match="`column_types`"):
        pairs_of(file, engine=engine)
    rows = pairs_of(file, column_types={"score": "number"}, engine=engine)
    assert rows == [(0, 2.0)] + [(1, None)] * 1_500


def test_another_encoding_must_be_named(engine, tmp_path):
    line = '{"label": 1, "score": 1, "city": "Köln"}\n'
    file = write(tmp_path / "s.jsonl", (line.replace("ö", "o") * 1_500 + line).encode("cp1252"))
    with pytest.raises(InputError, match="`encoding`"):
        pairs_of(file, segments="city", engine=engine)
    assert (1, 1.0, "Köln") in pairs_of(file, segments="city", encoding="cp1252", engine=engine)


TABLE = pd.DataFrame(BASE, columns=["label", "score"])
LINES = TABLE.to_json(orient="records", lines=True)
SAVED = {
    "pandas' default": TABLE.to_json(),
    "pandas' default, indented": TABLE.to_json(indent=2),
    "split": TABLE.to_json(orient="split"),
    "a list for each column": json.dumps(TABLE.to_dict("list")),
    "an array": TABLE.to_json(orient="records"),
    "indented objects": "\n".join(json.dumps(row, indent=1) for row in TABLE.to_dict("records")),
    "files joined without a newline": LINES.replace("}\n", "}", 1),
    "a key in another case": LINES.replace("score", "Score", 2),
    "Spark's vectors": (
        '{"label":1,"score":{"type":1,"values":[0.1,0.9]}}\n'
        '{"label":1,"score":{"type":1,"values":[0.6,0.4]}}\n'
        '{"label":0,"score":{"type":0,"size":2,"indices":[0,1],"values":[0.5,0.5]}}\n'
        '{"label":0,"score":{"type":0,"size":2,"indices":[1],"values":[0.1]}}\n'
    ),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_json_as_people_save_it(engine, tmp_path, text):
    assert pairs_of(write(tmp_path / "s.json", text), engine=engine) == BASE


@every_reader
def test_an_object_of_columns_longer_than_the_first_lines(engine, tmp_path):
    file = write(tmp_path / "s.json", pd.concat([TABLE] * 400, ignore_index=True).to_json(indent=1))
    assert pairs_of(file, engine=engine) == sorted(BASE * 400)


@pytest.mark.parametrize("orient", ["records", "columns"])
def test_one_long_line_is_read_in_parts(engine, tmp_path, monkeypatch, orient):
    file = write(
        tmp_path / "s.json", pd.concat([TABLE] * 99, ignore_index=True).to_json(orient=orient)
    )
    monkeypatch.setattr("auc_spark.inputs.storage.CHUNK_BYTES", 101)
    assert pairs_of(file, engine=engine) == sorted(BASE * 99)


def test_an_array_that_is_cut_short_is_refused(engine, tmp_path):
    with pytest.raises(InputError, match="truncated"):
        rows_of(write(tmp_path / "s.json", SAVED["an array"][:-1]), engine=engine)


@both_engines
def test_files_that_spell_a_key_in_two_ways_give_all_their_rows(engine, tmp_path):
    write(tmp_path / "a.json", '{"label": 1, "score": 0.9, "c": "US"}\n' * 2)
    write(tmp_path / "b.json", '{"label": 0, "score": 0.2, "C": "US"}\n')
    where = "c = 'US'" if engine == "spark" else None
    rows = pairs_of(tmp_path, segments="c", where=where, engine=engine)
    assert rows == [(0, 0.2, "US"), (1, 0.9, "US"), (1, 0.9, "US")]
