"""A run leaves the caller's functions, settings and caches as they were."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Barrier
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import auc_spark
from auc_spark.runtime import guest
from auc_spark.runtime import spark as runtime
from auc_spark.spark.copies import cached_on_disk, told_apart
from auc_spark.spark.session import is_connect
from tests.engines import row_of, spark_settings
from tests.runtime.support import is_finished_in_spark, spy

pytestmark = pytest.mark.core
BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"
BATCH_BYTES = "spark.sql.execution.arrow.maxBytesPerBatch"


@pytest.fixture
def rows(spark):
    return spark.range(0, 1000, 1, 2).selectExpr("id % 2 AS y", "double(id) AS s")


@pytest.fixture
def left_cached(spark, monkeypatch):
    """Gives the frames that were cached during the test, and still are."""
    persisted = spy(monkeypatch, type(spark.range(1)), "persist")

    def still():
        assert persisted
        return [frame for *_, frame in persisted if frame.storageLevel.useDisk]

    return still


def scoring(folder):
    """A model as a pandas UDF, which leaves a file named by the size of each batch."""

    def score(values):
        Path(folder, f"{len(values)}-{uuid4().hex}").touch()
        return values + np.random.default_rng().normal(0, 300, len(values))

    return F.pandas_udf(score, "double")


def test_a_model_scores_each_row_once_in_the_callers_batches(spark, rows, tmp_path, left_cached):
    with spark_settings(spark, {BATCH_ROWS: 64, "spark.auc.bucketRows": 200}):
        scored = rows.withColumn("s", scoring(tmp_path)("s"))
        result = auc_spark.evaluate(scored, label="y", scores="s", segments="y", bins=1000)
        curve = result.curves.where("segment = 'overall'").count()
    assert is_finished_in_spark(result)
    assert (curve, row_of(result.to_arrow("metrics"), segment="overall")["rows"]) == (1001, 1000)
    sizes = [int(file.name.partition("-")[0]) for file in tmp_path.iterdir()]
    assert (max(sizes), sum(sizes)) == (64, 1000)
    assert len(left_cached()) == 1
    result.unpersist()
    assert not left_cached()


def test_no_limit_on_batches_is_lifted_above_a_python_function(spark, rows, tmp_path):
    scored = rows.withColumn("s", scoring(tmp_path)("s"))
    cached = rows.withColumn("s", scoring(tmp_path)("y")).cache()
    frames = [
        scored.coalesce(1),
        cached.where("s > 0"),
        rows.withColumn("s", F.udf(lambda s: s, "double")("s")),
        rows.mapInArrow(lambda batches: batches, rows.schema),
        rows.groupBy("y").applyInPandas(lambda group: group, rows.schema),
    ]
    if hasattr(F, "arrow_udf"):
        frames.append(rows.withColumn("s", F.arrow_udf(lambda s: s, "double")("s")))
    if not is_connect(spark):
        frames.append(spark.createDataFrame(scored.rdd, scored.schema))

    (tmp_path / "rows.csv").write_text("y,s\n1,0.5\n")
    parsed = auc_spark.read(tmp_path / "rows.csv")
    frames.append(parsed.mapInArrow(lambda batches: batches, parsed.schema))

    def is_lifted(frame):
        with guest.quick_batches(spark, guest.plan_of(frame)):
            return spark.conf.get(BATCH_BYTES) != "1000000"

    with spark_settings(spark, {BATCH_BYTES: 1000000}):
        assert [is_lifted(frame) for frame in (rows, parsed)] == [True, True]
        assert [is_lifted(frame) for frame in frames] == [False] * len(frames)
    cached.unpersist()


@pytest.mark.parametrize("own", [{}, {BATCH_BYTES: "1000000"}])
def test_the_last_of_overlapping_runs_gives_the_setting_back(spark, own):
    with spark_settings(spark, own):
        first, second = ExitStack(), ExitStack()
        for run in (first, second):
            run.enter_context(guest.quick_batches(spark, "Range"))
        first.close()
        assert spark.conf.get(BATCH_BYTES) == str(2**31 - 1)
        second.close()
        assert spark.conf.get(BATCH_BYTES, None) == own.get(BATCH_BYTES)


def test_threads_and_errors_leave_no_setting_or_copy(spark, rows, monkeypatch, left_cached):
    before, shuffled, together = spark.sql("SET").collect(), rows.repartition(2), Barrier(3)
    profile_of = runtime.profile_of

    def in_step(*arguments):
        together.wait(120)
        return profile_of(*arguments)

    monkeypatch.setattr(runtime, "profile_of", in_step)
    with spark_settings(spark, {"spark.auc.bucketRows": 200}), ThreadPoolExecutor(3) as pool:
        good = [pool.submit(auc_spark.roc_auc, shuffled, "y", "s") for _ in range(2)]
        bad = pool.submit(auc_spark.roc_auc, shuffled, "y", "s", positive=7)
    assert [run.result() for run in good] == [0.501, 0.501]
    assert isinstance(bad.exception(), auc_spark.AucSparkError)
    assert spark.sql("SET").collect() == before
    assert not left_cached()


def test_one_run_does_not_drop_anothers_copy(rows):
    first, second = (cached_on_disk(told_apart(rows)) for _ in range(2))
    first.unpersist()
    assert second.storageLevel.useDisk
    second.unpersist()


def test_the_callers_own_cache_survives_and_is_not_copied(rows, left_cached):
    own = rows.repartition(2).toDF("label", "score_0").persist()
    assert auc_spark.roc_auc(own, "label", "score_0") == 0.501
    assert left_cached() == [own]
    own.unpersist()


def test_only_a_cheap_and_steady_source_is_read_again(spark, files, rows, tmp_path):
    table = spark.read.parquet(files)
    (tmp_path / "rows.csv").write_text("1,2\n")
    wide = [f"a + {number} AS a{number}" for number in range(40)]
    plain = {
        "a scan": table,
        "a filter": table.where("g IN ('US', 'FR') AND a IS NOT NULL").selectExpr("1 - a AS a"),
        "a union": table.union(table).coalesce(2),
        "many columns": table.selectExpr(*wide),
        "a range": rows,
    }
    others = {
        "rand": table.selectExpr("rand() AS a"),
        "rand among many columns": table.selectExpr(*wide, "rand() AS b"),
        "a random filter": table.where("rand() < 0.5"),
        "a sample": table.sample(0.5),
        "a limit": table.limit(5),
        "a join": table.join(rows.selectExpr("s AS row"), "row"),
        "an aggregate": table.groupBy("g").count(),
        "a subquery": table.where(f"a > (SELECT avg(a) FROM parquet.`{files}`)"),
        "a model": table.select(scoring(tmp_path)("a").alias("a")),
        "text": spark.read.schema("y INT, s INT").csv(str(tmp_path / "rows.csv")),
        "a union with rand": table.select("a").union(table.selectExpr("rand()")),
    }
    plans = {name: guest.plan_of(frame) for name, frame in (plain | others).items()}
    assert {name for name, plan in plans.items() if guest.is_plain_scan(plan)} == set(plain), plans


def test_with_no_copy_a_changing_source_gives_one_read_or_is_refused(spark, rows, monkeypatch):
    def drawn(batches):
        random = np.random.default_rng()
        for batch in batches:
            y, s = random.random((2, len(batch)))
            yield pa.record_batch([y < 0.5, s, [uuid4().hex] * len(batch)], ["y", "s", "g"])

    monkeypatch.setattr(runtime, "cached_on_disk", lambda _: None)
    changing = rows.mapInArrow(drawn, "y boolean, s double, g string")
    with spark_settings(spark, {"spark.auc.bucketRows": 400}):
        result = auc_spark.evaluate(changing, label="y", scores="s", bins=1000)
        with pytest.raises(auc_spark.SourceChangedError):
            auc_spark.evaluate(changing, label="y", scores="s", segments="g")
    metrics, curve = row_of(result.to_arrow("metrics")), result.to_pandas("curves")
    result.unpersist()
    assert (curve.tp.max(), curve.fp.max()) == (metrics["positives"], metrics["negatives"])
    assert (curve.fp.diff() * curve.tp).sum() == metrics["concordant_pairs"]
