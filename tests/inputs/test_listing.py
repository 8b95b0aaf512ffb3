import json
import os

import pyarrow as pa
import pytest
from pyarrow import parquet

from auc_spark.errors import InputError
from tests.inputs.support import both_engines, every_reader, opened, pairs_of, rows_of, write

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
        (["a.xlsx"], "not in the Excel format.*--input-format"),
        (["a.pkl"], "not in the Parquet format.*--input-format"),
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


@local_and_remote
def test_a_sound_file_under_another_name_is_not_called_damaged(engine, tmp_path):
    file = write(tmp_path / "a.csv.out", ROW)
    with pytest.raises(InputError, match=r"^A file is not in the Parquet format.*--input-format"):
        rows_of(file, engine=engine)


@pytest.mark.core
@both_engines
def test_folders_that_pandas_escaped_keep_their_letters(engine, tmp_path):
    cities = pa.table({"label": [1, 0], "score": [0.5, 0.25], "city": ["São Paulo", "東京"]})
    parquet.write_to_dataset(cities, tmp_path, partition_cols=["city"])
    save(tmp_path / "city=Köln" / "a.parquet")
    given = {"segments": "city", "where": "city != '東京' OR score > 1", "engine": engine}
    assert rows_of(tmp_path, **given) == [(1, 0.5, "Köln"), (1, 0.5, "São Paulo")]


@local_and_remote
def test_a_pattern_means_the_same_files_wherever_it_is_matched(engine, tmp_path):
    names = ["2027-01-01/a", "2027-01-02/b", "2027-01-02/late/c", "d", "_temporary/0/e"]
    for name in names:
        save(tmp_path / f"{name}.parquet")
    write(tmp_path / "2027-01-01" / "notes.txt", "none")

    def found(pattern):
        table = opened(f"{tmp_path}/{pattern}", segments="_source_file", engine=engine)
        files = table.frame.inputFiles() if table.spark else [p.share.file for p in table.pieces]
        return "".join(sorted(os.path.basename(file)[0] for file in files))

    assert found("2027-01-0[^1]/*.parquet") == found("2027-01-0[!1]/*.parquet") == "b"
    assert found("**/*.parquet") == "abcd"


def written_by(folder, write_id, score, commit):
    name = f"part-00000-tid-{write_id}-7a1c-0-1.c000.snappy.parquet"
    parquet.write_table(pa.table({"label": [1], "score": [score]}), write(folder / name, b""))
    write(folder / f"_started_{write_id}", "")
    if commit is not None:
        write(folder / f"_committed_{write_id}", json.dumps({"added": [name], "removed": commit}))
    return name


@local_and_remote
def test_only_the_files_that_databricks_committed_are_read(engine, tmp_path):
    replaced = written_by(tmp_path / "day=1", 11, 0.1, commit=[])
    written_by(tmp_path / "day=1", 22, 0.2, commit=[replaced])
    written_by(tmp_path / "day=1", 33, 0.3, commit=None)
    assert rows_of(tmp_path, segments="day", engine=engine) == [(1, 0.2, 1)]


@pytest.mark.parametrize("part", ["", "base_0000005", "*/*"])
def test_a_transactional_table_of_hive_is_refused(engine, tmp_path, part):
    for folder in ("base_0000005", "delta_0000006_0000006_0000"):
        save(tmp_path / folder / "000000_0")
    with pytest.raises(InputError, match="transactional table of Hive"):
        rows_of(tmp_path / part, reader_options={"recursiveFileLookup": True}, engine=engine)


@local_and_remote
def test_a_stream_is_read_through_its_log_or_not_at_all(engine, tmp_path):
    save(live := tmp_path / "day=1" / "a.parquet")
    save(tmp_path / "day=1" / "failed.parquet")
    entry = {"path": live.as_uri(), "size": live.stat().st_size, "isDir": False, "action": "add"}
    entry |= {"modificationTime": 0, "blockReplication": 1, "blockSize": 2**25}
    write(tmp_path / "_spark_metadata" / "0", f"v1\n{json.dumps(entry)}")
    with pytest.raises(InputError, match=r"output of a stream.*`where`"):
        rows_of(tmp_path / "day=1", engine=engine)
    if engine == "spark":
        assert rows_of(tmp_path, where="day = 1") == [(1, 0.5)]
