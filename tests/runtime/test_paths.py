"""Every path through Spark gives the tables of the local runtime, with all options together."""

from dataclasses import replace

import pytest

import auc_spark
from auc_spark.api.evaluation import evaluate_with
from auc_spark.inputs.scores import open_scores
from auc_spark.options import Options
from auc_spark.ranking import engine
from auc_spark.runtime import guest, local, spark_flow
from auc_spark.runtime import spark as runtime
from auc_spark.runtime.spark_flow import SparkFlow
from auc_spark.spark.arrow import to_arrow
from auc_spark.spark.session import is_connect
from tests.engines import evaluated, spark_settings
from tests.platforms.support import assert_same_tables
from tests.runtime.support import (
    EVERYTHING,
    IN_SPARK,
    ON_THE_DRIVER,
    SMALL_BUCKETS,
    awkward,
    is_finished_in_spark,
    locally,
    plan_that_ran,
    spy,
)

RELAYS = {"spark.auc.fanout": 2}


@pytest.fixture
def taken(spark, monkeypatch):
    """Evaluates, checks the tables, and names the paths that the run took."""
    plans = spy(monkeypatch, engine, "make_plan")
    copies = spy(monkeypatch, runtime, "cached_on_disk")
    in_sql = spy(monkeypatch, runtime, "profile_of")
    shuffles = spy(monkeypatch, SparkFlow, "grouped")
    queries = spy(monkeypatch, spark_flow, "to_arrow")

    def run(source, options, settings=None):
        with spark_settings(spark, SMALL_BUCKETS | (settings or {})):
            result = evaluate_with(source, Options.of(EVERYTHING | options))
        ((*_, plan),) = plans
        assert plan.score_splits[0].tied.any()
        assert plan.unit_splits.tied.any()
        assert is_connect(spark) or "ReusedExchange" in plan_that_ran(queries[-1][0])
        assert_same_tables(result, locally(**options))
        result.unpersist()
        steps = {getattr(step, "func", step).__name__ for _, _, step, _ in shuffles}
        paths = {
            "frame" if in_sql else "pieces": True,
            "copy": copies,
            "profile tree": "_merged" in steps,
            "relays": {"relay", "forward"} <= steps,
            "finished in Spark": is_finished_in_spark(result),
        }
        return {name for name, is_taken in paths.items() if is_taken}

    return run


@pytest.fixture
def opened(spark, files):
    if is_connect(spark):
        pytest.skip("a Connect client's files are not the server's")
    return open_scores(files, Options.of(EVERYTHING))


@pytest.mark.core
def test_a_plain_scan_that_finishes_on_the_driver(spark, files, taken):
    assert taken(spark.read.parquet(files), ON_THE_DRIVER) == {"frame"}


@pytest.mark.core
def test_a_copy_that_goes_through_relays_and_finishes_in_spark(spark, files, taken):
    shuffled = spark.read.parquet(files).repartition(3)
    assert taken(shuffled, IN_SPARK, RELAYS) == {"frame", "copy", "relays", "finished in Spark"}


@pytest.mark.core
def test_pieces_whose_profiles_merge_in_a_tree(opened, taken, monkeypatch):
    monkeypatch.setattr(guest, "cores_of", lambda _: 3)
    paths = taken(opened, IN_SPARK, RELAYS)
    assert paths == {"pieces", "profile tree", "relays", "finished in Spark"}


def test_pieces_that_a_task_cannot_open_are_left_to_spark(opened, taken, tmp_path):
    *found, last = opened.pieces
    elsewhere = replace(last.share, file=str(tmp_path / "only-on-the-driver.parquet"))
    pieces = [*found, replace(last, share=elsewhere)]
    assert taken(replace(opened, pieces=pieces), IN_SPARK) == {"frame", "finished in Spark"}


@pytest.mark.core
def test_a_small_frame_is_ranked_on_the_driver(spark, files, monkeypatch):
    gathered = spy(monkeypatch, runtime, "gathered")
    result = auc_spark.evaluate(spark.read.parquet(files).repartition(3), **EVERYTHING)
    assert len(gathered[0][-1]) == len(awkward())
    assert_same_tables(result, locally())


@pytest.mark.core
@pytest.mark.parametrize(("segments", "fits"), [(2, True), (97, False)])
def test_spark_counts_the_copies_of_few_values(spark, monkeypatch, segments, fits):
    frame = spark.range(0, 30_000, 1, 2).selectExpr(
        "nullif(pmod(hash(id), 3), 2) AS y",
        "double(nullif(id % 5, 4)) AS a",
        "if(id % 7 = 0, double('NaN'), pmod(hash(id), 6) % 4) AS b",
        f"id % {segments} AS g",
    )
    options = {"label": "y", "scores": ["a", "b"], "baseline": "a", "segments": "g"}
    gathered = spy(monkeypatch, runtime, "gathered")
    with spark_settings(spark, {"spark.auc.bucketRows": 4000}):
        result = auc_spark.evaluate(frame, **options)
    assert (gathered[0][-1] is not None) == fits
    assert_same_tables(result, auc_spark.evaluate(to_arrow(frame), **options, engine="local"))
    result.unpersist()


@pytest.mark.slow
def test_over_a_thousand_input_partitions(spark, files, taken):
    assert taken(spark.read.parquet(files).repartition(1001), ON_THE_DRIVER) == {"frame", "copy"}


@pytest.mark.parametrize(
    ("partitions", "fanout"), [(1, 1024), (6, 2), pytest.param(1001, 1024, marks=pytest.mark.slow)]
)
def test_the_local_runtime_gives_one_result_however_it_is_split(partitions, fanout):
    sizes = {"partitions": partitions, "bucket_rows": 900, "fanout": fanout}
    assert_same_tables(evaluated(awkward(), **sizes, **EVERYTHING), locally())


def test_local_files_give_the_tables_of_a_table_in_memory(files):
    assert_same_tables(auc_spark.evaluate(files, **EVERYTHING, engine="local"), locally())


@pytest.mark.core
def test_a_session_that_sends_large_types_to_python(spark, files, taken):
    large = {"spark.sql.execution.arrow.useLargeVarTypes": "true"}
    assert "finished in Spark" in taken(spark.read.parquet(files), IN_SPARK, large)


def test_large_tables_are_mapped_from_a_scratch_file(monkeypatch):
    expected = locally()
    monkeypatch.setattr(local, "HELD_TABLE_BYTES", 0)
    maps = spy(monkeypatch, local.pa, "py_buffer")
    assert_same_tables(evaluated(awkward(), bucket_rows=900, **EVERYTHING), expected)
    assert maps
