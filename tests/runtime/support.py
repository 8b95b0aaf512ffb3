"""One awkward table, and the options that send it through every step."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import auc_spark
from auc_spark.spark.session import is_connect

ROWS = 3000
EVERYTHING = {
    "label": "y",
    "scores": ["a", "b"],
    "baseline": "a",
    "unit": "user",
    "weight": "w",
    "amount": "money",
    "probabilities": ["a", "b"],
    "segments": ["g", ["g", "h"]],
}
# A tie and a unit then outgrow a bucket. With many bins the curves outgrow the driver.
SMALL_BUCKETS = {"spark.auc.bucketRows": 900}
ON_THE_DRIVER, IN_SPARK = {"segments": ["h"], "bins": 10}, {"bins": 200}


def awkward(rows=ROWS):
    """Missing labels, scores, units and segments; a large tie; a heavy unit; zero weights."""
    random = np.random.default_rng(0)

    def some(share):
        return random.random(rows) < share

    y = some(0.3)
    logit = random.normal(y - 1.0)
    a, b = (1 / (1 + np.exp(-each)) for each in (logit, random.normal(logit)))
    users = np.where(some(0.35), 0, random.integers(rows // 10, size=rows))
    return pa.table(
        {
            "row": np.arange(rows),
            "y": pa.array(y, mask=some(0.02)),
            "a": pa.array(np.where(some(0.4), 0.25, a.round(3)), mask=some(0.03)),
            "b": np.where(some(0.03), np.nan, b),
            "user": pa.array(np.char.add("u", users.astype(str)), mask=some(0.1)),
            # Quarters add exactly in any order, so that rounding chooses no curve's points.
            "w": random.integers(9, size=rows) / 4,
            "money": random.integers(1000, size=rows) / 4,
            "g": pa.array(random.choice(["US", "FR"], rows), mask=some(0.05)),
            "h": random.integers(2, size=rows),
        }
    )


def write_files(folder, files=6, rows=ROWS):
    for number in range(files):
        size = -(-rows // files)
        pq.write_table(awkward(rows).slice(number * size, size), folder / f"{number}.parquet")
    return str(folder)


def locally(rows=ROWS, **options):
    """In one bucket with no JVM, the path that the oracle checks most."""
    return auc_spark.evaluate(awkward(rows), **EVERYTHING | options, engine="local")


def is_finished_in_spark(result):
    return not isinstance(result.held["curves"], pa.Table)


def plan_that_ran(query):
    """With the shuffles that Spark added or reused."""
    if is_connect(query.sparkSession):
        if not hasattr(type(query), "executionInfo"):
            pytest.skip("a Connect 3.5 client is not told what ran")
        return "\n".join(step.name for step in query.executionInfo.metrics._metrics)
    return query._jdf.queryExecution().executedPlan().toString()


def spy(monkeypatch, owner, name):
    """A list that gains the arguments and the outcome of each call on the driver."""
    calls, original = [], getattr(owner, name)

    @functools.wraps(original)
    def watched(*arguments):
        calls.append((*arguments, original(*arguments)))
        return calls[-1][-1]

    monkeypatch.setattr(owner, name, watched)
    return calls
