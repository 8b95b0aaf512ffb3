import datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import orc, parquet

from auc_spark.errors import InputError
from auc_spark.inputs.canonical import score_frame
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.source import Source, read, read_source
from tests.inputs.support import options_of, physical_plan, read_rows, rows_of, write


@pytest.fixture(params=["parquet", "orc"])
def save(request, tmp_path):
    def save_file(name, **columns):
        path = write(tmp_path / f"{name}.{request.param}", b"")
        (parquet if request.param == "parquet" else orc).write_table(pa.table(columns), str(path))
        return path

    return save_file


def test_columns_are_matched_by_name_across_files(spark, tmp_path, save):
    save("a", label=[1, 0], score=[0.9, None])
    save("b", score=[0.4], label=[1], more=["x"])
    assert read_rows(spark, tmp_path) == [(0, None), (1, 0.4), (1, 0.9)]


@pytest.mark.parametrize("lacking", ["a", "c"])
def test_a_file_that_lacks_a_used_column_is_named(spark, tmp_path, save, lacking):
    save("b", label=[1], score=[0.9], country=["US"])
    save(lacking, label=[0], score=[0.2])
    given = {"segments": "country", "where": "country = 'US'"}
    with pytest.raises(InputError, match=rf"lacks the column 'country'.*/{lacking}\.\w+$"):
        read_rows(spark, tmp_path, **given)


@pytest.mark.parametrize("value", [True, Decimal("1.5"), datetime.datetime(2027, 1, 1)])
def test_a_lacking_column_of_any_type_is_told_from_one_of_nulls(spark, tmp_path, save, value):
    kind = pa.scalar(value).type
    save("b", label=[1], score=[0.9], flag=pa.array([None], kind))
    save("c", label=[1], score=[0.8], flag=[value])
    assert len(read_rows(spark, tmp_path, segments="flag")) == 2
    save("a", label=[0], score=[0.2])
    with pytest.raises(InputError, match=r"lacks the column 'flag'.*/a\.\w+$"):
        read_rows(spark, tmp_path, segments="flag")


def test_a_lacking_column_matters_only_where_it_is_used(spark, tmp_path, save):
    save("a", label=[0], score=[0.2])
    save("b", label=[1], score=[0.9], new=[0.8])
    table = read(tmp_path)
    assert rows_of(table) == [(0, 0.2), (1, 0.9)]
    with pytest.raises(InputError, match="lacks the column 'new'"):
        rows_of(table, scores="new")
    merged = read_rows(spark, tmp_path, scores="new", reader_options={"mergeSchema": True})
    assert merged == [(0, None), (1, 0.8)]


def test_files_whose_types_differ_are_refused(spark, tmp_path, save):
    save("a", label=[1], score=[0.75])
    save("b", label=[0], score=[1])
    with pytest.raises(InputError, match="differ in the type"):
        read_rows(spark, tmp_path)


def test_a_truncated_file_is_named(spark, tmp_path, save):
    cut = save("a", label=[1], score=[0.75])
    cut.write_bytes(cut.read_bytes()[:-20])
    save("b", label=[0], score=[0.5])
    with pytest.raises(InputError, match=rf"truncated.*{cut.name}$"):
        read_rows(spark, tmp_path)


def test_partition_folders_keep_their_spelling_and_are_pruned(spark, tmp_path):
    for store, score in (("007", 0.9), ("7", 0.2)):
        path = write(tmp_path / "day=2027-01-02" / "hour=3" / f"store={store}" / "s.parquet", b"")
        parquet.write_table(pa.table({"label": [1], "score": [score]}), path)
    write(tmp_path / "day=2027-01-01" / "hour=12" / "store=7" / "s.parquet", b"never read")
    given = {"segments": ["day", "hour", "store"], "where": "day > '2027-01-01' AND hour < 10"}
    day = datetime.date(2027, 1, 2)
    assert read_rows(spark, tmp_path, **given) == [(1, 0.2, day, 3, "7"), (1, 0.9, day, 3, "007")]


def test_only_the_needed_columns_are_read_and_where_is_pushed_down(spark, tmp_path, save, capsys):
    for name in "ab":
        save(name, label=[1], score=[0.9], age=[30], essay=["long"])
    options = options_of(where="age > 20")
    table = read_source(spark, Source.of({"input": tmp_path}), Wanted.by(options))
    plan = physical_plan(score_frame(table, options).frame, capsys)
    assert "ReadSchema: struct<label:bigint,score:double,age:bigint>" in plan
    assert "GreaterThan(age,20)" in plan
