"""Every analyzer's states, merged over many parts, give what one part with all the rows gives."""

import numpy as np
import pandas as pd
import pytest

from auc_spark.analyzers import ANALYZERS, analyzers_for
from tests.analyzers.samples import table_of
from tests.engines import evaluated

OPTIONS = {
    "label": "y",
    "classes": [0, 1, 2],
    "scores": {"a": ["s", "t", "r"], "b": ["t", "r", "s"]},
    "baseline": "a",
    "protected": "g",
    "weight": "w",
    "count": "n",
    "unit": "u",
    "amount": "cash",
    "probabilities": "b",
    "thresholds": 0.5,
    "top_counts": 40,
    "precision_targets": 0.5,
    "bins": 5,
    "swaps": True,
    "mistakes": 5,
}


def three_classes(seed):
    table, random = table_of(seed, 300).to_pandas(), np.random.default_rng(seed)
    other = np.where(random.random(300) < 0.05, np.nan, random.random(300).round(1))
    y = (table.y * random.integers(1, 3, 300)).mask(random.random(300) < 0.1)
    return table.assign(y=y, t=other, r=random.random(300))


@pytest.mark.parametrize("sizes", [{"bucket_rows": 40}, {"bucket_rows": 90, "fanout": 4}])
def test_merged_parts_equal_the_whole(sizes):
    reference = evaluated(three_classes(2), **OPTIONS | {"bins": 100})
    whole = evaluated(three_classes(1), **OPTIONS, reference=reference)
    parts = evaluated(three_classes(1), **OPTIONS, reference=reference, **sizes, partitions=3)
    idle = set(ANALYZERS) - set(map(type, analyzers_for(whole.info.options)))
    # These have no state of their own, and read the figures of the others.
    assert {kind.table for kind in idle} <= {"slices", "periods", "folds"}
    for name in whole.held:
        assert len(whole.held[name]), name
        pd.testing.assert_frame_equal(
            parts.to_pandas(name), whole.to_pandas(name), rtol=1e-9, atol=1e-12, obj=name
        )
