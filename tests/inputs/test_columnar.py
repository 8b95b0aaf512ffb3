import datetime
import decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import orc, parquet

from auc_spark.errors import InputError
from auc_spark.inputs.spark.source import read
from tests.engines import spark_settings
from tests.inputs.support import (
    both_engines,
    every_reader,
    in_spark,
    opened,
    rows_of,
    write,
)


@pytest.fixture(params=["parquet", "orc"])
def save(request, tmp_path):
    def save_file(name, **columns):
        path = write(tmp_path / f"{name}.{request.param}", b"")
        (parquet if request.param == "parquet" else orc).write_table(pa.table(columns), str(path))
        return path

    return save_file


@both_engines
def test_columns_are_matched_by_name_across_files(engine, tmp_path, save):
    save("a", label=[1, 0], score=[0.9, None])
    save("b", score=[0.4], label=[1], more=["x"])
    assert rows_of(tmp_path, engine=engine) == [(0, None), (1, 0.4), (1, 0.9)]


@pytest.mark.parametrize("lacking", ["a", "c"])
@pytest.mark.parametrize("engine", ["local", "remote"], indirect=True)
def test_a_file_that_lacks_a_used_column_is_named(engine, tmp_path, save, lacking):
    save("b", label=[1], score=[0.9], country=["US"])
    save(lacking, label=[0], score=[0.2])
    given = {"segments": "country"}
    with pytest.raises(InputError, match=rf"lacks the column 'country'.*/{lacking}\.\w+$"):
        rows_of(tmp_path, engine=engine, **given)


@pytest.mark.parametrize("engine", ["local", "remote"], indirect=True)
def test_a_lacking_column_is_told_from_one_of_nulls(engine, tmp_path, save):
    kind = pa.bool_()
    save("b", label=[1], score=[0.9], flag=pa.array([None], kind))
    save("c", label=[1], score=[0.8], flag=[True])
    assert len(rows_of(tmp_path, segments="flag", engine=engine)) == 2
    save("a", label=[0], score=[0.2])
    with pytest.raises(InputError, match=r"lacks the column 'flag'.*/a\.\w+$"):
        rows_of(tmp_path, segments="flag", engine=engine)


@every_reader
def test_files_whose_types_differ_are_refused(engine, tmp_path, save):
    save("a", label=[1], score=[0.75])
    save("b", label=[0], score=[1])
    with pytest.raises(InputError, match="differ in the type"):
        rows_of(tmp_path, engine=engine)


@every_reader
def test_a_truncated_file_is_named(engine, tmp_path, save):
    cut = save("a", label=[1], score=[0.75])
    cut.write_bytes(cut.read_bytes()[:-20])
    save("b", label=[0], score=[0.5])
    with pytest.raises(InputError, match=rf"truncated.*{cut.name}$"):
        rows_of(tmp_path, engine=engine)


@in_spark
def test_partition_folders_keep_their_spelling_and_are_pruned(engine, tmp_path):
    for store, score in (("007", 0.9), ("7", 0.2)):
        path = write(tmp_path / "day=2027-01-02" / "hour=3" / f"store={store}" / "s.parquet", b"")
        parquet.write_table(pa.table({"label": [1], "score": [score]}), path)
    write(tmp_path / "day=2027-01-01" / "hour=12" / "store=7" / "s.parquet", b"never read")
    given = {"segments": ["day", "hour", "store"], "where": "day > '2027-01-01' AND hour < 10"}
    day = datetime.date(2027, 1, 2)
    assert rows_of(tmp_path, engine=engine, **given) == [
        (1, 0.2, day, 3, "7"),
        (1, 0.9, day, 3, "007"),
    ]


@in_spark
def test_a_lacking_column_matters_only_where_it_is_used(engine, tmp_path):
    parquet.write_table(pa.table({"label": [0], "score": [0.2]}), tmp_path / "a.parquet")
    parquet.write_table(
        pa.table({"label": [1], "score": [0.9], "new": [0.8]}), tmp_path / "b.parquet"
    )
    table = read(tmp_path).where("label >= 0")
    assert rows_of(table) == [(0, 0.2), (1, 0.9)]
    with pytest.raises(InputError, match=r"lacks the column 'new'.*mergeSchema=true.*a\.parquet"):
        rows_of(table, scores="new")
    merged = rows_of(tmp_path, scores="new", reader_options={"mergeSchema": True})
    assert merged == [(0, None), (1, 0.8)]


def test_only_the_needed_columns_are_read_and_where_is_pushed_down(spark, tmp_path, save, capsys):
    for name in "ab":
        save(name, label=[1], score=[0.9], age=[30], essay=["long"])
    opened(tmp_path, where="age > 20").frame.explain("formatted")
    plan = capsys.readouterr().out
    assert "ReadSchema: struct<label:bigint,score:double,age:bigint>" in plan
    assert "GreaterThan(age,20)" in plan


@every_reader
def test_any_number_may_be_in_a_file_and_a_narrow_one_goes_into_a_wider(engine, tmp_path, request):
    wide = "f4" if "remote" in request.node.name else "f8"
    for name, kind in (("a", "f4"), ("b", wide)):
        columns = {"label": [1], "score": pa.array([0.5], kind), "a": pa.array([-32718], "i2")}
        columns |= {"b": pa.array([-2147482718], "i4"), "c": pa.array([-32767], "i2")}
        parquet.write_table(pa.table(columns), tmp_path / f"{name}.parquet")
    rows = rows_of(tmp_path, segments=["a", "b", "c"], engine=engine)
    assert rows == [(1, 0.5, -32718, -2147482718, -32767)] * 2


@every_reader
@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 15, reason="it cannot write float16")
def test_types_that_spark_lacks_are_read_or_passed_over(engine, tmp_path):
    table = {
        "label": [1, 0],
        "score": [0.9, 0.2],
        "half": np.array([0.5, 0.25], "float16"),
        "clock": [datetime.time(8, 30)] * 2,
        "at": np.array(["2027-01-01T08:00", "2027-01-02T20:00:00.5"], "datetime64[ns]"),
    }
    parquet.write_table(pa.table(table), file := tmp_path / "s.parquet")
    assert rows_of(file, engine=engine) == [(0, 0.2), (1, 0.9)]
    assert rows_of(file, scores="half", segments=["at", "clock"], engine=engine) == [
        (0, 0.25, "2027-01-02 20:00:00.5", "08:30:00"),
        (1, 0.5, "2027-01-01 08:00:00", "08:30:00"),
    ]
    if engine == "spark":
        assert rows_of(file, where="at < '2027-01-02'") == [(1, 0.9)]


@pytest.mark.core
def test_what_spark_wrote_gives_the_same_rows_in_both_runtimes(spark, tmp_path):
    spark.range(70).selectExpr(
        "id % 2 = 0 AS label",
        "float(id / 7) AS score",
        "timestamp_seconds(id * 3600) AS at",
        "CAST(id / 4 AS DECIMAL(9, 2)) AS price",
        "if(id = 3, ' NA', repeat('é', int(id % 2)) || repeat('u', int(id))) AS user",
    ).write.parquet(folder := str(tmp_path / "scores"))
    given = {"segments": ["at", "price", "_source_file"], "unit": "user"}
    with spark_settings(spark, {"spark.sql.session.timeZone": "Asia/Tokyo"}):
        assert rows_of(folder, engine="spark", **given) == rows_of(folder, engine="local", **given)


@pytest.mark.skipif(int(pa.__version__.split(".")[0]) < 15, reason="it has no checksums")
@both_engines
def test_a_damaged_page_is_not_read_as_scores(engine, tmp_path):
    table = pa.table({"score": np.linspace(0.1, 1, 20_000), "label": np.arange(20_000) % 2})
    settings = {"write_page_checksum": True, "compression": "none", "use_dictionary": False}
    parquet.write_table(table, file := tmp_path / "s.parquet", **settings)
    sound = file.read_bytes()
    file.write_bytes(sound[:50_000] + bytes(16_384) + sound[66_384:])
    with pytest.raises(InputError, match=r"damaged.*s\.parquet$"):
        rows_of(file, engine=engine, where="score >= 0")


@pytest.mark.parametrize("engine", ["local", "remote"], indirect=True)
def test_empty_files_are_passed_over_whatever_their_types(engine, tmp_path):
    parquet.write_table(pa.table({"label": [1], "score": [0.5]}), tmp_path / "a.parquet")
    parquet.write_table(pa.schema({"score": pa.string()}).empty_table(), tmp_path / "b.parquet")
    write(tmp_path / "c.parquet", b"")
    assert rows_of(tmp_path, engine=engine) == [(1, 0.5)]


def test_integers_of_128_bits_are_read(engine, tmp_path):
    polars = pytest.importorskip("polars")
    wide = {"label": [1, 0], "user": [2**100, 2**100 + 1]}
    table = polars.DataFrame(wide, schema=dict.fromkeys(wide, polars.Int128))
    table = table.with_columns(score=polars.Series([0.5, 0.25]))
    assert rows_of(table, segments="user", engine=engine) == [
        (0, 0.25, str(2**100 + 1)),
        (1, 0.5, str(2**100)),
    ]
    table.with_columns(polars.col("label").cast(int)).write_parquet(file := tmp_path / "s.parquet")
    assert len({unit for *_, unit in rows_of(file, unit="user", engine=engine)}) == 2


@pytest.mark.skipif(not hasattr(pa, "decimal64"), reason="this pyarrow lacks the type")
@both_engines
def test_narrow_decimals_are_read(engine, tmp_path):
    table = pa.table(
        {"label": [1], "score": pa.array([decimal.Decimal("0.25")], pa.decimal64(9, 2))}
    )
    parquet.write_table(table, file := tmp_path / "s.parquet")
    assert rows_of(table, engine=engine) == rows_of(file, engine=engine) == [(1, 0.25)]


@pytest.mark.parametrize("file_format", ["orc", "parquet"])
def test_days_before_1582_are_those_that_spark_wrote(spark, tmp_path, file_format):
    days = [datetime.date(*day) for day in [(1, 1, 1), (900, 3, 1), (1582, 10, 4), (2027, 1, 2)]]
    listed = ", ".join(f"DATE '{day}'" for day in days)
    frame = spark.sql(f"SELECT 1 AS label, 0.5D AS score, explode(array({listed})) AS day")
    with spark_settings(spark, {"spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY"}):
        frame.write.format(file_format).save(folder := str(tmp_path / "scores"))
    assert sorted(row[2] for row in rows_of(folder, segments="day", engine="local")) == days
