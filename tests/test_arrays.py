import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from auc_spark import InputError, roc_auc

Y, S = [1, 1, 0, 0], [0.9, 0.4, 0.5, 0.1]


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([0.1, 0.5, 0.9]), st.sampled_from([0, 1, 9]))
def test_it_is_scikit_learns(seed, rate, digits):
    random = np.random.default_rng(seed)
    y = np.append([0, 1], random.random(80) < rate)
    s, w = random.normal(y).round(digits), random.random(len(y))
    assert roc_auc(y, s) == pytest.approx(roc_auc_score(y, s), abs=1e-15)
    assert roc_auc(y, s, lower_is_positive=True) == pytest.approx(roc_auc_score(y, -s), abs=1e-15)
    assert roc_auc(y, s, weight=w) == pytest.approx(roc_auc_score(y, s, sample_weight=w))


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pa.array, np.float32])
def test_any_kind_of_array_will_do(kind):
    assert roc_auc(kind(Y), kind(S)) == 0.75


def test_the_rules_are_those_of_a_table():
    assert roc_auc([1, 1, 1, 0, 0, 0, None], [0.9, 0.3, np.nan, 0.5, 0.1, None, 7]) == 0.75
    assert roc_auc(["bad", "bad", "ok", "ok"], S, positive="bad") == 0.75
    assert roc_auc(Y, np.column_stack([1 - np.array(S), S])) == 0.75
    assert roc_auc([1, 0], [0.0, -0.0]) == 0.5
    assert roc_auc([1, 1], [1, 2]) is None


@pytest.mark.parametrize(
    ("y", "s", "message"),
    [
        (Y, S[:3], "y has 4, s has 3"),
        ([0, 1, 2], [1, 2, 3], "'0', '1', '2'"),
        (["a", "b"], [1, 2], "`positive`"),
        ([0, 1], [2**60, 1], r"2\^53"),
        ([], [], "no rows"),
        ([0, 1], [None, np.nan], "No row has both"),
    ],
)
def test_bad_arrays_are_refused(y, s, message):
    with pytest.raises(InputError, match=message):
        roc_auc(y, s)
