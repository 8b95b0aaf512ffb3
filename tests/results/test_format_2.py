"""format_2/ was saved by release 0.3.0, and every later release must load it. Never rewrite it.

Its reports are left out for their size.

    labels/   a: y 1 1 0 0 with scores 4 2 3 1.  b: z 1 0 0 1 with scores 2 1 3 0.
    classes/  labels a b c a, and the columns 4 2 3 1 (a), 2 1 3 0 (b) and 1 2 3 4 (c).
"""

import json
from pathlib import Path

import pytest

import auc_spark
from auc_spark.analyzers.schema import table_schemas

SAVED = Path(__file__).parent / "format_2"


@pytest.mark.parametrize(
    ("name", "aucs", "further"),
    [
        ("labels", [0.75, 0.25], set()),
        ("classes", [0.5, 1 / 3, 2 / 3], {"multiclass", "class_pairs"}),
    ],
)
def test_format_2_loads_whole(name, aucs, further):
    result = auc_spark.load(SAVED / name)
    manifest = json.loads((SAVED / name / "latest/run.json").read_text())

    assert manifest["format_version"] == 2
    assert result.to_arrow("metrics")["auc"].to_pylist() == aucs
    assert {table: len(rows) for table, rows in result.held.items()} == manifest["table_rows"]
    assert {n: rows.schema for n, rows in result.held.items()} == table_schemas(result.info.options)
    assert further <= result.held.keys()
    assert result.verdicts[0]["name"] in result.to_html()
