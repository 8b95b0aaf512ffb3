"""Gates on data that is missing, rare or lopsided, through the engine."""

import numpy as np
import pyarrow as pa
import pytest

from auc_spark.gates import judge
from auc_spark.results import load
from tests.engines import evaluated

ROWS = 20_000
COUNTRY = np.array(["US", "FR", "DE", "JP", "BR"])[np.arange(ROWS) % 5]
EVERY_COUNTRY = {"segmentations": "country"}


def launch(unscored=False, unlabelled=False, negative=False, country=COUNTRY, **options):
    """Two good models. The masks take away b's scores, the labels, or the positives."""
    random = np.random.default_rng(0)
    y = random.random(ROWS) < 0.2
    a, b = (random.normal(1.5 * y) for _ in range(2))
    everywhere = np.zeros(ROWS, bool)
    table = {
        "y": pa.array(y & ~(everywhere | negative), mask=everywhere | unlabelled),
        "a": a,
        "b": pa.array(b, mask=everywhere | unscored),
        "country": country,
    }
    return evaluated(table, label="y", scores=["a", "b"], segments=["country"], **options)


def failures(result, *gates):
    verdict = judge(result, gates)[0]
    assert verdict["passed"] == (not verdict["failures"])
    return {(row["model"], row["segment"]): row["cause"] for row in verdict["failures"]}


@pytest.mark.parametrize(
    "gate",
    [
        {"min": 0.7},
        {"min_tpr": 0.1, "at_fpr": 0.1},
        {"max_drop_vs_baseline": 0.05, "significant": True},
    ],
)
def test_a_country_that_the_challenger_did_not_score_fails(gate):
    found = failures(launch(unscored=COUNTRY == "BR", baseline="a"), gate | EVERY_COUNTRY)
    assert list(found) == [("b", "country=BR")]
    assert "no score" in found["b", "country=BR"]


def test_a_country_that_the_baseline_did_not_score_fails():
    result = launch(unscored=COUNTRY == "BR", baseline="b")
    found = failures(result, {"max_drop_vs_baseline": 0.05} | EVERY_COUNTRY)
    assert "a baseline that has no score" in found["a", "country=BR"]


def test_a_model_that_scored_hardly_any_rows_fails():
    result = launch(unscored=np.arange(ROWS) >= 40)
    assert {model for model, _ in failures(result, {"min": 0.7})} == {"b"}


def test_a_model_that_skipped_many_of_a_rare_class_fails():
    table = {"y": [1, 1, 0], "s": [0.9, None, 0.1], "n": [320, 180, 20_000]}
    result = evaluated(table, label="y", scores="s", count="n")
    assert "180 of 500 positives" in failures(result, {"min": 0.9})["s", "overall"]


def test_many_missing_scores_fail_unless_a_gate_allows_them():
    result = launch(unscored=np.arange(ROWS) < ROWS / 5)
    gate = {"min": 0.7, "segments": "overall"}
    assert list(failures(result, gate)) == [("b", "overall")]
    assert failures(result, gate, {"max_missing_share": 0.15})
    assert not failures(result, gate, {"max_missing_share": 0.25})


@pytest.mark.parametrize(("lost", "word"), [("unlabelled", "label"), ("negative", "positives")])
def test_a_country_that_lost_its_labels_or_a_class_fails(lost, word):
    found = failures(launch(**{lost: COUNTRY == "BR"}), {"min": 0.7} | EVERY_COUNTRY)
    assert found.keys() == {("a", "country=BR"), ("b", "country=BR")}
    assert word in found["a", "country=BR"]


def test_a_small_country_is_unjudged_and_counted_unless_it_is_listed():
    is_tiny = np.arange(ROWS) < 5
    result = launch(negative=is_tiny, country=np.where(is_tiny, "VA", COUNTRY))

    (verdict,) = judge(result, [{"min": 0.7} | EVERY_COUNTRY])
    assert (verdict["passed"], verdict["summary"]) == (True, "all 10 passed; 2 not judged")
    listed = {"min": 0.7, "segments": ["country=US", "country=VA"], "models": "a"}
    assert failures(result, listed) == {("a", "country=VA"): "has no positives"}


def long_table(is_kept, **options):
    y = np.arange(2 * ROWS) // 5 % 2
    table = {"y": y, "s": y, "m": np.repeat(["a", "b"], ROWS), "country": np.tile(COUNTRY, 2)}
    rows = {name: column[is_kept(table["m"], table["country"])] for name, column in table.items()}
    return evaluated(rows, label="y", scores="s", model="m", segments=["country"], **options)


def test_a_long_tables_model_fails_where_only_it_has_no_rows_unless_each_has_its_own():
    lacking = long_table(lambda model, country: (model == "a") | (country != "BR"))
    assert failures(lacking, {"min": 0.7}) == {
        ("b", "country=BR"): "has no rows, where the other models lead one to expect 3,200"
    }
    assert not failures(
        long_table(lambda m, country: (m == "a") == (country == "BR")), {"min": 0.7}
    )


def test_a_country_with_no_weight_fails():
    y = np.arange(ROWS) % 2
    table = {"y": y, "s": y, "country": COUNTRY, "w": (COUNTRY != "BR") * 1.0}
    result = evaluated(table, label="y", scores="s", weight="w", segments=["country"])
    assert failures(result, {"min": 0.7}) == {("s", "country=BR"): "has weight 0 in 4,000 rows"}


def test_a_country_that_only_the_reference_has_fails_the_gates_against_it():
    result = launch(country=np.where(COUNTRY == "BR", "US", COUNTRY), reference=launch())
    for gate in ({"max_psi": 0.25}, {"max_drop_vs_reference": 0.05, "significant": True}):
        assert failures(result, gate).keys() == {("a", "country=BR"), ("b", "country=BR")}
    assert not failures(result, {"max_psi": 0.25, "segments": "overall"})
    assert not failures(result, {"min": 0.7})
    all_new = launch(country=np.char.lower(COUNTRY), reference=launch())
    assert not failures(all_new, {"max_psi": 0.25})


def graded(*grades, **options):
    """Each grade is a probability, its rows, and how many of them are positive."""
    p, n, k = zip(*grades, strict=True)
    table = {"grade": list("abcd"[: len(p)]), "p": p, "thrice": np.multiply(p, 3), "n": n, "k": k}
    return evaluated(table, count="n", positive_count="k", segments=["grade"], **options)


def test_calibration_is_judged_where_positives_are_few_or_none(tmp_path):
    grades = (0.001, 4000, 28), (0.0118, 10_000, 18), (0.011, 100_000, 0), (0.001, 2000, 1)
    result = graded(*grades, scores=["p", "thrice"], probabilities="p")
    gate = {"metric": "calibration_ratio", "segmentations": "grade"}

    assert list(failures(result, gate | {"min": 0.8})) == [("p", "grade=a")]
    saved = result.save(tmp_path, gates=[gate | {"max": 1.25}])
    assert list(saved.verdicts[0]["failing"]) == ["grade=c", "grade=b"]
    assert saved.verdicts[0]["not_judged"] == 1
    assert load(tmp_path).verdicts == saved.verdicts


@pytest.mark.parametrize("rule", ["min_gain_vs_baseline", "max_drop_vs_baseline"])
def test_a_ratio_is_better_the_nearer_it_is_to_one(rule):
    models = {"scores": ["p", "thrice"], "probabilities": ["p", "thrice"]}
    gate = {"metric": "calibration_ratio", rule: 0.05, "segments": "overall"}
    grades = (0.1, 10_000, 1000), (0.2, 10_000, 2000)

    (cause,) = failures(graded(*grades, **models, baseline="p"), gate).values()
    assert cause.startswith(f"calibration_ratio is {np.log(3):.4g} further from 1 than")
    assert not failures(graded(*grades, **models, baseline="thrice"), gate)


def test_a_miscalibrated_small_sample_is_still_too_small_for_its_auc():
    result = graded((0.0118, 10_000, 18), (0.1, 10_000, 1000), scores="p", probabilities="p")
    assert list(failures(result, {"min": 0.7, "segmentations": "grade"})) == [("p", "grade=b")]
