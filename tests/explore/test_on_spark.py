from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import auc_spark
from auc_spark import explore
from auc_spark.explore.axes import axis_of
from auc_spark.explore.conditions import Slice, comparable
from auc_spark.explore.sample import Bounds
from auc_spark.inputs.spark.types import for_spark
from auc_spark.spark.arrow import from_arrow, to_arrow
from auc_spark.sql.expression import Batch
from tests.engines import spark_settings
from tests.explore.tables import explored, features, scored

pytestmark = pytest.mark.core


def awkward_columns(rows=600):
    random = np.random.default_rng(0)
    normal, gaps = random.standard_normal(rows), random.random(rows) < 0.1
    texts = ["", "O'Brien", "a\\n", "${x}", "{date}", '"', "é\n", "null", "--", " a "]
    hours = np.datetime64("2026-10-24", "us") + random.integers(0, 72, rows).astype("m8[h]")
    columns = {
        "tenths": (normal * 3).round().astype(np.float32) / np.float32(10),
        "large float": (2**24 + 2 * random.integers(0, 8, rows)).astype(np.float32),
        "a.b`c": random.choice([np.nan, np.inf, -np.inf, -0.0, 0.0, 1e-7, 1e300], rows),
        "null": normal * 1e-9,
        "case": 2**62 + random.integers(0, 9, rows),
        "2d": np.datetime64("2026-01-01") + random.integers(0, 400, rows),
        "wall": hours + random.integers(0, 10**9, rows).astype("m8[us]"),
        "text": random.choice(texts, rows),
        "flag": normal > 0,
    }
    return {name: pa.array(values, mask=gaps) for name, values in columns.items()} | {
        "instant": pa.array(hours).cast(pa.timestamp("us", "Europe/Berlin")),
        "money": pa.array([Decimal(f"{value:.2f}") for value in normal]),
    }


def test_spark_reads_a_condition_as_the_rows_that_were_ranked(spark):
    columns, random, conditions = awkward_columns(), np.random.default_rng(1), {}
    for name, values in columns.items():
        values = comparable(values)
        axis = axis_of("x", name, values, np.ones(len(values)), 1e9)
        for number in {0, *random.permutation(len(axis.fine.cost))[:12]}:
            own = Slice((axis.condition(number),))
            conditions[own.sql({"x": name})] = (
                own.test().values(Batch(pa.table({"x": values}))).fill_null(False)
            )
            assert conditions[own.sql({"x": name})].tolist() == axis.fine.holds(number).tolist()
    table = pa.table({name: for_spark(values, name) for name, values in columns.items()})
    with spark_settings(spark, {"spark.sql.session.timeZone": "Asia/Kolkata"}):
        marks = (f"coalesce({sql}, false) AS c{i}" for i, sql in enumerate(conditions))
        found = to_arrow(from_arrow(spark, table).selectExpr(*marks))
    for (sql, ours), theirs in zip(conditions.items(), found.columns, strict=True):
        assert theirs.to_pylist() == ours.tolist(), sql


def test_spark_finds_the_same_slices_and_computes_its_source_once(spark, monkeypatch, tmp_path):
    monkeypatch.setattr(explore, "Bounds", lambda: Bounds(rows_of_a_class=1500))
    columns = features(8000, 2) | {"the name": np.resize(["O'Brien", "Li", "Kim"], 8000)}
    table = pa.table(scored(columns, (columns["f0"] > 0.37) & (columns["the name"] == "O'Brien")))
    local = explored(table, bins=10)

    def noted(batches):
        for batch in batches:
            with open(tmp_path / "rows", "a") as file:
                print(len(batch), file=file)
            yield batch

    frame = from_arrow(spark, table).repartition(3)
    # Such small buckets leave the curves in Spark.
    with spark_settings(spark, {"spark.auc.bucketRows": 2000}):
        result = auc_spark.evaluate(
            frame.mapInArrow(noted, frame.schema), label="y", scores="s", explore="*", bins=10
        )
    assert sum(map(int, (tmp_path / "rows").read_text().split())) == len(table)
    for name in ("slices", "metrics", "curves"):
        ours, theirs = (each.to_pandas(name) for each in (result, local))
        pd.testing.assert_frame_equal(ours, theirs)
    result.unpersist()

    first = result.to_arrow("slices").to_pylist()[0]
    assert first["condition"].endswith("AND `the name` = 'O' || chr(39) || 'Brien'")
    assert auc_spark.roc_auc(frame, "y", "s", where=first["condition"]) == first["auc"]


def test_a_text_file_has_the_same_slices_in_both_engines(spark, tmp_path):
    columns = features(4000, 1) | {"day": np.datetime64("2026-01-25") + np.arange(4000) % 14}
    broken = (columns["f0"] < 0) & (columns["day"] >= np.datetime64("2026-02-01"))
    pd.DataFrame(scored(columns, broken)).to_csv(file := tmp_path / "a.csv", sep=";", decimal=",")
    ours, theirs = (
        auc_spark.evaluate(file, label="y", scores="s", explore=["f0", "day"], engine=engine)
        for engine in ("spark", "local")
    )
    pd.testing.assert_frame_equal(ours.to_pandas("slices"), theirs.to_pandas("slices"))
    first = ours.to_arrow("slices").to_pylist()[0]
    assert first["condition"].endswith("AND day >= DATE '2026-02-01'")
    assert auc_spark.roc_auc(file, "y", "s", where=first["condition"]) == first["auc"]
