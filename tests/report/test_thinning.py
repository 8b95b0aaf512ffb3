import numpy as np
import pyarrow as pa
import pytest
from scipy.special import ndtr, ndtri

from auc_spark.diagnosis.fetch import fetch, in_order
from auc_spark.report.charts.rows import along_roc, thin

POINTS = 800


def binormal_curves(slots):
    fpr = np.linspace(0, 1, POINTS) ** 3
    tpr = ndtr(1.5 + ndtri(fpr))
    return {
        "slot": np.repeat(slots, POINTS),
        "tp": np.tile(1e6 * tpr, len(slots)),
        "fp": np.tile(1e7 * fpr, len(slots)),
    }


def test_a_thinned_curve_keeps_its_ends_its_area_and_its_low_fpr_detail():
    curves = binormal_curves([0, 2])
    kept = thin(curves, along_roc(curves), most=30, first_slot=1)
    assert np.count_nonzero(kept["slot"] == 0) == POINTS
    tpr, fpr = kept["tp"][POINTS:] / 1e6, kept["fp"][POINTS:] / 1e7
    assert len(tpr) <= 31
    assert (tpr[0], fpr[0], tpr[-1], fpr[-1]) == (0, 0, 1, 1)
    area = np.sum(np.diff(fpr) * (tpr[1:] + tpr[:-1]) / 2)
    assert area == pytest.approx(ndtr(1.5 / np.sqrt(2)), abs=0.002)
    assert np.count_nonzero(fpr < 0.01) >= 6


def test_a_curve_that_fits_is_kept_whole():
    curves = binormal_curves([0])
    assert len(thin(curves, along_roc(curves), most=POINTS, first_slot=0)["slot"]) == POINTS


def test_rows_in_any_order_come_back_by_segment_model_and_key():
    table = pa.table(
        {"segment": list("yxzxyx"), "model": list("abaaaa"), "fp": [5, 3, 9, 2, 4, None]}
    )
    rows = fetch(table, ["x", "y"], ["a", "b"], ["fp"])
    rows = in_order(rows, np.nan_to_num(rows["fp"]))
    assert rows["slot"].tolist() == [0, 0, 1, 2, 2]
    np.testing.assert_array_equal(rows["fp"], [np.nan, 2, 3, 4, 5])
