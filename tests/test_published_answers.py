"""Public data sets, read and ranked in Spark, against the figures that others published."""

import pandas as pd
import pytest

import auc_spark
from tests.engines import row_of, rows_of, spark_settings

pytestmark = pytest.mark.core


@pytest.fixture(scope="module")
def evaluate(spark, public_data):
    def run(name, **options):
        with spark_settings(spark, {"spark.auc.bucketRows": 100 if name == "rocr_hiv" else 30}):
            result = auc_spark.evaluate(auc_spark.read(public_data / f"{name}.csv"), **options)
        tables = {
            name: result.to_arrow(name)
            for name in ("metrics", "curves", "operating_points", "comparisons")
        }
        result.unpersist()
        return tables

    return run


@pytest.fixture(scope="module")
def asah(evaluate):
    models = ["wfns", "s100b", "ndka"]
    return evaluate(
        "asah", label="outcome", positive="Poor", scores=models, segments="gender", baseline="s100b"
    )


@pytest.mark.parametrize(
    ("model", "auc", "variance", "partial_auc"),
    [
        ("wfns", 0.823678861788618, 0.00146991470882363, 0.649693339038653),
        ("s100b", 0.731368563685637, 0.00266868245717244, None),
        ("ndka", 0.611957994579946, 0.0031908105493913, 0.530024247610897),
    ],
)
def test_aucs_and_variances_are_procs(asah, model, auc, variance, partial_auc):
    found = row_of(asah["metrics"], model=model, segment="overall")
    assert [found["auc"], found["auc_se"] ** 2] == pytest.approx([auc, variance], abs=1e-14)
    assert partial_auc is None or found["partial_auc"] == pytest.approx(partial_auc, abs=1e-14)


@pytest.mark.parametrize(
    ("segment", "expected"),
    [
        ("overall", [0.611957994579946, 0.501244999271703, 0.722670989888189]),
        ("gender=Female", [0.6671428571, 0.5261398281, 0.8081458862]),
    ],
)
def test_intervals_are_procs(asah, segment, expected):
    found = row_of(asah["metrics"], model="ndka", segment=segment)
    assert [found["auc"], found["auc_low"], found["auc_high"]] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("wfns", [2.20898359144091, 0.0271757822291882, 0.0104061769564846, 0.174214419249478]),
        ("ndka", [-1.39077002573558, 0.164295175223054, -0.2876917446341914, 0.0488706064228094]),
    ],
)
def test_paired_tests_are_procs(asah, model, expected):
    found = row_of(asah["comparisons"], model=model, segment="overall")
    assert [found[name] for name in ("z", "p_value", "low", "high")] == pytest.approx(
        expected, abs=1e-13
    )
    assert row_of(asah["comparisons"], model=model, segment="gender=Male")["p_adjusted"] is None


def test_the_curve_and_its_youden_point_are_procs(asah, public_data):
    expected = pd.read_csv(public_data / "asah_s100b_roc_expected.csv")[::-1]
    curve = rows_of(asah["curves"], model="s100b", segment="overall")
    assert [[row["tp"], row["fp"]] for row in curve] == expected[["tp", "fp"]].to_numpy().tolist()
    best = row_of(asah["operating_points"], model="s100b", segment="overall", rule="youden")
    assert (best["threshold"], best["tp"], best["fp"]) == (0.22, 26, 14)


@pytest.mark.parametrize(
    ("weight", "prefix", "areas"),
    [
        (None, "", [0.939313857389967, 0.9465570239988341]),
        ("weight", "weighted_", [0.9324405222925298, 0.9422031682413736]),
    ],
)
def test_areas_and_the_pr_curve_are_yardsticks(evaluate, public_data, weight, prefix, areas):
    tables = evaluate(
        "yardstick_two_class",
        label="truth",
        positive="Class1",
        scores="Class1",
        weight=weight,
        bins=500,
    )
    found = row_of(tables["metrics"])
    assert [found["auc"], found["average_precision"]] == pytest.approx(areas, abs=1e-13)
    expected = pd.read_csv(public_data / "yardstick_two_class_pr_expected.csv")
    expected = expected[["threshold", f"{prefix}recall", f"{prefix}precision"]].to_numpy()
    curve = tables["curves"].select(["threshold", "tpr", "precision"]).to_pandas().to_numpy()
    assert curve[1:] == pytest.approx(expected[1:], abs=1e-12)


def test_folds_agree_with_scikit_learn(evaluate):
    metrics = evaluate("rocr_hiv", label="label", scores=["svm", "nn"], segments="fold")["metrics"]
    assert metrics["segment"].to_pylist()[::2] == ["overall", *(f"fold={i}" for i in range(1, 11))]
    expected = [0.9034605781234996, 0.8627967444540477, 0.9047824834341688, 0.8636800153654086]
    assert metrics["auc"].to_pylist()[:4] == pytest.approx(expected, abs=1e-15)
