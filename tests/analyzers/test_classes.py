from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark import InputError, OptionError
from tests.engines import evaluated, in_process, in_spark, labelled, row_of, rows_of

JOBS = ["VF", "F", "M", "L"]
MEANS = ("macro_auc", "weighted_auc", "hand_till_auc")


def check_job_classes(tables):
    found = row_of(tables["multiclass"], segment="overall")
    assert [found[name] for name in MEANS] == pytest.approx(
        [0.8692636277122696, 0.8683178673528015, 0.8288674724037483], abs=1e-14
    )
    late = row_of(tables["multiclass"], segment="late=true")
    assert late["hand_till_auc"] == pytest.approx(0.827387699597311, abs=1e-14)
    against_the_rest = rows_of(tables["metrics"], segment="overall")
    assert {row["class"]: row["auc"] for row in against_the_rest} == pytest.approx(
        {
            "VF": 0.9145977610742795,
            "F": 0.7912642282073604,
            "M": 0.8389398248931403,
            "L": 0.9322526966742984,
        },
        abs=1e-14,
    )
    pairs = {
        (r["class"], r["other_class"]): r["auc"]
        for r in rows_of(tables["class_pairs"], segment="overall")
    }
    assert [pairs["F", "M"], pairs["M", "F"]] == pytest.approx(
        [0.5882837689356413, 0.7176450456616892]
    )


@pytest.fixture(scope="module")
def jobs(public_data):
    table = pd.read_csv(public_data / "yardstick_hpc_cv.csv")
    return table.assign(late=table["Resample"] >= "Fold06", lda=list(table[JOBS].to_numpy()))


@pytest.mark.parametrize("scores", ["lda", {"lda": JOBS}])
def test_the_means_and_pairs_are_yardsticks(jobs, scores):
    options = {"label": "obs", "classes": JOBS, "scores": scores, "segments": "late"}
    check_job_classes(in_process(jobs, **options, bucket_rows=900))


@pytest.mark.core
def test_they_are_the_same_in_spark(spark, jobs):
    options = {"label": "obs", "classes": JOBS, "scores": "lda", "segments": "late"}
    check_job_classes(in_spark(spark, jobs, **options, bucket_rows=2000, partitions=2))


def table_of(seed, digits, size=150):
    random = np.random.default_rng(seed)
    y = random.choice(4, size, p=[0.4, 0.3, 0.2, 0.1])
    columns = {"y": y, "g": np.where(y == 3, 0, random.integers(2, size=size))}
    for name in "ab":
        scores = (random.normal(size=(size, 4)) + np.eye(4)[y]).round(digits)
        columns |= {f"{name}{k}": scores[:, k] for k in range(4)}
    columns["b1"] = np.where(random.random(size) < 0.1, np.nan, columns["b1"])
    more = {"w": random.choice([0.5, 1, 7], size), "u": random.integers(20, size=size)}
    return pd.DataFrame(columns | more)


COLUMNS = {name: [f"{name}{k}" for k in range(4)] for name in "ab"}
CLASSES = {"label": "y", "classes": [0, 1, 2, 3], "scores": COLUMNS, "segments": "g"}


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.sampled_from([0, 1, 9]), st.booleans(), st.sampled_from([30, 999]))
def test_they_agree_with_scikit_learn_where_a_segment_lacks_a_class(seed, digits, weighted, bucket):
    table = table_of(seed, digits)
    tables = in_process(table, **CLASSES, weight="w" if weighted else None, bucket_rows=bucket)
    rows = table[table.g == 1].assign(w=table.w if weighted else 1)

    def auc(some, k):
        return roc_auc_score(some.y == k, some[f"a{k}"], sample_weight=some.w)

    aucs, sizes = [auc(rows, k) for k in range(3)], rows.groupby("y").w.sum()
    pairs = {
        (str(k), str(j)): auc(rows[rows.y.isin([k, j])], k) for k, j in permutations(range(3), 2)
    }
    found = row_of(tables["multiclass"], model="a", segment="g=1")
    assert [found[name] for name in (*MEANS, "classes_used")] == pytest.approx(
        [np.mean(aucs), np.average(aucs, weights=sizes), np.mean(list(pairs.values())), 3]
    )
    found = rows_of(tables["class_pairs"], model="a", segment="g=1")
    assert {(row["class"], row["other_class"]): row["auc"] for row in found} == pytest.approx(pairs)


def assert_same_rows(found, expected, name):
    found, expected = (pd.DataFrame(rows).drop(columns="model") for rows in (found, expected))
    shared = [column for column in expected if column != "baseline" and "adjusted" not in column]
    pd.testing.assert_frame_equal(found[shared], expected[shared], obj=name, rtol=1e-9)


def test_every_table_holds_each_class_against_the_rest():
    table, options = (
        table_of(0, 1),
        {"weight": "w", "unit": "u", "protected": "g", "bucket_rows": 40},
    )
    earlier = table_of(1, 1)
    together = in_process(
        table, **CLASSES, **options, baseline="a", reference=evaluated(earlier, **CLASSES)
    )
    binary = {"label": "y", "scores": ["a1", "b1"], "segments": "g"}
    reference = evaluated(earlier.assign(y=earlier.y == 1), **binary)
    alone = in_process(
        table.assign(y=table.y == 1), **binary, **options, baseline="a1", reference=reference
    )
    for name, expected in alone.items():
        found = rows_of(together[name], model="b", **{"class": "1"})
        assert_same_rows(found, rows_of(expected, model="b1"), name)


def test_a_models_classes_are_one_family_of_tests():
    tables = in_process(table_of(0, 9, size=2000), **CLASSES, baseline="a")
    for segmentation, tests in (("overall", 4), ("g", 7)):
        rows = pd.DataFrame(rows_of(tables["comparisons"], segmentation=segmentation))
        best = rows.loc[rows.p_value.idxmin()]
        assert best.p_adjusted == pytest.approx(min(1, tests * best.p_value))
        assert best.p_value < best.p_adjusted


def test_a_long_table_of_vectors_gives_each_model_its_means():
    table = {
        "y": [0, 1, 2] * 2,
        "m": [*"aaabbb"],
        "s": [*np.eye(3).tolist(), *(1 - np.eye(3)).tolist()],
    }
    found = in_process(table, label="y", classes=[0, 1, 2], scores="s", model="m")["multiclass"]
    assert found["hand_till_auc"].to_pylist() == [1, 0]


@pytest.mark.parametrize(
    ("y", "s", "message"),
    [(["a", "b", "x"], np.eye(3), "'x'"), (["a", "b", "c"], np.ones((3, 4)), "4 values")],
)
def test_a_stray_label_or_a_vector_of_another_length_is_shown(y, s, message):
    with pytest.raises(InputError, match=message):
        in_process({"y": y, "s": s.tolist()}, label="y", classes=["a", "b", "c"], scores="s")


@pytest.mark.core
def test_each_model_has_its_own_label_rows_and_baseline(spark):
    random = np.random.default_rng(0)
    clicked, bought = random.random((2, 200)) < 0.5
    table = {"clicked": clicked, "bought": pa.array(bought, mask=~clicked)}
    table |= {
        name: random.normal(clicked + bought).round(1) for name in ("ctr", "ctr2", "cvr", "cvr2")
    }
    tables = in_spark(
        spark,
        table,
        scores=["ctr", "ctr2", "cvr", "cvr2"],
        label=["ctr=clicked", "ctr2=clicked", "cvr=bought", "cvr2=bought"],
        only={"cvr": "clicked", "cvr2": "clicked AND ctr > 0"},
        baseline={"ctr2": "ctr", "cvr2": "cvr"},
        bucket_rows=64,
    )
    found = row_of(tables["metrics"], model="cvr")
    assert (found["rows"], found["missing_label"]) == (clicked.sum(), 0)
    assert found["auc"] == pytest.approx(roc_auc_score(bought[clicked], table["cvr"][clicked]))
    shared = pa.table(table).filter(clicked & (table["ctr"] > 0))
    for rows, label, model in ((table, "clicked", "ctr"), (shared, "bought", "cvr")):
        alone = in_process(rows, label=label, scores=[model, f"{model}2"], baseline=model)
        found = rows_of(tables["comparisons"], baseline=model)
        assert_same_rows(found, rows_of(alone["comparisons"]), label)


def test_only_models_of_one_label_are_compared():
    table = labelled([3, 2], [1, 2.5], z=[0, 1, 1, 0], t=[4, 3, 2, 1], r=[1, 3, 4, 2])
    options = {"scores": ["s", "t", "r"], "label": {"s": "y", "t": "y", "r": "z"}}
    tables = in_process(table, **options, baseline="s")
    assert tables["metrics"]["auc"].to_pylist() == [0.75, 1, 1]
    assert tables["comparisons"]["model"].to_pylist() == ["t"]
    with pytest.raises(OptionError, match="their labels differ"):
        auc_spark.evaluate(pa.table(table), **options, baseline={"r": "s"})
    with pytest.raises(OptionError, match="no column for the model 'r'"):
        auc_spark.evaluate(pa.table(table), **options | {"label": {"s": "y", "t": "y"}})


def test_a_pair_of_classes_is_judged_both_ways():
    # By a's score, a and b are apart. By b's, the rows of a score higher than b's own.
    table = {"y": list("abc"), "p": [[0.3, 0.6, 0.1], [0.1, 0.5, 0.4], [0.2, 0.1, 0.7]]}
    pairs = in_process(table, label="y", scores="p", classes=list("abc"))["class_pairs"]
    found = [row_of(pairs, other_class=b, **{"class": a}) for a, b in ("ab", "ba", "ac")]
    assert [(row["auc"], row["both_ways_auc"]) for row in found] == [(1, 0.5), (0, 0.5), (1, 1)]
