"""A healthy model: the labels hang on the score alone. benchmarks/slices.py has many more runs."""

import numpy as np
import pytest

from tests.explore.tables import explored, features, scored, slices_of, weak

RUNS = 8


def rare_positives(seed):
    return scored(features(3000, seed=seed), seed=seed, rate=0.02), {"min_class_size": 0}


def columns_that_make_the_score(seed):
    table = scored(features(3000, 2, seed), seed=seed)
    return table | {"near": table["s"] + table["f0"] / 4, "same": table["s"]}, {}


def heavy_weights(seed):
    table = scored(features(3000, seed=seed), seed=seed)
    return table | {"w": np.exp(2 * table.pop("f0"))}, {"weight": "w", "min_class_size": 0}


def copies_within_units(seed):
    table = scored(features(300, seed=seed) | {"u": np.arange(300)}, seed=seed)
    return {name: values.repeat(20) for name, values in table.items()}, {"unit": "u"}


@pytest.mark.parametrize(
    "make", [rare_positives, columns_that_make_the_score, heavy_weights, copies_within_units]
)
def test_a_healthy_model_has_no_significant_slice(make):
    found = [slices_of(table, **options) for table, options in map(make, range(RUNS))]
    assert all(found)
    assert not any(map(weak, found))


def test_an_equal_model_does_not_look_better_where_the_other_was_picked_for_doing_badly():
    plain = adjusted = 0
    for seed in range(5):
        table = scored(features(3000, seed=seed), seed=seed)
        table["t"] = 1.5 * table["y"] + np.random.default_rng(seed).standard_normal(3000)
        tests = explored(table, scores=["s", "t"], baseline="s").to_pandas("comparisons")
        tests = tests[tests.segmentation == "slice"]
        plain += (tests.p_value < 0.05).sum()
        adjusted += ((tests.p_adjusted < 0.05) | (tests.dominance != "indistinct")).sum()
    assert plain >= 3
    assert adjusted == 0
