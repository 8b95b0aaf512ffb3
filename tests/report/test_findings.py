import subprocess
import sys

import numpy as np
import pytest

from tests.report.typed_in import BETTER, TINY, WORSE, about, findings, named, report, row


@pytest.mark.parametrize(
    ("auc", "word", "severity"),
    [
        (0.95, "excellent", "note"),
        (0.7, "usable", "note"),
        (0.65, "weak", "warning"),
        (0.55, "needs rework", "problem"),
        (0.499, "needs rework", "problem"),
    ],
)
def test_a_healthy_run_gets_only_its_reading_marked_as_a_rule_of_thumb(auc, word, severity):
    [finding] = findings(row(auc=auc))
    assert (finding.severity, f'"{word}"' in finding.headline) == (severity, True)
    assert "rule of thumb" in finding.text


def test_an_inverted_score_is_reported_once_and_not_again_for_each_segment():
    [finding] = findings(row(auc=0.2), row("c=x", auc=0.2), row("c=y", auc=0.21))
    assert finding.severity == "problem"
    assert "looks inverted" in finding.text
    assert "lower_is_positive" in finding.text


def test_a_model_that_is_worse_overall_is_flagged_only_where_it_is_worse_still():
    deep = WORSE | {"difference": -0.2, "low": -0.22, "high": -0.18}
    comparisons = [row(**WORSE), row("c=x", **WORSE), row("c=y", **deep)]
    assert report(comparisons=comparisons).flagged_segments == ["c=y"]


def test_an_exactly_reversed_score_is_inverted_though_it_has_no_interval():
    assert about("looks inverted", findings(row(auc=0.0, auc_se=None)))


def test_an_inverted_segment_comes_first():
    first = findings(row("c=weak", auc=0.6), row("c=flipped", auc=0.3))[0]
    assert (first.severity, named(first)) == ("problem", ["c=flipped"])


def test_weak_segments_rank_by_evidence_and_a_tiny_one_is_not_judged():
    found = findings(
        row("c=tiny", auc=0.1, **TINY),
        row("c=noisy", auc=0.6, auc_se=0.06),
        row("c=sure", auc=0.68),
        row("c=unproven", auc=0.7, auc_se=0.06),
        row("c=trivial", auc=0.79, auc_se=0.0001),
    )
    [weak] = about("clearly below", found)
    assert (named(weak), weak.more) == (["c=sure", "c=noisy"], 0)
    assert not about("inverted", found)
    [small] = about("jagged", found)
    assert "c=tiny (4 positives, 8 negatives)" in small.text


def test_the_cells_of_a_weak_segment_do_not_bury_another_cause():
    cells = [row(f"c=x, d={d}", auc=auc) for d, auc in enumerate([0.6, 0.59, 0.61, 0.52])]
    [weak] = about("clearly below", findings(row("c=x", auc=0.6), row("c=y", auc=0.7), *cells))
    assert (named(weak), weak.more) == (["c=x, d=3", "c=x", "c=y"], 3)


def test_two_thousand_equally_good_segments_raise_no_alarm():
    aucs = np.random.default_rng(0).normal(0.8, 0.04, 2_000)
    found = findings(*(row(f"c={i}", auc=auc, auc_se=0.04) for i, auc in enumerate(aucs)))
    assert [finding.severity for finding in found] == ["note"]


def test_two_thousand_weak_segments_make_one_finding():
    found = findings(*(row(f"c={i}", auc=0.6 + i / 1e5) for i in range(2_000)))
    [weak] = about("clearly below", found)
    assert "in 2,000 segments: c=0 (a 0.600), c=1 (a 0.600), c=2 (a 0.600) and 1,997 more." in (
        weak.text
    )


def test_a_small_overall_sample_gets_no_reading():
    [finding] = findings(row(auc=0.1, **TINY))
    assert finding.text.startswith("Too few rows to judge a (4 positives, 8 negatives)")


@pytest.mark.parametrize(("values", "words"), [(1, ["same score"]), (2, ["two values"]), (3, [])])
def test_a_score_with_one_or_two_values_is_a_problem(values, words):
    curves = [{"model": "a", "segment": s} for s in ["overall"] * (values + 1) + ["c=x"] * 3]
    problems = [f for f in findings(row(auc=0.8, ks=0.6), curves=curves) if f.severity == "problem"]
    assert len(problems) == len(words)
    assert all(about(word, problems) for word in words)


@pytest.mark.parametrize(
    ("rate", "headlines"),
    [(0.0004, ["Positives are rare (0.040%)"]), (0.3, []), (0.99, ["Negatives are rare (1.0%)"])],
)
def test_heavy_imbalance_points_to_the_precision_recall_curve(rate, headlines):
    assert [f.headline for f in about("precision-recall", findings(rate=rate))] == headlines


def test_rows_left_out_are_counted_and_located():
    found = findings(
        row(missing_label=7, missing_score=500), row("c=x", rows=500, missing_score=500)
    )
    [total] = about("left out", found)
    assert "7 with no label and 500 with no score" in total.text
    assert about("concentrated in 1 segment: c=x (50.0% for a)", found)


def test_undefined_segments_say_why():
    found = findings(row("c=x", auc=None, undefined_reason="no positives", small_sample=True))
    assert about("undefined in 1 segment: c=x (no positives)", found)
    assert not about("jagged", found)


def test_no_overall_auc_is_a_problem():
    [finding] = findings(row(auc=None, undefined_reason="no negatives"), rate=1.0)
    assert (finding.severity, finding.headline) == (
        "problem",
        "There is no overall AUC: no negatives",
    )


@pytest.mark.parametrize(
    ("comparison", "headline"),
    [
        (BETTER, "b is better than a overall"),
        (WORSE, "b is worse than a overall"),
        (BETTER | {"p_adjusted": 0.2}, "b is not clearly different from a overall"),
    ],
)
def test_the_challenger_is_judged_by_its_test(comparison, headline):
    [verdict] = about("Difference in AUC", findings(comparisons=[row(**comparison)]))
    assert verdict.headline == headline


def test_a_drop_in_a_segment_counts_only_after_adjustment():
    lucky = WORSE | {"p_value": 0.01, "p_adjusted": 0.4}
    comparisons = [row(**BETTER), row("c=x", **WORSE), row("c=y", **lucky)]
    [worse] = about("b is worse", findings(comparisons=comparisons))
    assert "1 segment: c=x (b -0.0500)" in worse.text


def test_crossing_curves_say_where_each_wins():
    crossing = row(**BETTER, dominance="crossing", ahead_fpr_ranges=[[0.001, 0.2]])
    [finding] = about("crosses", findings(comparisons=[crossing]))
    assert "b is ahead at FPR 0.1% to 20%; elsewhere a is level or ahead" in finding.text


@pytest.mark.parametrize(("p_adjusted", "expected"), [(1e-5, 1), (0.6, 0)])
def test_a_reversal_is_reported_unless_the_overall_lead_is_noise(p_adjusted, expected):
    found = findings(
        comparisons=[row(**BETTER | {"p_adjusted": p_adjusted})],
        breakdown=[{"model": "b", "segmentation": "c", "reversal": True, "within_auc": None}],
    )
    assert len(about("b is ahead of a overall, but behind within c", found)) == expected


@pytest.mark.parametrize(("within", "expected"), [(0.6, 1), (0.79, 0)])
def test_an_auc_that_comes_from_between_segments_is_noted(within, expected):
    split = {"model": "a", "segmentation": "c", "within_auc": within, "within_pair_share": 0.3}
    split["reversal"] = None
    assert len(about("telling segments apart", findings(breakdown=[split]))) == expected


def test_importing_the_report_loads_neither_jinja_nor_plotly_nor_spark():
    slow = {"jinja2", "plotly", "pyspark"}
    check = f"import sys, auc_spark.report; print({slow} & set(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True)
    assert loaded.stdout.strip() == "set()", loaded.stderr


@pytest.mark.parametrize("twin", ["CAFÉ", "cafe\u0301", '"café "'])
def test_one_value_typed_in_two_ways_is_pointed_out(twin):
    (finding,) = about("set apart", findings(row("shop=café"), row(f"shop={twin}"), row("shop=x")))
    assert "shop=café" in finding.text
    assert twin in finding.text
    assert not about("set apart", findings(row("shop=007"), row("shop=7")))
