"""The formats that analysts save: workbooks, Feather, archives, SAS, Stata and SPSS."""

import datetime
import lzma
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter

from auc_spark.errors import InputError
from tests.inputs.support import BASE, pairs_of, rows_of, write

TABLE = pd.DataFrame(BASE, columns=["label", "score"]).assign(unused="x")
ROWS = [["label", "score"], *map(list, BASE)]
# `TABLE`, written by ReadStat's command line, since no Python library writes this format.
SAS7BDAT = Path(__file__).with_name("base.sas7bdat.xz")


def workbook(path, **sheets):
    formats = {"default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(path, formats) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def archive(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return path


def arrow_stream(path):
    table = pa.table(TABLE)
    with pa.ipc.new_stream(str(path), table.schema) as stream:
        stream.write_table(table, max_chunksize=3)


WRITERS = {
    "s.xlsx": lambda path: workbook(
        path, Notes=[["score"], ["a model's"]], May=[["May"], [], *ROWS]
    ),
    "s.feather": lambda path: TABLE.to_feather(path, chunksize=3),
    "s.arrow": arrow_stream,
    "s.csv.zip": TABLE.to_csv,
    "s.csv.xz": TABLE.to_csv,
    "s.json.xz": TABLE.to_json,
    "s.zip": lambda path: archive(path, **{"a/s.csv": TABLE.to_csv(), "__MACOSX/a/._s.csv": "x"}),
    "s.parquet.gzip": lambda path: TABLE.to_parquet(path, compression="gzip"),
    "unpacked.csv.gz": lambda path: TABLE.to_csv(path, compression=None),
    "s.sas7bdat": lambda path: write(path, lzma.decompress(SAS7BDAT.read_bytes())),
    "5.xpt": lambda path: pyreadstat.write_xport(TABLE, path, file_format_version=5),
    "8.xpt": lambda path: pyreadstat.write_xport(TABLE, path, file_format_version=8),
    "114.dta": lambda path: TABLE.to_stata(path, value_labels={"label": {0: "no", 1: "yes"}}),
    "118.dta.gz": lambda path: TABLE.to_stata(path, version=118),
    "s.sav": lambda path: pyreadstat.write_sav(TABLE, path),
}


def saved(folder, name):
    WRITERS[name](folder / name)
    return folder / name


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_rows(engine, tmp_path, name):
    assert pairs_of(saved(tmp_path, name), engine=engine) == BASE


@pytest.mark.parametrize(
    ("engine", "name"),
    [("spark", "8.xpt"), ("remote", "s.xlsx"), ("remote", "s.feather"), ("remote", "s.csv.zip")],
    indirect=["engine"],
)
def test_spark_reads_them_too(engine, tmp_path, name):
    assert pairs_of(saved(tmp_path, name), where="score > 0.2", engine=engine) == BASE[1:]


@pytest.mark.parametrize(
    "name",
    ["s.xlsx", "s.feather", "s.csv.zip", "s.csv.xz", "8.xpt", "s.sas7bdat", "118.dta.gz", "s.sav"],
)
def test_a_truncated_file_is_named(engine, tmp_path, name):
    file = saved(tmp_path, name)
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(InputError, match=rf"truncated.*{name}$"):
        rows_of(file, engine=engine)


def test_a_zip_of_several_files_lists_them(engine, tmp_path):
    file = archive(tmp_path / "s.zip", **{"a.csv": "label,score", "b.csv": "label,score"})
    with pytest.raises(InputError, match=r"holds a\.csv, b\.csv"):
        rows_of(file, engine=engine)


def test_a_library_that_is_absent_is_named(engine, tmp_path, monkeypatch):
    file = saved(tmp_path, "s.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match="pip install pyreadstat"):
        rows_of(file, engine=engine)


def test_two_sheets_that_both_fit_need_sheet(engine, tmp_path):
    file = workbook(tmp_path / "s.xlsx", Train=ROWS[:2], Test=ROWS)
    with pytest.raises(InputError, match=r"'Train', 'Test' all have.*--sheet"):
        rows_of(file, engine=engine)
    assert (
        pairs_of(file, sheet="test", engine=engine)
        == pairs_of(file, sheet=2, engine=engine)
        == BASE
    )
    with pytest.raises(InputError, match="Did you mean 'Test'"):
        rows_of(file, sheet="Tests", engine=engine)


def test_cells_keep_their_meaning(engine, tmp_path):
    noon = datetime.datetime(2027, 1, 2, 12)
    rows = [
        ["label", "score", "typed", "store", "at"],
        [True, 1.299, "0,75", "007", noon],
        [],
        [False, 700, 0.5, 7, noon.replace(hour=0)],
    ]
    file = workbook(tmp_path / "s.xlsx", Scores=rows)
    assert rows_of(file, scores=["score", "typed"], segments=["store", "at"], engine=engine) == [
        ("false", 700, 0.5, "7", "2027-01-02 00:00:00"),
        ("true", 1.299, 0.75, "007", "2027-01-02 12:00:00"),
    ]


def test_a_row_of_totals_is_no_row(engine, tmp_path):
    rows = [["grade", *ROWS[0]], *(["A", *row] for row in BASE), ["Grand total", 2, 0.475]]
    assert pairs_of(workbook(tmp_path / "s.xlsx", Scores=rows), engine=engine) == BASE


def test_a_merged_cell_stands_for_each_of_its_rows(engine, tmp_path):
    with xlsxwriter.Workbook(file := tmp_path / "s.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["label", "score", "region"], [1, 0.9], [0, 0.1]]):
            sheet.write_row(number, 0, row)
        sheet.merge_range(1, 2, 2, 2, "North")
    assert [row[2] for row in rows_of(file, segments="region", engine=engine)] == ["North"] * 2


def test_a_folder_of_workbooks_must_agree_in_its_columns(engine, tmp_path):
    workbook(tmp_path / "a.xlsx", Scores=ROWS[:3])
    workbook(tmp_path / "b.xlsx", Scores=[["Tuesday"], ROWS[0], *ROWS[3:]])
    write(tmp_path / "~$a.xlsx", "Excel's lock on an open workbook")
    assert pairs_of(tmp_path, engine=engine) == BASE
    workbook(tmp_path / "c.xlsx", Scores=[row[::-1] for row in ROWS])
    with pytest.raises(InputError, match=r"differ in their columns.*c\.xlsx$"):
        rows_of(tmp_path, engine=engine)
