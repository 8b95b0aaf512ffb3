import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from auc_spark.metrics import hull
from auc_spark.metrics.columns import narrow, sort_unstably, stable_order
from auc_spark.metrics.curve import trace
from auc_spark.metrics.groups import Groups, arranged
from auc_spark.metrics.keys import to_keys, to_scores
from auc_spark.plan.splits import Splits

# Neighbours that differ in the last bits, beside values that span all 64.
wide_integers = st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-5, 5), min_size=1)


@given(wide_integers)
def test_stable_order_is_numpys_stable_argsort(values):
    values = np.array(values)
    assert stable_order(values).tolist() == values.argsort(kind="stable").tolist()


@given(st.lists(st.integers(0, 3) | st.integers(0, 2**32 - 1)), st.integers(0, 31))
def test_codes_are_ordered_stably_whether_or_not_they_leave_room_for_positions(codes, dropped_bits):
    codes = narrow(np.array(codes, np.uint32) >> np.uint32(dropped_bits))
    assert stable_order(codes).tolist() == codes.argsort(kind="stable").tolist()


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2), st.booleans())
def test_keys_keep_the_order_and_the_value_of_scores(pair, lower_is_positive):
    keys = to_keys(np.array(pair), lower_is_positive)
    assert (keys[0] < keys[1]) == (pair[0] < pair[1] if lower_is_positive else pair[0] > pair[1])
    assert to_scores(keys, lower_is_positive).tolist() == pair


@given(wide_integers, wide_integers)
def test_a_key_lands_in_the_bucket_between_its_edges(sample, keys):
    splits, keys = Splits.of_sample(np.array(sample), per_bucket=2), np.array(keys + sample)
    buckets = splits.buckets_of(keys)
    assert buckets.tolist() == splits.edges.searchsorted(keys, "right").tolist()
    for bucket in np.flatnonzero(splits.tied):
        assert len(set(keys[buckets == bucket])) == 1


def test_a_light_group_keeps_its_digits_after_a_heavy_one():
    sums = Groups.of_sizes(np.array([1, 2])).running_sum(np.array([1e20, 1e-9, 1e-9]), np.zeros(2))
    assert sums.tolist() == [1e20, 1e-9, 2e-9]


def test_the_hull_of_a_long_arc_that_ends_in_a_jump_is_qhulls():
    steps = 5000
    key, positive = np.arange(steps).repeat(2), np.tile([True, False], steps)
    mass = np.column_stack([np.arange(steps, 0, -1), np.full(steps, 100)]).ravel()
    mass[-2] = 10**6
    curve, _ = trace(Groups.of_sizes(np.array([len(key)])), key, positive, mass)
    # The bottom right corner hides the lower hull.
    points = np.column_stack([[*curve.fp, curve.fp[-1]], [*curve.tp, 0]])
    assert hull.vertices(curve).tolist() == sorted(ConvexHull(points).vertices)[:-1]


@given(wide_integers, st.sampled_from([0, 1, 255, 2**16 - 1]))
def test_an_unstable_sort_keeps_each_row_together(keys, most):
    random = np.random.default_rng(len(keys))
    rows = {
        "key": np.array(keys),
        "flag": random.random(len(keys)) < 0.5,
        "code": random.integers(most + 1, size=len(keys)).astype(np.min_scalar_type(most)),
    }
    ordered = sort_unstably(rows, "key")
    assert ordered["key"].tolist() == sorted(keys)
    assert [ordered[name].dtype for name in rows] == [values.dtype for values in rows.values()]
    before, after = (zip(*map(each.get, rows), strict=True) for each in (rows, ordered))
    assert sorted(after) == sorted(before)


@given(st.lists(st.integers(0, 255) | st.integers(0, 2)), st.sampled_from(["u1", "u2", "i8"]))
def test_arranged_codes_stand_in_one_group_each(codes, kind):
    order, groups, distinct = arranged(np.array(codes, kind))
    assert distinct.tolist() == sorted(set(codes))
    assert groups.spread(distinct).tolist() == [codes[at] for at in order]
