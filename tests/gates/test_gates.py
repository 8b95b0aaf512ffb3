import dataclasses

import pytest

from auc_spark.errors import OptionError
from auc_spark.gates import judge, read_gates, with_gate_targets
from auc_spark.options import Options
from auc_spark.results import NoResultError, load
from auc_spark.results.verdicts import read_verdicts
from tests.gates.typed_in import OPTIONS, outcome, result_of, row
from tests.results.samples import in_spark, sample

MIXED = result_of(
    row(auc=0.8, ks=0.5),
    row("US", auc=0.69, ks=0.3),
    row("FR", auc=0.6, ks=0.2, missing_label=230, missing_score=20),
    row("IS", auc=0.1, ks=0.1, small_sample=True, rows=12),
    row("VA", auc=None, small_sample=True, rows=1, missing_label=1),
)


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ({"min": 0.7}, (False, 3, 2, ["FR", "US"])),
        ({"min": 0.6}, (True, 3, 2, [])),
        ({"metric": "ks", "max": 0.4}, (False, 3, 2, ["overall"])),
        ({"min": 0.7, "segments": "overall"}, (True, 1, 0, [])),
        ({"min": 0.65, "segmentations": "country"}, (False, 2, 2, ["FR"])),
        ({"min": 0.5, "segmentations": "overall", "segments": "country=US"}, (True, 2, 0, [])),
        ({"min_rows": 100}, (False, 5, 0, ["VA", "IS"])),
        ({"metric": "missing_score", "max": 2}, (False, 5, 0, ["FR"])),
        ({"max_missing_share": 0.2}, (False, 5, 0, ["VA"])),
        ({"max_missing_share": 0.19}, (False, 5, 0, ["VA", "FR"])),
    ],
)
def test_limits_list_the_worst_first_and_spare_small_samples_only_on_ranking(gate, expected):
    assert outcome(MIXED, **gate) == expected


def test_a_failure_says_where_and_by_how_much():
    (verdict,) = judge(MIXED, [{"min": 0.65, "name": "Floor"}])
    assert verdict["name"] == "Floor"
    assert verdict["summary"] == "auc at least 0.65: 1 of 3 failed; 2 not judged"
    assert (verdict["demand"], verdict["scope"]) == (
        "auc at least 0.65",
        "every model; every segment",
    )
    assert verdict["failures"] == [
        {
            "model": "v2",
            "segmentation": "country",
            "segment": "country=FR",
            "value": 0.6,
            "limit": 0.65,
            "cause": "auc is 0.6, below 0.65",
        }
    ]


def test_a_gate_that_judged_nothing_fails():
    result = result_of(row(auc=0.8), row("IS", auc=0.9, small_sample=True))
    assert outcome(result, min=0, segmentations="country") == (False, 0, 1, [])


def test_a_listed_segment_that_cannot_be_judged_fails_its_gate():
    (verdict,) = judge(MIXED, [{"min": 0, "segments": ["country=US", "country=IS"]}])
    assert verdict["summary"] == "1 of 2 failed, 1 for lack of data"
    assert [(f["segment"], f["cause"]) for f in verdict["failures"]] == [
        ("country=IS", "is a small sample")
    ]


def test_a_named_segment_or_model_that_is_absent_fails_its_gate():
    assert outcome(MIXED, min=0, segments=["country=US", "country=UK"]) == (False, 2, 0, ["UK"])
    assert outcome(MIXED, min=0, models=["v1", "v2"]) == (False, 4, 2, [""])


def test_all_failures_are_listed_with_the_worst_first():
    (verdict,) = judge(result_of(*(row(n, auc=1 / n) for n in range(2, 202))), [{"min": 0.9}])
    assert (verdict["failed"], len(verdict["failures"])) == (200, 200)
    assert verdict["failures"][0]["segment"] == "country=201"


def test_tpr_is_read_at_the_gates_own_fpr():
    points = [
        row(rule="fpr", target=0.01, tpr=0.3),
        row(rule="fpr", target=0.1, tpr=0.6),
        row(rule="overall_fpr", target=0.1, tpr=0.1),
        row("IS", rule="fpr", target=0.1, tpr=0),
    ]
    result = result_of(row(), row("IS", small_sample=True), operating_points=points)
    assert outcome(result, min_tpr=0.5, at_fpr=0.1) == (True, 1, 1, [])
    assert outcome(result, min_tpr=0.5, at_fpr=0.01) == (False, 1, 1, ["overall"])
    with pytest.raises(OptionError, match=r"add 0\.2 to `fpr_targets`"):
        outcome(result, min_tpr=0.5, at_fpr=0.2)


@pytest.mark.core
def test_tables_in_spark_get_the_same_verdict(spark):
    points = [row(rule="fpr", target=0.1, tpr=0.4), row(rule="fpr", target=0.01, tpr=0.9)]
    result = in_spark(spark, result_of(row(), operating_points=points))
    assert outcome(result, min_tpr=0.5, at_fpr=0.1) == (False, 1, 0, ["overall"])


def test_a_drop_against_the_baseline_is_that_of_the_paired_comparison():
    tests = {
        "sure": {"difference": -0.05, "p_value": 0.001, "p_adjusted": 0.004},
        "noise": {"difference": -0.04, "p_value": 0.03, "p_adjusted": 0.09},
        "untestable": {"difference": -0.03},
        "tiny": {"difference": 0.79 - 0.8, "p_value": 0.0, "p_adjusted": 0.0},
        "better": {"difference": 0.2, "p_value": 0.0, "p_adjusted": 0.0},
        "few shared": {"difference": -0.5, "p_value": 0.01},
    }
    metrics = [row(name, model, auc=0.8) for name in tests for model in ("v1", "v2")]
    result = result_of(*metrics, comparisons=[row(name, **test) for name, test in tests.items()])

    gate = {"max_drop_vs_baseline": 0.01}
    assert outcome(result, **gate) == (False, 5, 1, ["sure", "noise", "untestable"])
    assert outcome(result, **gate, significant=True) == (False, 5, 1, ["sure", "untestable"])


def test_any_metric_can_be_held_to_the_baseline():
    result = result_of(row(model="v1", ks=0.5), row(ks=0.4), row("new", ks=0.1))
    assert outcome(result, metric="ks", max_drop_vs_baseline=0.05) == (False, 1, 1, ["overall"])


@pytest.mark.parametrize(
    ("gate", "cause"),
    [
        (
            {"max_missing_share": 0.1, "segments": "country=FR"},
            "20% of the rows lack a label or a score, above 10%",
        ),
        ({"min_rows": 5000, "segments": "overall"}, "has 1,000 rows, fewer than 5,000"),
        ({"min": 0.7, "segments": "country=UK"}, "is not in the result"),
        ({"metric": "ks", "max": 0.4}, "ks is 0.5, above 0.4"),
    ],
)
def test_a_failure_gives_its_cause_in_words(gate, cause):
    assert judge(MIXED, [gate])[0]["failures"][0]["cause"] == cause


def test_a_value_that_just_fails_does_not_read_as_the_limit():
    (verdict,) = judge(result_of(row(auc=0.699996)), [{"min": 0.7}])
    assert verdict["failures"][0]["cause"] == "auc is 0.699996, below 0.7"


def test_a_gate_that_judged_nothing_names_the_segment_and_the_cause():
    result = result_of(
        row("VA", small_sample=True, undefined_reason="no positives"),
        row("IS", auc=0.9, small_sample=True),
    )
    (verdict,) = judge(result, [{"min": 0.5}])
    assert "for v2, country=VA has no positives" in verdict["summary"]
    assert [gap["cause"] for gap in verdict["unjudged"]] == [
        "has no positives",
        "is a small sample",
    ]


def test_every_failing_segment_is_saved_but_not_in_run_json(tmp_path):
    saved = sample(40).save(tmp_path, gates=[{"min": 0.5}, {"min": 0.99}])

    (_, verdict) = load(tmp_path).verdicts
    assert verdict == saved.verdicts[1]
    assert (verdict["failed"], len(verdict["failures"]), len(verdict["failing"])) == (82, 82, 41)
    assert all(sorted(models) == ["v1", "v2"] for models in verdict["failing"].values())
    assert (tmp_path / "latest/run.json").read_text().count("part=") <= 50


def test_a_launch_needs_its_gain_and_with_significant_its_proof():
    tests = {
        "sure": {"difference": 0.05, "p_value": 0.001, "p_adjusted": 0.004},
        "noise": {"difference": 0.04, "p_value": 0.03, "p_adjusted": 0.09},
        "untestable": {"difference": 0.03},
        "slight": {"difference": 0.005, "p_value": 0.0, "p_adjusted": 0.0},
        "worse": {"difference": -0.2, "p_value": 0.0, "p_adjusted": 0.0},
    }
    metrics = [row(name, model, auc=0.8) for name in tests for model in ("v1", "v2")]
    result = result_of(*metrics, comparisons=[row(name, **test) for name, test in tests.items()])

    gate = {"min_gain_vs_baseline": 0.01}
    assert outcome(result, **gate) == (False, 5, 0, ["worse", "slight"])
    (verdict,) = judge(result, [gate | {"significant": True}])
    assert [(f["segment"], f["cause"]) for f in verdict["failures"]] == [
        ("country=worse", "auc is 0.2 below the baseline's, and a gain of 0.01 is needed"),
        ("country=slight", "auc is 0.005 above the baseline's, and a gain of 0.01 is needed"),
        ("country=untestable", "auc is 0.03 above the baseline's, but not significantly"),
        ("country=noise", "auc is 0.04 above the baseline's, but not significantly"),
    ]


def test_any_column_of_any_operating_point_is_judged_in_its_own_direction():
    points = [
        row(model="v1", rule="tpr", target=0.9, fpr=0.2, precision=0.5),
        row(rule="tpr", target=0.9, fpr=0.3, precision=0.6),
        row(rule="tpr", target=0.8, fpr=0.1, precision=0.9),
        row(rule="youden", fpr=0.05),
    ]
    result = result_of(row(model="v1"), row(), operating_points=points)

    assert outcome(result, metric="precision", at_tpr=0.9, min=0.55) == (False, 2, 0, ["overall"])
    assert outcome(result, metric="fpr", at="youden", max=0.05) == (True, 1, 1, [])
    assert outcome(result, metric="precision", at_tpr=0.9, min_gain_vs_baseline=0.1)[0]
    (verdict,) = judge(result, [{"metric": "fpr", "at_tpr": 0.9, "max_drop_vs_baseline": 0.05}])
    assert verdict["name"] == "fpr at TPR 0.9 at most 0.05 above the baseline"
    cause = "fpr at TPR 0.9 is 0.1 above the baseline's, and 0.05 is allowed"
    assert verdict["failures"][0]["cause"] == cause


def test_a_failed_result_is_saved_and_its_verdict_is_its_own_runs_only(tmp_path):
    saved = sample(2).save(tmp_path, gates=[{"min": 0.5}, {"min": 0.99}], run_id="monday")

    assert not saved.passed
    assert read_verdicts(tmp_path, run_id="monday") == saved.verdicts == load(tmp_path).verdicts
    with pytest.raises(NoResultError, match="not that of run 'tuesday'"):
        read_verdicts(tmp_path, run_id="tuesday")


def test_gates_add_the_targets_that_they_read():
    by_model = dataclasses.replace(OPTIONS, thresholds={"v1": (0.5,)})
    gate = {"metric": "precision", "at_threshold": 0.5, "min": 0.1}
    assert with_gate_targets(by_model, [gate]).thresholds == {"v1": (0.5,), "v2": (0.5,)}
    gates = read_gates([{"min_tpr": 0.5, "at_fpr": 0.05}, {"min_tpr": 0.5, "at_fpr": 0.1}])
    assert with_gate_targets(OPTIONS, gates).fpr_targets == (0.001, 0.01, 0.1, 0.05)


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({}, "exactly one of"),
        ({"min": 0.7, "min_rows": 5}, "this has min and min_rows"),
        ({"min_row": 5}, "Did you mean 'min_rows'"),
        ({"min": float("nan")}, "expected a number"),
        ({"min_tpr": 0.5}, "go together"),
        ({"min_rows": 5, "metric": "ks"}, "no meaning"),
        ({"min": 0.7, "metric": "ks", "significant": True}, "`significant` needs"),
        ({"min": 0.7, "last": 1}, "`last` needs"),
        ({"max_drop_vs_previous": 0, "last": 1}, "`last` has no meaning"),
        ({"min": 0.7, "outcome": "positive"}, "has no `outcome`"),
        ({"min": 0.7, "table": "curves"}, "no table to judge"),
        ({"min_tpr": 0.7, "at_reference_fpr": 0.1}, "needs the option `reference`"),
        ({"min": 0.7, "allow_first_date": True}, "`allow_first_date` needs"),
        ({"min": 0.7, "metric": "gauc"}, "needs the option `unit`"),
        ({"min": 0.7, "metric": "gin"}, "Did you mean 'gini'"),
        ({"min": 0.7, "models": "v3"}, "no model 'v3'"),
        ({"min": 0.7, "segmentations": "device"}, "no segmentation 'device'"),
        ({"max_drop_vs_baseline": 0.1}, "needs the option `baseline`"),
        ({"min": 0.7, "since": "2027-01-01"}, "`since` needs"),
        ({"max_drop_vs_previous": 0, "since": "May"}, "`since`: expected a day"),
        ({"min": 0.7, "metric": "precision"}, "needs an operating point"),
        ({"min": 0.7, "at_tpr": 0.9}, "with `metric`"),
        ({"min_tpr": 0.7, "at_fpr": 0.1, "at": "youden"}, "one operating point"),
        ({"max_psi": 0.2}, "needs the option `reference`"),
        ("auc > 0.7", "Expected a table"),
    ],
)
def test_a_gate_that_cannot_work_is_refused_before_the_run(gate, message):
    with pytest.raises(OptionError, match=message):
        with_gate_targets(Options(label="y", scores=("v1",)), [gate])
