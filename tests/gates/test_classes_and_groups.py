"""Several classes, several labels and protected groups, through gates, saving and the terminal."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from auc_spark.cli import main
from auc_spark.errors import OptionError
from auc_spark.gates import judge, with_gate_targets
from auc_spark.results import OutputError, history, load
from tests.engines import evaluated
from tests.gates.typed_in import OPTIONS
from tests.results.samples import contents


@cache
def three_classes():
    """Classes a and b are ranked perfectly, and c not at all."""
    y = np.array(["a", "b", "c"] * 40)
    table = {"y": y, "pa": (y == "a") * 1.0, "pb": (y == "b") * 1.0, "pc": np.zeros(120)}
    return evaluated(table, label="y", classes=["a", "b", "c"], scores={"m": ["pa", "pb", "pc"]})


@cache
def two_groups():
    """At 0.5, half of group a is flagged and a quarter of group b."""
    table = {
        "g": ["a", "a", "b", "b", "b"],
        "y": [1, 0, 1, 1, 0],
        "s": [0.9, 0.1, 0.9, 0.2, 0.1],
        "n": [100, 100, 50, 50, 100],
    }
    return evaluated(table, label="y", scores="s", count="n", protected="g", thresholds=0.5)


def outcome(result, **gate):
    (verdict,) = judge(result, [gate])
    return verdict["judged"], [(row["segment"], row["cause"]) for row in verdict["failures"]]


def test_each_class_is_judged_and_a_failure_names_it():
    result = three_classes()
    assert outcome(result, min=0.7) == (3, [("overall", "auc is 0.5, below 0.7")])
    assert judge(result, [{"min": 0.7}])[0]["failures"][0]["class"] == "c"
    (verdict,) = judge(result, [{"table": "class_pairs", "min": 0.7, "other_class": "a"}])
    assert [failure["class"] for failure in verdict["failures"]] == ["c"]
    assert outcome(result, min=0.7, classes=["a", "b"]) == (2, [])
    assert outcome(result, min_rows=100) == (1, [])
    assert outcome(result, metric="macro_auc", min=0.9) == (
        1,
        [("overall", "macro_auc is 0.8333, below 0.9")],
    )


def test_a_protected_group_is_judged_at_a_shared_threshold():
    gate = {"metric": "selection_ratio", "min": 0.8}
    assert outcome(two_groups(), **gate, at_threshold=0.5) == (
        2,
        [("g=b", "selection_ratio at threshold 0.5 is 0.5, below 0.8")],
    )
    assert outcome(two_groups(), metric="bpsn_auc", min=1) == (2, [])
    for point in ({}, {"at_fpr": 0.1}):
        with pytest.raises(OptionError, match="needs a shared threshold"):
            outcome(two_groups(), **gate, **point)


def test_slices_are_judged_only_by_a_gate_that_names_them():
    random = np.random.default_rng(0)
    y, part = np.arange(8000) % 2, np.array(["a", "b", "c", "d"])[np.arange(8000) // 2000]
    noise = random.normal(size=8000)
    healthy, broken = (
        evaluated(
            {"y": y, "s": noise + y * gap, "part": part}, label="y", scores="s", explore="part"
        )
        for gap in (2, 2 * (part != "d"))
    )
    gate = {"table": "slices", "metric": "p_adjusted", "min": 0.05}

    assert judge(healthy, [gate])[0]["passed"]
    assert [segment for segment, _ in outcome(broken, **gate)[1]] == ["part = 'd'"]
    assert outcome(broken, min=0.7) == (1, [])
    assert len(outcome(broken, min=0.7, segmentations="slice")[1]) == 1


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({"metric": "macro_auc"}, "needs the option `classes`"),
        ({"metric": "bpsn_auc"}, "needs the option `protected`"),
        ({"classes": "a"}, "more than two"),
    ],
)
def test_a_gate_on_an_analysis_that_does_not_run_is_refused(gate, message):
    with pytest.raises(OptionError, match=message):
        with_gate_targets(OPTIONS, [gate | {"min": 0.5}])


@pytest.mark.parametrize(
    ("sample", "table", "metric"),
    [(three_classes, "multiclass", "macro_auc"), (two_groups, "disparities", "bpsn_auc")],
)
def test_they_are_saved_compared_and_reach_the_history(spark, tmp_path, sample, table, metric):
    result = sample()
    gates = [{"max_drop_vs_previous": 0}, {"max_drop_vs_previous": 0, "metric": metric}]
    result.save(tmp_path, date="2027-01-01")
    assert result.save(tmp_path, date="2027-01-02", gates=gates).passed

    loaded = load(tmp_path, "2027-01-02")
    assert (contents(loaded), loaded.info) == (contents(result), result.info)
    assert history(tmp_path, table).count() == 2 * len(result.held[table])


def test_a_job_of_one_class_does_not_erase_one_of_all(tmp_path):
    three_classes().save(tmp_path)
    with pytest.raises(OutputError, match="another job"):
        evaluated({"y": [1, 0], "m": [2, 1]}, label="y", scores="m").save(tmp_path)


def test_models_with_labels_and_rows_of_their_own_are_described(tmp_path, capfd):
    table = {"click": [1, 1, 0, 0], "buy": [1, 0, 0, 0], "token": ["abc123"] * 3 + ["x"]}
    pd.DataFrame(table | {"a": [4, 2, 3, 1], "b": [2, 1, 3, 0]}).to_csv(
        tmp_path / "s.csv", index=False
    )
    flags = [f"--input={tmp_path}/s.csv", f"--output={tmp_path}/out", "--score=a", "--score=b"]
    flags += ["--label=a=click", "--only=b=token = 'abc123'"]

    assert main(["run", *flags, "--label=b=buy"]) == 0
    said = capfd.readouterr().err
    assert "a: higher scores mean positive; click is positive in 50% of the rows used" in said
    assert "b: higher scores mean positive; buy is positive in 33.3% of the rows used" in said
    assert "abc123" not in (tmp_path / "out/latest/run.json").read_text()
    assert main(["run", *flags, "--label=b=click"]) == 2
