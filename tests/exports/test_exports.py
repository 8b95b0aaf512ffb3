"""Workbooks are read back with openpyxl, and Markdown is parsed with markdown-it."""

import math
import re

import openpyxl
import pyarrow as pa
import pytest
from markdown_it import MarkdownIt

import auc_spark
from auc_spark.results.exports import workbook
from tests.results.samples import in_spark

NAMES = ["=1+1", "<r>&</r>", "007", "a|b\n@here", "[x](https://a.b) <!channel> *#1*"]
SCORES = [math.inf, 0.30000000000000004, 0.5, 0.1]


def saved(folder, names, gates=({"name": "@all | good", "min": 0.9},)):
    """Each model has an AUC of 0.75."""
    table = pa.table({"y": [1, 1, 0, 0], **dict.fromkeys(names, SCORES)})
    result = auc_spark.evaluate(table, label="y", scores=names, min_class_size=1, engine="local")
    result.save(folder, gates=gates)
    return auc_spark.load(folder)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("out"), NAMES)


def rows_of(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_a_workbook_has_numbers_as_numbers_and_names_as_text(result, tmp_path):
    result.to_excel(tmp_path / "result.xlsx")
    book = openpyxl.load_workbook(tmp_path / "result.xlsx")

    assert book.sheetnames == ["verdicts", "gate_failures", "findings", "options", *result.held]
    assert [(row["name"], row["passed"]) for row in rows_of(book["verdicts"])] == [
        ("@all | good", False)
    ]
    assert {row["model"]: row["value"] for row in rows_of(book["gate_failures"])} == dict.fromkeys(
        NAMES, 0.75
    )
    assert {"option": "confidence", "setting": 0.95} in rows_of(book["options"])
    metrics = [(row["model"], row["auc"], row["rank_sum"]) for row in rows_of(book["metrics"])]
    assert metrics == [(name, 0.75, 6) for name in NAMES]
    thresholds = [row["threshold"] for row in rows_of(book["curves"])[:5]]
    assert thresholds == [None, "inf", 0.5, 0.30000000000000004, 0.1]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_a_table_too_long_for_a_sheet_says_so(result, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", len(NAMES))
    result.to_excel(tmp_path / "result.xlsx")
    book = openpyxl.load_workbook(tmp_path / "result.xlsx")

    assert len(rows_of(book["metrics"])) == len(NAMES)
    *rows, last = rows_of(book["curves (cut)"])
    assert len(rows) == len(NAMES)
    assert "auc-spark show OUT curves --format csv" in last["model"]


def test_in_markdown_a_name_breaks_no_table_and_mentions_nobody(result):
    text = result.to_markdown()
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)

    starts = [at for at, token in enumerate(tokens) if token.type == "tr_open"][1:]
    cells = [[tokens[at + 2 + 3 * column].children for column in (1, 4)] for at in starts]
    shown = [["".join(part.content for part in cell) for cell in row] for row in cells]
    unspaced = [(name.replace("\N{ZERO WIDTH SPACE}", ""), auc) for name, auc in shown]
    assert unspaced == [(name.replace("\n", " "), "0.7500") for name in NAMES]
    kinds = {part.type for token in tokens for part in token.children or ()}
    assert kinds == {"text", "strong_open", "strong_close"}
    assert not re.search(r"[@#]\w|://|<", text)
    assert "**The gate failed.**" in text


def test_tables_that_stay_in_spark_give_the_same_exports(spark, tmp_path):
    table = pa.table({"y": [1, 1, 0, 0], **dict.fromkeys("cab", SCORES)})
    local = auc_spark.evaluate(table, label="y", scores=list("cab"), thresholds=0.5, engine="local")
    large = in_spark(spark, local)
    large.to_excel(tmp_path / "result.xlsx")

    assert "| overall | c | threshold | 0.5 | 0.5 | 1 | 1 | 1 |" in local.to_markdown()
    assert large.to_markdown() == local.to_markdown()
    sheet = openpyxl.load_workbook(tmp_path / "result.xlsx")["curves"]
    assert len(rows_of(sheet)) == 15


def test_markdown_stays_within_its_limit_and_keeps_the_failed_gate(tmp_path):
    names = [f"{number}{'&' * 300}" for number in range(30)]
    gates = [*({"name": f"g{n}", "min": 0} for n in range(30)), {"name": "last", "min": 0.9}]
    text = saved(tmp_path, names, gates).to_markdown()

    assert len(text) <= 4000
    assert "1 of 31 gates failed" in text
    assert "**Failed**: last" in text
    assert "More rows of `metrics` in the report" in text
