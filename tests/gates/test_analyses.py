"""Gates on the figures of further analyses, through the engine."""

import dataclasses

import pytest

from auc_spark.errors import OptionError
from auc_spark.gates import judge, with_gate_targets
from tests.engines import evaluated
from tests.gates.typed_in import OPTIONS, outcome, result_of, row


def of_counts(positives, negatives, **options):
    """How many rows of each class have the scores 1, 2 and 3."""
    table = {"y": [1, 1, 1, 0, 0, 0], "s": [1, 2, 3] * 2, "n": [*positives, *negatives]}
    return evaluated(table, label="y", scores="s", count="n", **options)


def causes(result, **gate):
    (verdict,) = judge(result, [gate])
    assert verdict["passed"] == (not verdict["failures"])
    return [failure["cause"] for failure in verdict["failures"]]


REFERENCE = ([100, 300, 800], [900, 700, 200])


def test_a_shift_of_population_fails_on_psi_and_a_decay_only_on_its_drop():
    reference = of_counts(*REFERENCE)
    shifted = of_counts([50, 600, 400], [450, 1400, 100], reference=reference)
    decayed = of_counts([250, 300, 650], [750, 700, 350], reference=reference)

    assert causes(shifted, max_psi=0.25) == ["psi is 0.4621, above 0.25"]
    assert causes(decayed, max_psi=0.25) == []
    assert causes(decayed, max_drop_vs_reference=0.05, significant=True) == [
        "auc is 0.1389 below the reference's, and 0.05 is allowed"
    ]


def test_a_drop_against_the_reference_that_is_noise_is_excused_by_significant():
    today = of_counts([11, 30, 79], [89, 70, 21], reference=of_counts(*REFERENCE))
    assert len(causes(today, max_drop_vs_reference=0.001)) == 1
    assert causes(today, max_drop_vs_reference=0.001, significant=True) == []


def test_psi_is_judged_in_a_large_sample_with_few_positives():
    today = of_counts([1, 1, 1], [100, 100, 2000], reference=of_counts(*REFERENCE))
    assert len(causes(today, max_psi=0.25)) == 1


def test_gates_judge_the_primary_metric_unless_they_name_another():
    options = dataclasses.replace(OPTIONS, unit="user", primary_metric="gauc")
    test = {"difference": -0.05, "p_value": 0.0, "p_adjusted": 0.0}
    test |= {"gauc_difference": 0.1, "gauc_p_value": 0.001, "gauc_p_adjusted": 0.001}
    metrics = row(model="v1", auc=0.85, gauc=0.6), row(auc=0.8, gauc=0.7)
    result = result_of(*metrics, options=options, comparisons=[row(**test)])

    assert causes(result, min=0.65) == ["gauc is 0.6, below 0.65"]
    assert causes(result, min_gain_vs_baseline=0.05, significant=True) == []
    assert len(causes(result, min_gain_vs_baseline=0.05, metric="auc")) == 1


def test_a_loss_drops_when_it_rises():
    options = dataclasses.replace(OPTIONS, probabilities=("v1", "v2"))
    worse = result_of(row(model="v1", log_loss=0.3), row(log_loss=0.4), options=options)
    better = result_of(row(model="v1", log_loss=0.3), row(log_loss=0.2), options=options)

    assert causes(worse, metric="log_loss", max_drop_vs_baseline=0.05) == [
        "log_loss is 0.1 above the baseline's, and 0.05 is allowed"
    ]
    assert causes(better, metric="log_loss", min_gain_vs_baseline=0.05) == []
    assert not outcome(worse, better, metric="log_loss", max_drop_vs_previous=0.05)[0]
    assert outcome(better, worse, metric="log_loss", max_drop_vs_previous=0.05)[0]


def test_an_operating_point_is_held_to_its_earlier_date(tmp_path):
    gate = {"metric": "precision", "at_top_count": 1000, "max_drop_vs_previous": 0.1}
    counts = with_gate_targets(OPTIONS, [gate]).top_counts
    of_counts(*REFERENCE, top_counts=counts).save(tmp_path, date="2027-01-01")
    today = of_counts([250, 300, 650], [750, 700, 350], top_counts=counts)

    (verdict,) = today.save(tmp_path, date="2027-01-02", gates=[gate]).verdicts
    assert verdict["failures"][0]["value"] == pytest.approx(0.8 - 0.65)


@pytest.mark.parametrize(
    ("gate", "needed"),
    [
        ({"metric": "brier"}, "probabilities"),
        ({"metric": "amount_recall", "at_fpr": 0.1}, "amount"),
    ],
)
def test_a_metric_that_the_job_does_not_compute_names_its_option(gate, needed):
    with pytest.raises(OptionError, match=f"needs the option `{needed}`"):
        with_gate_targets(OPTIONS, [gate | {"max": 1}])


def test_swaps_are_judged_by_outcome_and_only_for_challengers():
    table = {"y": [1, 1, 1, 0, 0], "n": [113, 71, 50, 9, 200]}
    table |= {"old": [0, 1, 1, 1, 0], "new": [1, 0, 1, 0, 0]}
    job = {"label": "y", "scores": ["old", "new"], "count": "n", "baseline": "old"}
    result = evaluated(table, **job, swaps=True, thresholds=0.5)
    gate = {"metric": "only_baseline", "at_threshold": 0.5, "segments": "overall"}

    assert causes(result, **gate, max=5) == [
        "only_baseline at threshold 0.5 is 71, above 5 (outcome positive)",
        "only_baseline at threshold 0.5 is 9, above 5 (outcome negative)",
    ]
    assert causes(result, **gate, max=9, outcome="negative") == []


def test_with_folds_a_gain_must_hold_across_them():
    # `new` ranks perfectly under two seeds and not at all under the third; `old` gives 0.75.
    y, seed = [1, 1, 0, 0] * 3, [1] * 4 + [2] * 4 + [3] * 4
    table = {"y": y, "seed": seed, "old": [4, 2, 3, 1] * 3, "new": [*y[:8], 1, 0, 1, 0]}
    job = {"label": "y", "scores": ["old", "new"], "count": "n", "baseline": "old"}
    stacked, folded = (evaluated(table | {"n": [999] * 12}, **job, fold=f) for f in (None, "seed"))
    gate = {"min_gain_vs_baseline": 0.01, "significant": True}

    assert causes(stacked, **gate) == []
    assert causes(folded, **gate) == ["auc is 0.08333 above the baseline's, but not significantly"]
    assert causes(folded, metric="mean_auc", min=0.8) == ["mean_auc is 0.75, below 0.8"]
