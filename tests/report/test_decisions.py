"""Swaps, mistakes, shared thresholds, ratings, back-tests and folds."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from auc_spark.report import mistakes
from tests.engines import evaluated, row_of
from tests.report.support import columns, html_of, names_shown, traces

NOTE = "<img src=x onerror=alert(1)> </script> =1+1"


@pytest.fixture(scope="module")
def payments():
    random = np.random.default_rng(0)
    label = random.random(2_000) < 0.2
    return {
        "id": np.arange(2_000),
        "y": label,
        "old": label + random.standard_normal(2_000),
        "new": 2 * label + random.standard_normal(2_000),
        "channel": np.where(np.arange(2_000) % 3, "web", "app"),
        "__proto__": [NOTE] * 2_000,
        "fold": np.arange(2_000) % 5,
    }


def test_swaps_mistakes_and_a_shared_budget_show_the_rows_that_they_count(open_html, payments):
    result = evaluated(
        payments,
        label="y",
        scores=["old", "new"],
        baseline="old",
        segments=["channel"],
        id="id",
        thresholds=[1],
        top_counts=[100],
        swaps=True,
        mistakes=15,
        keep=["__proto__"],
    )
    page = open_html(html_of(result), "#segment=channel%3Dapp")
    label, old, new, is_app = (
        *map(payments.get, ("y", "old", "new")),
        payments["channel"] == "app",
    )
    swaps = columns(page, "swaps-table")
    at = swaps["Rule"].index("Your thresholds 1 and 1")
    gained, lost = (
        np.sum(is_app & label & (a >= 1) & (b < 1)) for a, b in ((new, old), (old, new))
    )
    assert swaps["Among"][at] == "positives"
    assert (swaps["Only the model"][at], swaps["Only the baseline"][at]) == (f"{gained}", f"{lost}")
    assert (swaps["McNemar"][at], swaps["McNemar"][0]) == ("p < 0.001", "\N{EN DASH}")
    points = columns(page, "operating-points")
    at = points["Rule"].index("Overall threshold for 100 flagged")
    assert points["TP"][at] == str(np.sum(is_app & label & (new >= np.sort(new)[-100])))

    worst = np.flatnonzero(~label)[np.argsort(-new[~label])]
    assert columns(page, "mistakes-table")["id"] == tuple(map(str, worst[:10]))
    page.select_option("#mistakes-outcome", "positive")
    page.click("#mistakes-more")
    shown = columns(page, "mistakes-table")
    assert [*map(float, shown["score"])] == np.sort(new[label])[:15].tolist()
    assert (set(shown["__proto__"]), page.locator("img").count()) == ({NOTE}, 0)
    assert "This report holds 60 rows of the data" in page.inner_text("#about")


def test_mistakes_that_do_not_fit_are_cut_from_the_mild_end(payments, monkeypatch):
    monkeypatch.setattr(mistakes, "MOST_BYTES", 2_000)
    result = evaluated(
        payments, label="y", scores=["new"], id="id", mistakes=50, keep=["__proto__"]
    )
    held = mistakes.mistakes_of(result.report.run)
    assert 0 < held.rows == 100 - held.rows_left_out < 50
    assert held.columns["rank"].max() == -(-held.rows // 2)
    assert f"leaves out the mildest {held.rows_left_out} rows" in result.to_html()


def test_folds_give_the_card_its_verdict_and_the_mean_curve_its_spread(open_html, payments):
    given = {"scores": ["old", "new"], "baseline": "old", "segments": ["channel"], "fold": "fold"}
    result = evaluated(payments, label="y", **given)
    page = open_html(html_of(result))
    assert sorted(names_shown(page)) == ["channel=app", "channel=web"]
    folds = [payments["fold"] == fold for fold in range(5)]
    old, new = (
        np.array([roc_auc_score(payments["y"][fold], payments[model][fold]) for fold in folds])
        for model in ("old", "new")
    )
    card = page.locator(".card").last.inner_text()
    assert f"Mean AUC of 5 folds {new.mean():.3f}" in card
    assert f"Better than old across folds {np.mean(new - old):+.4f}" in card
    assert columns(page, "folds-table")["Standard deviation"][1] == f"{new.std(ddof=1):.3f}"

    *_, band, _, mean = traces(page, "folds")
    curves = [roc_curve(payments["y"][fold], payments["new"][fold])[:2] for fold in folds]
    tprs = np.array([np.interp(mean["x"][20], *curve) for curve in curves])
    assert mean["y"][20] == pytest.approx(tprs.mean(), abs=0.01)
    assert band["y"][-21] - band["y"][20] == pytest.approx(2 * tprs.std(ddof=1), abs=0.01)
    assert result.plot("folds").data[-1].y == pytest.approx(mean["y"])
    in_app = result.plot("folds", "channel=app").data[-1]
    saved = row_of(result.held["folds"], model="new", segment="channel=app")
    assert np.trapezoid(in_app.y, in_app.x) == pytest.approx(saved["mean_auc"], abs=0.003)


def test_a_threshold_is_told_as_its_rating(open_html):
    ratings = ["AAA", "<b>BB", "C"]
    rows = {"y": [0] * 60 + [1] * 40, "r": np.repeat(ratings, [50, 15, 35])}
    page = open_html(html_of(evaluated(rows, label="y", scores=["r"], ratings=ratings)))
    assert page.inner_text("#threshold") == "C"
    assert set(columns(page, "operating-points")["Flag when rating is"]) == {"<b>BB to C", "C"}


def test_the_table_of_segments_gives_a_back_test_by_grade(open_html):
    label = np.repeat([1, 0, 1, 0], [28, 3_972, 30, 5_970])
    rows = {"y": label, "pd": np.repeat([0.001, 0.005], [4_000, 6_000])}
    rows["grade"] = np.where(rows["pd"] < 0.002, "A", "B")
    result = evaluated(rows, label="y", scores=["pd"], probabilities=["pd"], segments=["grade"])
    page = open_html(html_of(result), "#figures=calibration&sort=name")
    *_, ratios, tests = columns(page, "segment-table").values()
    assert [ratio.split("\N{MULTIPLICATION SIGN}")[0] for ratio in ratios[1:]] == ["▼ 0.14", "1.00"]
    assert tests[1:] == ("p < 0.001", f"p = {stats.beta.cdf(0.005, 30.5, 5_970.5):.3f}")
