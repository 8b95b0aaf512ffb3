import csv
import gzip
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auc_spark import roc_auc
from auc_spark.errors import InputError
from auc_spark.inputs.spark.source import read
from tests.engines import spark_settings
from tests.inputs.support import (
    BASE,
    both_engines,
    every_reader,
    in_spark,
    opened,
    ordered,
    pairs_of,
    rows_of,
    write,
)

CLEAN = "label,score,country\n1,0.9,NA\n0,0.25,007\n1,,7\n"
ROWS = ordered([("1", 0.9, "NA"), ("0", 0.25, "007"), ("1", None, "7")])
EXPORTS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark, quotes and CRLF": (
        '\ufeff"label","score","country"\r\n"1","0.9","NA"\r\n"0","0.25","007"\r\n"1","","7"'
    ),
    "tabs, spaces and case": "LABEL \t Score\tCountry\n 1\t0.9 \tNA\n0\t 25%\t 007 \n1\tnull\t7\n",
    "titles and empty rows": (
        "\ufeffMay\n,,\nlabel,score,country\n1,0.9,NA\n\n  \n,,\n0,0.25,007\n1,NA,7\n,,\n"
    ),
    "index column and quoted text": (
        ",label,note,score,country\n"
        '0,1,"a, ""b""\nc",0.9,NA\n,,,,\n1,0,"C:\\",0.25,007\n2,1,5" disk,#N/A,7\n'
    ),
    "empty columns, mixed line ends": "label|score|country||\r\n1|.9|NA||\n0|.25|007||\r\n1||7||",
    "CRLF and then LF": 'label,score,country\r\n1,0.9,"NA"\r\n0,0.25,007\n1,,7\n',
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "written by Spark": 'label,n,score,country\n1,"a \\"b\\", c",0.9,NA\n0,,0.25,007\n1,"",,7\n',
}


@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_an_exported_file_reads_as_the_clean_one(engine, tmp_path, text):
    assert rows_of(write(tmp_path / "s.csv", text), segments="country", engine=engine) == ROWS


@every_reader
def test_gzip_a_list_and_odd_file_names(engine, tmp_path):
    packed = write(tmp_path / "得分 [2]" / "a 50%.TSV.gz", gzip.compress(CLEAN.encode()))
    plain = write(tmp_path / "b.csv", CLEAN)
    empty = write(tmp_path / "c.csv", "")
    assert rows_of([packed, plain, empty], segments="country", engine=engine) == ordered(ROWS * 2)


def test_a_missing_word_does_not_make_the_scores_text(engine, tmp_path):
    file = write(tmp_path / "s.csv", "label,score\n1,10\n1,9.5\n0,2\n0,1e-3\n0,null\n")
    expected = [("0", 0.001), ("0", 2.0), ("0", None), ("1", 10.0), ("1", 9.5)]
    assert rows_of(file, engine=engine) == expected


@pytest.mark.parametrize("title", ["", "Title\n"])
@pytest.mark.parametrize("other", ["score,label\n.4,1\n.6,0\n", "label\n1\n"])
def test_a_file_with_other_columns_is_named(engine, tmp_path, title, other):
    write(tmp_path / "1.csv", f"{title}label,score\n1,0.90\n0,0.20\n")
    write(tmp_path / "2.csv", title + other)
    with pytest.raises(InputError, match=r"files differ in their columns.*2\.csv$"):
        rows_of(tmp_path, engine=engine)


@every_reader
def test_each_file_may_have_its_own_title(engine, tmp_path):
    write(tmp_path / "day=01" / "s.csv", "Monday\nlabel,score\n1,0.9\n")
    write(tmp_path / "day=02" / "s.csv", "Tuesday\nby Ann\nLabel,Score\n0,0.2\n")
    assert rows_of(tmp_path, segments="day", engine=engine) == [("0", 0.2, "02"), ("1", 0.9, "01")]


@pytest.mark.parametrize("row", ["0,0.2", "0,0,2,US"])
def test_a_row_of_the_wrong_length_is_refused(engine, tmp_path, row):
    file = write(tmp_path / "s.csv", f"label,score,country\n1,0.9,US\n{row}\n")
    with pytest.raises(InputError, match=rf"^Line 3 .* header's 3 fields: '{row}'.*s\.csv$"):
        rows_of(file, engine=engine)


def test_a_wide_table_is_checked_beyond_the_columns_that_are_used(engine, tmp_path):
    rest = ",x" * 40
    text = f"label,score,{','.join(f'c{i}' for i in range(40))}\n1,0.9{rest}\n{',' * 41}\n,{rest}\n"
    assert rows_of(write(tmp_path / "a.csv", text), engine=engine) == [("1", 0.9), (None, None)]
    with pytest.raises(InputError, match="header's 42 fields"):
        rows_of(write(tmp_path / "b.csv", f"{text}0,0,2{rest}\n"), engine=engine)


@pytest.mark.parametrize("rest", ["0,0.2,b\n", '0,0.2,"b"\n'])
def test_an_open_quote_does_not_swallow_rows(engine, tmp_path, rest):
    with pytest.raises(InputError, match=r"^Line 2 .*not closed"):
        rows_of(write(tmp_path / "s.csv", f'label,score,note\n1,0.9,"a\n{rest}'), engine=engine)


@every_reader
def test_a_truncated_gzip_file_is_refused(engine, tmp_path):
    text = "label,score\n" + "".join(f"1,0.{i}\n" for i in range(50_000))
    file = write(tmp_path / "s.csv.gz", gzip.compress(text.encode())[:-200])
    with pytest.raises(InputError, match="truncated"):
        rows_of(file, engine=engine)


def test_an_unreadable_value_shows_column_value_and_file(engine, tmp_path):
    with pytest.raises(InputError, match=r"'score' holds 'about 0.2'.*File: .*s\.csv$"):
        rows_of(write(tmp_path / "s.csv", "label,score\n1,0.9\n0,about 0.2\n"), engine=engine)


@pytest.mark.parametrize(("mark", "decimal"), [(".", ","), (",", ".")])
def test_a_number_that_reads_two_ways_needs_decimal(engine, tmp_path, mark, decimal):
    file = write(tmp_path / "s.csv", f"label;score\n0;980\n1;1{mark}020\n")
    with pytest.raises(InputError, match=rf"'1\{mark}020'.*`decimal`"):
        rows_of(file, engine=engine)
    assert rows_of(file, decimal=decimal, engine=engine) == [("0", 980.0), ("1", 1020.0)]
    assert rows_of(file, decimal=mark, engine=engine) == [("0", 980.0), ("1", 1.02)]


def test_grouped_digits_are_read_where_the_column_settles_the_mark(engine, tmp_path):
    text = "label;a;b;c\n1,0;1.020;1,020;1\u00a0020\n0,0;\u22122.000,5;0.5;7\n"
    rows = rows_of(write(tmp_path / "s.csv", text), scores=["a", "b", "c"], engine=engine)
    assert rows == [("0.0", -2000.5, 0.5, 7.0), ("1.0", 1020.0, 1020.0, 1020.0)]


@pytest.mark.parametrize(
    ("encoding", "place"), [("cp1252", "Köln €"), ("gbk", "北京"), ("utf-16", "上海")]
)
@pytest.mark.parametrize("engine", ["local", "remote"], indirect=True)
def test_other_encodings_must_be_named(engine, tmp_path, encoding, place):
    text = f"label,score,{place}\r\n1,0.9,{place}\r\n"
    file = write(tmp_path / "s.csv", text.encode(encoding))
    with pytest.raises(InputError, match=r"not UTF-8.*`encoding`"):
        rows_of(file, engine=engine)
    assert rows_of(file, encoding=encoding, segments=place, engine=engine) == [("1", 0.9, place)]


def test_bytes_that_do_not_decode_are_refused_below_the_head(engine, tmp_path):
    file = write(tmp_path / "s.csv", b"label,score,city\n" + b"1,1,a\n" * 1_500 + b"0,2,K\xf6ln\n")
    with pytest.raises(InputError, match=r"`encoding`.*s\.csv$"):
        rows_of(file, segments="city", engine=engine)


def test_a_file_without_a_header(engine, tmp_path):
    file = write(tmp_path / "s.txt", "1~0.9\n0~0.2\n")
    given = {"delimiter": "~", "reader_options": {"header": False}}
    assert rows_of(file, label="_c0", scores="_c1", engine=engine, **given) == [
        ("0", 0.2),
        ("1", 0.9),
    ]


@in_spark
def test_spark_reads_every_export_as_the_local_runtime_does(engine, tmp_path):
    for name in ("titles and empty rows", "index column and quoted text"):
        file = write(tmp_path / "s.csv", EXPORTS[name])
        assert rows_of(file, segments="country", engine=engine) == ROWS
    file = write(tmp_path / "s.csv", "label,score,country\n1,0.9,US\n0,0.2\n")
    with pytest.raises(InputError, match=r"header's 3 fields: '0,0.2'. File: .*s\.csv$"):
        rows_of(file, where="country = 'US'")


@every_reader
def test_a_large_file_is_shared_between_tasks(engine, tmp_path, large_files, request):
    lines = "".join(f'{i % 2},"{i}"\n' for i in range(3_000))
    file = write(tmp_path / "s.csv", f"Title\nlabel,score\n{lines}")
    expected = ordered((i % 2, i * 1.0) for i in range(3_000))
    if engine == "local":
        assert len(opened(file, engine=engine).pieces) > 2
        assert pairs_of(file, engine=engine) == expected
        return
    with spark_settings(
        request.getfixturevalue("spark"), {"spark.sql.files.maxPartitionBytes": 8000}
    ):
        rows = pairs_of(file, derive={"task": "spark_partition_id()"}, segments="task")
    assert ordered(row[:2] for row in rows) == expected
    assert len({row[2] for row in rows}) > 1


def test_a_late_quoted_newline_between_two_tasks_names_the_mend(engine, tmp_path, large_files):
    note = "b\n" * 9_000
    file = write(
        tmp_path / "s.csv", "label,score,note\n" + "1,0.9,a\n" * 1_500 + f'0,0.2,"{note}"\n'
    )
    with pytest.raises(InputError, match="multiLine=true"):
        rows_of(file, engine=engine)
    rows = pairs_of(file, reader_options={"multiLine": True}, engine=engine)
    assert rows == [(0, 0.2)] + [(1, 0.9)] * 1_500


def test_a_late_backslash_before_a_quote_names_the_mend(engine, tmp_path):
    file = write(
        tmp_path / "s.csv", "label,score,n\n" + "1,0.9,a\n" * 1_500 + '0,0.2,"a \\"b\\""\n'
    )
    with pytest.raises(InputError, match="escape="):
        rows_of(file, engine=engine)
    assert ("0", 0.2, 'a "b"') in rows_of(
        file, segments="n", reader_options={"escape": "\\"}, engine=engine
    )


ORDINARY = {
    "U+FFFD": "label,score,n\n1,.9,\ufffd\n1,.4,a\n0,.5,a\n0,.1,a\n",
    "a name twice": "label,score,score\n1,.9,0.9\n1,.4,.4\n0,.5,.5\n0,.1,.1\n",
    "R's row names": '"label","score"\n"1",1,0.9\n"2",1,0.4\n"3",0,0.5\n"4",0,0.1\n',
    "R's write.table": '"label" "score"\n"1" 1 0.9\n"2" 1 0.4\n"3" 0 0.5\n"4" 0 0.1\n',
    "spaces": '"label" "my note" "score"\n1 "a b" 0.9\n1 "c" 0.4\n0 "" 0.5\n0 "d" 0.1\n',
    "spaces before quotes": 'label, "n", "score"\n1, "a, b", "0.9"\n1, c, .4\n0, d, .5\n0, e, .1\n',
    "files joined end to end": "label,score\n1,.9\n1,.4\nlabel,score\n0,.5\n0,.1\n",
    "each with a BOM": '\ufefflabel,score\n1,.9\n1,.4\n\ufeff"label",score\n0,.5\n0,.1',
    "a row of totals": "n,label,score\na,1,.9\nb,1,.4\nc,0,.5\nd,0,.1\nTotal,2,0.475\n",
    "a last row that only starts so": "n,label,score\na,1,.9\nb,1,.4\nc,0,.5\nTotal,0,.1\n",
    "a delimiter after each row": "label,score\n1,.9,\n1,.4,\n0,.5,\n0,.1,\n",
    "vectors": 'label,score\n1,"[0.1,0.9]"\n1,"[0.6, 0.4]"\n0,[0.5 0.5]\n0,[0.1]\n',
}


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_files_are_read(engine, tmp_path, text):
    assert pairs_of(write(tmp_path / "s.csv", text), engine=engine) == BASE


def test_an_unquoted_decimal_comma_is_not_taken_for_row_names(engine, tmp_path):
    with pytest.raises(InputError, match="header's 3 fields"):
        rows_of(write(tmp_path / "s.csv", "id,label,score\n1,1,0,9\n2,0,0,2\n"), engine=engine)


@both_engines
def test_a_repeated_name_over_different_values_shows_how_to_choose(engine, tmp_path):
    file = write(tmp_path / "s.csv", "label,score,score\n1,0.9,0.3\n")
    with pytest.raises(InputError, match="'score#1' or 'score#2'"):
        rows_of(file, engine=engine)
    assert rows_of(file, scores="score#2", engine=engine) == [("1", 0.3)]


def test_read_finds_a_header_that_has_numbers_for_names(spark, tmp_path):
    file = write(tmp_path / "s.csv", ",label,country,0,1\nu0,fraud,DE,0.3,0.7\nu1,ok,US,0.8,0.2\n")
    assert read(file).columns == ["", "label", "country", "0", "1", "_source_file"]


def test_comments_and_a_null_word_of_the_users(engine, tmp_path):
    file = write(tmp_path / "s.csv", "# a, b\nlabel,score\n1,0.9\n# c\n0,void\n")
    options = {"comment": "#", "nullValue": "void"}
    assert rows_of(file, reader_options=options, engine=engine) == [("0", None), ("1", 0.9)]


@pytest.mark.parametrize("text", ["", "\n\n", "label,score\n"])
def test_an_empty_file_says_so(tmp_path, text):
    with pytest.raises(InputError, match=r"is empty|no rows"):
        roc_auc(write(tmp_path / "s.csv", text), "label", "score", engine="local")


@given(
    notes=st.lists(st.text('a ,;"\n\té\\', max_size=6), min_size=1, max_size=12),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    end=st.sampled_from(["\n", "\r\n"]),
    block_bytes=st.sampled_from([64, 2**22]),
)
def test_what_pythons_writer_wrote_is_read_back(
    tmp_path, notes, delimiter, quoting, end, block_bytes
):
    rows = [(i % 2, note, i / 4) for i, note in enumerate(notes)]
    with open(file := tmp_path / "s.csv", "w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator=end)
        writer.writerows([("label", "note", "score"), *rows])
    with mock.patch("auc_spark.inputs.storage.CHUNK_BYTES", block_bytes):
        found = pairs_of(file, segments="note", engine="local")
    assert found == ordered(
        (label, score, note.strip(" " if delimiter == "\t" else " \t") or None)
        for label, note, score in rows
    )


@pytest.mark.parametrize("layout", ["{y},{s},{n}", "{n},{y},{s}", "{y},{n},{s}"])
@pytest.mark.parametrize(("opens", "closes"), [(1_500, 2_500), (3, 4)])
def test_two_stray_quotes_do_not_swallow_the_rows_between(engine, tmp_path, layout, opens, closes):
    notes = {opens: '"Big sale', closes: 'TV 55"'}
    rows = (layout.format(y=i % 2, s=i / 8, n=notes.get(i, "a")) for i in range(2, 3_001))
    file = write(tmp_path / "s.csv", "\n".join([layout.format(y="label", s="score", n="n"), *rows]))
    with pytest.raises(InputError, match=rf"^Line {opens:,} opens a quote.*Big sale"):
        rows_of(file, engine=engine)
    assert len(rows_of(file, reader_options={"quote": ""}, engine=engine)) == 2_999
    assert (
        len(rows_of(file, reader_options={"quote": '"'}, engine=engine)) == 2_999 - closes + opens
    )


def test_prose_with_as_many_commas_as_a_row_is_one_field(engine, tmp_path):
    text = 'label,score,n\n1,.9,"Hi\nwell, yes, fine\nbye"\n1,.4,"a\n"\n0,.5,a\n0,.1,a\n'
    assert pairs_of(write(tmp_path / "s.csv", text), engine=engine) == BASE


@pytest.mark.parametrize("step", [1, -1])
def test_grouped_digits_are_doubted_in_any_order(engine, tmp_path, large_files, step):
    points = [f"{n:,}".replace(",", ".") for n in range(700, 1_300) for _ in range(5)][::step]
    file = write(tmp_path / "s.csv", "label;score\n" + "".join(f"1;{n}\n" for n in points))
    with pytest.raises(InputError, match=r"whole number or as a fraction. Set `decimal`"):
        rows_of(file, engine=engine)
    assert max(rows_of(file, decimal=",", engine=engine)) == ("1", 1299)


@pytest.mark.parametrize(
    ("delimiter", "first", "later"),
    [(",", "", ["5.749"]), ("\t", "", ["5.749", "0.5"]), (";", "0", ["5.749", "0.5"])],
)
def test_fractions_that_start_below_the_first_lines_are_read(
    engine, tmp_path, delimiter, first, later
):
    lines = (f"1{delimiter}{score}\n" for score in [first] * 1_200 + later)
    file = write(tmp_path / "s.csv", f"label{delimiter}score\n{''.join(lines)}")
    assert ("1", 5.749) in rows_of(file, engine=engine)


def test_a_lost_sector_is_refused_even_in_a_column_that_is_not_used(engine, tmp_path):
    file = write(tmp_path / "s.csv", "label,score,n\n1,.9,a" + "\0" * 4_096 + "b\n0,.1,c\n")
    with pytest.raises(InputError, match="damaged"):
        rows_of(file, engine=engine)


@pytest.mark.parametrize(
    "amounts",
    [("$3,643.22", "-$5", "($7.50)"), ("3.643,22 €", "-5 €", "-7,5€"), ("£3643.22", "£-5", "-7.5")],
)
def test_amounts_may_carry_their_currency(engine, tmp_path, amounts):
    text = "label,score,paid\n" + "".join(f'1,{i},"{paid}"\n' for i, paid in enumerate(amounts))
    rows = rows_of(write(tmp_path / "s.csv", text), amount="paid", engine=engine)
    assert [row[2] for row in rows] == [3643.22, -5, -7.5]


def test_two_currencies_are_not_added_up(engine, tmp_path):
    file = write(tmp_path / "s.csv", "label,score,paid\n1,1,$5\n1,2,€5\n")
    with pytest.raises(InputError, match="'€5', but other rows are in another currency"):
        rows_of(file, amount="paid", engine=engine)
