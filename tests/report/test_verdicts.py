"""The findings on expected AUC, GAUC, calibration and a reference period."""

import numpy as np
import pytest

from tests.engines import evaluated
from tests.report.typed_in import BETTER, WORSE, findings, named, report, row

GAUC_BETTER = {
    "gauc_difference": 0.02,
    "gauc_difference_low": 0.01,
    "gauc_difference_high": 0.03,
    "gauc_p_adjusted": 1e-4,
}


def of_kind(kind, found):
    return [finding for finding in found if finding.kind == kind]


def calibrated(segment, ratio, reach=0.03):
    ends = {"calibration_ratio_low": ratio - reach, "calibration_ratio_high": ratio + reach}
    return row(segment, calibration_ratio=ratio, **ends)


def changed(segment="overall", mix=0.0, ranking=0.0, psi=0.0, error=0.003):
    change = mix + ranking
    figures = {"reference_auc": 0.8 - change, "auc": 0.8, "change": change, "psi": psi}
    test = {"low": change - 1.96 * error, "high": change + 1.96 * error}
    test["p_adjusted"] = 1e-6 if abs(change) > 3 * error else 0.5
    return row(segment, mix_effect=mix, ranking_effect=ranking, **figures, **test)


def test_score_bands_are_narrow_and_do_not_push_a_broken_segment_off_the_list():
    bands = [row(f"band={band}", auc=0.53, expected_auc=0.53) for band in range(10)]
    made = report(*bands, row("shop=broken", auc=0.68, expected_auc=0.8, auc_se=0.018))
    assert made.flagged_segments == ["shop=broken"]
    [weak] = of_kind("weak", made.findings)
    assert "shop=broken (a 0.680, expected 0.800)" in weak.text
    narrow = made.findings[-1]
    assert (narrow.kind, narrow.severity, narrow.more) == ("narrow", "note", 7)
    assert "lost an input" in narrow.advice


def test_a_segment_above_the_overall_auc_is_weak_if_more_was_expected():
    assert report(row("c=x", auc=0.85, expected_auc=0.95)).flagged_segments == ["c=x"]


def test_without_an_expected_auc_a_low_segment_is_not_called_weak():
    found = findings(row("band=1", auc=0.53))
    assert [finding.kind for finding in found] == ["low", "grade"]


@pytest.mark.parametrize(("primary", "verdict"), [("auc", "worse"), ("gauc", "better")])
def test_the_primary_metric_gives_the_verdict_and_a_disagreement_is_told_either_way(
    primary, verdict
):
    options = {"unit": "user", "primary_metric": primary}
    found = findings(comparisons=[row(**WORSE, **GAUC_BETTER)], options=options)
    assert of_kind("versus_baseline", found)[0].headline == f"b is {verdict} than a overall"
    [disagreement] = of_kind("disagreement", found)
    assert disagreement.severity == "warning"
    assert "b is worse by AUC (-0.0500) and better by GAUC (+0.0200)" in disagreement.text


def test_metrics_that_agree_make_no_finding():
    assert not of_kind("disagreement", findings(comparisons=[row(**BETTER, **GAUC_BETTER)]))


def test_a_gauc_at_chance_beside_a_good_auc_is_a_warning():
    found = findings(row(gauc=0.5, gauc_low=0.49, gauc_high=0.51, auc_low=0.79))
    assert of_kind("between_units", found)[0].severity == "warning"


def test_a_primary_gauc_that_is_undefined_is_a_problem():
    [finding] = findings(row(gauc=None), options={"unit": "user", "primary_metric": "gauc"})
    assert (finding.severity, finding.headline) == ("problem", "There is no overall GAUC for a")


def test_errors_of_calibration_that_cancel_overall_are_named_in_both_directions():
    high = [calibrated(f"slot=high{n}", 1.28 + n / 100) for n in range(3)]
    others = [calibrated("slot=low", 0.82), calibrated("slot=noisy", 1.4, reach=0.35)]
    made = report(calibrated("overall", 1.0), *high, *others, calibrated("slot=fine", 1.02, 0.001))
    [finding] = of_kind("miscalibrated", made.findings)
    assert (
        "4 segments: slot=high2 (a 1.30\N{MULTIPLICATION SIGN}), slot=low (a 0.82" in finding.text
    )
    assert set(made.flagged_segments) == {"slot=low", *(given["segment"] for given in high)}


def test_a_model_that_is_off_everywhere_alike_is_told_once():
    found = findings(calibrated("overall", 3), calibrated("c=x", 3.02), calibrated("c=y", 4))
    assert [named(finding) for finding in of_kind("miscalibrated", found)] == [[], ["c=y"]]


@pytest.mark.parametrize(("top", "expected"), [(0.9, 1), (0.52, 0)])
def test_probabilities_that_are_right_only_on_average_are_pointed_out(top, expected):
    band = {"rows": 1_000, "observed": 0.5, "low": 0.47, "high": 0.53}
    found = findings(calibrated("overall", 1.0), calibration=[row(predicted=top, **band)])
    assert len(of_kind("misshapen", found)) == expected


@pytest.mark.parametrize(
    ("mix", "ranking", "kind", "words"),
    [
        (-0.11, 0.0, "change_of_mix", "fell since the reference, because the mix changed"),
        (0.0, -0.139, "change_of_ranking", "fell since the reference, because it ranks worse"),
        (-0.05, -0.04, "change_of_both", "both the mix and the ranking"),
        (0.05, -0.05, "change_of_ranking", "the mix hides a worse ranking"),
        (0.05, 0.0, "change_of_mix", "rose since the reference, because the mix changed"),
        (0.001, -0.003, "no_change", "no clear change"),
    ],
)
def test_a_change_since_the_reference_is_put_down_to_mix_or_ranking(mix, ranking, kind, words):
    found = findings(stability=[changed(mix=mix, ranking=ranking)])
    [finding] = [finding for finding in found if "reference" in finding.text]
    assert (finding.kind, words in finding.headline) == (kind, True)
    assert f"ranking {ranking:+.3f}, mix {mix:+.3f}" in finding.text


def test_segments_are_sorted_into_decayed_shifted_and_absent():
    made = report(
        stability=[
            changed(),
            changed("c=decayed", ranking=-0.1),
            changed("c=shifted", mix=-0.1, psi=0.46),
            changed("c=noisy", ranking=-0.05, error=0.03),
            changed("c=both", mix=-0.028, ranking=-0.016, error=0.01),
            row("c=gone", reference_auc=0.8),
            row("unasked=x", reference_auc=0.8),
        ],
        options={"segments": (("c",),)},
    )
    assert made.flagged_segments == ["c=decayed", "c=shifted"]
    where = {finding.kind: named(finding) for finding in made.findings if finding.examples}
    assert where == {
        "change_of_ranking": ["c=decayed"],
        "change_of_mix": ["c=shifted"],
        "change": ["c=both"],
        "shifted": ["c=shifted"],
        "absent": ["c=gone"],
    }


def test_the_psi_that_sampling_gives_small_segments_is_no_shift():
    random = np.random.default_rng(0)
    before, now = (random.multinomial(150, [0.1] * 10, 300) / 150 for _ in range(2))
    psis = np.sum((now - before) * np.log(now / before), axis=1)
    assert np.mean(psis > 0.1) > 0.5
    small = [row(f"c={at}", rows=150, auc_se=0.04) for at in range(300)]
    changes = [changed(f"c={at}", psi=psi, error=0.057) for at, psi in enumerate(psis)]
    assert report(*small, stability=[changed(), *changes]).flagged_segments == []


def test_uneven_weights_do_not_pass_for_a_shift():
    def period(seed, **reference):
        random = np.random.default_rng(seed)
        label = random.random(40_000) < 0.5
        rows = {
            "y": label,
            "s": label + random.standard_normal(40_000),
            "c": np.arange(40_000) % 40,
        }
        rows["w"] = np.where(label, 1, 20) * random.exponential(size=40_000)
        return evaluated(rows, label="y", scores=["s"], weight="w", segments=["c"], **reference)

    result = period(1, reference=period(0))
    assert max(result.to_arrow("stability")["psi"].to_pylist()) > 0.12
    assert not of_kind("shifted", result.findings)
