import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import average_precision_score

from tests.analyzers.samples import table_of
from tests.engines import in_process, labelled, row_of


@pytest.mark.parametrize(("seed", "digits"), [(0, 9), (1, 1)])
def test_the_error_sums_each_rows_influence_on_scikit_learns_figure(seed, digits):
    table = table_of(seed, 60, digits)
    y, s = table["y"].to_numpy(), table["s"].to_numpy()
    plain = average_precision_score(y, s)
    nudged = [average_precision_score(y, s, sample_weight=1 + 1e-6 * row) for row in np.eye(60)]
    found = row_of(in_process(table, label="y", scores="s", bucket_rows=16)["metrics"])
    error = np.linalg.norm((np.array(nudged) - plain) / 1e-6)
    assert found["average_precision_se"] == pytest.approx(error, rel=1e-4)
    low, high = found["average_precision_low"], found["average_precision_high"]
    assert low < plain < high
    normal_width = 2 * 1.96 * error / (plain * (1 - plain))
    assert normal_width < logit(high) - logit(low) < 1.25 * normal_width


def test_copies_of_a_row_in_one_unit_add_nothing():
    table = table_of(0, 300, 9).to_pandas().assign(u=range(300))
    once, thrice = (
        row_of(in_process(pd.concat([table] * copies), label="y", scores="s", unit="u")["metrics"])
        for copies in (1, 3)
    )
    plain = row_of(in_process(table, label="y", scores="s")["metrics"])["average_precision_se"]
    assert [once["average_precision_se"], thrice["average_precision_se"]] == pytest.approx(
        [plain] * 2
    )


@pytest.mark.parametrize("negatives", [[1, 2], []])
def test_a_perfect_or_undefined_precision_has_no_interval(negatives):
    found = row_of(in_process(labelled([3, 4], negatives), label="y", scores="s")["metrics"])
    assert found["average_precision_se"] is found["average_precision_low"] is None
