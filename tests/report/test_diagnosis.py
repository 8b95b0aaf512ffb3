"""The page says what the diagnosis says, and no more."""

import numpy as np

from auc_spark.diagnosis import CHECKS, FLAGS, Diagnosis, Flag
from auc_spark.diagnosis.check import Check, Fault, Test
from auc_spark.diagnosis.evidence import Estimate
from tests.engines import evaluated
from tests.report.support import cells, columns, html_of


class Crowded(Check):
    name, order = "crowded", 1
    question, needs = "Has the segment over 3,500 rows?", "rows"
    faults = (Fault("crowded", "problem", "It is crowded for {models}", "Split it.", "crowded"),)

    def asks(self, run):
        return run.is_part

    def test(self, answers):
        rows = answers.run.metrics["rows"]
        return Test(Estimate(rows - 3_500, np.ones(rows.shape)), 1, rows > 100)

    def tell(self, answers, segment, model):
        return "has many rows"


def test_a_new_check_reaches_the_page_with_its_three_answers(open_html, scores, monkeypatch):
    """The patches stand for the catalogue, which would find the check in a file of its own."""
    checks, flags = (*CHECKS, Crowded()), (Flag("crowded", "problem", "Many rows."), *FLAGS)
    for module in ("diagnosis.diagnosis", "report.tags"):
        monkeypatch.setattr(f"auc_spark.{module}.FLAGS", flags)
    monkeypatch.setattr("auc_spark.report.report.Diagnosis", lambda run: Diagnosis(run, checks))
    result = evaluated(scores.table, label="label", scores=scores.models[:1], segments=["place"])
    page = open_html(html_of(result))
    assert "It is crowded" in page.locator("#findings li").first.inner_text()
    page.click("#attention li a")
    assert page.inner_text("#detail-tags").startswith("crowded")
    page.click("#checks summary")
    assert cells(page, "checks-table")[-1][1] == "✕ fails\nhas many rows"
    for place, answer in [("=1+1", "✓ holds"), ("tiny", "cannot tell")]:
        page.locator("#segment-table a", has_text=place).click()
        assert cells(page, "checks-table")[-1][1] == answer


def test_the_card_and_the_table_count_alike_and_the_header_gives_the_true_rate(open_html):
    """The challenger has no scores in the segment with most positives."""
    random = np.random.default_rng(0)
    shop = np.repeat(list("abcde"), 4_000)
    label = np.arange(len(shop)) % np.where(shop == "e", 2, 10) == 0
    old = 1.2 * label + random.standard_normal(len(shop))
    signal = np.select([shop == "a", shop == "d", shop == "e"], [0.5, 1.2, np.nan], 2.2)
    rows = {"y": label, "shop": shop, "old": old, "new": old + (signal - 1.2) * label}
    result = evaluated(rows, label="y", scores=["new", "old"], baseline="old", segments=["shop"])
    page = open_html(html_of(result))
    assert "(18.0%)" in page.inner_text("#run-facts")
    assert "Better in 2 segments, worse in 1." in page.inner_text(".card")
    differences = columns(page, "segment-table")["new \N{MINUS SIGN} old"][1:]
    marks = [cell[0] for cell in differences]
    assert (marks.count("▲"), marks.count("▼")) == (2, 1)
    drop = differences[marks.index("▼")].split("-")[1]
    assert page.text_content("#findings").count(f"{drop} below old") == 1


def test_a_run_that_flags_nothing_claims_only_what_was_shown():
    random = np.random.default_rng(0)
    label = np.arange(60_020) % 2 == 0
    shop = np.repeat(["a", "b", "tiny"], [30_000, 30_000, 20])
    rows = {"y": label, "s": 2 * label + random.standard_normal(len(label)), "shop": shop}
    result = evaluated(rows, label="y", scores=["s"], segments=["shop"])
    page = html_of(result, [{"min": 0.99, "segmentations": ["overall"]}])
    assert "shown to hold in 2 of 3 segments; for the rest, the data cannot tell" in page
    assert "to blame" not in page
