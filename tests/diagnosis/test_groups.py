"""Protected groups."""

import numpy as np
import pyarrow as pa
import pytest

from tests.diagnosis.support import DOMINANT, diagnosed, drawn, expit, found, kinds, scored, warned

AT_A_THRESHOLD = {"protected": ["c"], "thresholds": [0.3]}


def raised(rows, where, by=0.8):
    return scored(rows, expit(rows["logit"] + by), where)


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"unit": "user"}])
def test_identical_groups_rarely_raise_a_warning(options):
    def run(seed):
        rows = drawn(seed, rows=10_000, shares=(0.125,) * 8)
        random = np.random.default_rng(seed + 100)
        rows |= {"w": random.lognormal(0, 1.5, 10_000), "user": random.zipf(1.2, 10_000) % 2**40}
        return diagnosed(rows, **AT_A_THRESHOLD, **options)

    assert sum(any("unequal" in kind for kind in kinds(run(seed))) for seed in range(10)) <= 1


def test_a_large_unequal_group_does_not_make_the_others_unequal():
    rows = drawn(shares=DOMINANT)
    diagnosis = diagnosed(raised(rows, rows["c"] == 0), **AT_A_THRESHOLD)
    assert warned(diagnosis) == [("unequal_errors", "c=0")]
    assert diagnosis.findings[0].also == ("unequal_selection", "unequal_scores")
    assert "at the threshold 0.3" in diagnosis.findings[0].text


def test_a_group_that_scores_high_and_one_that_scores_low_are_both_named():
    rows = drawn(shares=(0.125,) * 8)
    rows = raised(raised(rows, rows["c"] == 0), rows["c"] == 1, -0.8)
    assert sorted(found(diagnosed(rows, protected=["c"]), "unequal_scores").segments) == [
        "c=0",
        "c=1",
    ]


def test_with_no_threshold_given_only_the_scores_are_judged():
    rows = drawn()
    diagnosis = diagnosed(raised(rows, rows["c"] == 0), protected=["c"])
    assert warned(diagnosis) == [("unequal_scores", "c=0")]
    assert diagnosis.findings[0].also == ()
    assert not diagnosis.groups["tpr_gap_fails"].any()


def test_groups_that_differ_only_at_a_default_target_are_alike():
    rows = drawn()
    rows = scored(rows, 0.5, (rows["c"] == 0) & (rows["s"] > 0.5))
    assert "unequal_errors" not in kinds(diagnosed(rows, **AT_A_THRESHOLD))
    assert "unequal_errors" in kinds(diagnosed(rows, protected=["c"], fpr_targets=[0.01]))


def test_a_true_or_false_column_is_one_group_and_two_values_are_told_once():
    rows = drawn()
    rows = raised(rows, rows["c"] == 0)
    rows["muslim"] = pa.array(rows["c"] == 0, mask=rows["c"] == 3)
    assert warned(diagnosed(rows, protected=["muslim"])) == [("unequal_scores", "muslim=true")]
    rows["sex"] = np.where(rows["c"] == 0, "f", "m")
    assert len(found(diagnosed(rows, protected=["sex"]), "unequal_scores").segments) == 1


def test_a_rate_of_zero_is_tested_against_the_others_rate():
    rows = drawn(rows=10_000)
    rows = scored(rows, rows["s"] * 0.29, rows["c"] == 0)
    finding = found(diagnosed(rows, **AT_A_THRESHOLD), "unequal_errors")
    assert finding.segments == ("c=0",)
    assert "PR 0.0% against" in finding.text
