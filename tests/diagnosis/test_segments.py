"""Where a fault lies, in one table with no reference."""

import numpy as np
import pyarrow as pa
import pytest

from auc_spark.diagnosis.missing import missing_beyond_chance
from tests.diagnosis.support import (
    DOMINANT,
    at,
    counted,
    decayed,
    diagnosed,
    drawn,
    expit,
    found,
    kinds,
    only,
    scored,
    warned,
)

CROSSED = {"segments": ["c", "channel", ["c", "channel"]]}
CALIBRATED = {"probabilities": ["s"]}


def test_a_healthy_table_holds_where_it_is_large_and_cannot_tell_where_it_is_small():
    diagnosis = diagnosed(drawn(shares=(0.5, 0.49, 0.009, 0.001)), segments=["c"], **CALIBRATED)
    assert warned(diagnosis) == []
    weak = diagnosis.answers["weak"]
    assert weak.holds[at(diagnosis, "c=0")]
    assert weak.cannot_tell[at(diagnosis, "c=2")]
    assert weak.cannot_tell[at(diagnosis, "c=3")]
    assert "too few rows to tell" in diagnosis.reason("weak", *at(diagnosis, "c=2"))
    assert found(diagnosis, "small_sample").segments == ("c=3",)


def test_a_weak_segment_with_most_of_the_rows_is_named_alone():
    rows = drawn(shares=DOMINANT)
    diagnosis = diagnosed(decayed(rows, rows["c"] == 0), **CROSSED, **CALIBRATED)
    assert warned(diagnosis) == [("weak", "c=0")]
    assert diagnosis.flagged_segments == ["c=0"]


def test_over_prediction_in_most_of_the_rows_is_that_segments_alone():
    rows = drawn(shares=DOMINANT, centre=-3, spread=0.8)
    rows = scored(rows, np.minimum(1.3 * rows["s"], 1), rows["c"] == 0)
    diagnosis = diagnosed(rows, **CROSSED, **CALIBRATED, grades="none")
    assert warned(diagnosis) == [("miscalibrated", "c=0")]
    assert diagnosis.answers["miscalibrated"].fails[at(diagnosis, "overall")]
    assert "It also shows overall and in" in found(diagnosis, "miscalibrated").advice


def test_a_model_that_is_off_everywhere_is_told_once_and_again_only_where_it_is_far_worse():
    rows = drawn()
    rows = scored(rows, expit(rows["logit"] + np.where(rows["c"] == 1, 1.5, 0.5)))
    diagnosis = diagnosed(rows, **CROSSED, **CALIBRATED)
    assert warned(diagnosis) == [("miscalibrated",), ("miscalibrated", "c=1")]
    assert "have not arrived yet" in diagnosis.findings[0].advice


def test_errors_that_cancel_overall_are_named_in_both_directions():
    rows = drawn(shares=(0.2,) * 5)
    shifts = np.array([0.6, 0.55, 0.5, -0.4, 0])[rows["c"]]
    diagnosis = diagnosed(scored(rows, expit(rows["logit"] + shifts)), segments=["c"], **CALIBRATED)
    finding = next(each for each in diagnosis.findings if each.segments)
    assert (finding.segments[1], sorted(finding.segments)) == ("c=3", ["c=0", "c=1", "c=2", "c=3"])


def test_a_fault_in_one_cell_is_not_put_down_to_its_row_or_column():
    rows = drawn()
    flipped = scored(rows, expit(-4 - rows["logit"]), (rows["c"] == 2) & (rows["channel"] == 1))
    diagnosis = diagnosed(flipped, **CROSSED, **CALIBRATED)
    assert warned(diagnosis) == [("inverted", "c=2, channel=1")]
    assert "weak" in diagnosis.findings[0].also


def test_values_with_commas_and_quotes_still_nest():
    rows = drawn(rows=10_000)
    rows = decayed(rows, rows["c"] == 0, 1) | {"c": np.array(['a, "b"', "", "x=1", "z"])[rows["c"]]}
    assert warned(diagnosed(rows, **CROSSED)) == [("weak", 'c="a, ""b"""')]


def test_an_inverted_model_is_one_finding():
    rows = drawn(rows=5_000)
    diagnosis = diagnosed(scored(rows, -rows["s"]), **CROSSED)
    assert warned(diagnosis) == [("inverted",)]
    assert "lower_is_positive" in diagnosis.findings[0].text
    assert diagnosis.reading(0) == ("inverted", "problem")


def test_an_exactly_reversed_score_is_inverted_though_it_has_no_interval():
    assert "inverted" in kinds(diagnosed(counted((1, 50, 0), (2, 50, 0), (0, 50, 50))))


@pytest.mark.parametrize("shares", [(0.05, 0.45, 0.25, 0.25), DOMINANT])
def test_a_constant_segment_is_named_first(shares):
    rows = drawn(shares=shares)
    diagnosis = diagnosed(scored(rows, 0.0, rows["c"] == 0), **CROSSED, **CALIBRATED)
    assert warned(diagnosis) == [("few_values", "c=0")]
    assert diagnosis.findings[0].severity == "problem"
    assert "the score 0" in diagnosis.findings[0].text


def test_grades_and_score_bands_as_segments_are_not_faults():
    rows = drawn()
    grade = np.round(rows["logit"]).clip(-5, 2)
    graded = scored(rows, expit(grade)) | {"grade": grade}
    assert warned(diagnosed(graded, segments=["grade", ["grade", "c"]])) == []
    floored = scored(rows, 0.0, grade < -2) | {"band": np.maximum(grade, -3)}
    diagnosis = diagnosed(floored, segments=["band", "c"])
    assert warned(diagnosis) == []


def test_a_segment_whose_scores_spread_less_is_narrow():
    diagnosis = diagnosed(drawn(rows=100_000, spread=(0.8, 1.5, 1.5, 1.5)), segments=["c"])
    assert warned(diagnosis) == []
    assert found(diagnosis, "narrow").segments == ("c=0",)


def test_stretched_logits_with_the_same_auc_are_not_weak():
    rows = drawn()
    rows = scored(rows, expit(1.5 * rows["logit"]), rows["c"] == 0)
    assert warned(diagnosed(rows, segments=["c"])) == []


def test_more_segments_never_turn_a_weak_one_into_a_narrow_one():
    rows = drawn(shares=(0.04, 0.32, 0.32, 0.32), spread=2.3)
    rows = decayed(rows, rows["c"] == 0, 0.17) | {"shop": np.arange(40_000) % 300}
    for segments in (["c"], ["c", "channel", "shop"]):
        diagnosis = diagnosed(rows, segments=segments)
        assert not diagnosis.answers["weak"].holds[at(diagnosis, "c=0")]
        assert "narrow" not in diagnosis.flags_of("c=0", "s")


def test_calibration_is_judged_by_the_positives_that_were_expected():
    grades = [(0.001, 4_000, 28), (0.01, 11_800, 18), (0.011, 100_000, 0), (0.05, 500_000, 25_000)]
    diagnosis = diagnosed(counted(*grades, c=list("abcd")), segments=["c"], **CALIBRATED)
    assert [diagnosis.answers["miscalibrated"].sign[at(diagnosis, f"c={c}")] for c in "abcd"] == [
        *(-1, 1, 1, 0)
    ]
    named = {
        place for kind, *places in warned(diagnosis) if kind == "miscalibrated" for place in places
    }
    assert named == {"c=a", "c=b", "c=c"}
    assert any("no positives where about 1,100" in each.text for each in diagnosis.findings)


def test_bands_that_are_off_make_a_finding_though_one_tie_holds_most_rows():
    grades = (0.02, 9_200, 552), (0.8, 400, 136), (0.9, 400, 176)
    assert warned(diagnosed(counted(*grades), **CALIBRATED)) == [("misshapen",)]


def test_a_mean_that_is_not_shown_to_be_right_is_not_called_right():
    diagnosis = diagnosed(counted((0.01, 10_000, 170), (0.05, 10_000, 500)), **CALIBRATED)
    assert not diagnosis.answers["miscalibrated"].holds.any()
    assert "misshapen" in kinds(diagnosis)
    assert "few_values" not in kinds(diagnosis)
    assert not any("mean is" in finding.text for finding in diagnosis.findings)


@pytest.mark.parametrize("centre", [0, -2])
def test_the_confidence_in_the_predicted_class_gets_a_hint_and_no_other_advice(centre):
    rows = drawn(rows=5_000, centre=centre)
    diagnosis = diagnosed(scored(rows, np.fmax(rows["s"], 1 - rows["s"])), **CROSSED, **CALIBRATED)
    assert warned(diagnosis) == [("confidence",)]
    assert "max(p, 1 - p)" in diagnosis.findings[0].text


def test_missing_scores_are_placed_and_do_not_change_the_positive_rate():
    rows = drawn()
    rows = only(rows, rows["y"] | (rows["c"] != 0) | (rows["chance"] < 0.3))
    rows["new"] = pa.array(rows["s"], mask=rows["c"] == 0)
    diagnosis = diagnosed(rows, scores=["new", "s"], baseline="s", **CROSSED)
    assert warned(diagnosis) == [("left_out", "c=0")]
    assert diagnosis.run.positive_rate == pytest.approx(rows["y"].mean())
    causes = missing_beyond_chance(diagnosis)
    assert causes[at(diagnosis, "c=0")].startswith("has no score in")
    assert causes[at(diagnosis, "c=0", 1)] is None


@pytest.mark.parametrize("pairing", [{"id": "id"}, {"paired": False}])
def test_a_long_table_lacks_the_rows_that_a_challenger_did_not_score(pairing):
    rows = drawn(rows=4_000) | {"id": np.arange(4_000)}
    parts = [pa.table(rows | {"m": ["old"] * 4_000})]
    parts.append(pa.table(only(rows | {"m": np.full(4_000, "new")}, rows["c"] != 3)))
    table = pa.concat_tables(parts).to_pydict()
    diagnosis = diagnosed(table, model="m", baseline="old", segments=["c"], **pairing)
    assert warned(diagnosis) == [("left_out", "c=3")]
    challenger = diagnosis.run.models.index("new")
    assert missing_beyond_chance(diagnosis)[at(diagnosis, "c=3", challenger)]


def test_a_segment_at_its_expected_auc_is_not_weak_because_others_exceed_theirs():
    random = np.random.default_rng(0)
    shop, y = np.arange(16_000) % 4, random.random(16_000) < 0.1
    scores = np.array([0.5, 2.2, 2.2, 1.2])[shop] * y + random.standard_normal(16_000)
    assert warned(diagnosed({"y": y, "s": scores, "c": shop}, segments=["c"])) == [("weak", "c=0")]


def test_missing_scores_that_take_much_of_a_rare_class_are_a_warning():
    rows = drawn(centre=-5)
    rows["s"] = pa.array(rows["s"], mask=rows["y"] & (rows["s"] < 0.03))
    diagnosis = diagnosed(rows)
    assert warned(diagnosis) == [("left_out",)]
    assert f"of {rows['y'].sum()} positives" in diagnosis.findings[0].text


def test_a_lost_class_is_a_cause_and_a_really_small_segment_is_none():
    rows = drawn(shares=(0.1, 0.45, 0.4499, 0.0001))
    rows["y"] &= np.isin(rows["c"], (1, 2))
    diagnosis = diagnosed(rows, **CROSSED)
    assert warned(diagnosis) == [("undefined", "c=0")]
    causes = missing_beyond_chance(diagnosis)
    assert causes[at(diagnosis, "c=0")].startswith("has no positives where about")
    assert causes[at(diagnosis, "c=3")] is None


def test_each_cause_gets_a_place_among_the_first_however_many_segments_have_a_graver_one():
    rows = drawn(shares=(0.025,) * 40)
    rows = decayed(rows, rows["c"] < 10, 1)
    rows["y"] = pa.array(rows["y"], mask=(rows["c"] == 39) & (rows["chance"] < 0.5))
    diagnosis = diagnosed(rows, segments=["c"])
    weak = found(diagnosis, "weak")
    assert (len(weak.examples), weak.more) == (3, 7)
    assert sorted(each.flags[0].name for each in diagnosis.attention) == [
        "unlabelled",
        *["weak"] * 5,
    ]
