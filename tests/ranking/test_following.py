"""Paired tests for any web of baselines, whose challengers are ranked in a second round."""

import math
import re

import numpy as np
import pyarrow as pa
import pytest

from auc_spark.runtime import spark as runtime
from auc_spark.runtime import spark_flow
from auc_spark.spark.session import is_connect
from tests import oracle
from tests.engines import evaluated, in_process, in_spark, row_of
from tests.runtime.support import plan_that_ran, spy

MODELS = [f"m{number}" for number in range(11)]


def table_of(models):
    random = np.random.default_rng(3)
    y = random.random(40) < 0.4
    scores = {model: (y + random.normal(0, 1, 40)).round(n % 2) for n, model in enumerate(models)}
    scores["m2"][:5] = np.nan
    return pa.table({"y": pa.array(y, mask=np.arange(40) % 9 == 0)} | scores)


def check(comparisons, table, baselines):
    for model, baseline in baselines.items():
        rows = [row for row in table.to_pylist() if row["y"] is not None]
        rows = [row for row in rows if not math.isnan(row[model] + row[baseline])]
        ours, theirs = ([oracle.Row(r[m], r["y"]) for r in rows] for m in (model, baseline))
        found = row_of(comparisons, model=model)
        assert found["baseline"] == baseline
        assert [found["difference"], found["se"] ** 2] == pytest.approx(
            [oracle.auc(ours) - oracle.auc(theirs), oracle.variance(ours, theirs)]
        )


@pytest.mark.parametrize(
    "baselines",
    [
        {"m0": "m1", "m1": "m2", "m3": "m0"},
        {"m0": "m1", "m1": "m0", "m2": "m0"},
        dict.fromkeys(MODELS[1:], "m0"),
    ],
    ids=["a chain", "a circle", "more than one task holds"],
)
def test_each_pair_agrees_with_the_oracle(baselines):
    models = sorted({*baselines, *baselines.values()})
    table = table_of(models)
    found = in_process(table, label="y", scores=models, baseline=baselines, bucket_rows=24)
    check(found["comparisons"], table, baselines)
    assert found["metrics"]["model"].to_pylist() == models


@pytest.mark.core
def test_spark_computes_each_round_once(spark, monkeypatch):
    monkeypatch.setattr(runtime, "cached_on_disk", lambda _: None)
    table, queries = table_of(MODELS[:3]), spy(monkeypatch, spark_flow, "to_arrow")
    found = in_spark(spark, table, label="y", scores=MODELS[:3], baseline="m0", bucket_rows=16)
    check(found["comparisons"], table, {"m1": "m0", "m2": "m0"})
    if is_connect(spark):
        pytest.skip("a Connect client is not told the plan beneath a cache")
    plan = plan_that_ran(queries[0][0]).partition("== Initial")[0]
    shuffles = re.findall(r"^[ :+-]*(\w*Exchange)", plan, re.MULTILINE)
    assert shuffles.count("ReusedExchange") == 2, plan


def test_the_headline_rate_is_that_of_the_model_with_most_rows():
    table = {"y": [1, 1, 0, 0, 0], "all": [1, 2, 3, 4, 5], "some": [None, None, 3, 4, 5]}
    assert evaluated(table, label="y", scores=["some", "all"]).info.positive_rate == 0.4
