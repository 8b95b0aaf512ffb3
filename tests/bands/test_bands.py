import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark.spark.arrow import from_arrow
from tests.engines import evaluated, spark_settings

JOB = {"label": "y", "scores": "s"}


def people(youngest=20, size=4000):
    random = np.random.default_rng(0)
    y = random.random(size) < 0.3
    return pd.DataFrame({"y": y, "s": random.normal(y), "age": youngest + np.arange(size) % 50})


def rows_by_segment(result):
    metrics = result.to_pandas("metrics").iloc[1:]
    return list(zip(metrics["segment"], metrics["rows"], strict=True))


def test_a_band_holds_its_lower_edge_and_the_bands_stand_in_order():
    frame = people().assign(age=lambda f: f["age"].where(f.index >= 100) - 25)
    result = evaluated(frame, **JOB, bands=["age=-2,5,30"])
    assert rows_by_segment(result) == [
        ("age=under -2", 3 * 78),
        ("age=-2 to under 5", 7 * 78),
        ("age=5 to under 30", 25 * 78),
        ("age=30 and over", 15 * 78),
        ("age=null", 100),
    ]
    last = frame[frame["age"] >= 30]
    assert result.to_pandas("metrics")["auc"][4] == pytest.approx(roc_auc_score(last.y, last.s))


@pytest.mark.parametrize(
    ("values", "bands", "edges"),
    [
        (np.arange(20, 70), 5, (30, 40, 50, 60)),
        (np.linspace(0, 1, 997), 4, (0.25, 0.5, 0.75)),
        (np.arange(2015, 2027), 3, (2019, 2023)),
        (np.float32([0.1, 0.3, 0.7]), 3, (0.3, 0.5)),
        ([0] * 90 + [*range(1, 11)], 5, (1,)),
        ([7, 7], 5, (7,)),
    ],
)
def test_a_number_of_bands_gives_round_edges_with_about_equal_shares(values, bands, edges):
    table = {"x": values, "y": np.arange(len(values)) % 2, "s": np.arange(len(values))}
    assert evaluated(table, partitions=2, **JOB, bands={"x": bands}).info.options.bands == {
        "x": edges
    }


def test_against_a_reference_the_edges_are_its_own():
    reference = evaluated(people(), **JOB, bands={"age": 5})
    older = evaluated(people(youngest=45), **JOB, bands={"age": 5}, reference=reference)
    assert older.info.options.bands == {"age": (30, 40, 50, 60)}
    both = pd.concat([people().assign(dev=True), people(45).assign(dev=False)], ignore_index=True)
    split = evaluated(both, **JOB, bands={"age": 5}, reference_where="dev")
    assert rows_by_segment(split) == rows_by_segment(older)


@pytest.mark.core
def test_spark_cuts_the_same_bands(spark):
    job = JOB | {"bands": {"age": 5}}
    with spark_settings(spark, {"spark.auc.bucketRows": 1500}):
        result = auc_spark.evaluate(from_arrow(spark, pa.table(people())).repartition(3), **job)
    result.unpersist()
    assert rows_by_segment(result) == rows_by_segment(evaluated(people(), **job))
