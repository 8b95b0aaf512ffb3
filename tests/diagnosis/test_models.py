"""Challengers against a baseline, classes, and what is said of a run as a whole."""

import numpy as np
import pyarrow as pa
import pytest

from tests.diagnosis.support import (
    counted,
    decayed,
    diagnosed,
    drawn,
    found,
    kinds,
    scored,
    warned,
)

PAIR = {"scores": ["s", "new"], "baseline": "s"}


def challenged(rows, new):
    return rows | {"new": new["s"]}


def test_a_challenger_that_is_worse_everywhere_is_flagged_only_where_it_is_far_worse():
    rows = drawn()
    new = decayed(rows, share=np.where(rows["c"] == 2, 0.35, 0.1))
    diagnosis = diagnosed(challenged(rows, new), **PAIR, segments=["c", "channel"])
    assert [each[1:] for each in warned(diagnosis)] == [(), ("c=2",)]
    assert diagnosis.findings[0].headline == "new is worse than s overall"
    assert "worse" in diagnosis.findings[1].kinds


def test_the_finding_and_the_tally_count_the_same_segments():
    rows = drawn(spread=(3, 1, 1, 1))
    new = decayed(rows, rows["c"] == 0, 0.05)
    diagnosis = diagnosed(challenged(rows, new), **PAIR, segments=["c", ["c", "channel"]])
    finding = found(diagnosis, "worse")
    assert (finding.segments, diagnosis.tally(1)) == (("c=0",), (0, 4))
    assert "in 3 other segments" in finding.advice


def test_a_model_is_better_only_if_it_is_so_across_the_folds():
    rows = drawn(shares=(0.2,) * 5)
    old = decayed(rows, share=0.15)
    new = decayed(rows, share=np.array([0.0, 0.5, 0.1, 0.3, 0.05])[rows["c"]])
    stacked = diagnosed(challenged(old, new), **PAIR)
    assert "is worse than" in found(stacked, "versus_baseline").headline
    folds = diagnosed(challenged(old, new), **PAIR, fold="c", segments=["channel"])
    verdict = found(folds, "versus_baseline")
    assert verdict.headline == "new is not clearly different from s across the folds"
    assert warned(folds) == []


def test_a_broken_fold_is_named_and_a_single_fold_tells_nothing():
    rows = drawn(rows=5_000)
    rows = challenged(rows, scored(rows, 0.5, rows["c"] == 3))
    assert warned(diagnosed(rows, **PAIR, fold="c", segments=["channel"])) == [
        ("few_values", "c=3")
    ]
    single = diagnosed(rows | {"c": 0 * rows["c"]}, **PAIR, fold="c")
    assert "cannot be tested" in found(single, "versus_baseline").headline


def test_crossing_curves_claim_nothing_of_the_rest():
    random = np.random.default_rng(0)
    y = random.random(20_000) < 0.3
    noise = random.standard_normal((2, 20_000))
    rows = {"y": y, "s": noise[0] + 1.2 * y, "new": np.where(y, 2 + 2.2 * noise[1], noise[1])}
    text = found(diagnosed(rows, **PAIR), "crossing").text
    assert "new is ahead at FPR" in text
    assert "not shown to be ahead elsewhere" in text


def test_swaps_are_counted_in_words():
    cells = [
        (1, 1, 1, 300),
        (1, 0, 1, 113),
        (1, 1, 0, 71),
        (0, 0, 1, 9),
        (0, 1, 0, 20),
        (0, 0, 0, 900),
    ]
    rows = dict(zip(("y", "s", "new", "n"), zip(*cells, strict=True), strict=True))
    text = found(diagnosed(rows, **PAIR, count="n", swaps=True, thresholds=[0.5]), "swaps").text
    assert "catches 113 positives that s misses, and misses 71 that it catches (p = 0.002)" in text
    assert "adds 9 false alarms and drops 20" in text


def test_a_lead_that_comes_from_ordering_the_segments_is_a_reversal():
    rows = drawn(shares=(0.5, 0.5), spread=0.8, centre=-1)
    rows["y"] &= (rows["c"] == 0) | (rows["chance"] < 0.15)
    rows["new"] = decayed(rows, share=0.2)["s"] + (rows["c"] == 0)
    text = found(diagnosed(rows, **PAIR, segments=["c"]), "reversal").headline
    assert text == "A reversal: new is ahead of s overall, but behind within c"


@pytest.mark.parametrize(("primary", "verdict"), [("auc", "worse"), ("gauc", "better")])
def test_the_primary_metric_gives_the_verdict_and_a_disagreement_is_told(primary, verdict):
    rows = drawn(rows=10_000) | {"user": np.arange(10_000) % 200}
    rows["new"] = rows["logit"] + rows["user"] / 10
    options = {"unit": "user", "primary_metric": primary}
    diagnosis = diagnosed(decayed(rows, share=0.2), **PAIR, **options)
    assert found(diagnosis, "versus_baseline").headline == f"new is {verdict} than s overall"
    assert found(diagnosis, "disagreement").severity == "warning"


def test_an_auc_that_comes_from_telling_units_or_segments_apart_is_pointed_out():
    rows = drawn(rows=10_000, spread=0.01, shares=(0.5, 0.5), centre=0)
    rows["y"] &= (rows["c"] == 0) | (rows["chance"] < 0.2)
    rows |= {"s": rows["s"] - rows["c"], "user": np.arange(10_000) % 100 + 100 * rows["c"]}
    diagnosis = diagnosed(rows, unit="user", segments=["c"])
    assert {"between_units", "between_segments"} <= kinds(diagnosis)


def test_a_low_gauc_is_held_against_the_other_segments():
    rows = drawn() | {"user": np.arange(40_000) % 500}
    rows = decayed(rows, rows["c"] == 0, 0.8)
    diagnosis = diagnosed(rows, unit="user", primary_metric="gauc", segments=["c"])
    assert diagnosis.flags_of("c=0", "s") == ["weak", "low"]


def test_the_hardest_pair_of_classes_goes_by_both_directions():
    random = np.random.default_rng(0)
    y = np.arange(6_000) % 3
    scores = np.eye(3)[y] * 3 + random.standard_normal((6_000, 3))
    chance = random.random(6_000)
    scores[:, 1] += 4 * ((y == 0) & (chance < 0.6))
    scores[:, 2] += 9 * ((y == 0) & (chance > 0.96))
    rows = {"y": np.array(list("ABC"))[y]} | dict(zip("ABC", scores.T, strict=True))
    diagnosis = diagnosed(rows, classes=list("ABC"), scores={"m": list("ABC")})
    assert "m tells A and B apart" in found(diagnosis, "hardest_pair").text


def test_several_labels_are_judged_each_and_the_hardest_is_named():
    first, second = drawn(1, rows=3_000), drawn(2, rows=3_000, spread=1)
    rows = {"toxic": first["y"], "insult": second["y"], "p": first["s"], "q": second["s"]}
    diagnosis = diagnosed(rows, label=["toxic", "insult"], scores={"bert": ["p", "q"]})
    assert "for insult" in found(diagnosis, "hardest_label").text


@pytest.mark.parametrize(
    ("spread", "word", "severity"),
    [(4, "excellent", "note"), (1.5, "usable", "note"), (0.55, "weak", "warning")],
)
def test_a_healthy_run_gets_only_its_grade_marked_as_a_rule_of_thumb(spread, word, severity):
    [finding] = diagnosed(drawn(rows=5_000, spread=spread, centre=0)).findings
    assert (finding.severity, f'"{word}"' in finding.headline) == (severity, True)
    assert "rule of thumb" in finding.text


@pytest.mark.parametrize(
    ("grades", "headline"),
    [
        ([(1, 4, 3), (2, 4, 1), (3, 4, 0)], "Too few rows to judge s (4 positives, 8 negatives)"),
        ([(1, 400, 100)], "The score of s is a constant overall"),
        ([(0, 400, 40), (1, 400, 300)], "The score of s has only two values"),
        ([(0, 4e5, 40), (1, 5e4, 60), (2, 5e4, 100)], "Positives are rare (0.040%)"),
    ],
)
def test_what_is_wrong_with_the_sample_itself(grades, headline):
    assert headline in [finding.headline for finding in diagnosed(counted(*grades)).findings]


def test_a_few_missing_rows_are_a_note_and_many_a_warning():
    rows = drawn(rows=5_000)
    few = diagnosed(rows | {"y": pa.array(rows["y"], mask=np.arange(5_000) < 7)})
    assert found(few, "left_out").headline == "Rows were left out: 7 with no label"
    many = diagnosed(rows | {"y": pa.array(rows["y"], mask=np.arange(5_000) < 500)}, segments=["c"])
    assert warned(many) == [("left_out",)]
    assert "no label in 500 of 5,000 rows (10.0%)" in many.findings[0].text


@pytest.mark.parametrize(
    ("twin", "is_alike"), [("CAFÉ", 1), ("cafe\u0301", 1), ("café ", 1), ("cafe", 0)]
)
def test_one_value_typed_in_two_ways_is_pointed_out(twin, is_alike):
    rows = counted((0, 9, 1), (1, 9, 5), shop=["café", twin])
    assert ("look_alike" in kinds(diagnosed(rows, segments=["shop"]))) == is_alike
