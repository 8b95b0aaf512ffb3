"""The bands that PSI and calibration share, on scores that tie."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

from auc_spark import OptionError
from tests import oracle
from tests.analyzers.samples import cases, oracle_rows, table_of
from tests.engines import evaluated, row_of, rows_of

PLAIN = {"label": "y", "scores": "s"}
COUNTED = PLAIN | {"count": "n", "positive_count": "k", "label": None}


def grades(*rows):
    """Each is a score, its rows, and how many of them are positive."""
    return dict(zip("snk", map(list, zip(*rows, strict=True)), strict=True))


def by_rank(sizes):
    return grades(*((rank, size, size // 10) for rank, size in enumerate(sizes)))


def against(then, now, **options):
    return evaluated(now, **options, reference=evaluated(then, **options))


def psi_of(then, now, **options):
    return row_of(against(then, now, **options).to_arrow("stability"))["psi"]


def banded(rows):
    """The oracle's rows in their bands, best first, by a plain reading of the rule."""
    scores = sorted({row.score for row in rows}, reverse=True)
    tied = [[row for row in rows if row.score == score] for score in scores]
    total = oracle.total(rows)
    shares = [oracle.total(tie) / total for tie in tied]
    above = [0, *itertools.accumulate(shares)]
    large = [i for i, share in enumerate(shares) if share >= Fraction(1, 10)]
    rest = 1 - sum(shares[i] for i in large)
    step = 10 if rest >= 0.5 else 5 if rest >= 0.25 else 2 if rest >= Fraction(1, 10) else 1
    cuts = {0, len(scores), *large, *(i + 1 for i in large)}
    for mark in range(step, 100, step):
        distances = [abs(share - Fraction(mark, 100)) for share in above]
        least = min(distances)
        nearest = [i for i, distance in enumerate(distances) if distance == least]
        inner = all(0 < i < len(scores) for i in nearest)
        gaps = [round(scores[i - 1] - scores[i], 9) if inner else 0 for i in nearest]
        cuts |= {i for i, gap in zip(nearest, gaps, strict=True) if gap == max(gaps)}
    cuts = sorted(cuts) if len(scores) > 30 else range(len(scores) + 1)
    return [list(itertools.chain(*tied[a:b])) for a, b in itertools.pairwise(cuts)]


ZEROS, HALF_ZEROS = grades((0, 920, 20), (1, 80, 40)), grades((0, 500, 11), (1, 500, 250))


@pytest.mark.parametrize(
    ("then", "now", "psi"),
    [
        (ZEROS, HALF_ZEROS, 1.0257857549),
        (
            grades((0, 920, 20), *((1 + i, 1, i % 2) for i in range(80))),
            grades((0, 2000, 44), *((1 + i, 25, 12) for i in range(80))),
            1.0257857549,
        ),
        (by_rank([4500, 4500, 800, 150, 50]), by_rank([4500, 4500, 50, 150, 800]), 0.4158883083),
        # The ten grades of optbinning's tutorial on scorecard monitoring.
        (
            by_rank([565, 803, 807, 729, 1015, 565, 417, 752, 823, 845]),
            by_rank([236, 334, 331, 310, 416, 269, 185, 298, 407, 352]),
            0.004776,
        ),
        # A constant, against half of the rows above it: 1000.5 and 0.5 rows, then 500.5 twice.
        (grades((0, 1000, 20)), HALF_ZEROS, 500 / 1001 * math.log(1000.5 / 0.5)),
    ],
)
def test_the_psi_of_tied_scores(then, now, psi):
    assert psi_of(then, now, **COUNTED) == pytest.approx(psi, abs=1e-6)


def test_the_rows_beside_a_large_tie_are_still_cut():
    then = grades((0, 9200, 20), *((1 + i, 10, 5) for i in range(80)))
    now = grades((0, 9200, 20), *((61 + i, 40, 20) for i in range(20)))
    assert psi_of(then, now, **COUNTED) > 0.25


@settings(max_examples=8)
@given(cases(size=220))
def test_the_bands_and_the_psi_agree_with_the_oracle(case):
    table, options, sizes = case
    earlier = table_of(7, 250, shift=1.5)
    reference = evaluated(earlier, **options, **sizes, bins=100)
    result = evaluated(table, **options, **sizes, bins=4, reference=reference)
    now, then = (oracle_rows(each, options, "g=a") for each in (table, earlier))
    bands, sign = banded(then), -1 if "lower_is_positive" in options else 1
    edges = [(upper[-1].score + lower[0].score) / 2 for upper, lower in itertools.pairwise(bands)]
    above = itertools.accumulate(map(oracle.total, bands))
    is_early = [mass < oracle.total(then) / 2 for mass in above]

    def band_of(row):
        return sum(row.score < e or (row.score == e and is_early[i]) for i, e in enumerate(edges))

    today = [[row for row in now if band_of(row) == band] for band in range(len(bands))]
    shares = [
        np.array([oracle.total(b) / oracle.total(rows) for b in side], float)
        for side, rows in ((bands, then), (today, now))
    ]
    found = rows_of(result.to_arrow("stability_bands"), segment="g=a")
    assert [sign * band["score_to"] for band in found[:-1]] == pytest.approx(edges)
    for name, expected in zip(("reference_share", "share"), shares, strict=True):
        assert [band[name] for band in found] == pytest.approx(expected)
    half = 0.5 * (0 in shares[1])
    e, a = (
        (s * len(rows) + half) / (len(rows) + half * len(s))
        for s, rows in zip(shares, (then, now), strict=True)
    )
    psi = row_of(result.to_arrow("stability"), segment="g=a")["psi"]
    assert psi == pytest.approx(((a - e) * np.log(a / e)).sum())


@pytest.mark.parametrize("tie", [-9, 0, 9])
def test_reversing_the_score_changes_nothing(tie):
    random = np.random.default_rng(0)
    then, now = (
        {
            "y": random.random(n) < 0.3,
            "s": np.where(random.random(n) < 0.4, tie, random.normal(shift, 1, n).round(2)),
        }
        for n, shift in ((1005, 0), (700, 0.4))
    )
    reversed_ = [side | {"s": -side["s"]} for side in (then, now)]
    assert psi_of(*reversed_, **PLAIN) == pytest.approx(psi_of(then, now, **PLAIN), abs=1e-12)


def test_unlabelled_rows_count_in_both_periods_and_no_label_is_needed():
    random = np.random.default_rng(0)
    s = random.random(3000)
    y = (random.random(3000) < s).astype(float)
    whole = {"y": y, "s": s}
    late = {"y": np.where((s < 0.5) & (random.random(3000) < 0.9), np.nan, y), "s": s}
    none = {"y": np.full(3000, np.nan), "s": s}
    for then, now in ((whole, late), (late, whole), (late, none)):
        result = against(then, now, **PLAIN, bucket_rows=500)
        found = row_of(result.to_arrow("stability"))
        assert (found["psi"], found["share"], found["labelled_only"]) == (0, 1, False)
        assert result.to_arrow("stability_bands")["share"].to_pylist() == pytest.approx([0.1] * 10)
    assert (found["auc"], found["mix_effect"], found["effective_rows"]) == (None, None, 3000)


def test_the_users_edges_serve_psi_and_calibration_if_the_reference_saved_them():
    then, now = table_of(2, 400), table_of(4, 400, shift=1)
    options = PLAIN | {"score_edges": [0.2, 0.5, 0.9999], "probabilities": "s", "bucket_rows": 90}
    result = against(then, now, **options, bins=100)
    counts = np.histogram(now["s"], [0, 0.2, 0.5, 1])[0][::-1]
    bands = result.to_arrow("stability_bands").to_pydict()
    assert (bands["score_from"], bands["score_to"]) == ([0.9999, 0.5, 0.2], [0.5, 0.2, None])
    assert bands["share"] == pytest.approx(counts / 400)
    assert result.to_arrow("calibration")["rows"].to_pylist() == counts.tolist()
    with pytest.raises(OptionError, match="did not save its rows between these `score_edges`"):
        evaluated(now, **options, reference=evaluated(then, **PLAIN))


def test_the_bands_of_ratings_are_named_and_the_scales_must_agree():
    then, now = grades(("AA", 90, 1), ("B", 10, 3)), grades(("AAA", 50, 1), ("B", 50, 9))
    options = COUNTED | {"ratings": ["AAA", "AA", "B"]}
    bands = against(then, now, **options).to_arrow("stability_bands").to_pydict()
    assert (bands["ratings"], bands["share"]) == (["B", "AAA, AA"], [0.5, 0.5])
    reference = evaluated(then, **COUNTED, ratings=["AA", "B"])
    with pytest.raises(OptionError, match="reference's `ratings` are AA, B"):
        evaluated(now, **options, reference=reference)
