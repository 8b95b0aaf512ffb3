import math
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn import metrics as sk

from auc_spark import InputError
from tests import oracle
from tests.analyzers.samples import cases, oracle_rows
from tests.analyzers.test_operating_points import expected_interval
from tests.engines import in_process, labelled, row_of, rows_of


def test_the_figures_are_yardsticks(public_data):
    table = pd.read_csv(public_data / "yardstick_two_class.csv")
    options = {
        "label": "truth",
        "positive": "Class1",
        "scores": "Class1",
        "probabilities": "Class1",
    }
    found = row_of(in_process(table, **options, bucket_rows=100)["metrics"])
    expected = {
        "log_loss": 0.32830965,
        "brier": 0.10561859,
        "mean_score": 0.5447397374,
        "positive_rate": 0.516,
        "calibration_ratio": 1.0556971655,
        "normalized_entropy": 0.4740008890,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-8)
    weighted = row_of(in_process(table, **options, weight="weight")["metrics"])
    assert weighted["log_loss"] == pytest.approx(0.34861892, abs=1e-8)


@settings(max_examples=15)
@given(cases(size=150))
def test_figures_and_deciles_agree_with_scikit_learn_and_the_oracle(case):
    table, options, sizes = case
    tables = in_process(table, **options, **sizes, bins=4, probabilities="s")
    rows, sign = oracle_rows(table, options, "g=a"), -1 if "lower_is_positive" in options else 1

    def probability(row):
        return row.score + (sign < 0)

    def predicted(some):
        return sum(float(row.weight) * probability(row) for row in some)

    y, p, w = np.array([(row.positive, probability(row), row.weight) for row in rows], float).T
    found, observed = row_of(tables["metrics"], segment="g=a"), oracle.mass(rows, True)
    terms = (
        predicted(u) / predicted(rows) - oracle.mass(u, True) / observed
        for u in oracle.clusters(rows)
    )
    margin = NormalDist().inv_cdf(0.975) * math.hypot(*terms)
    assert [
        found[name] for name in ("log_loss", "brier", "calibration_ratio_high")
    ] == pytest.approx(
        [
            sk.log_loss(y, p, sample_weight=w),
            sk.brier_score_loss(y, p, sample_weight=w),
            predicted(rows) / observed * math.exp(margin),
        ]
    )
    deciles = oracle.in_bands(rows, oracle.deciles(rows))
    for band, own in zip(rows_of(tables["calibration"], segment="g=a"), deciles, strict=True):
        scores = [row.score for row in own]
        assert [sign * band["score_from"], sign * band["score_to"]] == [max(scores), min(scores)]
        assert band["predicted"] == pytest.approx(predicted(own) / oracle.total(own), abs=1e-12)
        interval = expected_interval(
            rows, lambda r: r.positive, lambda r, s=scores: r.score in s, rows
        )
        assert [band["observed"], band["low"], band["high"]] == pytest.approx(interval, abs=1e-9)


def test_only_named_models_are_calibrated_and_their_range_is_checked():
    table = labelled([1.0, 0.0], [0.0], t=[3, 2, 1])
    tables = in_process(table, label="y", scores=["s", "t"], probabilities="s")
    assert tables["metrics"]["brier"].to_pylist() == [pytest.approx(1 / 3), None]
    assert tables["metrics"]["log_loss"][0].as_py() == pytest.approx(
        sk.log_loss([1, 1, 0], [1, 0, 0])
    )
    assert set(tables["calibration"]["model"].to_pylist()) == {"s"}
    with pytest.raises(InputError, match=r"names 't', but one of its scores is 3\.0"):
        in_process(table, label="y", scores="t", probabilities="t")
    assert "brier" not in in_process(table, label="y", scores="s")["metrics"].column_names
