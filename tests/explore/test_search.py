import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark import explore
from auc_spark.analyzers.schema import table_schemas
from auc_spark.errors import OptionError
from auc_spark.explore.sample import Bounds
from auc_spark.inputs import in_memory
from tests.engines import row_of, rows_of
from tests.explore.tables import explored, features, scored, slices_of, weak

ROWS = 30_000
F = features(ROWS)
CORNER, PLANTED = (F["f1"] > 1) & (F["f2"] < 0), "f1 >= 1 AND f2 < 0"
RANDOM = np.random.default_rng(5)
DAYS = RANDOM.integers(0, 365, ROWS)
TIMES = np.datetime64("2026-01-01", "s") + RANDOM.integers(0, 3 * 86400, ROWS)
CODES = RANDOM.integers(0, 6, ROWS)


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(explore, "Bounds", lambda: Bounds(rows_of_a_class=4000, cells=100_000))


def test_a_planted_slice_is_listed_once_with_the_figures_of_all_its_rows(small_sample):
    table = scored(F, CORNER)
    first, *others = slices_of(table)
    assert (first["condition"], weak(others)) == (PLANTED, [])
    assert (first["rows"], first["positives"]) == (CORNER.sum(), table["y"][CORNER].sum())
    assert first["auc"] == pytest.approx(roc_auc_score(table["y"][CORNER], table["s"][CORNER]))
    assert first["auc_high"] < 0.6 < 0.75 < first["expected_auc"]
    assert first["p_adjusted"] < 1e-20


def test_a_slice_is_a_segment_in_the_other_tables_and_its_complement_is_nowhere():
    table = scored(F | {"g": CODES, "inside": CORNER, "u": np.arange(ROWS) // 3}, CORNER)
    table["t"] = scored(F)["s"]
    options = {"scores": ["s", "t"], "baseline": "s", "unit": "u"}
    result = explored(table, explore="f*", segments="g", **options)
    plain = explored(table, explore=None, segments=["g", "inside"], **options)
    listed = set(result.to_arrow("slices")["condition"].to_pylist())
    assert {name: t.schema for name, t in result.held.items()} == table_schemas(result.info.options)
    assert result.to_arrow("breakdown")["segmentation"].to_pylist() == ["g", "g"]
    differing = ["segmentation", "segment", "segment_values", "p_adjusted", "gauc_p_adjusted"]
    for name in ("metrics", "curves", "operating_points", "gains", "cost_curves", "comparisons"):
        ours, theirs = result.to_arrow(name), plain.to_arrow(name)
        assert set(ours["segmentation"].to_pylist()) == {"overall", "g", "slice"}
        assert {row["segment"] for row in rows_of(ours, segmentation="slice")} == listed
        assert [row | dict.fromkeys(differing) for row in rows_of(ours, segment=PLANTED)] == [
            row | dict.fromkeys(differing) for row in rows_of(theirs, segment="inside=true")
        ]
    assert row_of(result.to_arrow("metrics"), model="t", segment=PLANTED)["segment_values"] == []
    assert weak(rows_of(result.to_arrow("slices"), model="t")) == []


def test_a_lesser_slice_is_not_hidden_by_a_greater_one():
    lesser = (F["f0"] > -1) & (F["f0"] < -0.5) & (F["f3"] > 0.5)
    found = weak(slices_of(scored(F, CORNER | lesser)))
    assert found == [PLANTED, "f0 >= -1 AND f0 < -0.5 AND f3 >= 0.5"]


@pytest.mark.parametrize(
    ("column", "broken", "condition"),
    [
        (np.array([*"abcdef"])[CODES], CODES == 2, "x = 'c'"),
        (pa.array(np.array([*"abcdef"])[CODES]).dictionary_encode(), CODES == 2, "x = 'c'"),
        (pa.array(CODES.astype(str), mask=CODES == 2), CODES == 2, "x IS NULL"),
        (pa.array(F["f0"], mask=CODES > 0), CODES == 0, "x IS NOT NULL"),
        (np.where(CODES == 2, np.nan, F["f0"]), CODES == 2, "(x IS NULL OR isnan(x))"),
        (
            np.where(CODES == 2, np.nan, F["f0"]),
            (CODES != 2) & (F["f0"] > 1),
            "x >= 1 AND NOT isnan(x)",
        ),
        (CODES == 2, CODES == 2, "x = true"),
        (CODES, CODES == 2, "x = 2"),
        (CODES, CODES < 2, "x <= 1"),
        (np.where(CODES == 2, 0, np.exp(F["f0"])), CODES == 2, "x = 0"),
        ((CODES / 10 + 0.6).astype(np.float32), CODES == 1, "x >= 0.65 AND x < 0.8"),
        (np.datetime64("2026-01-01") + DAYS, DAYS >= 304, "x >= DATE '2026-11-01'"),
        (TIMES, np.datetime64("2026-01-01T12") > TIMES, "x < TIMESTAMP_NTZ '2026-01-01 12:00:00'"),
    ],
)
def test_each_kind_of_column_gets_a_condition_that_reads_well(column, broken, condition):
    first = slices_of(scored({"x": column}, broken))[0]
    assert (first["condition"], first["rows"]) == (condition, broken.sum())


def test_columns_that_cannot_be_searched_are_named():
    columns = {
        "n": np.arange(ROWS),
        "userId": RANDOM.integers(0, 5000, ROWS),
        "note": [f"free text {i} " * 30 for i in range(ROWS)],
        "tags": [[1]] * ROWS,
        "api_key": np.where(CORNER, "k-1234", "k-5678"),
        "day": [datetime.date(2026, 1, 1)] * ROWS,
        "nothing": pa.nulls(ROWS),
    }
    result = explored(scored(F | columns, CORNER))
    assert result.info.unexplored.keys() == columns.keys()
    assert weak(result.to_arrow("slices").to_pylist()) == [PLANTED]
    assert slices_of(scored(columns)) == slices_of(scored(columns), explore="tags") == []


def test_weights_decide_what_is_weak():
    """Half of the rows are light, and only those are broken in the lower tail of `f0`."""
    is_light = CODES < 3
    table = scored(F, np.where(is_light, F["f0"] < -0.5, CORNER))
    table["w"] = np.where(is_light, 1e-3, 1) * 1e9
    first, *others = slices_of(table, weight="w", explore=["f0", "f1", "f2"])
    assert first["condition"].endswith("f2 < 0")
    assert weak(others) == []
    assert first["auc"] < 0.56


def test_counted_rows_give_what_their_copies_give(small_sample):
    table = scored({"a": CODES, "b": DAYS % 4}, (CODES == 2) & (DAYS % 4 == 1))
    table = pa.table(table | {"s": table["s"].round(), "y": table["y"].astype(int)})
    counted = table.group_by(["a", "b", "s", "y"]).aggregate([([], "count_all")])
    summed = table.group_by(["a", "b", "s"]).aggregate([([], "count_all"), ("y", "sum")])
    first = slices_of(table)[0]
    assert first["condition"] == "a = 2 AND b = 1"
    assert slices_of(counted, count="count_all")[0] == pytest.approx(first)
    summed = slices_of(summed, label=None, count="count_all", positive_count="y_sum")
    assert summed[0] == pytest.approx(first)


def test_many_copies_of_few_rows_are_not_lost_among_distinct_ones(small_sample):
    is_default = CODES == 0
    table = scored({"x": pa.array(F["f0"], mask=is_default)}, is_default)
    table["s"] = table["s"].round()
    assert weak(slices_of(table))[0] == "x IS NULL"


def test_the_direction_of_a_score_changes_nothing():
    table = scored(F, CORNER)
    flipped = slices_of(table | {"s": -table["s"]}, lower_is_positive=True)
    assert flipped[0] == pytest.approx(slices_of(table)[0])


@pytest.mark.parametrize("options", [{}, {"baseline": "a", "id": "row"}])
def test_each_model_of_a_long_table_has_its_own_slices(options):
    parts = [
        pa.table(scored(F, broken) | {"m": [model] * ROWS, "row": np.arange(ROWS)})
        for model, broken in (("a", CORNER), ("b", F["f0"] < -1))
    ]
    found = slices_of(pa.concat_tables(parts), model="m", explore="f*", **options)
    assert [(row["model"], row["condition"]) for row in found if row["p_adjusted"] < 0.05] == [
        ("b", "f0 < -1"),
        ("a", PLANTED),
    ]


def test_partitions_and_the_order_of_rows_change_nothing(small_sample, monkeypatch):
    table = pa.table(scored(F, (F["f0"] > 0.43) & (CODES < 2)))
    whole = slices_of(table)
    monkeypatch.setattr(in_memory, "_SLICE_ROWS", 1700)
    assert slices_of(table.take(np.arange(ROWS)[::-1])) == [pytest.approx(row) for row in whole]


def test_slices_stay_out_of_a_comparison_with_a_reference():
    earlier = explored(scored(F, CORNER))
    for columns in ("f*", None):
        result = explored(scored(F, CORNER, seed=1), reference=earlier, explore=columns)
        for name in ("stability", "stability_bands"):
            assert set(result.to_arrow(name)["segment"].to_pylist()) == {"overall"}


def test_a_segmentation_called_slice_is_refused():
    with pytest.raises(OptionError, match="another name"):
        explored(scored(F | {"slice": CODES}), segments="slice")


@pytest.mark.parametrize("labels", [[True] * 3, [True, False, True]])
def test_too_few_rows_give_no_slice(labels):
    assert slices_of({"y": labels, "s": [1, 2, 3], "x": [1.5, 2, np.inf]}) == []


def test_periods_folds_and_mistakes_are_the_same_beside_a_search():
    columns = features(4000, 2)
    columns = scored(columns, columns["f0"] > 0.5)
    rows = np.arange(4000)
    more = {
        "at": np.datetime64("2027-01-30") + rows % 4,
        "k": rows % 3,
        "n": rows,
        "age": rows % 50,
    }
    table = pa.table(columns | more)
    given = {"label": "y", "scores": "s", "engine": "local", "fold": "k", "bands": {"age": 2}}
    given |= {"time": "at", "every": "month", "label_delay": "1d", "as_of": "2027-02-02"}
    given |= {"id": "n", "mistakes": 2, "keep": "f1"}
    plain, searched = (auc_spark.evaluate(table, explore=e, **given) for e in (None, "f*"))
    assert searched.to_arrow("slices")["condition"][0].as_py().startswith("f0 >= 0.5")
    for name in ("metrics", "folds", "mistakes", "periods"):
        found = searched.to_pandas(name)
        found = found if name == "mistakes" else found[found["segmentation"] != "slice"]
        shared = plain.to_pandas(name)
        pd.testing.assert_frame_equal(found[shared.columns].reset_index(drop=True), shared)
