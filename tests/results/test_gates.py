import pyarrow as pa
import pytest

from auc_spark.errors import OptionError
from auc_spark.options import Options
from auc_spark.results import NoResultError, Result, RunInfo, load
from auc_spark.results.gates import judge, read_gates, read_verdicts, with_gate_targets
from auc_spark.schema import table_schemas
from tests.results.samples import in_spark, sample

OPTIONS = Options(label="y", scores=("v1", "v2"), segments=(("country",),), baseline="v1")
USUAL = {"rows": 1000, "missing_label": 0, "missing_score": 0, "small_sample": False}


def row(country=None, model="v2", **values):
    segmentation, segment = ("country", f"country={country}") if country else ("overall",) * 2
    return {"model": model, "segmentation": segmentation, "segment": segment} | USUAL | values


def result_of(*metrics, **others):
    rows = {"metrics": list(metrics)} | others
    tables = {
        name: pa.Table.from_pylist(rows.get(name, []), schema)
        for name, schema in table_schemas(OPTIONS).items()
    }
    return Result(None, tables, RunInfo(OPTIONS, OPTIONS.scores, "1", 0.5, 1000))


def outcome(result, previous=None, **gate):
    """Passed, judged, not judged, and the segments that failed."""
    (verdict,) = judge(result, [gate], previous and previous.held["metrics"])
    failed = [failure["segment"].removeprefix("country=") for failure in verdict["failures"]]
    return verdict["passed"], verdict["judged"], verdict["not_judged"], failed


MIXED = result_of(
    row(auc=0.8, ks=0.5),
    row("US", auc=0.69, ks=0.3),
    row("FR", auc=0.6, ks=0.2, missing_label=100, missing_score=150),
    row("IS", auc=0.1, ks=0.1, small_sample=True, rows=12),
    row("VA", auc=None, small_sample=True, rows=0, missing_score=3),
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
        ({"metric": "missing_score", "max": 2}, (False, 5, 0, ["FR", "VA"])),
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
    assert verdict["failures"] == [
        {
            "model": "v2",
            "segmentation": "country",
            "segment": "country=FR",
            "value": 0.6,
            "limit": 0.65,
        }
    ]


def test_a_gate_that_judged_nothing_fails():
    assert outcome(MIXED, min=0, segments="country=IS") == (False, 0, 1, [])


def test_a_named_segment_or_model_that_is_absent_fails_its_gate():
    assert outcome(MIXED, min=0, segments=["country=US", "country=UK"]) == (False, 2, 0, ["UK"])
    assert outcome(MIXED, min=0, models=["v1", "v2"]) == (False, 4, 2, [""])


def test_all_failures_are_counted_and_the_worst_are_listed():
    (verdict,) = judge(result_of(*(row(n, auc=1 / n) for n in range(2, 202))), [{"min": 0.9}])
    assert (verdict["failed"], len(verdict["failures"])) == (200, 50)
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


def test_a_drop_against_the_previous_date_is_tested_with_holms_correction():
    # The errors add to 0.05, so z is 4, 2.1 and 2: p is 0.00006, 0.036 and 0.046 before Holm.
    today = {"a": 0.7, "b": 0.795, "c": 0.8}
    previous = result_of(
        *(row(name, auc=0.9, auc_se=0.03) for name in today),
        row("was small", auc=1, small_sample=True),
    )
    result = result_of(
        *(row(name, auc=auc, auc_se=0.04) for name, auc in today.items()),
        row("was small", auc=0.5),
        row("new", auc=0.5),
    )

    gate = {"max_drop_vs_previous": 0.02}
    assert outcome(result, previous, **gate) == (False, 3, 2, ["a", "b", "c"])
    assert outcome(result, previous, **gate, significant=True) == (False, 3, 2, ["a"])
    assert outcome(result, previous, **gate, significant=True, segments="country=c")[3] == ["c"]


def test_the_previous_date_is_the_latest_saved_before_this_one(tmp_path):
    gate = {"max_drop_vs_previous": 0.5}
    lenient = gate | {"allow_first_date": True}
    first = sample(2).save(tmp_path, date="2027-01-01", gates=[gate, lenient])
    for date in ("2027-01-03", "2027-01-07", "2027-01-09"):
        sample(2).save(tmp_path, date=date)
    backfill = sample(2).save(tmp_path, date="2027-01-07", gates=[gate])

    assert [verdict["passed"] for verdict in first.verdicts] == [False, True]
    assert "no earlier date" in first.verdicts[0]["summary"]
    assert backfill.passed
    assert "(against 2027-01-03)" in backfill.verdicts[0]["summary"]


def test_without_a_date_a_gate_on_the_previous_one_never_passes(tmp_path):
    gate = {"max_drop_vs_previous": 0.5, "allow_first_date": True}
    assert not sample(2).save(tmp_path, gates=[gate]).passed
    assert not judge(sample(2), [gate])[0]["passed"]


def test_a_failed_result_is_saved_and_its_verdict_is_its_own_runs_only(tmp_path):
    saved = sample(2).save(tmp_path, gates=[{"min": 0.5}, {"min": 0.99}], run_id="monday")

    assert not saved.passed
    assert read_verdicts(tmp_path, run_id="monday") == saved.verdicts == load(tmp_path).verdicts
    with pytest.raises(NoResultError, match="not that of run 'tuesday'"):
        read_verdicts(tmp_path, run_id="tuesday")


def test_gates_add_the_fpr_targets_that_they_read():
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
        ({"min": 0.7, "significant": True}, "`significant` needs"),
        ({"min": 0.7, "allow_first_date": True}, "`allow_first_date` needs"),
        ({"min": 0.7, "metric": "gauc"}, "needs the option `unit`"),
        ({"min": 0.7, "metric": "gin"}, "Did you mean 'gini'"),
        ({"min": 0.7, "models": "v3"}, "no model 'v3'"),
        ({"min": 0.7, "segmentations": "device"}, "no segmentation 'device'"),
        ({"max_drop_vs_baseline": 0.1}, "needs the option `baseline`"),
        ("auc > 0.7", "Expected a table"),
    ],
)
def test_a_gate_that_cannot_work_is_refused_before_the_run(gate, message):
    with pytest.raises(OptionError, match=message):
        with_gate_targets(Options(label="y", scores=("v1",)), [gate])
