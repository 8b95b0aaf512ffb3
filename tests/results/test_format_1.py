"""format_1/ was saved by release 0.1.0, and every later release must load it. Never rewrite it.

Its report.html is left out for its size. Its scores, as P(ositive) and N(egative):

    country=FR   v1: P .35 .8; N .1 .4    v2: P .4 .8; N .1 .4
    country=US   v1: P .8 .5; N .6 .7 .4  v2: P .9 .8; N .6 .7 .4
"""

import shutil
from pathlib import Path

import pytest

import auc_spark
from auc_spark.analyzers.schema import table_schemas
from auc_spark.results import loading
from auc_spark.results.verdicts import read_verdicts
from tests.engines import row_of

SAVED = Path(__file__).parent / "format_1"
DATE = "2027-01-01"
TABLES = "metrics curves operating_points gains cost_curves comparisons breakdown"


@pytest.mark.core
def test_format_1_loads(spark):
    result = auc_spark.load(SAVED, DATE)

    aucs = {(row.model, row.segment): row.auc for row in result.metrics.collect()}
    assert [aucs[model, "country=FR"] for model in ("v1", "v2")] == [0.75, 0.875]
    assert [aucs[model, "country=US"] for model in ("v1", "v2")] == [2 / 3, 1]
    assert all(len(result.to_arrow(name)) for name in TABLES.split())
    assert (result.info.models, result.info.options.baseline) == (("v1", "v2"), "v1")
    assert auc_spark.history(SAVED).count() == 6


@pytest.mark.parametrize("room", [2**20, 0])
def test_format_1_gains_every_column_and_those_that_follow_from_its_own(spark, monkeypatch, room):
    monkeypatch.setattr(loading, "DRIVER_BYTES", room)
    result = auc_spark.load(SAVED, DATE)

    for name, schema in table_schemas(result.info.options).items():
        assert result.table(name).columns == schema.names
    row = row_of(result.to_arrow("metrics"), model="v1", segment="country=US")
    assert (row["positive_rate"], row["effective_negatives"]) == (2 / 5, 3)
    assert (row["gini_se"], row["expected_auc"]) == (2 * row["auc_se"], None)


def test_format_1_keeps_its_verdicts_and_its_report():
    verdicts = read_verdicts(SAVED, DATE, run_id="fixture")
    assert [verdict["passed"] for verdict in verdicts] == [True, False]
    assert list(verdicts[1]["failing"]) == list(
        dict.fromkeys(f["segment"] for f in verdicts[1]["failures"])
    )
    assert verdicts[1]["name"] in auc_spark.load(SAVED, DATE).to_html()


def test_format_1_serves_as_the_previous_date_and_can_be_replaced(tmp_path):
    output = shutil.copytree(SAVED, tmp_path / "out")
    result = auc_spark.load(output, DATE)

    assert result.save(output, date="2027-01-02", gates=[{"max_drop_vs_previous": 0}]).passed
    result.save(output, date=DATE)
    assert read_verdicts(output, DATE) == []
