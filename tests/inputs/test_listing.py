import pyarrow as pa
import pytest
from pyarrow import parquet

from auc_spark.errors import InputError
from auc_spark.inputs.sql import conjuncts
from tests.inputs.support import every_reader, pairs_of, rows_of, write

local_and_remote = pytest.mark.parametrize("engine", ["local", "remote"], indirect=True)
ROW = "label,score\n1,0.5\n"


def save(path, **columns):
    parquet.write_table(pa.table({"label": [1], "score": [0.5], **columns}), write(path, b""))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([], "does not exist"),
        (["_SUCCESS"], "holds no data files"),
        (["a.csv", "b.parquet"], r"mixes formats: .*a\.csv and .*b\.parquet"),
        (["a.xlsx"], "Save it as CSV"),
        (["scores"], "`input_format`"),
    ],
)
def test_a_folder_that_is_no_score_table_says_why(engine, tmp_path, files, expected):
    for name in files:
        write(tmp_path / "in" / name, ROW)
    with pytest.raises(InputError, match=expected):
        rows_of(tmp_path / "in", engine=engine)


@local_and_remote
def test_globs_and_a_named_format(engine, tmp_path):
    for name in ("part-1", "more-1", "notes"):
        write(tmp_path / name, ROW)
    rows = pairs_of(f"file://{tmp_path}/{{part,more}}-*", input_format="CSV", engine=engine)
    assert rows == [(1, 0.5)] * 2


@every_reader
@pytest.mark.parametrize("folder", ["late", "day=2027-01-01"])
def test_a_file_in_a_subfolder_is_never_dropped_unasked(engine, tmp_path, folder):
    save(tmp_path / "a.parquet")
    save(tmp_path / folder / "b.parquet")
    with pytest.raises(InputError, match=rf"{folder}/b\.parquet.*recursiveFileLookup"):
        rows_of(tmp_path, engine=engine)
    assert len(rows_of(tmp_path, reader_options={"recursiveFileLookup": True}, engine=engine)) == 2
    if folder == "late":
        given = {"reader_options": {"recursiveFileLookup": False}}
        assert len(rows_of(tmp_path, engine=engine, **given)) == 1


@every_reader
def test_a_file_must_agree_with_its_folder(engine, tmp_path):
    save(tmp_path / "day=1" / "a.parquet", day=[1])
    assert rows_of(tmp_path, segments="day", engine=engine) == [(1, 0.5, 1)]
    save(tmp_path / "day=2" / "a.parquet", day=[3])
    with pytest.raises(InputError, match=r"'day' holds '3', but its folder says '2'.*day=2"):
        rows_of(tmp_path, segments="day", engine=engine)
    given = {"segments": "day", "reader_options": {"recursiveFileLookup": True}}
    assert rows_of(tmp_path, engine=engine, **given) == [(1, 0.5, 1), (1, 0.5, 3)]


def test_a_text_file_must_agree_with_its_folder_too(engine, tmp_path):
    write(tmp_path / "day=2" / "a.csv", "label,score,day\n1,0.5,3\n")
    with pytest.raises(InputError, match="its folder says '2'"):
        rows_of(tmp_path, segments="day", engine=engine)


@every_reader
def test_folders_give_null_and_escaped_values(engine, tmp_path):
    for name in ("a%2Fb c+", "__HIVE_DEFAULT_PARTITION__"):
        save(tmp_path / f"g={name}" / "a.parquet")
    assert rows_of(tmp_path, segments="g", engine=engine) == [(1, 0.5, "a/b c+"), (1, 0.5, None)]


@local_and_remote
@pytest.mark.parametrize(
    ("log", "name"),
    [(".hoodie/hoodie.properties", "hudi"), ("metadata/v1.metadata.json", "iceberg")],
)
def test_the_files_of_a_table_format_are_refused(engine, tmp_path, log, name):
    write(tmp_path / log, "{}")
    save(tmp_path / "data" / "day=1" / "a.parquet")
    with pytest.raises(InputError, match=f"`input_format` to {name}"):
        rows_of(tmp_path / "data" / "day=1", engine=engine)


@pytest.mark.slow
@every_reader
def test_an_overwritten_delta_table_never_gives_its_dead_rows(engine, tmp_path):
    from deltalake import DeltaTable, write_deltalake

    for score in (0.1, 0.9):
        rows = pa.table({"label": [1], "score": [score], "day": [1]})
        write_deltalake(tmp_path, rows, mode="overwrite", partition_by=["day"])
    paths = [
        tmp_path,
        tmp_path.as_uri(),
        f"file:{tmp_path}",
        tmp_path / "day=1",
        f"{tmp_path}/*/*.parquet",
        list(tmp_path.glob("day=1/*.parquet")),
    ]
    for path in paths:
        for named in (None, "parquet"):
            with pytest.raises(InputError, match="`input_format` to delta"):
                rows_of(path, input_format=named, engine=engine)
    live = DeltaTable(tmp_path)
    assert rows_of(live.to_pyarrow_dataset().to_table(), engine=engine) == [(1, 0.9)]


@pytest.mark.parametrize(
    ("condition", "parts"),
    [
        ("a AND (b OR c) and d", ["a", "b OR c", "d"]),
        ("(a AND b\n) AND (c AND d) IS NOT TRUE", ["a", "b", "(c AND d) IS NOT TRUE"]),
        ("SELECT a FROM t WHERE b AND c", None),
        ("a BETWEEN 1 AND 2 AND b = ' AND '", ["a BETWEEN 1 AND 2", "b = ' AND '"]),
        ("CASE WHEN a AND b THEN c END AND d", ["CASE WHEN a AND b THEN c END", "d"]),
        ("a AND b OR c", None),
        ("a AND x < end OR c", None),
        ("a -- AND b", None),
    ],
)
def test_only_what_must_hold_can_rule_a_folder_out(condition, parts):
    assert [part.strip() for part in conjuncts(condition)] == (parts or [condition])
