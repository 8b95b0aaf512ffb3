"""Why the AUC moved since a reference, and where."""

from functools import cache

import numpy as np
import pyarrow as pa
import pytest

import auc_spark
from tests.diagnosis.support import (
    DOMINANT,
    EQUAL,
    decayed,
    diagnosed,
    drawn,
    expit,
    found,
    kinds,
    only,
    result_of,
    scored,
    warned,
)

SEGMENTS = {"segments": ["c", "channel"]}


@cache
def reference(shares=EQUAL):
    return result_of(drawn(100, shares=shares), **SEGMENTS)


def against(rows, shares=EQUAL):
    return diagnosed(rows, reference=reference(shares), **SEGMENTS)


def test_a_decay_in_most_of_the_rows_is_that_segments_alone():
    rows = drawn(shares=DOMINANT)
    diagnosis = against(decayed(rows, rows["c"] == 0), DOMINANT)
    assert warned(diagnosis) == [("change_of_ranking", "c=0")]
    assert diagnosis.flags_of("c=0", "s") == ["decayed", "weak"]
    assert diagnosis.answers["changed"].fails.sum() == 5


def test_two_of_four_segments_that_decay_are_both_named():
    rows = drawn()
    [(kind, *segments)] = warned(against(decayed(rows, rows["c"] < 2)))
    assert (kind, sorted(segments)) == ("change_of_ranking", ["c=0", "c=1"])


def test_a_decay_everywhere_is_the_whole_models():
    diagnosis = against(decayed(drawn()))
    assert warned(diagnosis) == [("change_of_ranking",)]
    assert diagnosis.flagged_segments == []


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: scored(rows, expit(rows["logit"] / 0.8)),
        lambda rows: scored(rows, expit(-2 + 1.5 * (rows["logit"] + 2))),
        lambda rows: scored(rows, 100 * rows["s"]),
        lambda rows: only(rows, rows["y"] | (rows["chance"] < 0.4)),
    ],
    ids=["logit over 0.8", "stretched", "percent", "twice the positive rate"],
)
def test_the_same_ranking_with_another_meaning_is_no_decay(change):
    diagnosis = against(change(drawn()))
    assert warned(diagnosis) == [("rescaled",)]
    assert "retrain" not in " ".join(finding.text for finding in diagnosis.findings)
    assert "thresholds need a look" in found(diagnosis, "rescaled").advice


def test_a_cut_off_is_a_change_of_mix():
    rows = drawn()
    assert warned(against(only(rows, rows["logit"] > -2))) == [("change_of_mix",)]


def test_segments_that_each_hold_while_their_shares_move():
    spreads = (1.6, 0.75)
    before = result_of(drawn(1, shares=(0.8, 0.2), spread=spreads), **SEGMENTS)
    diagnosis = diagnosed(drawn(2, shares=(0.2, 0.8), spread=spreads), reference=before, **SEGMENTS)
    assert warned(diagnosis) == [("change_of_shares",)]
    assert "within c" in diagnosis.findings[0].text


def test_a_decay_is_not_excused_because_it_hardly_shows_within_score_bands():
    def banded(rows):
        return rows | {"band": np.searchsorted([0.04, 0.08, 0.16, 0.3], rows["s"])}

    before = result_of(banded(drawn(1)), segments=["band"])
    diagnosis = diagnosed(banded(decayed(drawn(2))), reference=before, segments=["band"])
    assert warned(diagnosis)[0] == ("change_of_ranking",)


@pytest.mark.parametrize("scale", [100, 1, 0.001])
def test_noise_on_any_scale_is_a_problem_and_no_mix(scale):
    rows = drawn()
    diagnosis = against(scored(rows, scale * rows["chance"]))
    [(kind,)] = warned(diagnosis)
    assert (kind.startswith("change"), diagnosis.findings[0].severity) == (True, "problem")
    assert not kinds(diagnosis) & {"change_of_mix", "change_of_both"}


@pytest.mark.parametrize("kept", [0.05, 0.01])
def test_sampled_and_weighted_negatives_raise_no_warning(kept):
    def sampled(seed):
        rows = drawn(seed, rows=100_000, centre=-4.5)
        rows["w"] = np.where(rows["y"], 1, 1 / kept)
        return only(rows, rows["y"] | (rows["chance"] < kept))

    before = result_of(sampled(100), weight="w")
    runs = [diagnosed(sampled(seed), weight="w", reference=before) for seed in range(4)]
    assert [warned(diagnosis) for diagnosis in runs] == [[]] * 4


def test_scores_that_are_pooled_into_grades_are_not_said_to_rank_worse():
    def said(seed):
        rows = drawn(seed, rows=1_000, centre=-1)
        grade = np.searchsorted([-2, -1, 0], rows["logit"])
        means = np.bincount(grade, rows["s"]) / np.bincount(grade)
        before = result_of(drawn(seed + 100, rows=1_000, centre=-1))
        return kinds(diagnosed(scored(rows, means[grade]), reference=before))

    assert (
        sum(bool(said(seed) & {"change_of_ranking", "change_of_both"}) for seed in range(25)) <= 3
    )


def test_an_unchanged_auc_has_held_only_if_a_fall_is_ruled_out():
    rows = drawn(100)
    assert "has held" in found(against(rows), "no_change").headline
    few = found(against(only(rows, rows["chance"] < 0.03)), "no_change")
    assert "too few to rule out" in few.advice


def test_a_better_ranking_is_a_note():
    diagnosis = diagnosed(drawn(1), reference=result_of(decayed(drawn(2))))
    assert warned(diagnosis) == []
    assert "rose since the reference" in found(diagnosis, "change_of_ranking").headline


def test_absent_and_new_segments_are_named():
    rows = drawn()
    diagnosis = against(rows | {"c": np.where(rows["c"] == 3, 9, rows["c"])})
    assert warned(diagnosis) == [("absent", "c=3")]
    assert found(diagnosis, "new").segments == ("c=9",)
    assert diagnosis.flagged_segments == []


def test_a_table_with_no_labels_yet_is_judged_by_its_scores():
    rows = drawn() | {"y": pa.nulls(40_000, pa.bool_())}
    assert warned(against(rows)) == []
    shifted = against(scored(rows, expit(rows["logit"] + 1), rows["c"] == 1))
    assert warned(shifted) == [("shifted", "c=1")]
    assert "no_labels" in kinds(shifted)


def test_the_psi_that_small_weighted_segments_get_by_chance_is_no_shift():
    def period(seed):
        rows = drawn(seed, shares=(0.01,) * 100, centre=0)
        return rows | {"w": -np.log(rows["chance"])}

    options = {"weight": "w", "segments": ["c"]}
    diagnosis = diagnosed(period(1), reference=result_of(period(2), **options), **options)
    assert np.mean(diagnosis.run.stability["psi"] > 0.1) > 0.25
    assert warned(diagnosis) == []


def test_positives_that_have_not_arrived_are_named_as_a_possible_cause():
    rows = drawn()
    rows["y"] &= rows["chance"] < 0.5
    assert "not arrived yet" in against(rows).findings[0].advice


def test_low_scores_that_lack_their_labels_are_not_said_to_have_moved():
    rows = drawn()
    rows["y"] = pa.array(rows["y"], mask=(rows["s"] < 0.1) & (rows["chance"] < 0.9))
    diagnosis = against(rows)
    assert warned(diagnosis) == [("change_of_mix",), ("left_out",)]
    assert "because other rows have labels" in diagnosis.findings[0].headline


def test_a_broken_segment_does_not_excuse_a_fall_in_rows_that_cannot_be_compared():
    rows = decayed(drawn(shares=(0.03, 0.47, 0.5)))
    rows = scored(rows, 0.1, rows["c"] == 0) | {"c": rows["c"] + 10}
    diagnosis = diagnosed(rows, reference=reference(), segments=["c"])
    assert {("few_values", "c=10"), ("change_of_ranking",)} <= set(warned(diagnosis))


@pytest.mark.parametrize(
    ("values", "share"),
    [(np.float32([0.1, 0.2, 0.4, 0.8]), 0), ([0.1, 0.23, 0.45, 0.8], 0.5)],
    ids=["narrowed to float32", "moved within their bands"],
)
def test_grades_that_take_other_values_have_changed_their_meaning(values, share):
    grade = np.arange(8000) % 4
    rates = np.array([0.1, 0.2, 0.4, 0.8])
    labels = np.arange(8000) // 4 < 2000 * rates[grade]
    job = {"label": "y", "scores": "s", "engine": "local"}
    earlier = auc_spark.evaluate(pa.table({"y": labels, "s": rates[grade]}), **job)
    today = pa.table({"y": labels, "s": np.array(values)[grade]})
    result = auc_spark.evaluate(today, **job, reference=earlier)
    assert result.to_pandas("stability")["regraded_share"].item() == share
    assert ("rescaled" in [finding.kind for finding in result.findings]) == bool(share)
