"""Which rows a gate judges: crossed names, the last periods, and tables with keys of their own."""

import datetime

import numpy as np
import pytest

from auc_spark import analyzers
from auc_spark.analyzers.analyzer import Analyzer
from auc_spark.analyzers.declaration import Column
from auc_spark.gates import judge
from tests.engines import evaluated
from tests.gates.typed_in import outcome, result_of, row


def failing(result, **gate):
    (verdict,) = judge(result, [gate])
    return verdict["judged"], list(verdict["failing"])


@pytest.mark.parametrize(
    "scope",
    [
        {"segments": 'plan="x, y", region=N'},
        {"segments": 'region=N,plan="x, y"'},
        {"segmentations": "plan, region"},
    ],
)
def test_the_columns_of_a_crossed_name_may_come_in_any_order(scope):
    table = {"y": [1, 0], "s": [1, 2], "n": [50, 50], "region": ["N"] * 2, "plan": ["x, y"] * 2}
    result = evaluated(table, label="y", scores="s", count="n", segments=[["region", "plan"]])
    assert failing(result, min=0.5, **scope) == (1, ['region=N, plan="x, y"'])


def days(**options):
    """Four days in two countries. Only BR on the 2nd, and US on the 4th, rank backwards."""
    day, country, y = (each.ravel() for each in np.meshgrid([1, 2, 3, 4], ["US", "BR"], [0, 1]))
    is_backwards = ((day == 2) & (country == "BR")) | ((day == 4) & (country == "US"))
    at = [datetime.date(2027, 1, each) for each in day]
    table = {"at": at, "country": country, "y": y, "s": y ^ is_backwards, "n": [50] * len(y)}
    job = {"label": "y", "scores": "s", "count": "n", "segments": ["country"]}
    return evaluated(table, **job, time="at", every="day", **options)


def test_last_judges_the_latest_periods_only():
    result = days()
    latest = ["day=2027-01-04, country=US", "day=2027-01-04"]
    assert failing(result, min=0.7, last=1) == (3, latest)
    assert failing(result, min=0.7, last=2, segmentations="day") == (2, latest[1:])
    assert failing(result, min=0.7, last=2, segments="overall") == (2, latest[1:])
    assert failing(result, min=0.7, last=2, segmentations="country") == (4, latest[:1])
    assert failing(result, min=0.7, last=2, segments="country=BR") == (2, [])


def test_a_figure_that_needs_labels_is_judged_on_the_latest_mature_periods():
    result = days(label_delay="2d", as_of="2027-01-04T12:00")
    reference = days(label_delay="2d", as_of="2027-01-04T12:00", reference=result)

    assert failing(result, min=0, segmentations="day") == (2, [])
    assert failing(result, min_rows=10, segmentations="day") == (2, [])
    assert failing(result, min=2, last=1, segments="overall") == (1, ["day=2027-01-02"])
    gate = {"metric": "psi", "min": 9, "last": 1, "segments": "overall"}
    assert failing(reference, **gate)[1] == ["day=2027-01-04"]


def test_significant_fails_only_a_figure_that_is_clearly_past_its_limit():
    def with_error(name, auc, se):
        return row(name, auc=auc, auc_se=se, auc_low=auc - 1.96 * se, auc_high=auc + 1.96 * se)

    # z is 4, 2.1 and 1. Alone the second is significant, but not as one of three.
    clear, one_of_many = with_error("clear", 0.76, 0.01), with_error("close", 0.779, 0.01)
    result = result_of(clear, one_of_many, with_error("noise", 0.79, 0.01), row("bare", auc=0.79))
    assert outcome(result, min=0.8, significant=True) == (False, 4, 0, ["clear", "bare"])
    assert not outcome(result, min=0.8, significant=True, segments="country=close")[0]
    assert outcome(result, max=0.75, significant=True, segments="country=clear")[0]


def test_a_new_table_is_gated_and_is_an_attribute_with_no_further_edit(monkeypatch):
    class Doubled(Analyzer):
        table = "doubled"

        def columns(self):
            return [Column("twice_auc")]

        def summary_rows(self, summary):
            return {"series": summary.figures["series"], "twice_auc": 2 * summary.figures["auc"]}

    monkeypatch.setattr(analyzers, "ANALYZERS", (*analyzers.ANALYZERS, Doubled))
    result = evaluated({"y": [1, 0], "s": [2, 1], "n": [50, 50]}, label="y", scores="s", count="n")

    assert failing(result, metric="twice_auc", max=1.5) == (1, ["overall"])
    monkeypatch.setattr(result, "table", lambda name: f"the table {name}")
    assert result.doubled == "the table doubled"
    assert not hasattr(result, "stability")
