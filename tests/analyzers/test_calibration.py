import math
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import beta, binomtest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from auc_spark import InputError
from tests import oracle
from tests.analyzers.samples import cases, oracle_rows
from tests.analyzers.test_score_bands import banded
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
    fit = [found["calibration_slope"], found["calibration_intercept"]]
    assert fit == pytest.approx([0.762414, -0.371541], abs=0.005)
    weighted = row_of(in_process(table, **options, weight="weight")["metrics"])
    assert weighted["log_loss"] == pytest.approx(0.34861892, abs=1e-8)


@settings(max_examples=10)
@given(cases(size=150))
def test_figures_and_bands_agree_with_scikit_learn_and_the_oracle(case):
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
    bands, gaps = rows_of(tables["calibration"], segment="g=a"), 0
    for band, own in zip(bands, banded(rows), strict=True):
        scores = [row.score for row in own]
        assert [sign * band["score_from"], sign * band["score_to"]] == [max(scores), min(scores)]
        assert band["predicted"] == pytest.approx(predicted(own) / oracle.total(own), abs=1e-12)
        assert band["observed"] == pytest.approx(oracle.mass(own, True) / oracle.total(own))
        gaps += abs(predicted(own) - oracle.mass(own, True))
        if not options.keys() & {"weight", "unit"}:
            test = binomtest(sum(row.positive for row in own), len(own))
            assert [band["low"], band["high"]] == pytest.approx(test.proportion_ci(method="wilson"))
            jeffreys = beta(test.k + 0.5, test.n - test.k + 0.5).cdf(band["predicted"])
            assert band["p_value"] == pytest.approx(jeffreys)
    assert found["ece"] == pytest.approx(gaps / oracle.total(rows))


@settings(max_examples=8)
@given(cases(size=400))
def test_slope_and_intercept_are_those_of_a_fit_on_the_rows(case):
    table, options, sizes = case
    table = table.set_column(1, "s", [np.clip(table["s"], 0.01, 0.99)])
    found = row_of(
        in_process(table, **options, **sizes, bins=4, probabilities="s")["metrics"],
        segment="overall",
    )
    rows = oracle_rows(table, options)
    y, p, w = np.array([(row.positive, row.score % 1, row.weight) for row in rows], float).T
    fit = LogisticRegression(C=1e12, tol=1e-9).fit(logit(p)[:, None], y, w)
    intercept = brentq(lambda a: w @ (y - expit(a + logit(p))), -9, 9)
    assert found["calibration_slope"] == pytest.approx(fit.coef_.item(), abs=0.015)
    assert found["calibration_intercept"] == pytest.approx(intercept, abs=0.005)


def graded(*grades, **options):
    """Each grade is a probability, its rows, and how many of them are positive."""
    table = pd.DataFrame(grades, columns=["s", "n", "k"]).assign(grade=range(len(grades)), w=2.5)
    return in_process(
        table, scores="s", count="n", positive_count="k", probabilities="s", **options
    )


@pytest.mark.parametrize("weight", [None, "w"])
def test_jeffreys_back_test_by_grade(weight):
    tables = graded((0.001, 4000, 28), (0.005, 6000, 30), segments="grade", weight=weight)
    expected = pytest.approx([1.7356e-15, 0.4879061195], rel=1e-4, abs=0)
    assert tables["metrics"]["calibration_p_value"].to_pylist()[1:] == expected
    assert [band["p_value"] for band in rows_of(tables["calibration"], segment="overall")][
        ::-1
    ] == expected


def test_small_grades_beside_a_large_one_keep_their_bands():
    tables = graded((0.02, 9200, 552), (0.8, 400, 136), (0.9, 400, 176))
    assert tables["calibration"]["observed"].to_pylist() == pytest.approx([0.44, 0.34, 0.06])
    assert row_of(tables["metrics"])["ece"] == pytest.approx((368 + 184 + 184) / 10_000)


def test_no_positives_are_still_a_test_and_a_perfect_split_has_no_slope():
    none = row_of(graded((0.011, 100_000, 0))["metrics"])
    assert (none["calibration_rows"], none["calibration_p_value"]) == (100_000, 1)
    for grades in ([(0.1, 50, 0), (0.9, 50, 50)], [(0.1, 50, 0), (0.9, 50, 20)], [(0.1, 50, 5)]):
        found = row_of(graded(*grades)["metrics"])
        assert found["calibration_slope"] is None
        assert found["calibration_intercept"] is not None


def test_the_losses_over_all_classes(public_data):
    def losses(table, label, classes):
        options = {"label": label, "classes": classes, "scores": {"m": classes}}
        found = row_of(in_process(table, **options, probabilities="m")["multiclass"])
        return [found["log_loss"], found["brier"]]

    three = {"y": list("abc"), "a": [0.7, 0.2, 0.3], "b": [0.2, 0.5, 0.3], "c": [0.1, 0.3, 0.4]}
    assert losses(three, "y", list("abc")) == pytest.approx([0.655371, 0.353333], abs=1e-6)
    jobs = pd.read_csv(public_data / "yardstick_hpc_cv.csv")
    assert losses(jobs, "obs", ["VF", "F", "M", "L"]) == pytest.approx([0.8021367509, 0.4216789281])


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
