import numpy as np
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
    margin = logit(found["average_precision_high"]) - logit(plain)
    assert margin == pytest.approx(1.959964 * error / (plain * (1 - plain)), rel=1e-4)


@pytest.mark.parametrize("negatives", [[1, 2], []])
def test_a_perfect_or_undefined_precision_has_no_interval(negatives):
    found = row_of(in_process(labelled([3, 4], negatives), label="y", scores="s")["metrics"])
    assert found["average_precision_se"] is found["average_precision_low"] is None
