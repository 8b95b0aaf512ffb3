import gzip

import pytest

from auc_spark.errors import InputError
from auc_spark.inputs.files import head
from auc_spark.inputs.source import read
from tests.inputs.support import ordered, read_rows, rows_of, write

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
def test_an_exported_file_reads_as_the_clean_one(spark, tmp_path, either_file_size, text):
    assert read_rows(spark, write(tmp_path / "s.csv", text), segments="country") == ROWS


def test_gzip_a_list_and_odd_file_names(spark, tmp_path):
    packed = write(tmp_path / "得分 [2]" / "a 50%.TSV.gz", gzip.compress(CLEAN.encode()))
    plain = write(tmp_path / "b.csv", CLEAN)
    empty = write(tmp_path / "c.csv", "")
    assert read_rows(spark, [packed, plain, empty], segments="country") == ordered(ROWS * 2)


def test_a_large_file_is_shared_between_tasks(spark, tmp_path, large_files):
    lines = "".join(f"{i % 2},{i}\n" for i in range(3_000))
    file = write(tmp_path / "s.csv", f"Title\nlabel,score\n{lines}")
    spark.conf.set("spark.sql.files.maxPartitionBytes", "8000")
    try:
        rows = rows_of(read(file), derive={"task": "spark_partition_id()"}, segments="task")
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    assert ordered(row[:2] for row in rows) == ordered((str(i % 2), i * 1.0) for i in range(3_000))
    assert len({row[2] for row in rows}) == 3


def test_a_missing_word_does_not_make_the_scores_text(spark, tmp_path):
    file = write(tmp_path / "s.csv", "label,score\n1,10\n1,9.5\n0,2\n0,1e-3\n0,null\n")
    expected = [("0", 0.001), ("0", 2.0), ("0", None), ("1", 10.0), ("1", 9.5)]
    assert read_rows(spark, file) == expected


@pytest.mark.parametrize("title", ["", "Title\n"])
@pytest.mark.parametrize("other", ["score,label\n.4,1\n.6,0\n", "label\n1\n"])
def test_a_file_with_other_columns_is_named(spark, tmp_path, title, other):
    write(tmp_path / "1.csv", f"{title}label,score\n1,0.90\n0,0.20\n")
    write(tmp_path / "2.csv", title + other)
    with pytest.raises(InputError, match=r"files differ in their columns.*2\.csv$"):
        read_rows(spark, tmp_path, where="label = 1")


def test_each_file_may_have_its_own_title(spark, tmp_path):
    write(tmp_path / "day=01" / "s.csv", "Monday\nlabel,score\n1,0.9\n")
    write(tmp_path / "day=02" / "s.csv", "Tuesday\nby Ann\nLabel,Score\n0,0.2\n")
    assert read_rows(spark, tmp_path, segments="day") == [("0", 0.2, "02"), ("1", 0.9, "01")]


@pytest.mark.parametrize("row", ["0,0.2", "0,0,2,US"])
def test_a_row_of_the_wrong_length_is_refused_even_under_where(
    spark, tmp_path, either_file_size, row
):
    file = write(tmp_path / "s.csv", f"label,score,country\n1,0.9,US\n{row}\n")
    with pytest.raises(InputError, match=rf"header's 3 fields: '{row}'.*s\.csv$"):
        read_rows(spark, file, where="country = 'US'")


def test_a_wide_table_is_checked_beyond_the_columns_that_are_used(spark, tmp_path, large_files):
    rest = ",x" * 40
    text = f"label,score,{','.join(f'c{i}' for i in range(40))}\n1,0.9{rest}\n{',' * 41}\n,{rest}\n"
    assert read_rows(spark, write(tmp_path / "a.csv", text)) == [("1", 0.9), (None, None)]
    with pytest.raises(InputError, match="header's 42 fields"):
        read_rows(spark, write(tmp_path / "b.csv", f"{text}0,0,2{rest}\n"))


@pytest.mark.parametrize("rest", ["0,0.2,b\n", '0,0.2,"b"\n'])
def test_an_open_quote_does_not_swallow_rows(spark, tmp_path, rest):
    with pytest.raises(InputError, match="not closed"):
        read_rows(spark, write(tmp_path / "s.csv", f'label,score,note\n1,0.9,"a\n{rest}'))


def test_a_late_quoted_newline_in_a_large_file_names_the_mend(
    spark, tmp_path, large_files, monkeypatch
):
    monkeypatch.setattr(head, "HEAD_LINES", 2)
    file = write(tmp_path / "s.csv", 'label,score,note\n1,0.9,a\n0,0.2,"b\nc"\n')
    with pytest.raises(InputError, match="multiLine=true"):
        read_rows(spark, file)
    assert read_rows(spark, file, reader_options={"multiLine": True}) == [("0", 0.2), ("1", 0.9)]


def test_a_truncated_gzip_file_is_refused(spark, tmp_path):
    text = "label,score\n" + "".join(f"1,0.{i}\n" for i in range(50_000))
    file = write(tmp_path / "s.csv.gz", gzip.compress(text.encode())[:-200])
    with pytest.raises(InputError, match="truncated"):
        read_rows(spark, file)


def test_an_unreadable_value_shows_column_value_and_file(spark, tmp_path):
    with pytest.raises(InputError, match=r"'score' holds 'about 0.2'.*File: .*s\.csv$"):
        read_rows(spark, write(tmp_path / "s.csv", "label,score\n1,0.9\n0,about 0.2\n"))


@pytest.mark.parametrize(("mark", "decimal"), [(".", ","), (",", ".")])
def test_a_number_that_reads_two_ways_needs_decimal(spark, tmp_path, mark, decimal):
    file = write(tmp_path / "s.csv", f"label;score\n0;980\n1;1{mark}020\n")
    with pytest.raises(InputError, match=rf"'1\{mark}020'.*`decimal`"):
        read_rows(spark, file)
    assert read_rows(spark, file, decimal=decimal) == [("0", 980.0), ("1", 1020.0)]
    assert read_rows(spark, file, decimal=mark) == [("0", 980.0), ("1", 1.02)]


def test_grouped_digits_are_read_where_the_column_settles_the_mark(spark, tmp_path):
    text = "label;a;b;c\n1,0;1.020;1,020;1\u00a0020\n0,0;\u22122.000,5;0.5;7\n"
    rows = read_rows(spark, write(tmp_path / "s.csv", text), scores=["a", "b", "c"])
    assert rows == [("0.0", -2000.5, 0.5, 7.0), ("1.0", 1020.0, 1020.0, 1020.0)]


@pytest.mark.parametrize(
    ("encoding", "place"), [("cp1252", "Köln €"), ("gbk", "北京"), ("utf-16", "上海")]
)
def test_other_encodings_must_be_named(spark, tmp_path, encoding, place):
    text = f"label,score,{place}\r\n1,0.9,{place}\r\n"
    file = write(tmp_path / "s.csv", text.encode(encoding))
    with pytest.raises(InputError, match=r"not UTF-8.*`encoding`"):
        read_rows(spark, file)
    assert read_rows(spark, file, encoding=encoding, segments=place) == [("1", 0.9, place)]


def test_bytes_that_do_not_decode_are_refused_below_the_head(spark, tmp_path, either_file_size):
    file = write(tmp_path / "s.csv", b"label,score,city\n" + b"1,1,a\n" * 1_500 + b"0,2,K\xf6ln\n")
    with pytest.raises(InputError, match=r"`encoding`.*s\.csv$"):
        read_rows(spark, file, segments="city")


def test_sql_sees_numbers_while_segments_keep_their_spelling(spark, tmp_path, either_ansi_mode):
    text = (
        "label;score;a;b;version;test\n1;0,5;10;9;1,10;FALSE\n0;1;9;10;1,1;FALSE\n0;1;NA;1;2;TRUE\n"
    )
    rows = rows_of(
        read(write(tmp_path / "s.csv", text)),
        where="a > b AND version > 1 AND NOT test",
        derive={"half": "score / 2"},
        scores="half",
        segments="version",
    )
    assert rows == [("1", 0.25, "1,10")]


def test_a_late_value_of_another_type_names_column_types(spark, tmp_path):
    file = write(tmp_path / "s.csv", "label,score,age\n" + "1,1,20\n" * 1_500 + "0,2,30.5\n")
    with pytest.raises(InputError, match=r"'age' holds '30.5'.*`column_types`"):
        read_rows(spark, file, where="age > 30")
    assert read_rows(spark, file, where="age > 30", column_types={"age": "number"}) == [("0", 2.0)]


def test_a_file_without_a_header(spark, tmp_path):
    file = write(tmp_path / "s.txt", "1~0.9\n0~0.2\n")
    given = {"delimiter": "~", "reader_options": {"header": False}}
    assert read_rows(spark, file, label="_c0", scores="_c1", **given) == [("0", 0.2), ("1", 0.9)]


def test_an_empty_file_says_so(spark, tmp_path):
    with pytest.raises(InputError, match=r"is empty|no data files"):
        read(write(tmp_path / "s.csv", ""))
