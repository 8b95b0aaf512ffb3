import pytest
from playwright.sync_api import expect

from auc_spark.gates import judge
from tests.engines import evaluated
from tests.report.support import all_names, columns, html_of, lay_out_for_paper, link, sticks_out


def test_every_segment_that_failed_a_gate_is_marked_and_can_be_listed(open_html, stores):
    page = open_html(html_of(stores, [{"min": 0.75, "segmentations": ["store"]}]))
    poor = {f"store={store}" for store in range(2_000) if store % 8 == 7 or store < 2}
    page.fill("#search", "porto")
    page.get_by_text("List all 252 failing segments").click()
    assert page.locator("#segment-table .tag", has_text="failed a gate").count() == 12
    names = all_names(page)
    assert (len(names), set(names)) == (252, poor)
    page.locator("#segment-table tbody a").last.click()
    assert "failed a gate" in page.inner_text("#detail-tags")


def test_failed_gates_lead_the_page_when_nothing_else_is_flagged(open_html, scores):
    healthy = evaluated(scores.table, label="label", scores=scores.models[:1], segments=["device"])
    gates = [{"name": "<i>floor</i>", "min": 0.99}, {"min_rows": 7_000}, {"min": 0.5}]
    page = open_html(html_of(healthy, gates))
    assert page.locator("main > *").first.get_attribute("id") == "gates"
    assert page.inner_text("#gates h2") == "✕ 2 of 3 gates failed"
    assert "<i>floor</i>" in page.inner_text("#gates > ul")
    assert page.locator("#gates > ul a", has_text="device=ios").count() == 2
    assert set(page.locator("#attention li a").all_inner_texts()) == {
        "device=ios",
        'device="<img src=x>"',
    }


def test_a_printout_has_every_failure_with_its_gate_its_figure_and_the_scope(open_html, result):
    gates = [
        {"name": "floor", "min": 0.99, "segmentations": ["place,device"]},
        {"name": "sane", "min": 0.1, "segmentations": ["overall"]},
    ]
    page = open_html(html_of(result, gates, run_id="nightly <7>"))
    lay_out_for_paper(page)
    verdicts = judge(result, gates)
    table = columns(page, "failures-table")
    printed = zip(table["Gate"], table["Model"], table["Segment"], strict=True)
    failures = verdicts[0]["failures"]
    assert [*printed] == [("floor", each["model"], each["segment"]) for each in failures]
    assert len(failures) >= 20
    assert float(table["Figure"][-1]) == pytest.approx(failures[-1]["value"], abs=1e-6)
    assert page.locator("#gates .scope:visible").all_inner_texts() == [
        f"Scope: {verdict['scope']}" for verdict in verdicts
    ]
    assert "List all" not in page.inner_text("#gates")
    assert "run_id\nnightly <7>" in page.inner_text("#about")
    assert sticks_out(page, "#failures-table td") == []


def test_passed_gates_do_not_hide_a_problem(open_report):
    page = open_report(gates=[{"min": 0.6, "segmentations": ["overall"]}])
    assert "1 of 1 gate passed" in page.inner_text("#gates")
    assert "below need a look" in page.inner_text("#gates")


def test_a_failure_names_its_segment_and_its_cause_in_words(open_html):
    rows = {
        "y": [1, 0, 0, 0, 1, 0],
        "s": [0.9, 0.1, 0.2, 0.3, None, None],
        "c": ["ok", "ok", "calm", "calm", "lost", "lost"],
    }
    result = evaluated(rows, label="y", scores=["s"], segments=["c"], min_class_size=1)
    gates = [
        {"min": 0.5, "segments": ["c=calm"]},
        {"min": 0.5, "segments": ["c=typo"]},
        {"max_missing_share": 0.1, "segments": ["c=lost"]},
    ]
    page = open_html(html_of(result, gates), link("c=typo"))
    one_class, absent, missing = page.locator("#gates li p:not(.scope)").all_inner_texts()
    assert one_class == "s in c=calm: has no positives"
    assert absent == "s in c=typo: is not in the result"
    assert missing.startswith("s in c=lost: 100% of the rows")
    expect(page.locator("#detail-notice")).to_have_text("This segment has no rows in this run.")
