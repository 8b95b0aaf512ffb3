"""format_3/ was saved by release 0.4.0, and every later release must load it."""

import json

import auc_spark
from auc_spark.analyzers.schema import table_schemas
from tests.results.write_format_3 import DATE, FOLDER


def test_format_3_loads_whole():
    result = auc_spark.load(FOLDER, DATE)
    manifest = json.loads((FOLDER / f"date={DATE}/run.json").read_text())

    assert manifest["format_version"] == 3
    assert {table: len(rows) for table, rows in result.held.items()} == manifest["table_rows"]
    assert {"swaps", "folds", "mistakes", "periods", "stability"} <= result.held.keys()
    aucs = result.to_pandas("metrics").groupby("model")["auc"].agg(set).to_dict()
    assert aucs == {"v1": {0.75}, "v2": {1}}
    assert [verdict["failing"] for verdict in result.verdicts] == [{}, {"overall": ["v1"]}]
    assert "Ranks well" in result.to_html()


def test_format_3_has_every_declared_column():
    """A new column needs a new format, since only an older one is brought up to date."""
    result = auc_spark.load(FOLDER, DATE)
    declared = table_schemas(result.info.options)
    assert {name: rows.column_names for name, rows in result.held.items()} == {
        name: schema.names for name, schema in declared.items()
    }
