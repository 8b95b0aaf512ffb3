"""Several classes, and several labels."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from auc_spark.report.selection import Budget, select
from tests.engines import evaluated
from tests.report.support import columns, html_of, lay_out_for_paper, link, picture_of, traces

CLASSES = ["cat", "<b>dog", "fox", "owl"]


@pytest.fixture(scope="module")
def animals():
    """The old model can hardly tell a dog from a fox, and the park has no owl."""
    random = np.random.default_rng(0)
    truth = random.integers(0, 4, 6_000)
    place = np.where((truth != 3) & (random.random(6_000) < 0.3), "park", "wood")
    rows, chances = {"y": np.array(CLASSES)[truth], "place": place}, {}
    for model, alike in (("old", 1.7), ("new", 0)):
        signal = 2 * np.eye(4)
        signal[1, 2] = signal[2, 1] = alike
        odds = np.exp(signal[truth] + random.standard_normal((6_000, 4)))
        chances[model] = odds / odds.sum(axis=1, keepdims=True)
        rows |= {f"{model}{at}": chances[model][:, at] for at in range(4)}
    scores = {model: [f"{model}{at}" for at in range(4)] for model in chances}
    given = {"classes": CLASSES, "scores": scores, "baseline": "old", "segments": ["place"]}
    return evaluated(rows, label="y", **given), truth, chances


def test_a_model_of_several_classes_has_one_card_and_a_map_of_its_pairs(open_html, animals):
    result, truth, chances = animals
    page = open_html(html_of(result, [{"min": 0.9, "segmentations": ["overall"]}]))
    for card, scores in zip(page.locator(".card").all(), chances.values(), strict=True):
        macro, pairs = (roc_auc_score(truth, scores, multi_class=how) for how in ("ovr", "ovo"))
        assert card.locator(".auc").inner_text() == f"{macro:.3f}"
        assert f"Hand and Till {pairs:.3f}" in card.inner_text()
    assert "old · <b>dog in overall" in page.inner_text("#gates")

    for at, model in enumerate(chances):
        page.select_option("#pairs-model", index=at)
        [cells] = traces(page, "class_pairs")
        assert cells["text"] == result.plot("class_pairs", models=model).data[0].text.tolist()
        shown = dict(zip(zip(cells["y"], cells["x"], strict=True), cells["text"], strict=True))
        both = np.isin(truth, [0, 2])
        expected = roc_auc_score(truth[both] == 2, chances[model][both, 2])
        assert (len(shown), shown["fox", "cat"]) == (12, pytest.approx(expected))

    page.evaluate(f"location.hash = '{link('place=park')}'")
    page.wait_for_selector("#detail-title:focus")
    assert columns(page, "classes-table")["Classes used"] == ("3", "3")
    assert len(traces(page, "class_pairs")[0]["text"]) == 6


def test_a_flag_leads_to_its_class_though_there_is_no_room_for_all(open_html):
    """In the east, the new model's last class is inverted."""
    random = np.random.default_rng(0)
    truth, east = np.arange(4_000) % 8, np.arange(4_000) >= 3_200
    rows = {"y": truth, "side": np.where(east, "east", "west")}
    scores = {model: [f"{model}{at}" for at in range(8)] for model in ("old", "new")}
    for name in scores["old"] + scores["new"]:
        signal = np.where(east & (name == "new7"), -2, 2)
        rows[name] = signal * (truth == int(name[-1])) + random.standard_normal(4_000)
    result = evaluated(rows, label="y", classes=range(8), scores=scores, segments=["side"])
    page = open_html(html_of(result))
    page.get_by_text("2 more under Curves").first.click()
    expect(page.locator("#detail-title")).to_be_focused()

    page.click("#attention li a")
    assert page.inner_text("#detail-name") == "side=east"
    assert page.input_value("#pairs-model") == "new"
    assert page.inner_text("#readout-model :checked") == "new · 7"
    for kind in ("roc", "segments"):
        assert "new · 7" in [trace.get("name") for trace in picture_of(page, kind)["data"]]
    lay_out_for_paper(page)
    assert "new · 7" in page.inner_text("#detail-charts .legend")


def test_classes_reach_the_findings_the_plots_and_the_flat_keys(animals):
    result, truth, chances = animals
    texts = {finding.kind: finding.text for finding in result.findings}
    assert "<b>dog and fox" in texts["hardest_pair"]
    assert "new · fox" in texts["versus_baseline"]
    assert "better than old overall" in texts["versus_baseline"]
    names = [trace.name for trace in result.plot("gains", models="new").data if trace.name]
    assert names == ["new · cat", "new · &lt;b&gt;dog", "new · fox", "new · owl"]
    flat = result.flat_metrics()
    assert flat["new/class/owl/auc"] == pytest.approx(
        roc_auc_score(truth == 3, chances["new"][:, 3])
    )
    assert flat["new/place/park/classes_used"] == 3


def test_several_labels_are_the_classes_of_one_model(open_html):
    random = np.random.default_rng(0)
    labels = {name: random.random(1_000) < 0.3 for name in ("toxic", "insult")}
    scores = {f"p_{name}": y + random.standard_normal(1_000) for name, y in labels.items()}
    result = evaluated(labels | scores, label=list(labels), scores={"bert": list(scores)})
    page = open_html(html_of(result))
    macro = np.mean([*map(roc_auc_score, labels.values(), scores.values())])
    assert page.locator(".card .auc").all_inner_texts() == [f"{macro:.3f}"]
    assert "over 2 of 2 labels" in page.inner_text(".card")
    assert not any(word in page.inner_text("main") for word in ("Hand and Till", "Pairs of"))


def test_each_model_is_shown_with_its_own_label_and_baseline(open_html):
    random = np.random.default_rng(1)
    clicked, bought = random.random(20_000) < 0.3, random.random(20_000) < 0.02
    signals = {"ctr1": clicked, "ctr2": 2 * clicked, "cvr1": 2 * bought, "cvr2": bought}
    rows = {name: signal + random.standard_normal(20_000) for name, signal in signals.items()}
    result = evaluated(
        rows | {"clicked": clicked, "bought": bought, "slot": np.arange(20_000) % 2},
        label={name: "clicked" if "ctr" in name else "bought" for name in signals},
        scores=list(signals),
        baseline={"ctr2": "ctr1", "cvr2": "cvr1"},
        segments=["slot"],
    )
    page = open_html(html_of(result))
    _, better, _, worse = page.locator(".card").all_inner_texts()
    assert "Predicts clicked" in better
    assert "Better than ctr1" in better
    assert "Predicts bought" in worse
    assert "Worse than cvr1" in worse
    table = columns(page, "segment-table")
    assert (table["clicked"][0], table["bought"][0]) == tuple(
        f"{100 * label.mean():.1f}%" for label in (clicked, bought)
    )
    assert f"rare ({100 * bought.mean():.1f}% for bought)" in page.text_content("#findings")
    assert "cvr2 is worse than cvr1 overall" in page.inner_text("#findings")


def test_the_thresholds_of_a_model_count_against_the_budget_for_each_of_its_classes():
    truth = np.arange(300) % 3
    rows = {"y": truth, "g": np.arange(300) // 30} | {f"p{at}": truth == at for at in range(3)}
    given = {"label": "y", "classes": range(3), "scores": {"m": ["p0", "p1", "p2"]}}
    for thresholds in (range(100), {"m": range(100)}):
        run = evaluated(rows, **given, segments="g", thresholds=thresholds).report.run
        assert select(run, [], [], Budget(table_rows=1_000)).charted == 2
