"""What all checks share, and a quick part of the verdict suite."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from auc_spark.diagnosis import CHECKS, Diagnosis, Run, evidence
from auc_spark.diagnosis.check import Check, Fault, Test
from benchmarks.verdicts import CAUSES, suite
from scripts import list_checks
from tests.diagnosis.support import decayed, diagnosed, drawn, result_of, warned


def test_a_gap_in_rates_is_the_g_test():
    gap = evidence.rate_gap(*map(np.array, (0.0, 200, 0.05, 1_000)))
    expected = stats.chi2_contingency([[0, 200], [50, 950]], False, "log-likelihood").pvalue
    assert gap.p_value == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("seen", "rows", "rate"), [(28, 4_000, 0.001), (18, 11_800, 0.01), (3, 40, 0.001)]
)
def test_a_rate_against_the_expected_one_is_near_the_exact_binomial(seen, rows, rate):
    tail = min(stats.binom.cdf(seen, rows, rate), stats.binom.sf(seen - 1, rows, rate))
    z = evidence.rate_against(*map(np.array, (seen / rows, rows, rate)))
    assert abs(z) == pytest.approx(stats.norm.isf(tail), abs=0.3)


@pytest.mark.parametrize("count", [5, 30, 1_000])
def test_an_error_from_few_rows_follows_students_distribution(count):
    z = evidence.Estimate(np.array(4.0), np.array(1.0)).from_sample_of(np.array(count)).z
    assert z == pytest.approx(stats.norm.isf(stats.t.sf(4, count - 1)), abs=0.04)


def test_all_checks_together_spend_no_more_than_the_budget():
    rows = drawn(rows=2_000)
    options = {"segments": ["c", ["c", "channel"]], "protected": ["channel"], "thresholds": [0.3]}
    answers = diagnosed(
        rows, probabilities=["s"], reference=result_of(rows, **options), **options
    ).answers
    spent = sum(
        (1 + check.two_sided)
        * stats.norm.sf(answers.critical(check.name))[check.asks(answers.run)].sum()
        for check in answers.applicable
        if check.can_warn
    )
    assert 0.06 < spent <= 0.075 + 1e-9


def test_a_new_check_needs_no_edit_elsewhere():
    class Common(Check):
        name, order, question, needs = "common", 1, "Are most rows positive?", "rows"
        faults = (Fault("common", "warning", "Most rows are positive", "Look.", flag="common"),)

        def test(self, answers):
            rate, error = (answers.run.metrics[f"positive_rate{end}"] for end in ("", "_se"))
            return Test(evidence.Estimate(rate - 0.5, error), 0.05)

        def tell(self, answers, segment, model):
            return "sees mostly positives"

    rows = drawn(rows=4_000)
    rows["y"] |= (rows["c"] == 2) & (rows["chance"] < 0.7)
    result = result_of(rows, segments=["c"])
    diagnosis = Diagnosis(Run(result.held, result.info), (Common(), *CHECKS))
    assert warned(diagnosis) == [("common", "c=2")]
    assert diagnosis.flags_of("c=2", "s")[-1] == "common"


def test_every_answer_can_be_put_into_words():
    rows = drawn(rows=3_000, shares=(0.7, 0.29, 0.009, 0.001))
    rows |= {"new": decayed(rows)["s"], "time": np.datetime64("2027-01-01") + rows["channel"]}
    options = {"scores": ["s", "new"], "protected": ["c"], "thresholds": [0.3]}
    more = {"baseline": "s", "probabilities": ["s"], "time": "time", "every": "day"}
    diagnosis = diagnosed(rows, reference=result_of(rows, **options), **options, **more)
    for check in CHECKS:
        answer = diagnosis.answers[check.name]
        assert not (answer.fails & answer.holds).any()
        for place in np.ndindex(diagnosis.run.shape):
            assert "nan" not in diagnosis.reason(check.name, *place)


def test_the_docs_list_every_check():
    page = list_checks.PAGE.read_text()
    assert list_checks.renewed(page) == page, "run python -m scripts.list_checks"
    assert all(check.question in page for check in CHECKS)


def test_the_diagnosis_loads_neither_jinja_nor_plotly_nor_spark():
    slow = {"jinja2", "plotly", "pyspark"}
    check = f"import sys, auc_spark.diagnosis; print({slow} & set(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True)
    assert loaded.stdout.strip() == "set()", loaded.stderr


def test_a_quick_part_of_the_verdict_suite():
    cells = list(suite.cells(["80% of the rows"], list(CAUSES), range(2)))
    assert sum(cell.right for cell in cells) >= 0.85 * 2 * len(CAUSES), [str(c) for c in cells]
