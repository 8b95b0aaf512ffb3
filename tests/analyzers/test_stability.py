import math
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import auc_spark
from tests.analyzers.samples import counted, table_of
from tests.engines import evaluated, in_spark, row_of, rows_of

COUNTED = {"label": "y", "scores": "s", "count": "n"}
REFERENCE = ([100, 300, 800], [900, 700, 200])
SHIFTED = ([50, 600, 400], [450, 1400, 100])
DECAYED = ([250, 300, 650], [750, 700, 350])
FIGURES = ("auc", "mix_effect", "ranking_effect", "psi")


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        (SHIFTED, [0.7136752137, -0.1103988604, 0, 0.4620981204]),
        (DECAYED, [0.6851851852, 0, -0.1388888889, 0]),
    ],
)
def test_a_shift_is_mix_and_a_decay_is_ranking(tmp_path, today, expected):
    evaluated(counted(b=REFERENCE), **COUNTED).save(tmp_path, date="2027-01-01")
    result = evaluated(counted(b=today), **COUNTED, reference=tmp_path, reference_date="2027-01-01")
    found = row_of(result.to_arrow("stability"))
    assert [found[name] for name in FIGURES] == pytest.approx(expected, abs=1e-10)
    bands = result.to_arrow("stability_bands").to_pydict()
    assert (bands["score_from"], bands["score_to"]) == ([None, 2.5, 1.5], [2.5, 1.5, None])
    assert bands["reference_positive_rate"] == pytest.approx([0.8, 0.3, 0.1])


def drawn(seed, rows=40_000, mean=-2.0, skill=1.0):
    """Probabilities. With a `skill` of 1 they are calibrated."""
    random = np.random.default_rng(seed)
    log_odds = random.normal(mean, 1.5, rows)
    y = random.random(rows) < expit(mean + skill * (log_odds - mean))
    return pd.DataFrame({"y": y, "s": expit(log_odds), "w": 1.0})


def change(then, now, **options):
    options |= {"label": "y", "scores": "s"}
    reference = evaluated(then, **options)
    return row_of(evaluated(now, **options, reference=reference).to_arrow("stability"))


def is_explained(found):
    return abs(found["unexplained_change"]) < 3 * found["ranking_effect_se"]


def test_the_change_is_tested_with_the_errors_of_both_periods():
    then, now = drawn(0, 2000), drawn(1, 2000, skill=0.8)
    found = change(then, now)
    errors = [
        row_of(evaluated(t, label="y", scores="s").held["metrics"])["auc_se"] for t in (then, now)
    ]
    assert found["change"] == pytest.approx(
        roc_auc_score(now.y, now.s) - roc_auc_score(then.y, then.s)
    )
    assert found["change_se"] == pytest.approx(math.hypot(*errors))
    assert found["p_value"] == pytest.approx(
        2 * norm.sf(abs(found["change"]) / math.hypot(*errors))
    )


def test_a_cut_off_is_mix_and_lost_skill_is_ranking():
    cut_off = change(drawn(0), drawn(1).query("s < 0.15"))
    assert cut_off["mix_effect"] < -0.08
    assert is_explained(cut_off)
    assert abs(cut_off["odds_shift"]) < 3 * cut_off["odds_shift_se"]
    decay = change(drawn(0), drawn(1, skill=0.6))
    assert decay["ranking_effect"] == pytest.approx(decay["change"], abs=0.01)
    assert decay["ranking_effect_low"] < decay["ranking_effect"] < decay["ranking_effect_high"] < 0


def test_a_rescaled_score_and_a_new_base_rate_blame_nothing():
    then = drawn(0)
    rescaled = change(then, then.assign(s=expit(logit(then.s) / 0.8)))
    assert [rescaled["mix_effect"], rescaled["ranking_effect"]] == pytest.approx([0, 0], abs=1e-12)
    assert rescaled["unexplained_change"] < -5 * rescaled["ranking_effect_se"]
    doubled = change(then, pd.concat([then, then[then.y]], ignore_index=True))
    assert doubled["unexplained_change"] == pytest.approx(0, abs=1e-3)
    assert doubled["odds_shift"] == pytest.approx(math.log(2), abs=0.01)


def test_sampled_negatives_and_pooled_grades_are_no_worse_ranking():
    def sampled(table):
        return table[table.y | (table.index % 100 == 0)].assign(w=lambda t: 100.0 - 99 * t.y)

    def graded(table):
        return table.assign(s=table.s.groupby(pd.qcut(table.s, 4), observed=True).transform("mean"))

    for seed in range(0, 8, 2):
        assert is_explained(change(sampled(drawn(seed)), sampled(drawn(seed + 1)), weight="w"))
        assert is_explained(change(drawn(seed, 1000), graded(drawn(seed + 1, 1000))))


@pytest.mark.parametrize("scores", [0.2, np.random.default_rng(0).normal(500, 50, 5000)])
def test_a_constant_or_a_score_on_another_scale_cannot_be_split(scores):
    found = change(drawn(0, 5000), drawn(1, 5000).assign(s=scores))
    assert found["change"] < -0.25
    assert found["mix_effect"] is found["ranking_effect"] is found["ranking_effect_low"] is None
    assert found["off_scale_share"] == (0 if np.isscalar(scores) else 1)


def test_a_grade_may_move_a_little_but_a_wider_population_is_off_the_scale():
    grades = drawn(0, 5000).assign(s=lambda table: table.s.round(1).clip(0.1, 0.4))
    moved = change(grades, grades.assign(s=1.1 * grades.s - 0.03))
    assert [moved[n] for n in ("off_scale_share", "psi", "unexplained_change")] == pytest.approx(
        [0] * 3, abs=1e-12
    )
    wider = change(drawn(0).query("s < 0.3"), drawn(1))
    assert wider["change"] > 0.05
    assert wider["ranking_effect"] is None


def test_the_segments_shares_have_their_own_psi():
    def scaled(classes, times):
        return [[count * times for count in counts] for counts in classes]

    then, now = (counted(a=scaled(REFERENCE, a), b=scaled(DECAYED, 5 - a)) for a in (4, 1))
    reference = evaluated(then, **COUNTED, segments="g")
    result = evaluated(now, **COUNTED, segments="g", reference=reference)
    found = row_of(result.to_arrow("stability"), segment="g=a")
    assert [found["reference_share"], found["share"], found["change"]] == pytest.approx(
        [0.8, 0.2, 0]
    )
    assert row_of(result.to_arrow("breakdown"))["segment_psi"] == pytest.approx(1.2 * math.log(4))


def test_a_period_meets_the_whole_segment_of_the_reference():
    def dated(table, day):
        return table.append_column("at", pa.array([date(2027, 1, day)] * len(table)))

    options = COUNTED | {"segments": "g", "time": "at", "every": "day"}
    reference = evaluated(dated(counted(a=REFERENCE, b=REFERENCE), 1), **options)
    days = [dated(counted(a=REFERENCE, b=SHIFTED), 2), dated(counted(b=DECAYED), 3)]
    found = evaluated(pa.concat_tables(days), **options, reference=reference).to_arrow("stability")
    assert not rows_of(found, segment="day=2027-01-01")
    second, third = (row_of(found, segment=f"day=2027-01-0{day}, g=b") for day in (2, 3))
    assert [second[n] for n in FIGURES] == pytest.approx(
        [0.7136752137, -0.1103988604, 0, 0.4620981204], abs=1e-9
    )
    assert [second["share"], third["share"], third["reference_share"]] == [0.5, 1, 0.5]
    assert row_of(found, segment="day=2027-01-03")["ranking_effect"] == pytest.approx(-0.1388888889)


def test_a_segment_on_one_side_only_keeps_its_row():
    reference = evaluated(counted(b=REFERENCE, gone=DECAYED), **COUNTED, segments="g")
    result = evaluated(
        counted(b=DECAYED, new=SHIFTED), **COUNTED, segments="g", reference=reference
    )
    new, gone = (row_of(result.to_arrow("stability"), segment=f"g={g}") for g in ("new", "gone"))
    assert (new["reference_auc"], new["auc"], new["psi"]) == (None, pytest.approx(0.71367521), None)
    assert (gone["reference_auc"], gone["auc"], gone["psi"]) == (
        pytest.approx(0.68518519),
        None,
        None,
    )
    assert [gone["reference_share"], gone["share"]] == [0.5, 0]


def test_the_reference_can_be_rows_of_the_same_table():
    table = counted(dev=REFERENCE, live=SHIFTED, junk=DECAYED)
    table = table.append_column("sample", pa.array(["dev"] * 6 + [None] * 12))
    result = auc_spark.evaluate(
        table, **COUNTED, where="g != 'junk' -- of no use", reference_where="sample = 'dev'"
    )
    found = row_of(result.to_arrow("stability"))
    assert [found["reference_auc"], found["psi"]] == pytest.approx([0.8240740741, 0.4620981204])
    assert (result.info.input_rows, result.info.options.where) == (3000, "g != 'junk' -- of no use")


@pytest.mark.core
def test_spark_gives_the_same_bands_groups_and_back_tests(spark):
    table = table_of(1, 600).to_pandas()
    table["y"] = table.y.astype(float).mask(table.index % 9 == 0)
    options = {"label": "y", "scores": "s", "protected": "g", "probabilities": "s", "weight": "w"}
    options["reference"] = evaluated(table_of(3, 600), **options)
    # Buckets this small are finished in Spark's tasks, and not on the driver.
    found = in_spark(spark, table, **options, bucket_rows=100, partitions=2)
    local = evaluated(table, **options)
    for name in ("metrics", "calibration", "stability", "stability_bands", "disparities"):
        ours, theirs = (each.to_pandas() for each in (found[name], local.to_arrow(name)))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, atol=1e-12, obj=name)
